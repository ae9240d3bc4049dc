//! Puts the engine before clients and operators: rmcp, stdio, HTTP and the command line.

mod builder;
mod capacity;
pub mod cli;
mod env;
mod housekeeping;
mod instance;
pub mod logging;
pub mod operator;
mod protocol;
mod server;
mod settings;
pub mod transport;
#[cfg_attr(not(feature = "webhook"), path = "no_webhook.rs")]
mod webhook;

pub use builder::Builder;
pub use capacity::Capacity;
pub use env::load_env;
pub use protocol::Schemas;
pub use server::Server;
