//! What the guards remember. Times are milliseconds since the epoch, by the server's clock.

pub(crate) mod audit;
pub(crate) mod connections;
#[cfg(feature = "sqlite")]
mod driver;
mod migrations;
pub(crate) mod operations;
pub(crate) mod pending;
mod session;
pub(crate) mod switches;

use std::{path::Path, sync::Arc, time::Duration};

#[cfg(feature = "sqlite")]
pub use driver::{Backend, SharedStorage, connect};
pub use session::Database;
pub(crate) use session::Session;
use session::{Begin, failure};
use tokio::sync::Mutex;

use crate::{Error, Result, ServerError};

pub(crate) const MINUTE: i64 = 60_000;
pub(crate) const DAY: i64 = 24 * 60 * MINUTE;

/// How long a write waits behind this process's other writes.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) struct Ledger {
    database: Arc<dyn Database>,
    /// SQLite has one writer, and makes the others poll. Here they queue in order instead, without
    /// holding a pooled connection each.
    writer: Arc<Mutex<()>>,
    /// Signs cursors, in every process that shares the ledger.
    pub secret: String,
}

impl Ledger {
    /// `secret` is kept only if the ledger is new.
    pub async fn open(database: Arc<dyn Database>, secret: String) -> Result<Self, ServerError> {
        let mut ledger = Self { database, writer: Arc::default(), secret };
        ledger.secret = migrations::apply(&ledger).await?;
        Ok(ledger)
    }

    /// For single queries, outside a transaction.
    pub async fn session(&self) -> Result<Session> {
        Ok(Session::new(self.database.begin(Begin::Nothing).await?, None))
    }

    /// A transaction that is never committed.
    pub async fn snapshot(&self) -> Result<Session> {
        Ok(Session::new(self.database.begin(Begin::Read).await?, None))
    }

    /// A transaction that holds the write lock from its start.
    pub async fn transaction(&self) -> Result<Session> {
        let turn = tokio::time::timeout(QUEUE_TIMEOUT, self.writer.clone().lock_owned()).await;
        let turn = turn.map_err(|_| failure("other writes have held it for too long"))?;
        Ok(Session::new(self.database.begin(Begin::Write).await?, Some(turn)))
    }

    pub async fn purge(&self, now: i64) -> Result<()> {
        let mut transaction = self.transaction().await?;
        pending::purge(&mut transaction, now).await?;
        operations::purge(&mut transaction, now).await?;
        transaction.commit().await
    }
}

/// The ledger of a server without `shared` storage, by default in the user's data folder.
pub(crate) fn file(path: Option<&Path>, server: &str) -> Result<Arc<dyn Database>, ServerError> {
    #[cfg(feature = "sqlite")]
    return driver::file(path, server);
    #[cfg(not(feature = "sqlite"))]
    {
        let _ = path;
        Err(ServerError(format!("`{server}` needs a ledger: turn on the `sqlite` feature of mcp-runtime")))
    }
}

/// A service's own query fails in the same ways as the ledger's, and deserves the same answer.
pub(crate) fn recognise_outage(error: &(dyn std::error::Error + 'static)) -> Option<Error> {
    #[cfg(feature = "sqlite")]
    return driver::outage(error).map(failure);
    #[cfg(not(feature = "sqlite"))]
    {
        let _ = error;
        None
    }
}
