//! The guarantees, as a raw JSON-RPC client meets them. Each refusal stands beside a call that succeeds.

mod arguments;
mod confirm;
mod contract_tests;
mod crashes;
mod database;
mod failures;
mod identity;
mod model;
mod operations;
mod process;
mod races;
mod support;
mod values;
mod wire;
mod writes;
