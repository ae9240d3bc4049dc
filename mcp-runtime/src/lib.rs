//! What a generated server runs on: the types that handlers use, and the guards that every call to them passes.
//!
//! Start from the `server` function of a generated crate, which returns a [`Builder`].

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// From the lowest layer to the highest. docs/architecture.md says which may import which.
mod base;

mod api;
mod store;

#[cfg(feature = "accounts")]
mod accounts;

mod engine;

mod admin;
#[cfg(feature = "upstream")]
mod upstream;

mod serve;

mod commands;
pub mod declare;

#[cfg(feature = "testing")]
pub mod testing;

pub use api::{
    Asked, Authority, Block, Bytes, Caller, Confirmed, Contents, Context, Counted, Date, Error, Grant, Handle,
    InvalidValue, Listing, Messages, Money, NextStep, Page, Plan, Presented, Read, Reply, Result, Root, RootedPath,
    Secret, ShownAs, Time, Untrusted, Version, Write,
};
pub use base::ServerError;
pub use declare::traits::{Execute, Handler, Load, Prepare, Records};
// Handlers meet these crates' types, and so need no dependency of their own on them.
#[cfg(feature = "chrono")]
pub use chrono;
pub use jiff::{self, Timestamp};
#[cfg(feature = "rust_decimal")]
pub use rust_decimal;
#[cfg(feature = "sqlite")]
pub use sqlx;
#[cfg(feature = "time")]
pub use time;
#[cfg(feature = "uuid")]
pub use uuid;

pub use mcp_contract::{Bucket, Effect};
pub use mcp_derive::mcp_tool;
#[cfg(feature = "http")]
pub use serve::transport::http;
pub use serve::{Builder, Capacity, Schemas, Server};
#[cfg(feature = "sqlite")]
pub use store::{Backend, SharedStorage, connect, connect_existing};

/// What the people who run a server can do, as a library and as a clap subcommand.
pub mod operator {
    #[cfg(feature = "console")]
    pub use crate::{
        admin::operator::{IssuedConsoleKey, NewConsoleKey},
        store::ConsoleKey,
    };
    pub use crate::{
        admin::operator::{IssuedToken, NewMember, NewToken, Operator, is_mcp_token},
        commands::Command,
        store::{AuditEntry, Connection, Limits, Pause, PendingAction, team::members::Member},
    };
}

/// For the `mcp-codegen` of the same version, and for this repository's tests. It may change in any release.
#[doc(hidden)]
pub mod private {
    #[cfg(feature = "accounts")]
    pub use crate::accounts::once::sign_in;
    #[cfg(feature = "sign-in")]
    pub use crate::admin::sign_in::is_public;
    #[cfg(feature = "forward")]
    pub use crate::base::programs;
    #[cfg(feature = "web-client")]
    pub use crate::base::web;
    pub use crate::{
        api::{
            Answer, AnyPlan, AnyValue, Body, Frame, Loaded, Loader, Pending, Prepared, Refusal, Signature, Tagged,
            ToolHandler, Typed, WrittenPart,
        },
        base::Clock,
        commands::{Program, Serve},
        engine::{Registry, approval},
        store::{Claim, Decider, Decision, IfMissing, Ledger, RunState, Settlement, approvals, claims, open, previews},
    };
}

/// The spec's `json`.
pub type Json = serde_json::Value;

/// The spec's `output: json`.
pub type JsonObject = serde_json::Map<String, Json>;
