//! Tools that an HTTP API serves.

mod auth;
pub mod client;
mod handler;
mod loader;
pub mod outcome;
mod paging;
mod redaction;
mod request;
mod styles;

pub use handler::HttpHandler;
pub use loader::HttpLoader;
