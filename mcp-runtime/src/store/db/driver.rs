//! The ledger on sqlx.

use std::{any::Any as StdAny, error::Error as StdError, sync::OnceLock};

use sqlx::{Any, AssertSqlSafe, ConnectOptions, Connection, Pool, Row as _, Sqlite, Transaction, pool::PoolConnection};

use super::{
    Bind, Database, Driver, Pending, Result, Row, StoreError,
    dialect::{Dialect, POSTGRES, SQLITE},
    direct::Direct,
};

pub(super) struct Pooled<DB: sqlx::Database> {
    pool: Pool<DB>,
    dialect: Dialect,
    is_uncached: bool,
    direct: OnceLock<Direct>,
}

impl<DB: sqlx::Database> Pooled<DB> {
    pub fn new(pool: Pool<DB>, dialect: Dialect) -> Self {
        let is_uncached = dialect.is_remote && is_uncached(&*pool.connect_options());
        Self { pool, dialect, is_uncached, direct: OnceLock::new() }
    }

    async fn hold(&self, begin: Option<String>) -> sqlx::Result<Held<DB>> {
        if let Some(statement) = begin {
            return self.pool.begin_with(AssertSqlSafe(statement)).await.map(Held::Transaction);
        }
        self.pool.acquire().await.map(if self.is_uncached { Held::Uncached } else { Held::Bare })
    }
}

enum Held<DB: sqlx::Database> {
    Bare(PoolConnection<DB>),
    /// Each statement gets a transaction of its own. Without its cache of statements, sqlx prepares and runs one in two
    /// exchanges. Outside a transaction, PgBouncer may send the second to a session in which another client has prepared
    /// another statement, and that one would run.
    Uncached(PoolConnection<DB>),
    Transaction(Transaction<'static, DB>),
}

impl<DB: sqlx::Database> Held<DB> {
    fn connection(&mut self) -> &mut DB::Connection {
        match self {
            Self::Bare(connection) | Self::Uncached(connection) => connection,
            Self::Transaction(transaction) => transaction,
        }
    }
}

fn is_uncached(options: &impl ConnectOptions) -> bool {
    options.to_url_lossy().query_pairs().any(|(name, value)| name == "statement-cache-capacity" && value == "0")
}

macro_rules! run {
    ($held:ident, $query:expr, $method:ident) => {
        match $held {
            Held::Uncached(connection) => {
                let mut transaction = connection.begin().await.map_err(failed)?;
                let outcome = $query.$method(&mut *transaction).await.map_err(failed)?;
                transaction.commit().await.map_err(failed)?;
                outcome
            }
            held => $query.$method(held.connection()).await.map_err(failed)?,
        }
    };
}

/// Written generically, each of these would need a page of sqlx's bounds.
macro_rules! drive {
    ($db:ty, $row:ty) => {
        impl Database for Pooled<$db> {
            fn dialect(&self) -> Dialect {
                self.dialect
            }

            fn size(&self) -> usize {
                self.pool.options().get_max_connections() as usize
            }

            fn connect(&self, begin: Option<String>) -> Pending<'_, Box<dyn Driver>> {
                Box::pin(async move { Ok(Box::new(self.hold(begin).await.map_err(failed)?) as _) })
            }

            fn is_at(&self, path: String) {
                self.direct.get_or_init(|| Direct::new(path));
            }

            fn at_once(&self, sql: &'static str, values: &[Bind<'_>]) -> Option<Vec<Box<dyn Row>>> {
                self.direct.get().filter(|_| !self.pool.is_closed())?.fetch(sql, values)
            }
        }

        impl Held<$db> {
            fn query<'a>(
                sql: &'static str,
                values: &'a [Bind<'a>],
            ) -> sqlx::query::Query<'a, $db, <$db as sqlx::Database>::Arguments> {
                values.iter().fold(sqlx::query(sql), |query, value| match value {
                    Bind::Text(text) => query.bind(*text),
                    Bind::Integer(number) => query.bind(*number),
                })
            }
        }

        impl Driver for Held<$db> {
            fn native(&mut self) -> &mut (dyn StdAny + Send) {
                self.connection()
            }

            fn execute<'a>(&'a mut self, sql: &'static str, values: &'a [Bind<'a>]) -> Pending<'a, u64> {
                Box::pin(async move { Ok(run!(self, Self::query(sql, values), execute).rows_affected()) })
            }

            fn script(&mut self, sql: String) -> Pending<'_, ()> {
                let ran = sqlx::Executor::execute(self.connection(), sqlx::raw_sql(AssertSqlSafe(sql)));
                Box::pin(async move { ran.await.map(drop).map_err(failed) })
            }

            fn fetch<'a>(&'a mut self, sql: &'static str, values: &'a [Bind<'a>]) -> Pending<'a, Vec<Box<dyn Row>>> {
                Box::pin(async move {
                    let rows = run!(self, Self::query(sql, values), fetch_all);
                    Ok(rows.into_iter().map(|row| Box::new(row) as _).collect())
                })
            }

            fn commit(self: Box<Self>) -> Pending<'static, ()> {
                Box::pin(async move {
                    match *self {
                        Held::Bare(_) | Held::Uncached(_) => Ok(()),
                        Held::Transaction(transaction) => transaction.commit().await.map_err(failed),
                    }
                })
            }
        }

        impl Row for $row {
            fn optional_text(&self, column: &str) -> Result<Option<String>> {
                self.try_get(column).map_err(failed)
            }

            fn integer(&self, column: &str) -> Result<i64> {
                self.try_get(column).map_err(failed)
            }
        }
    };
}

drive!(Sqlite, sqlx::sqlite::SqliteRow);
drive!(Any, sqlx::any::AnyRow);
#[cfg(feature = "postgres")]
drive!(sqlx::Postgres, sqlx::postgres::PgRow);

pub(super) fn dialect_of(options: &sqlx::any::AnyConnectOptions) -> Dialect {
    if options.database_url.scheme().starts_with("postgres") { POSTGRES } else { SQLITE }
}

fn failed(error: sqlx::Error) -> StoreError {
    StoreError(reason(&error))
}

/// Never quotes a value: for the ledger's statements and for outages, a database names only tables and columns.
pub(super) fn reason(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(error) => error.message().to_owned(),
        sqlx::Error::PoolTimedOut => "no connection could be made in time".to_owned(),
        other => other.to_string(),
    }
}

/// The reason, if somewhere under `error` the database is locked, full or out of reach.
pub fn outage(error: &(dyn StdError + 'static)) -> Option<StoreError> {
    // BUSY, LOCKED, READONLY, IOERR, FULL and CANTOPEN; the high bytes only refine these.
    const SQLITE_OUTAGES: [u32; 6] = [5, 6, 8, 10, 13, 14];
    // Lost connections, a standby, a transaction that was idle too long, deadlocks, exhausted resources, locks, shutdowns and I/O.
    const POSTGRES_OUTAGES: [&str; 8] = ["08", "25006", "25P03", "40", "53", "55P03", "57", "58"];
    let error = std::iter::successors(Some(error), |&error| error.source()).find_map(|error| error.downcast_ref())?;
    let is_outage = match error {
        sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed | sqlx::Error::Io(_) => true,
        sqlx::Error::Database(error) => error.code().is_some_and(|code| match code.len() {
            5 => POSTGRES_OUTAGES.iter().any(|outage| code.starts_with(outage)),
            _ => code.parse::<u32>().is_ok_and(|code| SQLITE_OUTAGES.contains(&(code & 0xff))),
        }),
        _ => false,
    };
    is_outage.then(|| StoreError(reason(error)))
}
