//! The guarantees, as a raw JSON-RPC client meets them. Each refusal stands beside a call that succeeds.

mod arguments;
mod confirm;
mod contract_tests;
mod crashes;
mod database;
#[cfg(target_os = "linux")]
mod deployment;
mod failures;
mod http;
mod identity;
mod limits;
mod model;
mod oauth;
mod operations;
mod process;
mod races;
#[cfg(unix)]
mod shutdown;
mod support;
mod telemetry;
mod values;
mod web;
mod wire;
mod writes;
