//! The pages of a server for a team.

#[cfg(feature = "accounts")]
pub mod accounts;
pub mod members;
#[cfg(feature = "sign-in")]
pub mod oauth;
pub mod own;
