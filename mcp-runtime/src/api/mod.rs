//! What a handler sees: its context, its values and its errors. [`ToolHandler`] is what the engine calls.

mod asking;
mod client;
mod content;
mod context;
mod dialogue;
mod error;
mod handler;
mod identity;
mod page;
mod plan;
mod records;
mod refusal;
mod reply;
mod tool;
mod values;

pub use client::*;
pub use content::*;
pub use context::*;
pub use dialogue::*;
pub use error::*;
pub use handler::*;
pub use identity::*;
pub use page::*;
pub use plan::*;
pub use records::*;
pub use refusal::*;
pub use reply::*;
pub use tool::*;
pub use values::*;
