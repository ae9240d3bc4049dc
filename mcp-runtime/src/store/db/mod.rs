//! The little that the ledger asks of a database.

pub mod dialect;
#[cfg(feature = "sqlite")]
mod direct;
#[cfg(feature = "sqlite")]
mod driver;
#[cfg(feature = "sqlite")]
mod pools;
pub mod sole_writer;

use std::{any::Any, time::Duration};

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;

use self::dialect::Dialect;
#[cfg(feature = "sqlite")]
pub use self::{driver::outage, pools::*};
use crate::base::ServerError;

/// Why the database failed. It never quotes a value.
#[derive(Debug)]
pub struct StoreError(pub String);

impl From<StoreError> for ServerError {
    fn from(StoreError(reason): StoreError) -> Self {
        Self(format!("the database is unavailable: {reason}"))
    }
}

pub(super) type Result<T, E = StoreError> = std::result::Result<T, E>;
pub(super) type Pending<'a, T> = BoxFuture<'a, Result<T>>;
pub(super) type Sql = &'static str;
pub(super) type ReadRow<T> = fn(&(dyn Row + 'static)) -> Result<T>;

/// A connection to another machine can go silent for good, as in a failover. SQLite has a time-out of its own.
pub(super) const PATIENCE: Duration = Duration::from_secs(8);

/// What to do with a database that holds no ledger.
#[derive(Clone, Copy, PartialEq)]
pub enum IfMissing {
    Create,
    Refuse,
}

pub trait Database: Send + Sync {
    fn dialect(&self) -> Dialect;
    /// The most connections that the pool holds.
    fn size(&self) -> usize;
    /// Takes a connection from the pool, and with a `begin` statement starts a transaction on it.
    fn connect(&self, begin: Option<String>) -> Pending<'_, Box<dyn Driver>>;
    /// Says which file holds a SQLite database, so that [`at_once`](Self::at_once) can read it.
    fn is_at(&self, path: String);
    /// The rows of a look-up by key, if they can be had without waiting.
    fn at_once(&self, sql: Sql, values: &[Bind<'_>]) -> Option<Vec<Box<dyn Row>>>;
}

/// One connection of some database library. It rolls back when dropped.
pub trait Driver: Send {
    /// The sqlx connection, for handlers.
    fn native(&mut self) -> &mut (dyn Any + Send);
    fn execute<'a>(&'a mut self, sql: Sql, values: &'a [Bind<'a>]) -> Pending<'a, u64>;
    /// Several statements.
    fn script(&mut self, sql: String) -> Pending<'_, ()>;
    fn fetch<'a>(&'a mut self, sql: Sql, values: &'a [Bind<'a>]) -> Pending<'a, Vec<Box<dyn Row>>>;
    fn commit(self: Box<Self>) -> Pending<'static, ()>;
}

pub trait Row: Send + Sync {
    fn optional_text(&self, column: &str) -> Result<Option<String>>;
    fn integer(&self, column: &str) -> Result<i64>;
}

impl dyn Row {
    pub(crate) fn text(&self, column: &str) -> Result<String> {
        self.optional_text(column)?.ok_or_else(|| failure(format!("`{column}` is null")))
    }

    /// A null column reads as JSON's null.
    pub(crate) fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        let text = self.optional_text(column)?;
        serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(|_| failure(format!("`{column}` is damaged")))
    }

    /// A column that holds the name of an enum's variant.
    pub(crate) fn name<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        self.optional_name(column)?.ok_or_else(|| failure(format!("`{column}` is null")))
    }

    pub(crate) fn optional_name<T: DeserializeOwned>(&self, column: &str) -> Result<Option<T>> {
        serde_json::from_value(self.optional_text(column)?.into())
            .map_err(|_| failure(format!("`{column}` is damaged")))
    }

    pub(crate) fn time(&self, column: &str) -> Result<jiff::Timestamp> {
        jiff::Timestamp::from_millisecond(self.integer(column)?).map_err(|_| failure(format!("`{column}` is damaged")))
    }
}

#[derive(Clone, Copy)]
pub enum Bind<'a> {
    Text(Option<&'a str>),
    Integer(i64),
}

macro_rules! bindable {
    ($($value:ident: $ty:ty => $bound:expr,)*) => {$(
        impl<'a> From<$ty> for Bind<'a> {
            fn from($value: $ty) -> Self {
                $bound
            }
        }
    )*};
}

bindable! {
    text: &'a str => Self::Text(Some(text)),
    text: &'a String => Self::Text(Some(text)),
    text: Option<&'a str> => Self::Text(text),
    text: &'a Option<String> => Self::Text(text.as_deref()),
    number: i64 => Self::Integer(number),
    flag: &'a bool => Self::Integer((*flag).into()),
    time: &'a jiff::Timestamp => Self::Integer(time.as_millisecond()),
}

/// The values of `$1`, `$2` and so on.
macro_rules! bind {
    ($($value:expr),* $(,)?) => { &[$($crate::store::db::Bind::from($value)),*] };
}
pub(super) use bind;

/// `SELECT`, the columns that a table's `read` takes, and then the rest of a statement.
///
/// No statement says `*`. A migration in another process can add a column at any moment, and a statement that was
/// prepared before it would then fail on PostgreSQL, and through sqlx would find no rows on SQLite.
macro_rules! select {
    (@ $columns:literal, $($rest:expr),*) => { concat!("SELECT ", $columns, " ", $($rest),*) };
    (audit, $($rest:expr),*) => {
        select!(@ "a.sequence, a.at, a.tenant, channel, connection, person, client, tool, outcome, handles, operation,
            reason, approval, actor, approver, action_tool, summary, target, refusals", $($rest),*)
    };
    (connections, $($rest:expr),*) => {
        select!(@ "id, tenant, person, label, permissions, toolsets, effects, search, created, revoked, expires,
            last_used, pause, outside", $($rest),*)
    };
    (console_keys, $($rest:expr),*) => {
        select!(@ "id, tenant, person, admin, created, k.expires, revoked", $($rest),*)
    };
    // `$1` is the server and `$2` the time.
    (members, $($rest:expr),*) => {
        select!(@ "tenant, person, roles, admin, subject, removed,
            CASE WHEN groups_expire > $2 THEN group_roles ELSE '[]' END AS group_roles",
            "FROM mcp_members WHERE server = $1 ", $($rest),*)
    };
    (operations, $($rest:expr),*) => {
        select!(@ "id, name, fingerprint, account, state, heartbeats, outcome, records, updated", $($rest),*)
    };
    (pending, $($rest:expr),*) => {
        select!(@ "id, connection, tenant, person, tool, summary, content, expires, created, client, approver, reason,
            instance, approval, needs, decided_by, arguments, answers, question, fingerprint, plan_hash, operation, state,
            layout, routine, not_routine, account, records, outcome, ending", $($rest),*)
    };
    (tasks, $($rest:expr),*) => {
        select!(@ "id, tool, state, status, outcome, heard, created, updated, expires", $($rest),*)
    };
}
pub(super) use select;

/// A database connection. The default value has none, for a handler that is given no database.
#[derive(Default)]
pub struct DbConnection {
    connection: Option<Box<dyn Driver>>,
    /// How long one statement of the ledger's may take.
    patience: Option<Duration>,
    /// The turn or the place for which its user has waited.
    _permit: Option<Box<dyn Send>>,
    no_database: (),
}

impl DbConnection {
    /// Takes a connection from the pool, and with a `begin` statement starts a transaction on it. That may take as long as
    /// `wait`.
    pub(super) async fn open(
        database: &dyn Database,
        begin: Option<String>,
        wait: Duration,
        permit: impl Send + 'static,
    ) -> Result<Self> {
        let patience = database.dialect().is_remote.then_some(PATIENCE);
        let connection = Some(within(patience.and(Some(wait)), database.connect(begin)).await?);
        Ok(Self { connection, patience, _permit: Some(Box::new(permit)), no_database: () })
    }

    /// What `cx.db` points to.
    pub fn db(&mut self) -> &mut (dyn Any + Send) {
        match &mut self.connection {
            Some(connection) => connection.native(),
            None => &mut self.no_database,
        }
    }

    pub(super) async fn commit(mut self) -> Result<()> {
        within(self.patience, self.connection.take().ok_or_else(unconnected)?.commit()).await
    }

    /// Whatever is written from here to [`discard`](Self::discard) is undone.
    pub async fn checkpoint(&mut self) -> Result<()> {
        self.savepoint("SAVEPOINT mcp_checkpoint").await
    }

    pub async fn discard(&mut self) -> Result<()> {
        self.savepoint("ROLLBACK TO SAVEPOINT mcp_checkpoint").await
    }

    /// Without a connection there is nothing to undo, so this does nothing.
    async fn savepoint(&mut self, sql: Sql) -> Result<()> {
        if self.connection.is_some() {
            self.execute(sql, &[]).await?;
        }
        Ok(())
    }

    pub(super) async fn script(&mut self, sql: String) -> Result<()> {
        self.connection.as_mut().ok_or_else(unconnected)?.script(sql).await
    }

    /// Returns how many rows changed.
    pub(super) async fn execute(&mut self, sql: Sql, values: &[Bind<'_>]) -> Result<u64> {
        within(self.patience, self.connection.as_mut().ok_or_else(unconnected)?.execute(sql, values)).await
    }

    pub(super) async fn all<T>(&mut self, sql: Sql, values: &[Bind<'_>], read: ReadRow<T>) -> Result<Vec<T>> {
        let rows = within(self.patience, self.connection.as_mut().ok_or_else(unconnected)?.fetch(sql, values)).await?;
        rows.iter().map(|row| read(&**row)).collect()
    }

    pub(super) async fn first<T>(&mut self, sql: Sql, values: &[Bind<'_>], read: ReadRow<T>) -> Result<Option<T>> {
        Ok(self.all(sql, values, read).await?.into_iter().next())
    }
}

async fn within<T>(patience: Option<Duration>, step: Pending<'_, T>) -> Result<T> {
    let Some(patience) = patience else { return step.await };
    tokio::time::timeout(patience, step).await.unwrap_or_else(|_| Err(failure("it did not answer in time")))
}

fn unconnected() -> StoreError {
    failure("the ledger was used without a connection")
}

pub(super) fn failure(reason: impl Into<String>) -> StoreError {
    StoreError(reason.into())
}

#[cfg(not(feature = "sqlite"))]
pub fn default_place(_: &str) -> Result<std::path::PathBuf, StoreError> {
    Ok(Default::default())
}

#[cfg(not(feature = "sqlite"))]
pub fn database_at(_: &std::path::Path, _: IfMissing) -> Result<std::sync::Arc<dyn Database>, StoreError> {
    Err(failure("this server needs a ledger: turn on the `sqlite` feature of mcp-runtime"))
}

#[cfg(not(feature = "sqlite"))]
pub fn outage(_: &(dyn std::error::Error + 'static)) -> Option<StoreError> {
    None
}
