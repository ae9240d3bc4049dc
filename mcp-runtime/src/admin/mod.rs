//! What the people who run a server see of it.

#[cfg(feature = "console")]
pub mod console;
pub mod operator;
#[cfg(feature = "sign-in")]
pub mod sign_in;
pub mod webhook;
