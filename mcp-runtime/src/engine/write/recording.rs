//! Stores what has already happened, and keeps trying while the database is down.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use tracing::Instrument;

use crate::{engine::Dependencies, store::StoreError};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// How long the outcome of a write or a task is kept in memory, waiting for the database.
const PATIENCE: Duration = Duration::from_secs(60 * 60);

/// Tries once, and after a failure goes on in the background. `store` must be safe to repeat.
pub async fn record<F>(deps: &Dependencies, store: impl Fn() -> F + Send + 'static)
where
    F: Future<Output = Result<(), StoreError>> + Send,
{
    let first = store();
    if let Err(StoreError(reason)) = first.await {
        tracing::warn!(reason, "an outcome could not be recorded yet");
        keep_trying(deps, PATIENCE, store);
    }
}

pub fn keep_trying<F>(deps: &Dependencies, patience: Duration, store: impl Fn() -> F + Send + 'static)
where
    F: Future<Output = Result<(), StoreError>> + Send,
{
    let trying = async move {
        let (deadline, mut pause) = (Instant::now() + patience, FIRST_PAUSE);
        loop {
            sleep(pause).await;
            let attempt = store();
            match attempt.await {
                Ok(()) => return,
                Err(_) if Instant::now() < deadline => pause = LONGEST_PAUSE.min(pause * 2),
                Err(StoreError(reason)) => return tracing::error!(reason, "an outcome could not be recorded"),
            }
        }
    };
    deps.unrecorded.spawn(trying.in_current_span());
}
