//! The spec's value types.

#[cfg(any(feature = "chrono", feature = "time"))]
mod foreign_times;
mod gaps;
mod handle;
mod path;
mod render;
mod secret;
mod shown;
mod time;
mod untrusted;

pub use gaps::{Gap, GapKind, PartialText, Step};
pub use handle::{Handle, Version};
pub use jiff::civil::Date;
pub use mcp_contract::{Bytes, InvalidValue, Money};
pub use path::{Root, RootedPath};
pub use render::{Render, Rendering, Secrets, Tagged};
pub use secret::Secret;
pub use shown::{Seen, Shown, Typed, Types};
pub use time::Time;
pub use untrusted::Untrusted;
#[cfg(feature = "upstream")]
pub use untrusted::cleaned;
