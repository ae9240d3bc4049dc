//! The generator and the macro, through the command line and the compiler.

mod corpus;
mod daily;
mod diff;
mod diff_git;
mod diff_keys;
mod diff_risk;
mod diff_schemas;
mod eval;
mod faults;
mod formats;
#[path = "../fuzz/mod.rs"]
mod fuzz;
mod fuzzed;
mod import;
mod import_bindings;
mod import_live;
mod import_losses;
mod import_openapi;
mod import_renames;
mod import_update;
mod layers;
mod library;
mod lint;
mod manual;
mod misuse;
mod mock;
mod output;
mod own_types;
mod rules;
mod saved_files;
mod starting;
mod support;
