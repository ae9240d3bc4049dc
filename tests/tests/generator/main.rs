//! The generator and the macro, through the command line and the compiler.

mod corpus;
mod daily;
mod diff;
mod eval;
mod formats;
#[path = "../fuzz/mod.rs"]
mod fuzz;
mod import;
mod layers;
mod library;
mod manual;
mod misuse;
mod mock;
mod one_crate;
mod output;
mod own_types;
mod specs;
mod starting;
mod support;
