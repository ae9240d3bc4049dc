//! Small tools that every layer may use.

mod clock;
pub mod digest;
#[cfg(feature = "http")]
pub mod hosts;
mod keyed_mutex;
pub mod numbers;
mod places;
#[cfg(feature = "forward")]
pub mod programs;
pub mod secrets;
pub mod stderr;
#[cfg(feature = "upstream")]
pub mod token_endpoint;
#[cfg(feature = "web-client")]
pub mod web;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use clock::{Clock, DAY, MINUTE};
pub use keyed_mutex::KeyedMutex;
use mcp_contract::schema::escape_pointer;
pub use places::{Held, Owner, Places};
use serde_json::Value;

/// Why a server could not start or an operator's command failed, in words for a person.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ServerError(pub(crate) String);

/// Ignores poisoning: a handler's panic is contained, and must not disable a lock that other calls need.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The JSON pointer of the first value that `is_wanted`.
pub fn find_pointer(value: &Value, is_wanted: &dyn Fn(&Value) -> bool) -> Option<String> {
    let within = |step: &str, inner| Some(format!("/{}{}", escape_pointer(step), find_pointer(inner, is_wanted)?));
    match value {
        _ if is_wanted(value) => Some(String::new()),
        Value::Array(items) => items.iter().enumerate().find_map(|(at, item)| within(&at.to_string(), item)),
        Value::Object(fields) => fields.iter().find_map(|(key, field)| within(key, field)),
        _ => None,
    }
}

/// The JSON pointer of a string or key that holds the character NUL, which PostgreSQL and C libraries refuse.
pub fn find_nul(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => text.contains('\0').then(String::new),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(at, item)| find_nul(item).map(|rest| format!("/{at}{rest}")))
        }
        Value::Object(fields) => fields.iter().find_map(|(key, field)| {
            let rest = key.contains('\0').then(String::new).or_else(|| find_nul(field))?;
            Some(format!("/{}{rest}", escape_pointer(&key.replace('\0', ""))))
        }),
        _ => None,
    }
}
