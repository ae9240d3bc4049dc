//! Calls a minute, for each connection and bucket.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
    time::{Duration, Instant},
};

use mcp_contract::Bucket;
use tokio::time::{Sleep, sleep};

use crate::{
    api::{Error, Result},
    base::{Clock, MINUTE, lock},
    store::{self, Ledger},
};

/// How many of a connection's subscriptions are read again at once, before the pace sets in.
const REREAD_BURST: u32 = 128;

pub struct RateLimiter {
    limits: BTreeMap<Bucket, u32>,
    windows: Mutex<HashMap<(String, Bucket), Window>>,
    /// By connection: when the reads that were made for its subscriptions will have been paid for.
    rereads: Mutex<HashMap<String, Instant>>,
    /// Where replicas count together.
    shared: Option<Ledger>,
    clock: Clock,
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
    pub fn new(limits: BTreeMap<Bucket, u32>, ledger: Option<Ledger>, clock: Clock) -> Self {
        Self {
            limits,
            windows: Mutex::default(),
            rereads: Mutex::default(),
            shared: ledger.filter(Ledger::serves_replicas),
            clock,
        }
    }

    /// Replicas share the count of writes and previews. All else is counted in this process.
    pub async fn count(&self, connection: &str, bucket: Bucket) -> Result<()> {
        let Some(ledger) = self.shared.as_ref().filter(|_| bucket != Bucket::Reads) else {
            return self.count_here(connection, bucket);
        };
        let (calls, wait) = store::rates::count(ledger, connection, bucket).await?;
        if calls > self.limit(bucket).into() { Err(Error::rate_limited(Duration::from_millis(wait))) } else { Ok(()) }
    }

    fn limit(&self, bucket: Bucket) -> u32 {
        self.limits.get(&bucket).copied().unwrap_or_default()
    }

    fn count_here(&self, connection: &str, bucket: Bucket) -> Result<()> {
        let mut windows = lock(&self.windows);
        // Read under the lock, or a call that had waited for it would look like a clock set back.
        let now = self.clock.millis();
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

    /// Counts a read that the server makes for a subscription, and waits for its turn. These reads keep to
    /// the connection's limit on reads, but are counted apart, so that they never cost the client a call of its own.
    pub fn pace(&self, connection: &str) -> Sleep {
        let (now, each) = (Instant::now(), Duration::from_secs(60) / self.limit(Bucket::Reads).max(1));
        let mut rereads = lock(&self.rereads);
        let paid = rereads.entry(connection.to_owned()).or_insert(now);
        *paid = now.max(*paid) + each;
        sleep(paid.saturating_duration_since(now + each * REREAD_BURST))
    }

    pub fn purge(&self) {
        lock(&self.rereads).retain(|_, paid| *paid > Instant::now());
        let now = self.clock.millis();
        lock(&self.windows).retain(|_, window| window.ends > now);
    }
}
