//! Opening a database.

use std::{
    fs::{DirBuilder, OpenOptions},
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
    time::Duration,
};

use sqlx::{Any, Pool, Sqlite, any::AnyConnectOptions, pool::PoolOptions, sqlite::SqliteConnectOptions};

use super::{
    Database, IfMissing,
    dialect::SQLITE,
    driver::{Pooled, dialect_of, reason},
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
    fn pool(url: &str, if_missing: IfMissing) -> sqlx::Result<Pool<Self>>;
}

/// Opens a database. A SQLite file is created if need be, for its owner alone, and set up for several processes and for
/// commits that survive a power cut. On PostgreSQL, the pool drops a connection that has gone silent.
pub async fn connect<DB: Backend>(url: &str) -> Result<Pool<DB>, ServerError> {
    open(url, IfMissing::Create).await.map_err(|reason| ServerError(format!("cannot open the database: {reason}")))
}

/// As [`connect`], but a SQLite file must exist. Use it for a command that would otherwise take a misspelt path for an
/// empty database.
pub async fn connect_existing<DB: Backend>(url: &str) -> Result<Pool<DB>, ServerError> {
    let refuse = |reason| ServerError(format!("cannot open the database, which must exist already: {reason}"));
    open(url, IfMissing::Refuse).await.map_err(refuse)
}

async fn open<DB: Backend>(url: &str, if_missing: IfMissing) -> Result<Pool<DB>, String> {
    let pool = DB::pool(url, if_missing).map_err(|error| reason(&error))?;
    pool.acquire().await.map(|_| pool).map_err(|error| reason(&error))
}

/// In the user's data folder. Hosts do not pass on the variables that say where that is, so `config` writes it down.
pub fn default_place(server: &str) -> Result<PathBuf, ServerError> {
    let pinned = std::env::var_os(mcp_contract::DATA_HOME).filter(|folder| !folder.is_empty());
    let folder = pinned.map(PathBuf::from).or_else(dirs::data_local_dir);
    let folder =
        folder.ok_or_else(|| ServerError("there is no data folder for the ledger; set MCP_LEDGER".to_owned()))?;
    Ok(folder.join("mcp-runtime").join(format!("{server}.sqlite3")))
}

/// The database of a server without `shared` storage: a PostgreSQL URL, or a file.
pub fn database_at(path: &Path, if_missing: IfMissing) -> Result<Arc<dyn Database>, ServerError> {
    if let Some(url) = path.to_str().filter(|place| place.contains("://")) {
        let pool = <Any as Backend>::pool(url, if_missing);
        return pool
            .map(Any::erase)
            .map_err(|error| ServerError(format!("cannot open the ledger: {}", reason(&error))));
    }
    if if_missing == IfMissing::Refuse && !path.exists() {
        return Err(ServerError(format!("there is no ledger at {}; check the path", path.display())));
    }
    if let Some(folder) = path.parent() {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let made = builder.recursive(true).create(folder);
        made.map_err(|error| ServerError(format!("cannot make {} for the ledger: {error}", folder.display())))?;
    }
    shut_out_others(path);
    Ok(Sqlite::erase(sqlite_pool(SqliteConnectOptions::new().filename(path), if_missing)))
}

const PING_TIMEOUT: Duration = Duration::from_secs(1);
/// A connection that has answered so lately is not asked again.
const LATELY: Duration = Duration::from_millis(100);
/// On macOS, only `fullfsync` takes a commit past the disk's own cache.
const PRAGMAS: &str =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON";

fn pool_options<DB: sqlx::Database>() -> PoolOptions<DB> {
    PoolOptions::new().max_connections(16).acquire_timeout(Duration::from_secs(10))
}

/// sqlx pings a connection as it leaves the pool and as it comes back, and would wait for a silent one for good.
fn remote_options<DB: sqlx::Database>() -> PoolOptions<DB> {
    async fn answers(connection: &mut impl sqlx::Connection) -> sqlx::Result<bool> {
        let pinged = tokio::time::timeout(PING_TIMEOUT, connection.ping()).await;
        pinged.map_err(|_| sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()))?.map(|()| true)
    }
    pool_options()
        .test_before_acquire(false)
        .before_acquire(|connection, past| {
            Box::pin(async move { Ok(past.idle_for < LATELY || answers(connection).await?) })
        })
        .after_release(|connection, _| Box::pin(answers(connection)))
}

/// libpq takes `postgres://USER@/DATABASE?host=FOLDER` for a socket, but a URL with a user must have a host. `host=` overrides it.
fn with_host(url: &str) -> String {
    let after_scheme = url.strip_prefix("postgres://").or(url.strip_prefix("postgresql://"));
    let authority = after_scheme.and_then(|rest| rest.split(['/', '?']).next());
    match authority.and_then(|it| it.rsplit_once('@')).filter(|(_, host)| host.is_empty() || host.starts_with(':')) {
        Some((user, _)) => url.replacen(&format!("{user}@"), &format!("{user}@localhost"), 1),
        None => url.to_owned(),
    }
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

fn sqlite_pool(options: SqliteConnectOptions, if_missing: IfMissing) -> Pool<Sqlite> {
    make_private(&options, if_missing);
    sqlite_options().connect_lazy_with(options.create_if_missing(if_missing == IfMissing::Create))
}

/// SQLite would make the file for anyone to read, and gives its log the file's own mode. If this fails, SQLite says why.
fn make_private(options: &SqliteConnectOptions, if_missing: IfMissing) {
    let (mut file, path) = (OpenOptions::new(), options.get_filename());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    if if_missing == IfMissing::Create && !path.to_string_lossy().starts_with("file:") {
        file.write(true).create_new(true).open(path).ok();
    }
}

/// For a ledger that an earlier release made. Its group keeps its rights, since an operator may have granted those.
fn shut_out_others(_ledger: &Path) {
    #[cfg(unix)]
    for ending in ["", "-wal", "-shm"] {
        use std::os::unix::fs::PermissionsExt;
        let mut path = _ledger.as_os_str().to_owned();
        path.push(ending);
        let mode = std::fs::metadata(&path).map(|it| it.permissions().mode()).ok().filter(|mode| mode & 0o007 != 0);
        // A group that can only read is SQLite's default, and of no use to an operator.
        mode.map(|mode| {
            std::fs::set_permissions(
                &path,
                PermissionsExt::from_mode(mode & if mode & 0o020 == 0 { 0o700 } else { 0o770 }),
            )
        });
    }
}

#[cfg(feature = "postgres")]
impl Backend for sqlx::Postgres {
    fn erase(pool: Pool<Self>) -> Arc<dyn Database> {
        Arc::new(Pooled::new(pool, super::dialect::POSTGRES))
    }

    fn pool(url: &str, _: IfMissing) -> sqlx::Result<Pool<Self>> {
        remote_options().connect_lazy(&with_host(url))
    }
}

impl Backend for Sqlite {
    fn erase(pool: Pool<Self>) -> Arc<dyn Database> {
        Arc::new(Pooled::new(pool, SQLITE))
    }

    fn pool(url: &str, if_missing: IfMissing) -> sqlx::Result<Pool<Self>> {
        SqliteConnectOptions::from_str(url).map(|options| sqlite_pool(options, if_missing))
    }
}

impl Backend for Any {
    fn erase(pool: Pool<Self>) -> Arc<dyn Database> {
        let dialect = dialect_of(&pool.connect_options());
        Arc::new(Pooled::new(pool, dialect))
    }

    fn pool(url: &str, if_missing: IfMissing) -> sqlx::Result<Pool<Self>> {
        sqlx::any::install_default_drivers();
        let mut options = AnyConnectOptions::from_str(&with_host(url))?;
        if dialect_of(&options).is_remote {
            let missing = || sqlx::Error::Configuration("turn on the `postgres` feature of mcp-runtime".into());
            return cfg!(feature = "postgres").then(|| remote_options().connect_lazy_with(options)).ok_or_else(missing);
        }
        if if_missing == IfMissing::Create && !options.database_url.query_pairs().any(|(name, _)| name == "mode") {
            options.database_url.query_pairs_mut().append_pair("mode", "rwc");
        }
        make_private(&SqliteConnectOptions::from_str(url)?, if_missing);
        Ok(sqlite_options().connect_lazy_with(options))
    }
}
