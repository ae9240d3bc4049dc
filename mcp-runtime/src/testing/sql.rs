//! Parts of a [`Fixture`](super::Fixture), for a product that stores in SQLite or PostgreSQL. Each takes a pool of the
//! runtime's own sqlx, or a [`Driver`] around anything else.

use std::{collections::BTreeSet, path::Path, rc::Rc};

use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use sqlx::{Any, AssertSqlSafe, Column, Pool, Row, Sqlite};

use super::{Kit, Result, holdings};
use crate::{base::digest, store::Backend};

/// The URL of a new, empty database: a SQLite file in `folder`, or where `MCP_TEST_POSTGRES` holds a
/// URL, a new schema there. Schemas are not removed, so name a database that is thrown away.
pub async fn new_database(folder: &Path) -> Result<String> {
    let Ok(url) = std::env::var("MCP_TEST_POSTGRES") else {
        return Ok(format!("sqlite://{}", folder.join("app.sqlite3").display()));
    };
    let pool = crate::connect::<Any>(&url).await?;
    let schema = format!("test_{:016x}", getrandom::u64().map_err(|error| error.to_string())?);
    sqlx::query(AssertSqlSafe(format!("CREATE SCHEMA {schema}"))).execute(&pool).await?;
    pool.close().await;
    Ok(format!("{url}{}options=-csearch_path%3D{schema}", if url.contains('?') { '&' } else { '?' }))
}

/// For `state`: every row of every table but the ledger's.
pub fn tables<P: Inspect>(pool: &P) -> impl AsyncFn() -> Result<Value> + use<P> {
    let pool = pool.clone();
    async move || Ok(all_rows(&pool).await?.into_iter().collect())
}

/// For `remove_tenant`: deletes every row that has the tenant's name in a column. Rows that only refer to such a row
/// need `ON DELETE CASCADE`, or else a closure of your own.
pub fn delete_tenant<P: Inspect>(pool: &P) -> impl AsyncFn(&str) -> Result<()> + use<P> {
    let pool = pool.clone();
    async move |tenant: &str| {
        let mut statements = Vec::new();
        for (table, rows) in all_rows(&pool).await? {
            let cells = rows.iter().filter_map(Value::as_object).flatten();
            let columns = cells.filter(|(column, cell)| holdings::names(column, cell, tenant));
            for column in BTreeSet::from_iter(columns.map(|(column, _)| quoted(column))) {
                let as_bytes = format!(" OR hex({column}) = upper(replace($1, '-', ''))");
                let as_bytes = if pool.is_postgres() { "" } else { &as_bytes };
                statements.push(format!("DELETE FROM {} WHERE CAST({column} AS TEXT) = $1{as_bytes}", quoted(&table)));
            }
        }
        // A foreign key refuses a statement until the rows that refer to its rows are gone.
        loop {
            let (tried, mut refusal) = (statements.len(), None);
            for statement in std::mem::take(&mut statements) {
                if let Err(error) = pool.run(statement.clone(), tenant).await {
                    refusal = Some(format!("{statement}: {error}"));
                    statements.push(statement);
                }
            }
            match refusal {
                Some(refusal) if statements.len() == tried => return Err(refusal.into()),
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }
}

async fn all_rows(pool: &impl Inspect) -> Result<Vec<(String, Vec<Value>)>> {
    let all = match pool.is_postgres() {
        true => "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()",
        false => "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'",
    };
    let mut tables = Vec::new();
    for table in select(pool, &format!("{all} ORDER BY 1")).await? {
        let Some(name) = table["name"].as_str().filter(|name| !name.starts_with("mcp_")) else { continue };
        let mut rows = select(pool, &format!("SELECT * FROM {}", quoted(name))).await?;
        rows.sort_by_cached_key(Value::to_string);
        tables.push((name.to_owned(), rows));
    }
    Ok(tables)
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// For `sent`: the rows of a query.
pub fn rows<P: Inspect>(pool: &P, query: &'static str) -> impl AsyncFn() -> Result<Vec<Value>> + use<P> {
    let pool = pool.clone();
    async move || select(&pool, query).await
}

/// For `edit` and `take_role`: a statement whose `$1` is the handle or the tenant.
pub fn run<P: Inspect>(pool: &P, statement: &'static str) -> impl AsyncFn(&str) -> Result<()> + use<P> {
    let pool = pool.clone();
    async move |argument: &str| pool.run(statement.to_owned(), argument).await
}

async fn select(pool: &impl Inspect, query: &str) -> Result<Vec<Value>> {
    if !pool.is_postgres() {
        return pool.sqlite_rows(query).await;
    }
    // It has more types than any driver reads.
    parsed(pool.texts(format!("SELECT to_json(found)::text FROM ({query}) AS found")).await?)
}

fn parsed(rows: Vec<String>) -> Result<Vec<Value>> {
    rows.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
}

type Pending<'a, T> = LocalBoxFuture<'a, Result<T>>;

/// A pool of any [`Backend`], or a [`Driver`].
pub trait Inspect: Clone + 'static {
    #[doc(hidden)]
    fn is_postgres(&self) -> bool;
    /// The one column of each row.
    #[doc(hidden)]
    fn texts(&self, sql: String) -> Pending<'_, Vec<String>>;
    #[doc(hidden)]
    fn sqlite_rows<'a>(&'a self, query: &'a str) -> Pending<'a, Vec<Value>>;
    #[doc(hidden)]
    fn run<'a>(&'a self, sql: String, argument: &'a str) -> Pending<'a, ()>;
}

/// The product's own way to its database: another version of sqlx, another driver or an ORM.
///
/// It wraps a closure that runs one SQL statement, and returns the first column of each row as text.
#[derive(Clone)]
pub struct Driver {
    run: Rc<dyn Fn(String) -> Pending<'static, Vec<String>>>,
    is_postgres: bool,
}

impl Driver {
    /// For a SQLite database.
    pub fn sqlite<E: ToString>(run: impl AsyncFn(&str) -> Result<Vec<String>, E> + 'static) -> Self {
        let run = Rc::new(run);
        let run = move |sql: String| {
            let run = run.clone();
            Box::pin(async move { run(&sql).await.map_err(|error| error.to_string().into()) }) as Pending<'_, _>
        };
        Self { run: Rc::new(run), is_postgres: false }
    }

    /// For a PostgreSQL database.
    pub fn postgres<E: ToString>(run: impl AsyncFn(&str) -> Result<Vec<String>, E> + 'static) -> Self {
        Self { is_postgres: true, ..Self::sqlite(run) }
    }
}

impl Inspect for Driver {
    fn is_postgres(&self) -> bool {
        self.is_postgres
    }

    fn texts(&self, sql: String) -> Pending<'_, Vec<String>> {
        (self.run)(sql)
    }

    /// SQLite makes JSON only of columns that are named, and only a view tells the names of a query's columns. The
    /// view is no temporary one, since the next statement may run on another connection. It stays for the next time.
    fn sqlite_rows<'a>(&'a self, query: &'a str) -> Pending<'a, Vec<Value>> {
        Box::pin(async move {
            let view = format!("mcp_rows_{}", &digest::of(&[query])[..12]);
            self.texts(format!("CREATE VIEW IF NOT EXISTS {view} AS {query}")).await?;
            let columns = self.texts(format!("SELECT name FROM pragma_table_info('{view}')")).await?;
            let cell = |name: &String| {
                format!("{}, iif(typeof({1}) = 'blob', lower(hex({1})), {1})", literal(name), quoted(name))
            };
            let cells: Vec<_> = columns.iter().map(cell).collect();
            parsed(self.texts(format!("SELECT json_object({}) FROM {view}", cells.join(", "))).await?)
        })
    }

    fn run<'a>(&'a self, sql: String, argument: &'a str) -> Pending<'a, ()> {
        Box::pin(async move { self.texts(sql.replace("$1", &literal(argument))).await.map(drop) })
    }
}

macro_rules! inspect {
    ($($database:ty),*) => {$(
        impl Inspect for Pool<$database> {
            fn is_postgres(&self) -> bool {
                Backend::erase(self.clone()).dialect().is_remote
            }

            fn texts(&self, sql: String) -> Pending<'_, Vec<String>> {
                Box::pin(async move { Ok(sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(self).await?) })
            }

            fn sqlite_rows<'a>(&'a self, query: &'a str) -> Pending<'a, Vec<Value>> {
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
                Box::pin(async move { sqlx::query(AssertSqlSafe(query)).fetch_all(self).await?.iter().map(as_json).collect() })
            }

            fn run<'a>(&'a self, sql: String, argument: &'a str) -> Pending<'a, ()> {
                Box::pin(async move { Ok(sqlx::query(AssertSqlSafe(sql)).bind(argument).execute(self).await.map(drop)?) })
            }
        }
    )*};
}

inspect!(Sqlite, Any);
#[cfg(feature = "postgres")]
inspect!(sqlx::Postgres);

impl Kit {
    /// The URL of a [new database](new_database), on SQLite or PostgreSQL.
    pub async fn database_url(&self) -> Result<String> {
        new_database(self.folder()).await
    }
}
