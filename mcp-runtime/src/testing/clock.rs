use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, AtomicU64, Ordering::SeqCst},
    },
    time::Duration,
};

use jiff::Timestamp;

use crate::Builder;

/// A clock that moves only when told to, with ids that count up. Clones share both.
#[derive(Clone)]
pub struct Clock(Arc<State>);

struct State {
    milliseconds: AtomicI64,
    ids: AtomicU64,
}

impl Clock {
    /// Stands at `start`.
    pub fn at(start: Timestamp) -> Self {
        Self(Arc::new(State { milliseconds: start.as_millisecond().into(), ids: 1.into() }))
    }

    /// The time that it shows.
    pub fn now(&self) -> Timestamp {
        Timestamp::from_millisecond(self.0.milliseconds.load(SeqCst)).unwrap_or(Timestamp::MAX)
    }

    /// Moves it on.
    pub fn advance(&self, by: Duration) {
        self.0.milliseconds.fetch_add(by.as_millis() as i64, SeqCst);
    }

    /// Has a server take its time and its ids from here.
    pub fn drive(&self, server: Builder) -> Builder {
        let (time, ids) = (self.clone(), self.clone());
        server.clock(move || time.now()).ids(move || ids.0.ids.fetch_add(1, SeqCst).into())
    }
}

/// Stands at 09:00 UTC on Monday, 6 January 2025.
impl Default for Clock {
    fn default() -> Self {
        Self::at(Timestamp::from_second(1_736_154_000).unwrap_or_default())
    }
}
