//! The ledger on sqlx.

use std::{
    any::Any as StdAny, error::Error as StdError, fs::DirBuilder, path::Path, str::FromStr, sync::Arc, time::Duration,
};

use sqlx::{
    Any, Pool, Row as _, Sqlite, Transaction,
    any::AnyConnectOptions,
    pool::{PoolConnection, PoolOptions},
    sqlite::SqliteConnectOptions,
};

use super::session::{Begin, Bind, Connection, Database, Row, failure};
use crate::{Error, Result, ServerError, declare::erased::Pending};

/// Lends the app's database to the runtime. A spec with `storage: shared` needs it.
///
/// The ledger's tables, all named `mcp_…`, are made there.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no database to share with the runtime",
    label = "the spec has `storage: shared`",
    note = "add `impl mcp_runtime::SharedStorage for {Self}`"
)]
pub trait SharedStorage: Send + Sync + 'static {
    /// `cx.db` is a connection of this kind.
    type Database: Backend;

    /// Best made by [`connect`].
    fn pool(&self) -> &Pool<Self::Database>;
}

/// `sqlx::Sqlite`, or `sqlx::Any` with a SQLite URL.
pub trait Backend: sqlx::Database {
    #[doc(hidden)]
    fn erase(pool: Pool<Self>) -> Arc<dyn Database>;
    #[doc(hidden)]
    fn pool(url: &str) -> sqlx::Result<Pool<Self>>;
}

/// Opens or creates a database, set up for several processes and for commits that survive a power
/// cut.
pub async fn connect<DB: Backend>(url: &str) -> Result<Pool<DB>, ServerError> {
    let opened = async {
        let pool = DB::pool(url)?;
        pool.acquire().await.map(|_| pool)
    };
    opened.await.map_err(|error| ServerError(format!("cannot open the database: {}", reason(&error))))
}

pub(super) fn file(path: Option<&Path>, server: &str) -> Result<Arc<dyn Database>, ServerError> {
    let default = || Some(dirs::data_local_dir()?.join("mcp-runtime").join(format!("{server}.sqlite3")));
    let path = path.map(Path::to_owned).or_else(default);
    let path = path.ok_or_else(|| ServerError("there is no data folder for the ledger; set MCP_LEDGER".to_owned()))?;
    if let Some(folder) = path.parent() {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let made = builder.recursive(true).create(folder);
        made.map_err(|error| ServerError(format!("cannot make {} for the ledger: {error}", folder.display())))?;
    }
    Ok(Sqlite::erase(sqlite_pool(SqliteConnectOptions::new().filename(path))))
}

const PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";

fn pool_options<DB: sqlx::Database>() -> PoolOptions<DB>
where
    for<'c> &'c mut DB::Connection: sqlx::Executor<'c>,
{
    // The pool tries again if this fails, as it does when two processes switch to WAL at once.
    PoolOptions::new()
        .max_connections(16)
        .acquire_timeout(Duration::from_secs(10))
        .after_connect(|connection, _| Box::pin(async { sqlx::Executor::execute(connection, PRAGMAS).await.map(drop) }))
}

fn sqlite_pool(options: SqliteConnectOptions) -> Pool<Sqlite> {
    pool_options().connect_lazy_with(options.create_if_missing(true))
}

impl Backend for Sqlite {
    fn erase(pool: Pool<Self>) -> Arc<dyn Database> {
        Arc::new(pool)
    }

    fn pool(url: &str) -> sqlx::Result<Pool<Self>> {
        SqliteConnectOptions::from_str(url).map(sqlite_pool)
    }
}

impl Backend for Any {
    fn erase(pool: Pool<Self>) -> Arc<dyn Database> {
        Arc::new(pool)
    }

    fn pool(url: &str) -> sqlx::Result<Pool<Self>> {
        sqlx::any::install_default_drivers();
        let mut options = AnyConnectOptions::from_str(url)?;
        if !options.database_url.query_pairs().any(|(name, _)| name == "mode") {
            options.database_url.query_pairs_mut().append_pair("mode", "rwc");
        }
        Ok(pool_options().connect_lazy_with(options))
    }
}

enum Held<DB: sqlx::Database> {
    Bare(PoolConnection<DB>),
    Transaction(Transaction<'static, DB>),
}

impl<DB: sqlx::Database> Held<DB> {
    fn connection(&mut self) -> &mut DB::Connection {
        match self {
            Self::Bare(connection) => connection,
            Self::Transaction(transaction) => transaction,
        }
    }
}

/// Written generically, each of these would need a page of sqlx's bounds.
macro_rules! drive {
    ($db:ty, $row:ty) => {
        impl Database for Pool<$db> {
            fn begin(&self, begin: Begin) -> Pending<'_, Box<dyn Connection>> {
                Box::pin(async move {
                    let held = match begin {
                        Begin::Nothing => self.acquire().await.map(Held::Bare),
                        Begin::Read => Pool::begin(self).await.map(Held::Transaction),
                        // A plain BEGIN fails, rather than waits, when it meets another writer later.
                        Begin::Write => self.begin_with("BEGIN IMMEDIATE").await.map(Held::Transaction),
                    };
                    Ok(Box::new(held.map_err(failed)?) as _)
                })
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

        impl Connection for Held<$db> {
            fn native(&mut self) -> &mut (dyn StdAny + Send) {
                self.connection()
            }

            fn execute<'a>(&'a mut self, sql: &'static str, values: &'a [Bind<'a>]) -> Pending<'a, u64> {
                Box::pin(async move {
                    Ok(Self::query(sql, values).execute(self.connection()).await.map_err(failed)?.rows_affected())
                })
            }

            fn fetch<'a>(&'a mut self, sql: &'static str, values: &'a [Bind<'a>]) -> Pending<'a, Vec<Box<dyn Row>>> {
                Box::pin(async move {
                    let rows = Self::query(sql, values).fetch_all(self.connection()).await.map_err(failed)?;
                    Ok(rows.into_iter().map(|row| Box::new(row) as _).collect())
                })
            }

            fn commit(self: Box<Self>) -> Pending<'static, ()> {
                Box::pin(async move {
                    match *self {
                        Held::Bare(_) => Ok(()),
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

fn failed(error: sqlx::Error) -> Error {
    failure(reason(&error))
}

/// Never quotes a value: SQLite's messages name only tables and columns.
fn reason(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(error) => error.message().to_owned(),
        sqlx::Error::PoolTimedOut => "no connection could be made in time".to_owned(),
        other => other.to_string(),
    }
}

/// The reason, if somewhere under `error` the database is locked, full or out of reach.
pub(super) fn outage(error: &(dyn StdError + 'static)) -> Option<String> {
    // BUSY, LOCKED, READONLY, IOERR, FULL and CANTOPEN; the high bytes only refine these.
    const SQLITE_OUTAGES: [u32; 6] = [5, 6, 8, 10, 13, 14];
    let error = std::iter::successors(Some(error), |&error| error.source()).find_map(|error| error.downcast_ref())?;
    let is_outage = match error {
        sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed | sqlx::Error::Io(_) => true,
        sqlx::Error::Database(error) => error
            .code()
            .and_then(|code| code.parse::<u32>().ok())
            .is_some_and(|code| SQLITE_OUTAGES.contains(&(code & 0xff))),
        _ => false,
    };
    is_outage.then(|| reason(error))
}
