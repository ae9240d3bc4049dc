//! The ledger: what the guards remember between calls. It holds claims on writes, previews, tokens, switches, tasks
//! and the audit log, on SQLite or PostgreSQL. Times are milliseconds since the epoch, by the server's clock.

#![allow(missing_docs, reason = "but for what `operator` exports, it is hidden from the documentation")]

mod approvals;
mod audit;
mod audit_search;
mod claims;
#[cfg(feature = "console")]
mod console;
mod db;
mod dialect;
#[cfg(feature = "sqlite")]
mod driver;
mod instances;
mod ledger;
mod migrations;
#[cfg(feature = "sqlite")]
mod pools;
mod previews;
mod purge;
mod rates;
mod sole_writer;
#[cfg(feature = "sqlite")]
mod spare;
mod switches;
mod tasks;
mod tokens;
#[cfg(feature = "webhook")]
mod webhooks;

pub use approvals::{Decider, Decision};
pub use audit::AuditEntry;
pub use audit_search::{AuditFilter, Position};
pub use claims::{Claim, Operation, RunState, Settlement};
#[cfg(feature = "console")]
pub use console::ConsoleKey;
pub use db::{Database, DbConnection, StoreError};
pub use dialect::Dialect;
pub use ledger::{IfMissing, Ledger, ReadLength};
pub use previews::{ApprovalState, PendingAction, PreviewState, Status};
pub use tasks::{Task, TaskState};
pub use tokens::{Connection, Limits};
#[cfg(feature = "sqlite")]
pub use {driver::outage, pools::*};

#[cfg(not(feature = "sqlite"))]
pub fn database_at(
    _: Option<&std::path::Path>,
    server: &str,
    _: IfMissing,
) -> Result<std::sync::Arc<dyn Database>, StoreError> {
    Err(StoreError(format!("`{server}` needs a ledger: turn on the `sqlite` feature of mcp-runtime")))
}

#[cfg(not(feature = "sqlite"))]
pub fn outage(_: &(dyn std::error::Error + 'static)) -> Option<StoreError> {
    None
}
