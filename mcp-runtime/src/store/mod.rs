//! The ledger: what the guards remember between calls. It holds claims on writes, previews, tokens, switches, tasks
//! and the audit log, on SQLite or PostgreSQL. Times are milliseconds since the epoch, by the server's clock.

#![allow(missing_docs, reason = "but for what `operator` exports, it is hidden from the documentation")]

mod audit;
mod claims;
mod db;
mod dialect;
#[cfg(feature = "sqlite")]
mod driver;
mod ledger;
mod migrations;
#[cfg(feature = "sqlite")]
mod pools;
mod previews;
mod rates;
mod switches;
mod tasks;
mod tokens;

use std::{path::Path, sync::Arc};

pub use audit::AuditEntry;
pub use claims::{Claim, Operation, RunState, Settlement};
pub use db::{Database, DbConnection, StoreError};
pub use dialect::Dialect;
pub use ledger::Ledger;
#[cfg(feature = "sqlite")]
pub use pools::{Backend, SharedStorage, connect};
pub use previews::{ApprovalState, Decision, PendingAction, PreviewState};
pub use tasks::{Task, TaskState};
pub use tokens::{Connection, Limits};

use crate::base::{Clock, ServerError};

impl Ledger {
    /// Brings the database up to this release's schema. Several servers can share one, each under its own name.
    pub async fn open(database: Arc<dyn Database>, server: &str, clock: Clock) -> Result<Self, ServerError> {
        let mut ledger = Self::new(database, server, clock);
        ledger.secret = migrations::apply(&ledger).await?;
        Ok(ledger)
    }
}

/// The database of a server without `shared` storage: a PostgreSQL URL, or a file, by default in the user's data folder.
pub fn database_at(place: Option<&Path>, server: &str) -> Result<Arc<dyn Database>, ServerError> {
    #[cfg(feature = "sqlite")]
    return pools::at(place, server);
    #[cfg(not(feature = "sqlite"))]
    {
        let _ = place;
        Err(ServerError(format!("`{server}` needs a ledger: turn on the `sqlite` feature of mcp-runtime")))
    }
}

/// Whether a service's own query failed because the database is locked, full or out of reach.
pub fn outage(error: &(dyn std::error::Error + 'static)) -> Option<StoreError> {
    #[cfg(feature = "sqlite")]
    return driver::outage(error).map(StoreError);
    #[cfg(not(feature = "sqlite"))]
    {
        let _ = error;
        None
    }
}
