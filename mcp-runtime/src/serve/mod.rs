//! Puts the engine before clients: rmcp, stdio and HTTP.

#[cfg(feature = "accounts")]
mod accounts;
#[cfg(feature = "console")]
mod browser;
mod builder;
mod capacity;
pub mod env;
mod housekeeping;
mod instance;
pub mod logging;
mod protocol;
mod schemas;
mod server;
pub mod settings;
pub mod transport;

pub use builder::Builder;
pub(crate) use builder::Purpose;
pub use capacity::Capacity;
pub use env::load_env;
pub use schemas::Schemas;
pub use server::Server;
pub use settings::{LedgerPlace, Settings};
