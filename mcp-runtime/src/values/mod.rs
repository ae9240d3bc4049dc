//! The spec's value types.

mod handle;
mod money;
mod path;
mod render;
mod secret;
mod time;
mod untrusted;

use std::fmt;

pub use handle::{Handle, Version};
pub use jiff::civil::Date;
pub use money::Money;
pub use path::{Root, RootedPath};
pub use render::Render;
pub(crate) use render::{Rendering, Secrets, Seen};
pub use secret::Secret;
pub use time::Time;
pub use untrusted::Untrusted;

/// Why some text is not a [`Time`] or [`Money`], and what to write instead.
#[derive(Clone, Debug)]
pub struct InvalidValue(String);

impl fmt::Display for InvalidValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for InvalidValue {}

fn parse_string<'de, T, D>(deserializer: D) -> Result<T, D::Error>
where
    T: std::str::FromStr<Err = InvalidValue>,
    D: serde::Deserializer<'de>,
{
    <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}
