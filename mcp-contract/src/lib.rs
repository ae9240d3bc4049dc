//! What `mcp-codegen` writes and `mcp-runtime` enforces: a [`Contract`] for each tool, and a [`Manifest`] for each
//! server. Nothing here does I/O.
//!
//! Both crates depend on this exact version. Its Rust API may change in any release, so do not depend on it yourself.

#![forbid(unsafe_code)]

pub mod addresses;
#[cfg(feature = "checksums")]
pub mod checksums;
mod code;
mod contract;
mod guards;
pub mod hosts;
mod keys;
mod listing;
mod manifest;
#[cfg(feature = "pins")]
pub mod pin;
pub mod routine;
pub mod sample;
pub mod schema;
pub mod search;
pub mod template;
pub mod text;
mod upstream;
mod values;
mod words;

pub use code::Code;
pub use contract::*;
pub use guards::*;
pub use indexmap::IndexMap;
pub use listing::*;
pub use manifest::*;
pub use upstream::*;
pub use values::{
    Bytes, InvalidValue, Money,
    amounts::{self, Amounts},
    parse_time,
};
pub use words::*;

pub type JsonObject = serde_json::Map<String, serde_json::Value>;
