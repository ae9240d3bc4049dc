//! What a generated server runs on: the types that handlers use, and the one pipeline that guards
//! every call to them.
//!
//! Start from the `server` function of a generated crate, which returns a [`Builder`].

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod arguments;
mod builder;
mod contract;
pub mod declare;
mod digest;
mod env;
mod error;
mod handler;
mod identity;
mod ledger;
pub mod operator;
mod pipeline;
mod protocol;
mod scalars;
mod schema;
mod server;
mod telemetry;
mod template;
#[cfg(feature = "testing")]
pub mod testing;
#[doc(hidden)]
pub mod tooling;
mod transport;
mod turns;
mod uri;
mod values;

pub use builder::Builder;
pub use contract::{Bucket, Effect};
pub use error::{Error, Result, ServerError};
pub use handler::{
    Asked, Block, Confirmed, Contents, Context, Execute, Handler, Listing, Messages, NextStep, Page, Plan, Prepare,
    Presented, Read, Records, Reply, ShownAs, Write,
};
pub use identity::{Authority, Caller, Grant};
#[cfg(feature = "sqlite")]
pub use ledger::{Backend, SharedStorage, connect};
pub use mcp_derive::mcp_tool;
pub use server::Server;
pub use transport::Capacity;
#[cfg(feature = "http")]
pub use transport::http;
pub use values::{Date, Handle, InvalidValue, Money, Root, RootedPath, Secret, Time, Untrusted, Version};

/// The spec's `json`.
pub type Json = serde_json::Value;

/// The spec's `output: json`.
pub type JsonObject = serde_json::Map<String, Json>;
