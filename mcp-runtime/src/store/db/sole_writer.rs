//! The queue for SQLite's one write lock.
//!
//! Other writers of the file, such as an operator at the kill switch, try the lock every 100 ms and give up after 5 s. A
//! queue that never empties would starve them, so it pauses after each stretch of unbroken writing.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::{Mutex, OwnedMutexGuard};

const STRETCH: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(150);

/// Clones share the queue.
#[derive(Clone, Default)]
pub struct SoleWriter(Arc<Mutex<Option<Stretch>>>);

struct Stretch {
    began: Instant,
    last_write: Instant,
}

/// The right to write. It passes on when this is dropped.
pub struct Turn(OwnedMutexGuard<Option<Stretch>>);

impl SoleWriter {
    pub async fn turn(&self) -> Turn {
        let mut stretch = self.0.clone().lock_owned().await;
        if let Some(Stretch { began, last_write }) = *stretch
            && began.elapsed() > STRETCH
        {
            tokio::time::sleep(PAUSE.saturating_sub(last_write.elapsed())).await;
        }
        if stretch.as_ref().is_none_or(|stretch| stretch.last_write.elapsed() >= PAUSE) {
            *stretch = Some(Stretch { began: Instant::now(), last_write: Instant::now() });
        }
        Turn(stretch)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Some(stretch) = &mut *self.0 {
            stretch.last_write = Instant::now();
        }
    }
}
