//! Tools that an HTTP API serves.

pub mod auth;
pub mod client;
mod document;
mod handler;
mod jobs;
mod loader;
pub mod outcome;
mod paging;
mod request;
mod resend;
mod styles;
mod writes;

pub use handler::HttpHandler;
pub use loader::HttpLoader;
