//! Opening a database.

use std::{fs::DirBuilder, path::Path, str::FromStr, sync::Arc, time::Duration};

use sqlx::{Any, Pool, Sqlite, any::AnyConnectOptions, pool::PoolOptions, sqlite::SqliteConnectOptions};

use super::{
    Database,
    driver::{dialect_of, reason},
};
use crate::base::ServerError;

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

/// `sqlx::Sqlite`, `sqlx::Postgres`, or `sqlx::Any` with the URL of either.
pub trait Backend: sqlx::Database {
    #[doc(hidden)]
    fn erase(pool: Pool<Self>) -> Arc<dyn Database>;
    #[doc(hidden)]
    fn pool(url: &str) -> sqlx::Result<Pool<Self>>;
}

/// Opens a database. A SQLite file is created if need be, and set up for several processes and for
/// commits that survive a power cut.
pub async fn connect<DB: Backend>(url: &str) -> Result<Pool<DB>, ServerError> {
    let opened = async {
        let pool = DB::pool(url)?;
        pool.acquire().await.map(|_| pool)
    };
    opened.await.map_err(|error| ServerError(format!("cannot open the database: {}", reason(&error))))
}

/// The database of a server without `shared` storage: a PostgreSQL URL, or a file, by default in the user's data folder.
pub fn database_at(path: Option<&Path>, server: &str) -> Result<Arc<dyn Database>, ServerError> {
    if let Some(url) = path.and_then(Path::to_str).filter(|place| place.contains("://")) {
        let pool = <Any as Backend>::pool(url);
        return pool
            .map(Any::erase)
            .map_err(|error| ServerError(format!("cannot open the ledger: {}", reason(&error))));
    }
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

fn pool_options<DB: sqlx::Database>() -> PoolOptions<DB> {
    PoolOptions::new().max_connections(16).acquire_timeout(Duration::from_secs(10))
}

fn sqlite_options<DB: sqlx::Database>() -> PoolOptions<DB>
where
    for<'c> &'c mut DB::Connection: sqlx::Executor<'c>,
{
    // The pool tries again if this fails, as it does when two processes switch to WAL at once.
    pool_options()
        .test_before_acquire(false)
        .after_connect(|connection, _| Box::pin(async { sqlx::Executor::execute(connection, PRAGMAS).await.map(drop) }))
}

fn sqlite_pool(options: SqliteConnectOptions) -> Pool<Sqlite> {
    sqlite_options().connect_lazy_with(options.create_if_missing(true))
}

#[cfg(feature = "postgres")]
impl Backend for sqlx::Postgres {
    fn erase(pool: Pool<Self>) -> Arc<dyn Database> {
        Arc::new(pool)
    }

    fn pool(url: &str) -> sqlx::Result<Pool<Self>> {
        pool_options().connect_lazy(url)
    }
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
        if dialect_of(&options).is_remote {
            let missing = || sqlx::Error::Configuration("turn on the `postgres` feature of mcp-runtime".into());
            return cfg!(feature = "postgres").then(|| pool_options().connect_lazy_with(options)).ok_or_else(missing);
        }
        if !options.database_url.query_pairs().any(|(name, _)| name == "mode") {
            options.database_url.query_pairs_mut().append_pair("mode", "rwc");
        }
        Ok(sqlite_options().connect_lazy_with(options))
    }
}
