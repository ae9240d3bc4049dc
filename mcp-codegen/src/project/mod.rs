//! A user's project: its specs, its generated crates and its own code, on disk and in git.

pub mod cycles;
pub mod disk;
pub mod draft;
pub mod editor;
pub mod git;
mod load;
pub mod plan;
pub mod scaffold;
pub mod stubs;

pub use load::{Project, SpecFile};
