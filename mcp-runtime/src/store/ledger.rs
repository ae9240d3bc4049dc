//! Connections and transactions. Each of the other files adds the operations on one table.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::db::{Bind, Database, DbConnection, ReadRow, Result, bind, failure};
use crate::base::{Clock, DAY, KeyedMutex, ServerError};

/// The scope of transactions that belong to no tenant.
pub(super) const NO_TENANT: &str = "";

/// How long a write waits behind this process's other writes.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(15);

/// Other writers of a SQLite file, such as an operator at the kill switch, try its lock every 100 ms and give
/// up after 5 s. A queue that never empties would starve them, so after each stretch it pauses.
const STRETCH: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(150);

/// Clones share the database and the queues of writers.
#[derive(Clone)]
pub struct Ledger {
    pub(super) database: Arc<dyn Database>,
    pub(super) server: String,
    pub(super) clock: Clock,
    /// Signs cursors, in every process that shares the ledger.
    pub secret: String,
    /// Writers wait here, where they hold no pooled connection. The value is when the queue last paused.
    queues: Arc<KeyedMutex<Option<Instant>>>,
}

impl Ledger {
    /// Brings the database up to this release's schema. Several servers can share one, each under its own name.
    pub async fn open(database: Arc<dyn Database>, server: &str, clock: Clock) -> Result<Self, ServerError> {
        let new = Self { database, server: server.to_owned(), secret: clock.secret(), clock, queues: Arc::default() };
        Ok(Self { secret: new.migrate().await?, ..new })
    }

    /// For single queries, outside a transaction.
    pub(super) async fn connection(&self) -> Result<DbConnection> {
        Ok(DbConnection::new(self.database.connect(None).await?, None))
    }

    /// A transaction that is never committed, for reads, loaders and first steps.
    pub async fn snapshot(&self) -> Result<DbConnection> {
        Ok(DbConnection::new(self.database.connect(Some(self.database.dialect().begin_reading)).await?, None))
    }

    /// A transaction that runs alone among those of its `scope`, in every process.
    ///
    /// A tenant's writes all take the tenant as their scope. With one lock each they cannot deadlock,
    /// and what a guard or a service has checked still holds when it writes.
    pub(super) async fn transaction(&self, scope: &str) -> Result<DbConnection> {
        let dialect = self.database.dialect();
        let lock = dialect.lock_scope;
        let turn = tokio::time::timeout(QUEUE_TIMEOUT, self.queues.lock(lock.map_or(NO_TENANT, |_| scope))).await;
        let mut turn = turn.map_err(|_| failure("other writes have held it for too long"))?;
        if lock.is_none() && turn.get_or_insert_with(Instant::now).elapsed() > STRETCH {
            tokio::time::sleep(PAUSE).await;
            *turn = Some(Instant::now());
        }
        let mut transaction = DbConnection::new(self.database.connect(Some(dialect.begin_writing)).await?, Some(turn));
        if let Some(lock) = lock {
            transaction.execute(lock, bind![scope]).await?;
        }
        Ok(transaction)
    }

    pub(super) async fn all<T>(&self, sql: &'static str, values: &[Bind<'_>], read: ReadRow<T>) -> Result<Vec<T>> {
        self.connection().await?.all(sql, values, read).await
    }

    pub(super) async fn first<T>(&self, sql: &'static str, values: &[Bind<'_>], read: ReadRow<T>) -> Result<Option<T>> {
        self.connection().await?.first(sql, values, read).await
    }

    /// One statement in a transaction of its own. Returns how many rows changed.
    pub(super) async fn write(&self, scope: &str, sql: &'static str, values: &[Bind<'_>]) -> Result<u64> {
        let mut transaction = self.transaction(scope).await?;
        let changed = transaction.execute(sql, values).await?;
        transaction.commit().await.map(|()| changed)
    }

    /// Removes what has expired. A preview's row stays a day longer than its arguments, to say what became of it.
    /// A rejection stays for good, since the same call needs a person's yes from then on.
    pub async fn purge(&self) -> Result<()> {
        let (now, mut transaction) = (self.clock.millis(), self.transaction(NO_TENANT).await?);
        let erase = "UPDATE mcp_pending SET arguments = NULL, answers = NULL, summary = NULL, content = NULL
            WHERE expires <= $1 AND arguments IS NOT NULL";
        for (sql, before) in [
            (erase, now),
            ("DELETE FROM mcp_pending WHERE expires <= $1 AND state <> 'rejected'", now - DAY),
            ("DELETE FROM mcp_operations WHERE expires <= $1", now),
            ("DELETE FROM mcp_rates WHERE ends <= $1", now),
            ("DELETE FROM mcp_tasks WHERE expires <= $1", now),
        ] {
            transaction.execute(sql, bind![before]).await?;
        }
        transaction.commit().await
    }
}
