//! Calls that change something. Each runs under a claim, so that it runs once.

pub mod attempt;
pub mod heartbeat;
pub mod recording;
pub mod replay;
