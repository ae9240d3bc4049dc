//! Calls that change something. Each runs under a claim, so that it runs once.

mod attempt;
pub mod heartbeat;
pub mod recording;
pub mod replay;

pub use attempt::{Attempt, Confirmation, MAX_ATTEMPTS, Write};
