//! The guarantees, as a raw JSON-RPC client meets them. Each refusal stands beside a call that succeeds.

mod browser;
mod calls;
mod effects;
#[path = "../fuzz/mod.rs"]
mod fuzz;
mod hog;
mod operating;
mod person;
mod receiver;
mod scripted;
mod serving;
mod support;
mod team;
mod upstreams;
mod web;
