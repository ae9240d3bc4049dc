//! Serialising for the caller, which differs from serialising anywhere else: times are spelt out
//! against the clock, and secrets may show. Serde passes no context, so this lives in a
//! thread-local for the length of one synchronous call.

use std::cell::RefCell;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

/// A handler's value, with its Rust type erased.
pub trait Render: Send + Sync {
    /// Serialises it.
    fn to_json(&self) -> Result<Value>;
}

impl<T: Serialize + Send + Sync> Render for T {
    fn to_json(&self) -> Result<Value> {
        Ok(serde_json::to_value(self)?)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Secrets {
    Shown,
    Withheld,
}

/// A record as a caller was shown it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seen {
    pub entity: String,
    pub handle: String,
    pub version: String,
}

pub struct Rendering {
    pub now: Timestamp,
    pub is_lean: bool,
    pub secrets: Secrets,
    pub seen: Vec<Seen>,
}

thread_local! {
    static CURRENT: RefCell<Option<Rendering>> = const { RefCell::new(None) };
}

impl Rendering {
    /// Runs `serialize` for the caller's eyes, and tells which records it showed.
    pub fn run<T>(self, serialize: impl FnOnce() -> T) -> (T, Vec<Seen>) {
        let _restore = Restore(CURRENT.replace(Some(self)));
        let value = serialize();
        (value, CURRENT.take().map(|rendering| rendering.seen).unwrap_or_default())
    }

    /// Runs `serialize` as if no rendering were under way, for a hash that the clock must not enter.
    pub fn suspend<T>(serialize: impl FnOnce() -> T) -> T {
        let _restore = Restore(CURRENT.take());
        serialize()
    }

    pub fn current<T>(read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        CURRENT.with_borrow_mut(|rendering| rendering.as_mut().map(read))
    }
}

struct Restore(Option<Rendering>);

impl Drop for Restore {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}
