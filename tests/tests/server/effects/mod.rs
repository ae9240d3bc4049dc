//! Writes, confirmations and approvals.

mod approvals;
mod approvers;
mod asking;
mod claims;
mod confirm;
mod crashes;
mod failures;
mod instances;
mod races;
mod transactions;
mod verdicts;
mod writes;
