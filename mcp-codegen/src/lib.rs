//! Generates guarded MCP servers from YAML specs. [`generate`], [`check`] and [`lint`] do what the commands of the
//! same names do, for an `xtask` or a test of your own:
//!
//! ```no_run
//! let outcome = mcp_codegen::check("specs", "generated")?;
//! assert!(outcome.is_ok(), "{outcome}");
//! # Ok::<(), mcp_codegen::Failure>(())
//! ```
//!
//! They need none of the default features, so depend on this crate with `default-features = false`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "serve")]
mod bound;
mod check;
mod cli;
mod clients;
mod diagnostic;
mod diff;
mod disk;
mod editor;
mod emit;
#[cfg(feature = "serve")]
mod eval;
mod git;
mod import;
mod library;
mod lint;
#[cfg(feature = "serve")]
mod live;
#[cfg(feature = "serve")]
mod mock;
mod model;
mod names;
mod plan;
mod project;
mod resolve;
mod rules;
mod scaffold;
mod source;
mod spec;
mod stubs;
mod text;
mod tokens;
mod yaml;

use std::fmt;

pub use cli::main;
pub use library::{Finding, Outcome, check, generate, lint};

/// Why a command could not run at all, such as a missing folder. A fault in a spec is a [`Finding`] instead.
#[derive(Debug)]
pub struct Failure(String);

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}
