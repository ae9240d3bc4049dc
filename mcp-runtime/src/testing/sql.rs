//! Parts of a [`Fixture`](super::Fixture), for a product that stores through sqlx.

use futures_util::future::BoxFuture;
use serde_json::Value;
use sqlx::{Any, AssertSqlSafe, Column, Pool, Row, Sqlite};

use super::Result;

/// For `state`: every row of every table but the ledger's.
pub fn tables<P: Inspect>(pool: &P) -> impl AsyncFn() -> Result<Value> + use<P> {
    const NAMES: &str = r"SELECT name FROM sqlite_master
        WHERE type = 'table' AND name NOT LIKE 'mcp\_%' ESCAPE '\' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name";
    let pool = pool.clone();
    async move || {
        let mut tables = serde_json::Map::new();
        for table in pool.fetch(NAMES.to_owned(), None).await? {
            let name = table["name"].as_str().unwrap_or_default();
            let mut rows = pool.fetch(format!("SELECT * FROM \"{}\"", name.replace('"', "\"\"")), None).await?;
            rows.sort_by_cached_key(Value::to_string);
            tables.insert(name.to_owned(), rows.into());
        }
        Ok(tables.into())
    }
}

/// For `sent`: the rows of a query.
pub fn rows<P: Inspect>(pool: &P, query: &'static str) -> impl AsyncFn() -> Result<Vec<Value>> + use<P> {
    let pool = pool.clone();
    async move || Ok(pool.fetch(query.to_owned(), None).await?)
}

/// For `edit` and `take_role`: a statement whose `$1` is the handle or the tenant.
pub fn run<P: Inspect>(pool: &P, statement: &'static str) -> impl AsyncFn(&str) -> Result<()> + use<P> {
    let pool = pool.clone();
    async move |argument: &str| Ok(pool.fetch(statement.to_owned(), Some(argument)).await.map(drop)?)
}

/// A `SqlitePool`, or an `AnyPool` on SQLite.
pub trait Inspect: Clone + 'static {
    #[doc(hidden)]
    fn fetch<'a>(&'a self, sql: String, argument: Option<&'a str>) -> BoxFuture<'a, sqlx::Result<Vec<Value>>>;
}

macro_rules! inspect {
    ($($database:ty),*) => {$(
        impl Inspect for Pool<$database> {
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
