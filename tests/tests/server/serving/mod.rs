//! Transports, credentials and limits.

mod embedding;
mod hosts;
mod http;
mod limits;
mod oauth;
mod process;
mod protocol;
pub mod providers;
mod shares;
#[cfg(unix)]
mod shutdown;
mod telemetry;
