//! Calls a minute, for each connection and bucket.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use jiff::Timestamp;

use crate::{
    Bucket, Error, Result,
    ledger::{MINUTE, rates},
    server::Core,
};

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

    /// Replicas share the count of writes and previews. All else is counted in this process.
    pub async fn count(&self, server: &Core, connection: &str, bucket: Bucket) -> Result<()> {
        let Some(ledger) = server.ledger.as_ref().filter(|ledger| ledger.is_postgres() && bucket != Bucket::Reads)
        else {
            return self.count_here(connection, bucket, || server.now());
        };
        let now = server.now().as_millisecond();
        let (calls, ends) = rates::count(&mut ledger.session().await?, connection, &format!("{bucket:?}"), now).await?;
        if calls > self.limit(bucket).into() {
            return Err(Error::rate_limited(Duration::from_millis(ends.abs_diff(now))));
        }
        Ok(())
    }

    fn limit(&self, bucket: Bucket) -> u32 {
        self.limits.get(&bucket).copied().unwrap_or_default()
    }

    fn count_here(&self, connection: &str, bucket: Bucket, clock: impl FnOnce() -> Timestamp) -> Result<()> {
        let mut windows = self.windows.lock().unwrap_or_else(PoisonError::into_inner);
        // Read under the lock, or a call that had waited for it would look like a clock set back.
        let now = clock().as_millisecond();
        let fresh = || Window { ends: now + MINUTE, calls: 0 };
        let window = windows.entry((connection.to_owned(), bucket)).or_insert_with(fresh);
        if !window.holds(now) {
            *window = fresh();
        }
        if window.calls >= self.limit(bucket) {
            return Err(Error::rate_limited(Duration::from_millis(window.ends.abs_diff(now))));
        }
        window.calls += 1;
        Ok(())
    }

    pub fn purge(&self, now: i64) {
        self.windows.lock().unwrap_or_else(PoisonError::into_inner).retain(|_, window| window.ends > now);
    }
}
