//! Calls a minute, for each connection and bucket, counted in this process.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use jiff::Timestamp;

use crate::{Bucket, Error, Result, ledger::MINUTE};

pub(crate) struct RateLimiter {
    limits: BTreeMap<Bucket, u32>,
    windows: Mutex<HashMap<(String, Bucket), Window>>,
}

/// A minute that begins with its first call.
struct Window {
    ends: i64,
    calls: u32,
}

impl Window {
    /// A clock that was set back must not stretch the minute.
    fn holds(&self, now: i64) -> bool {
        (self.ends - MINUTE..self.ends).contains(&now)
    }
}

impl RateLimiter {
    pub fn new(limits: BTreeMap<Bucket, u32>) -> Self {
        Self { limits, windows: Mutex::default() }
    }

    pub fn count(&self, connection: &str, bucket: Bucket, clock: impl FnOnce() -> Timestamp) -> Result<()> {
        let mut windows = self.windows.lock().unwrap_or_else(PoisonError::into_inner);
        // Read under the lock, or a call that had waited for it would look like a clock set back.
        let now = clock().as_millisecond();
        let fresh = || Window { ends: now + MINUTE, calls: 0 };
        let window = windows.entry((connection.to_owned(), bucket)).or_insert_with(fresh);
        if !window.holds(now) {
            *window = fresh();
        }
        if window.calls >= self.limits.get(&bucket).copied().unwrap_or_default() {
            return Err(Error::rate_limited(Duration::from_millis(window.ends.abs_diff(now))));
        }
        window.calls += 1;
        Ok(())
    }

    pub fn purge(&self, now: i64) {
        self.windows.lock().unwrap_or_else(PoisonError::into_inner).retain(|_, window| window.ends > now);
    }
}
