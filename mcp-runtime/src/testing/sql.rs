//! Parts of a [`Fixture`](super::Fixture), for a product that stores through sqlx.

use std::path::Path;

use futures_util::future::BoxFuture;
use serde_json::Value;
use sqlx::{Any, AssertSqlSafe, Column, Pool, Row, Sqlite};

use super::Result;
use crate::store::Backend;

/// The URL of a new, empty database: a SQLite file in `folder`, or where `MCP_TEST_POSTGRES` holds a
/// URL, a new schema there. Schemas are not removed, so name a database that is thrown away.
pub async fn new_database(folder: &Path) -> Result<String> {
    let Ok(url) = std::env::var("MCP_TEST_POSTGRES") else {
        return Ok(format!("sqlite://{}", folder.join("app.sqlite3").display()));
    };
    let pool = crate::connect::<Any>(&url).await?;
    let schema = format!("test_{:016x}", getrandom::u64().map_err(|error| error.to_string())?);
    pool.fetch(format!("CREATE SCHEMA {schema}"), None).await?;
    pool.close().await;
    Ok(format!("{url}{}options=-csearch_path%3D{schema}", if url.contains('?') { '&' } else { '?' }))
}

/// For `state`: every row of every table but the ledger's.
pub fn tables<P: Inspect>(pool: &P) -> impl AsyncFn() -> Result<Value> + use<P> {
    let all = match pool.is_postgres() {
        true => "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()",
        false => "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'",
    };
    let pool = pool.clone();
    async move || {
        let mut tables = serde_json::Map::new();
        for table in select(&pool, &format!("{all} ORDER BY 1")).await? {
            let Some(name) = table["name"].as_str().filter(|name| !name.starts_with("mcp_")) else { continue };
            let mut rows = select(&pool, &format!("SELECT * FROM \"{}\"", name.replace('"', "\"\""))).await?;
            rows.sort_by_cached_key(Value::to_string);
            tables.insert(name.to_owned(), rows.into());
        }
        Ok(tables.into())
    }
}

/// For `sent`: the rows of a query.
pub fn rows<P: Inspect>(pool: &P, query: &'static str) -> impl AsyncFn() -> Result<Vec<Value>> + use<P> {
    let pool = pool.clone();
    async move || select(&pool, query).await
}

/// For `edit` and `take_role`: a statement whose `$1` is the handle or the tenant.
pub fn run<P: Inspect>(pool: &P, statement: &'static str) -> impl AsyncFn(&str) -> Result<()> + use<P> {
    let pool = pool.clone();
    async move |argument: &str| Ok(pool.fetch(statement.to_owned(), Some(argument)).await.map(drop)?)
}

async fn select(pool: &impl Inspect, query: &str) -> Result<Vec<Value>> {
    if !pool.is_postgres() {
        return Ok(pool.fetch(query.to_owned(), None).await?);
    }
    // It has more types than any driver reads.
    let rows = pool.fetch(format!("SELECT to_json(found)::text AS json FROM ({query}) AS found"), None).await?;
    rows.iter().map(|row| Ok(serde_json::from_str(row["json"].as_str().unwrap_or_default())?)).collect()
}

/// A pool of any [`Backend`].
pub trait Inspect: Clone + 'static {
    #[doc(hidden)]
    fn is_postgres(&self) -> bool;
    #[doc(hidden)]
    fn fetch<'a>(&'a self, sql: String, argument: Option<&'a str>) -> BoxFuture<'a, sqlx::Result<Vec<Value>>>;
}

macro_rules! inspect {
    ($($database:ty),*) => {$(
        impl Inspect for Pool<$database> {
            fn is_postgres(&self) -> bool {
                Backend::erase(self.clone()).dialect().is_remote
            }

            fn fetch<'a>(&'a self, sql: String, argument: Option<&'a str>) -> BoxFuture<'a, sqlx::Result<Vec<Value>>> {
                Box::pin(async move {
                    let query = argument.into_iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, text| query.bind(text));
                    let as_json = |row: &<$database as sqlx::Database>::Row| {
                        let cell = |at: usize| {
                            let cell = row.try_get::<Option<String>, _>(at).map(Value::from);
                            let cell = cell.or_else(|_| row.try_get::<i64, _>(at).map(Value::from));
                            let cell = cell.or_else(|_| row.try_get::<f64, _>(at).map(Value::from));
                            let cell = cell.or_else(|_| row.try_get::<bool, _>(at).map(Value::from));
                            cell.or_else(|_| row.try_get_unchecked::<Vec<u8>, _>(at).map(Value::from))
                        };
                        row.columns().iter().map(|column| Ok((column.name(), cell(column.ordinal())?))).collect()
                    };
                    query.fetch_all(self).await?.iter().map(as_json).collect()
                })
            }
        }
    )*};
}

inspect!(Sqlite, Any);
#[cfg(feature = "postgres")]
inspect!(sqlx::Postgres);
