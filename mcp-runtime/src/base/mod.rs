//! Small tools that every layer may use.

mod clock;
pub mod digest;
mod keyed_mutex;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use clock::{Clock, DAY, MINUTE};
pub use keyed_mutex::KeyedMutex;

/// Why a server could not start or an operator's command failed, in words for a person.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ServerError(pub(crate) String);

/// Ignores poisoning: a handler's panic is contained, and must not disable a lock that other calls need.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
