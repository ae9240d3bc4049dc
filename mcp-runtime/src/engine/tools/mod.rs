//! What a server offers, before anybody calls it: its contracts with their handlers, and the checks of their arguments.

pub mod arguments;
mod index;
mod registry;
pub mod tool;
mod uri;

pub use registry::Registry;
pub use tool::{Runner, Tool};
