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

// From the lowest layer to the highest.
mod rules;

mod compile;

mod emit;

mod import;
mod review;

mod project;

#[cfg(feature = "serve")]
mod dev;
mod library;

mod cli;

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
