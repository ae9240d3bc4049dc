//! The REST API.

use axum::{
    extract::{FromRequestParts, Path},
    http::{request::Parts, StatusCode},
    routing::get,
    Json, Router,
};

use crate::{Books, Clerk, Invoice, InvoiceId, NewInvoice, Refused};

type Answer<T> = Result<Json<T>, StatusCode>;

pub fn routes(books: Books) -> Router {
    Router::new()
        .route("/api/invoices", get(list).post(create))
        .route("/api/invoices/{id}", get(read))
        .with_state(books)
}

async fn list(clerk: Clerk) -> Answer<Vec<Invoice>> {
    clerk.search("").await.map(Json).map_err(status)
}

async fn create(clerk: Clerk, Json(new): Json<NewInvoice>) -> Answer<Invoice> {
    clerk.create(new).await.map(Json).map_err(status)
}

async fn read(clerk: Clerk, Path(id): Path<InvoiceId>) -> Answer<Invoice> {
    let found = clerk.invoices(&[id]).await.map_err(status)?.pop();
    found.map(Json).ok_or(StatusCode::NOT_FOUND)
}

fn status(error: anyhow::Error) -> StatusCode {
    match error.is::<Refused>() {
        true => StatusCode::CONFLICT,
        false => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl FromRequestParts<Books> for Clerk {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, books: &Books) -> Result<Self, StatusCode> {
        let header = parts.headers.get("authorization");
        let key = header.and_then(|it| it.to_str().ok()?.strip_prefix("Bearer "));
        let clerk = books.sign_in(key.ok_or(StatusCode::UNAUTHORIZED)?).await;
        clerk.map_err(status)?.ok_or(StatusCode::UNAUTHORIZED)
    }
}
