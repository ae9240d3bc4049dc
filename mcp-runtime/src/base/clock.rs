//! The server's time and ids. Tests replace both, so that answers repeat.

#![allow(missing_docs, reason = "hidden from the documentation")]

use std::sync::Arc;

use jiff::Timestamp;

/// In milliseconds, as the ledger counts time.
pub const MINUTE: i64 = 60_000;
pub const DAY: i64 = 24 * 60 * MINUTE;

#[derive(Clone)]
pub struct Clock {
    pub time: Arc<dyn Fn() -> Timestamp + Send + Sync>,
    pub ids: Arc<dyn Fn() -> u128 + Send + Sync>,
}

impl Default for Clock {
    fn default() -> Self {
        Self { time: Arc::new(now), ids: Arc::new(random_id) }
    }
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        (self.time)()
    }

    pub fn millis(&self) -> i64 {
        self.now().as_millisecond()
    }

    pub fn id(&self, prefix: &str) -> String {
        format!("{prefix}_{:032x}", (self.ids)())
    }

    /// 256 bits, in hex.
    pub fn secret(&self) -> String {
        format!("{:032x}{:032x}", (self.ids)(), (self.ids)())
    }

    /// Begins with the time, so that new rows land on the same page of each index.
    pub fn operation_id(&self) -> String {
        format!("op_{:012x}{:020x}", self.millis().unsigned_abs(), (self.ids)() % (1 << 80))
    }
}

/// Cut to milliseconds, since finer digits would only cost a model tokens.
fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
}

fn random_id() -> u128 {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("without the system's randomness, tokens could be guessed");
    u128::from_ne_bytes(bytes)
}
