//! What is said of a spec.

mod faults;
mod fuzzed;
mod lint;
mod rules;
pub mod saved_files;
