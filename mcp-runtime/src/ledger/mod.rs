//! What the guards remember. Times are milliseconds since the epoch, by the server's clock.

pub(crate) mod audit;
pub(crate) mod connections;
#[cfg(feature = "sqlite")]
mod driver;
mod group;
mod migrations;
pub(crate) mod operations;
pub(crate) mod pending;
#[cfg(feature = "sqlite")]
mod pools;
mod queue;
pub(crate) mod rates;
mod session;
pub(crate) mod switches;
pub(crate) mod tasks;

use std::{path::Path, sync::Arc};

pub(crate) use group::{Fate, Member};
#[cfg(feature = "sqlite")]
pub use pools::{Backend, SharedStorage, connect};
use queue::Queue;
pub use session::Database;
pub(crate) use session::Session;
use session::{Begin, bind};

use crate::{Error, Result, ServerError, turns::Turns};

pub(crate) const MINUTE: i64 = 60_000;
pub(crate) const DAY: i64 = 24 * 60 * MINUTE;

/// The scope of transactions that are no tenant's.
pub(crate) const HOUSEKEEPING: &str = "";

pub(crate) struct Ledger {
    database: Arc<dyn Database>,
    turns: Turns<Queue>,
    /// Signs cursors, in every process that shares the ledger.
    pub secret: String,
}

impl Ledger {
    /// `secret` is kept only if the ledger is new.
    pub async fn open(database: Arc<dyn Database>, secret: String) -> Result<Self, ServerError> {
        let mut ledger = Self { database, turns: Default::default(), secret };
        ledger.secret = migrations::apply(&ledger).await?;
        Ok(ledger)
    }

    pub fn is_postgres(&self) -> bool {
        self.database.is_postgres()
    }

    /// For single queries, outside a transaction.
    pub async fn session(&self) -> Result<Session> {
        Ok(Session::new(self.database.begin(Begin::Nothing).await?, None))
    }

    /// A transaction that is never committed.
    pub async fn snapshot(&self) -> Result<Session> {
        Ok(Session::new(self.database.begin(Begin::Read).await?, None))
    }

    /// A transaction that runs alone among those of its `scope`, in every process.
    ///
    /// A tenant's writes all take the tenant as their scope. With one lock each they cannot deadlock,
    /// and what a guard or a service has checked still holds when it writes.
    pub async fn transaction(&self, scope: &str) -> Result<Session> {
        let mut turn = self.turn(scope).await?;
        let mut transaction = Session::new(self.begin_writing(&mut turn).await?, Some(turn));
        if self.is_postgres() {
            let lock = "SELECT pg_advisory_xact_lock(hashtextextended(concat('mcp ', current_schema(), ' ', $1), 0))";
            transaction.execute(lock, bind![scope]).await?;
        }
        Ok(transaction)
    }

    pub async fn purge(&self, now: i64) -> Result<()> {
        let mut transaction = self.transaction(HOUSEKEEPING).await?;
        pending::purge(&mut transaction, now).await?;
        operations::purge(&mut transaction, now).await?;
        rates::purge(&mut transaction, now).await?;
        tasks::purge(&mut transaction, now).await?;
        transaction.commit().await
    }
}

/// The ledger of a server without `shared` storage: a PostgreSQL URL, or a file, by default in the
/// user's data folder.
pub(crate) fn at(place: Option<&Path>, server: &str) -> Result<Arc<dyn Database>, ServerError> {
    #[cfg(feature = "sqlite")]
    return pools::at(place, server);
    #[cfg(not(feature = "sqlite"))]
    {
        let _ = place;
        Err(ServerError(format!("`{server}` needs a ledger: turn on the `sqlite` feature of mcp-runtime")))
    }
}

/// A service's own query fails in the same ways as the ledger's, and deserves the same answer.
pub(crate) fn recognise_outage(error: &(dyn std::error::Error + 'static)) -> Option<Error> {
    #[cfg(feature = "sqlite")]
    return driver::outage(error).map(session::failure);
    #[cfg(not(feature = "sqlite"))]
    {
        let _ = error;
        None
    }
}
