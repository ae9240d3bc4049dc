//! The generator and the macro, through the command line and the compiler.

mod corpus;
mod faults;
mod import;
mod manual;
mod misuse;
mod output;
mod saved_files;
mod support;
