//! Connections and transactions. The statements on each table are in a module of their own.

use std::{sync::Arc, time::Duration};

use super::db::{Bind, Database, DbConnection, PATIENCE, ReadRow, Result, failure, sole_writer::SoleWriter};
use crate::base::{Clock, KeyedMutex, Owner, Places};

/// The scope of transactions that belong to no tenant.
pub(super) const NO_TENANT: &str = "";

/// How long a write waits behind this process's other writes.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(15);

/// A little more than the `lock_timeout` that PostgreSQL is given, so that its own error comes first.
const LOCK_PATIENCE: Duration = Duration::from_secs(12);

/// Clones share the database and the queues of writers.
#[derive(Clone)]
pub struct Ledger {
    pub(super) database: Arc<dyn Database>,
    pub(super) server: String,
    pub(super) clock: Clock,
    /// Signs cursors, in every process that shares the ledger.
    pub secret: String,
    /// Writers wait here, by scope, where they hold no pooled connection.
    queues: Arc<KeyedMutex>,
    /// SQLite has one writer. The head of each scope's queue waits here, so scopes take turns however long their
    /// queues are.
    sole_writer: SoleWriter,
    /// The pooled connections that handlers may hold for reading. The rest stay free for the ledger and for writes.
    readers: Places,
    /// How many of those may be held by tasks.
    long_readers: Places,
}

/// How long a read may keep its connection.
#[derive(Clone, Copy, PartialEq)]
pub enum ReadLength {
    Call,
    Task,
}

impl Ledger {
    /// Its schema may be out of date, and its secret is not yet the stored one.
    pub(super) fn unmigrated(database: Arc<dyn Database>, server: &str, clock: Clock) -> Self {
        let [readers, long_readers] = [3, 2].map(|quarters| Places::new((database.size() * quarters / 4).max(1)));
        let ((queues, sole_writer), server, secret) = (Default::default(), server.to_owned(), clock.secret());
        Self { database, server, secret, clock, queues, sole_writer, readers, long_readers }
    }

    /// Whether servers on several machines can use it.
    pub fn serves_replicas(&self) -> bool {
        self.database.dialect().is_remote
    }

    /// For single queries, outside a transaction.
    pub(super) async fn connection(&self) -> Result<DbConnection> {
        DbConnection::open(&*self.database, None, PATIENCE, ()).await
    }

    /// A transaction that is never committed, for reads, loaders and first steps. It waits for its owner's share.
    pub async fn snapshot(&self, owner: &Owner, length: ReadLength) -> Result<DbConnection> {
        let long = if length == ReadLength::Task { Some(self.long_readers.take(owner, 1).await) } else { None };
        let places = (long, self.readers.take(owner, 1).await);
        DbConnection::open(&*self.database, Some(self.database.dialect().begin_reading.to_owned()), PATIENCE, places)
            .await
    }

    /// A transaction that holds only the ledger's own statements.
    pub(super) async fn transaction(&self, scope: &str) -> Result<DbConnection> {
        self.transaction_for(scope, PATIENCE).await
    }

    /// A transaction that runs alone among those of its `scope`, in every process. PostgreSQL ends it if this process
    /// leaves it stuck for longer than `longest`.
    ///
    /// A tenant's writes all take the tenant as their scope. With one lock each they cannot deadlock,
    /// and what a guard or a service has checked still holds when it writes.
    pub(super) async fn transaction_for(&self, scope: &str, longest: Duration) -> Result<DbConnection> {
        let begin = (self.database.dialect().begin_writing)(scope, longest);
        let turn = tokio::time::timeout(QUEUE_TIMEOUT, self.turn(scope)).await;
        let turn = turn.map_err(|_| failure("other writes have held it for too long"))?;
        DbConnection::open(&*self.database, Some(begin), LOCK_PATIENCE, turn).await
    }

    async fn turn(&self, scope: &str) -> impl Send + use<> {
        let own = self.queues.lock(scope).await;
        let has_one_writer = !self.database.dialect().is_remote;
        (own, if has_one_writer { Some(self.sole_writer.turn().await) } else { None })
    }

    /// Whether the database answers, and on PostgreSQL whether it commits a write. SQLite's one write lock may be held
    /// by any slow write, which is no fault.
    pub async fn probe(&self) -> Result<()> {
        match self.database.dialect().is_remote {
            true => self.write(" probe", "UPDATE mcp_ledger SET version = version WHERE 1 = 0", &[]).await.map(drop),
            false => self.first("SELECT version FROM mcp_ledger", &[], |_| Ok(())).await.map(drop),
        }
    }

    /// Empties SQLite's write-ahead log, which still holds what was erased.
    pub async fn scrub(&self) -> Result<()> {
        // A second checkpoint would not wait for the first, and the process might then exit before that has ended.
        static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let _turn = TURN.lock().await;
        match self.database.dialect().is_remote {
            true => Ok(()),
            false => self.first("PRAGMA wal_checkpoint(TRUNCATE)", &[], |_| Ok(())).await.map(drop),
        }
    }

    pub(super) async fn all<T>(&self, sql: &'static str, values: &[Bind<'_>], read: ReadRow<T>) -> Result<Vec<T>> {
        self.connection().await?.all(sql, values, read).await
    }

    pub(super) async fn first<T>(&self, sql: &'static str, values: &[Bind<'_>], read: ReadRow<T>) -> Result<Option<T>> {
        self.connection().await?.first(sql, values, read).await
    }

    /// For the few rows that an index leads straight to, which every call asks for.
    pub(super) async fn look_up<T>(&self, sql: &'static str, values: &[Bind<'_>], read: ReadRow<T>) -> Result<Vec<T>> {
        match self.database.at_once(sql, values) {
            Some(rows) => rows.iter().map(|row| read(&**row)).collect(),
            None => self.all(sql, values, read).await,
        }
    }

    pub(super) async fn look_up_one<T>(
        &self,
        sql: &'static str,
        values: &[Bind<'_>],
        read: ReadRow<T>,
    ) -> Result<Option<T>> {
        Ok(self.look_up(sql, values, read).await?.pop())
    }

    /// One statement in a transaction of its own. Returns how many rows changed.
    pub(super) async fn write(&self, scope: &str, sql: &'static str, values: &[Bind<'_>]) -> Result<u64> {
        let mut transaction = self.transaction(scope).await?;
        let changed = transaction.execute(sql, values).await?;
        transaction.commit().await.map(|()| changed)
    }
}
