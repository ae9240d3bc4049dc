//! The spec's value types.

#[cfg(any(feature = "chrono", feature = "time"))]
mod foreign_times;
mod handle;
mod path;
mod render;
mod secret;
mod time;
mod untrusted;

pub use handle::{Handle, Version};
pub use jiff::civil::Date;
pub use mcp_contract::{Bytes, InvalidValue, Money};
pub use path::{Root, RootedPath};
pub use render::{Render, Rendering, Secrets, Seen};
pub use secret::Secret;
pub use time::Time;
pub use untrusted::{UNTRUSTED_NOTICE, Untrusted};
