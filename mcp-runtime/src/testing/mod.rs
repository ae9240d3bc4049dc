//! For tests: a raw JSON-RPC [`Client`], and a [`Clock`] that makes a server's answers repeatable.

mod answer;
mod client;
mod clock;

pub use answer::Answer;
pub use client::{Client, Era};
pub use clock::Clock;
