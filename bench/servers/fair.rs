//! The fair peer: rmcp's macros, with the look-ups that our guards make, and for a write a claim and an audit row.
//! Its statements and its pool's settings are those of the guarded server.

use std::{error::Error, sync::Arc, time::SystemTime};

use axum::http::request::Parts;
use rmcp::{
    Json, ServerHandler, ServiceExt,
    handler::server::{router::tool::ToolRouter, wrapper::Parameters},
    model::Extensions,
    tool, tool_handler, tool_router,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sqlx::{Pool, Sqlite, pool::PoolOptions};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS bookings (id INTEGER PRIMARY KEY, guest TEXT);
    CREATE TABLE IF NOT EXISTS members (tenant TEXT, person TEXT, permission TEXT, PRIMARY KEY (tenant, person));
    CREATE TABLE IF NOT EXISTS tokens (hash TEXT PRIMARY KEY, tenant TEXT, person TEXT, revoked BIGINT);
    CREATE TABLE IF NOT EXISTS switches (tenant TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS claims (fingerprint TEXT PRIMARY KEY, result TEXT, expires BIGINT);
    CREATE INDEX IF NOT EXISTS claims_by_expiry ON claims (expires);
    CREATE TABLE IF NOT EXISTS audit (id INTEGER PRIMARY KEY, at BIGINT, tenant TEXT, person TEXT, tool TEXT);
    CREATE INDEX IF NOT EXISTS audit_by_time ON audit (tenant, at);
    INSERT INTO members VALUES ('acme', 'owner', 'bookings') ON CONFLICT DO NOTHING";
const SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Pending,
    Confirmed,
    Cancelled,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the query is only parsed")]
struct Find {
    status: Status,
    limit: i64,
    query: String,
}

#[derive(Serialize, JsonSchema)]
struct Row {
    id: i64,
    guest: String,
    status: Status,
    nights: i64,
    total_cents: i64,
}

#[derive(Serialize, JsonSchema)]
struct Found {
    rows: Vec<Row>,
}

#[derive(Deserialize, JsonSchema)]
struct Add {
    guest: String,
}

#[derive(Serialize, JsonSchema)]
struct Added {
    id: i64,
}

#[derive(Clone)]
struct App {
    router: Arc<ToolRouter<Self>>,
    pool: Pool<Sqlite>,
    /// The credential on stdio.
    token: Arc<str>,
}

type Failure = Box<dyn Error + Send + Sync>;

fn hash(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl App {
    /// The tenant and the person of a caller who may use the tools.
    async fn admit(&self, request: &Extensions) -> Result<(String, String), Failure> {
        let token = match request.get::<Parts>() {
            Some(http) => http.headers.get("authorization").ok_or("no token")?.to_str()?.trim_start_matches("Bearer "),
            None => &self.token,
        };
        let sql = "SELECT tenant, person, (SELECT COUNT(*) FROM switches s WHERE s.tenant IN ('', t.tenant))
            FROM tokens t WHERE hash = $1 AND revoked = 0";
        let (tenant, person, switches): (String, String, i64) =
            sqlx::query_as(sql).bind(hash(token)).fetch_one(&self.pool).await?;
        let query = sqlx::query_scalar("SELECT permission FROM members WHERE tenant = $1 AND person = $2");
        let permission: String = query.bind(&tenant).bind(&person).fetch_one(&self.pool).await?;
        if switches == 0 && permission == "bookings" { Ok((tenant, person)) } else { Err("not allowed".into()) }
    }

    async fn add_once(&self, request: &Extensions, guest: &str) -> Result<i64, Failure> {
        let (tenant, person) = self.admit(request).await?;
        let (fingerprint, now) = (hash(&format!("{tenant} {guest}")), SystemTime::UNIX_EPOCH.elapsed()?.as_secs() as i64);
        let mut transaction = self.pool.begin_with("BEGIN IMMEDIATE").await?;
        let claim = sqlx::query("INSERT INTO claims VALUES ($1, NULL, $2) ON CONFLICT DO NOTHING");
        if claim.bind(&fingerprint).bind(now + 600).execute(&mut *transaction).await?.rows_affected() == 0 {
            let first = sqlx::query_scalar::<_, String>("SELECT result FROM claims WHERE fingerprint = $1");
            return Ok(first.bind(&fingerprint).fetch_one(&mut *transaction).await?.parse()?);
        }
        let add = sqlx::query_scalar("INSERT INTO bookings (guest) VALUES ($1) RETURNING id");
        let id: i64 = add.bind(guest).fetch_one(&mut *transaction).await?;
        let settle = sqlx::query("UPDATE claims SET result = $2 WHERE fingerprint = $1");
        settle.bind(&fingerprint).bind(id.to_string()).execute(&mut *transaction).await?;
        let audit = sqlx::query("INSERT INTO audit (at, tenant, person, tool) VALUES ($1, $2, $3, 'add_booking')");
        audit.bind(now).bind(tenant).bind(person).execute(&mut *transaction).await?;
        Ok(transaction.commit().await.map(|()| id)?)
    }
}

#[tool_router]
impl App {
    #[tool(description = "Finds bookings by status and text.", annotations(read_only_hint = true))]
    async fn find_bookings_0(&self, request: Extensions, Parameters(input): Parameters<Find>) -> Result<Json<Found>, String> {
        self.admit(&request).await.map_err(|error| error.to_string())?;
        let rows = (1..=input.limit.min(10)).map(|id| Row {
            id,
            guest: format!("Guest {id}"),
            status: input.status,
            nights: id % 7 + 1,
            total_cents: id * 12_500,
        });
        Ok(Json(Found { rows: rows.collect() }))
    }

    #[tool(description = "Stores a booking.")]
    async fn add_booking(&self, request: Extensions, Parameters(input): Parameters<Add>) -> Result<Json<Added>, String> {
        self.add_once(&request, &input.guest).await.map(|id| Json(Added { id })).map_err(|error| error.to_string())
    }
}

#[tool_handler(router = self.router, name = "bookings")]
impl ServerHandler for App {}

/// It takes the guarded server's arguments: `token create …`, `serve`, or `serve --http PORT`.
#[tokio::main]
async fn main() -> Result<(), Failure> {
    let pool = PoolOptions::<Sqlite>::new()
        .max_connections(16)
        .test_before_acquire(false)
        .after_connect(|connection, _| Box::pin(async { sqlx::Executor::execute(connection, SETTINGS).await.map(drop) }))
        .connect(&std::env::var("DATABASE_URL")?)
        .await?;
    sqlx::raw_sql(SCHEMA).execute(&pool).await?;
    let token = std::env::var("MCP_TOKEN").unwrap_or_else(|_| "mcp_fair".to_owned());
    let app = App { router: Arc::new(App::tool_router()), pool, token: token.into() };
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [_serve] => app.serve(rmcp::transport::stdio()).await?.waiting().await.map(drop)?,
        [_serve, _http, port] => serve_http(app, port.parse()?).await?,
        _ => {
            let issue = sqlx::query("INSERT INTO tokens VALUES ($1, 'acme', 'owner', 0)");
            issue.bind(hash(&app.token)).execute(&app.pool).await?;
            println!("{}", app.token);
        }
    }
    Ok(())
}

async fn serve_http(app: App, port: u16) -> Result<(), Failure> {
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let service = StreamableHttpService::new(move || Ok(app.clone()), Arc::new(NeverSessionManager::default()), config);
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    Ok(axum::serve(listener, axum::Router::new().nest_service("/mcp", service)).await?)
}
