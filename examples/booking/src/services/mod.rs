//! The product. Its web app and API would call these same functions, so every business rule is here.

pub mod access;
pub mod bookings;
pub mod customers;
pub mod demo;
pub mod messages;
pub mod notices;
pub mod outbox;
pub mod pager;
pub mod pricing;
pub mod technicians;

use sqlx::{AnyPool, AssertSqlSafe, any::AnyRow};

use access::Actor;

pub type Db = sqlx::AnyConnection;
pub type Result<T, E = ServiceError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    #[error("{reason}")]
    Invalid { field: &'static str, reason: &'static str },
    #[error("only an owner of the workspace can change it")]
    Forbidden,
    #[error("there is no {0}")]
    Missing(String),
    #[error("{0} is already booked for this customer at this time")]
    Duplicate(String),
    #[error("{0} is cancelled")]
    Cancelled(String),
    #[error("the booking was changed by someone else")]
    Stale,
    #[error("the paging provider refused the request")]
    PagerRefused,
    #[error(transparent)]
    Time(#[from] jiff::Error),
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
}

pub async fn create_tables(pool: &AnyPool) -> Result<()> {
    let mut db = pool.acquire().await?;
    // Replicas start together, and on PostgreSQL `IF NOT EXISTS` does not wait for another's table.
    let lock = if db.backend_name() == "PostgreSQL" { "SELECT pg_advisory_xact_lock(1);" } else { "" };
    sqlx::raw_sql(AssertSqlSafe([lock, include_str!("schema.sql")].concat())).execute(&mut *db).await?;
    Ok(())
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}_{:016x}", getrandom::u64().expect("the system has randomness"))
}

/// The rows of `table` with these ids, in the actor's workspace.
async fn by_ids(db: &mut Db, actor: &Actor, table: &'static str, ids: &[impl AsRef<str>]) -> Result<Vec<AnyRow>> {
    let places: Vec<_> = (2..ids.len() + 2).map(|place| format!("${place}")).collect();
    let sql = format!("SELECT * FROM {table} WHERE tenant = $1 AND id IN ({})", places.join(", "));
    let query = sqlx::query(AssertSqlSafe(sql)).bind(&actor.tenant);
    Ok(ids.iter().fold(query, |query, id| query.bind(id.as_ref())).fetch_all(db).await?)
}

fn limit(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
