//! Times, amounts and bytes, which a schema sees as plain strings. The generator checks examples with the same parsers that
//! the runtime uses on arguments.

pub mod amounts;
mod bytes;
mod money;
mod time;

use std::fmt;

pub use bytes::Bytes;
pub use money::Money;
pub use time::parse_time;

/// Why a value is not a time, an amount of money or bytes, and what to write instead.
#[derive(Clone, Debug)]
pub struct InvalidValue(String);

impl InvalidValue {
    #[doc(hidden)]
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

impl fmt::Display for InvalidValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for InvalidValue {}
