//! The ledger: what the guards remember between calls. It holds claims on writes, previews, tokens, switches, tasks
//! and the audit log, on SQLite or PostgreSQL, with a module of functions for each.
//! Times are milliseconds since the epoch, by the server's clock.

#![allow(missing_docs, reason = "but for what `operator` exports, it is hidden from the documentation")]

mod actions;
pub mod approvals;
pub mod audit;
pub mod audit_search;
pub mod budgets;
pub mod claims;
#[cfg(feature = "console")]
pub mod console;
mod db;
pub mod instances;
mod ledger;
mod migrations;
pub mod previews;
pub mod purge;
pub mod rates;
pub mod switches;
pub mod tasks;
pub mod team;
pub mod tokens;
#[cfg(feature = "webhook")]
pub mod webhooks;

pub use actions::{ApprovalState, Decider, PendingAction, PreviewState, Status};
pub use approvals::Decision;
pub use audit::AuditEntry;
pub use audit_search::{AuditFilter, Position};
pub use budgets::Spending;
pub use claims::{Claim, Operation, RunState, Settlement};
#[cfg(feature = "console")]
pub use console::ConsoleKey;
#[cfg(feature = "sqlite")]
pub use db::{Backend, SharedStorage, connect, connect_existing};
pub use db::{Database, DbConnection, IfMissing, StoreError, database_at, default_place, outage};
pub use ledger::{Ledger, ReadLength};
pub use migrations::open;
pub use previews::End;
pub use switches::{Halt, Pause};
pub use tasks::{Task, TaskState};
pub use tokens::{Connection, Limits};
