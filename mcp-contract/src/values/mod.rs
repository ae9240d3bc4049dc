//! Times and amounts, which a schema sees as plain strings. The generator checks examples with the same parsers that
//! the runtime uses on arguments.

mod money;
mod time;

use std::fmt;

pub use money::Money;
pub use time::parse_time;

/// Why some text is not a time or an amount of money, and what to write instead.
#[derive(Clone, Debug)]
pub struct InvalidValue(String);

impl fmt::Display for InvalidValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for InvalidValue {}
