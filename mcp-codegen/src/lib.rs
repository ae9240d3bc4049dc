//! Generates guarded MCP servers from YAML specs.
//!
//! A spec goes through `yaml` (a tree with places), `spec` (keys), `resolve` and `check` (meaning)
//! to a `model`, from which `emit` makes files, and which `lint` and `diff` judge. Only `disk`, `git`,
//! `live` and `cli` do I/O.

#![forbid(unsafe_code)]

mod check;
mod cli;
mod clients;
mod diagnostic;
mod diff;
mod disk;
mod emit;
mod git;
mod import;
mod lint;
mod live;
mod mock;
mod model;
mod names;
mod plan;
mod project;
mod resolve;
mod scaffold;
mod source;
mod spec;
mod stubs;
mod text;
mod tokens;
mod yaml;

pub use cli::main;

/// Why a command could not run at all.
struct Failure(String);
