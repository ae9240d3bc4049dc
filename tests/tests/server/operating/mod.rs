//! What the people who run a server meet.

mod audit;
mod console;
mod database;
#[cfg(target_os = "linux")]
mod deployment;
mod healing;
mod operations;
#[cfg(target_os = "linux")]
mod outages;
mod releases;
#[cfg(target_os = "linux")]
mod scale;
