//! Writes, confirmations and approvals.

mod approvals;
mod approvers;
mod asking;
mod cards;
mod claims;
mod confirm;
mod crashes;
mod failures;
mod instances;
#[cfg(unix)]
mod pages;
mod races;
mod routine;
mod transactions;
mod verdicts;
mod writes;
