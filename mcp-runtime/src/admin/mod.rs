//! What the people who run a server see of it.

#[cfg(feature = "console")]
pub mod console;
pub mod operator;
pub mod webhook;
