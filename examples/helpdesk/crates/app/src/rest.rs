//! The REST API. It knows nothing of MCP.

use axum::{
    Json, Router,
    extract::{FromRequestParts, Path, Query},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
    routing::get,
};
use helpdesk_domain::{Desk, Error, Helpdesk, NewTicket, Report, Search, Ticket};

pub const KEY_HEADER: &str = "x-api-key";

const MAX_TICKETS: usize = 100;

pub fn routes(helpdesk: Helpdesk) -> Router {
    Router::new()
        .route("/api/tickets", get(search).post(open))
        .route("/api/tickets/{number}", get(ticket))
        .route("/api/report", get(report))
        .with_state(helpdesk)
}

async fn search(Member(desk): Member, Query(search): Query<Search>) -> Reply<Vec<Ticket>> {
    Ok(Json(desk.search(search, None, MAX_TICKETS).await?.0))
}

async fn open(Member(desk): Member, Json(new): Json<NewTicket>) -> Reply<Ticket> {
    if !desk.is_agent {
        return Err(Refusal(
            StatusCode::FORBIDDEN,
            "only an agent may write".into(),
        ));
    }
    Ok(Json(desk.open(new, false, chrono::Utc::now()).await?))
}

async fn ticket(Member(desk): Member, Path(number): Path<i64>) -> Reply<Ticket> {
    let ticket = desk.tickets(&[number]).await?.pop();
    Ok(Json(ticket.ok_or(Error::NotFound("ticket"))?))
}

async fn report(Member(desk): Member) -> Reply<Report> {
    Ok(Json(desk.report().await?))
}

/// Whose API key the request has.
struct Member(Desk);

impl FromRequestParts<Helpdesk> for Member {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, helpdesk: &Helpdesk) -> Result<Self, Refusal> {
        let unknown = || Refusal(StatusCode::UNAUTHORIZED, "send a valid API key".into());
        let secret = request
            .headers
            .get(KEY_HEADER)
            .and_then(|it| it.to_str().ok());
        let key = helpdesk
            .key(secret.ok_or_else(unknown)?)
            .await?
            .ok_or_else(unknown)?;
        let desk = helpdesk.desk(&key.workspace, &key.person).await?;
        desk.map(Self).ok_or_else(unknown)
    }
}

type Reply<T> = Result<Json<T>, Refusal>;

struct Refusal(StatusCode, String);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::NotFound(_) => Self(StatusCode::NOT_FOUND, error.to_string()),
            Error::Database(error) => {
                eprintln!("{error}");
                Self(StatusCode::INTERNAL_SERVER_ERROR, String::new())
            }
            _ => Self(StatusCode::CONFLICT, error.to_string()),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}
