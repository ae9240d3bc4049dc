//! Tells a slow `own` write from one whose process has died. Silence changes only the answer that a
//! retry gets, never whether the write runs again, so a late heartbeat does no harm.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    api::Result,
    store::{self, Ledger, Operation, RunState},
};

const INTERVAL: Duration = Duration::from_millis(400);
const SILENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

/// Sends heartbeats until it is dropped. It has a task of its own, since a handler may block its thread.
pub fn start(ledger: Ledger, operation: String) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            sleep(INTERVAL).await;
            store::claims::heartbeat(&ledger, &operation).await.ok();
        }
    }))
}

/// Watches a run until it ends, sends a heartbeat, or has been silent for so long that it is abandoned. Returns it as
/// it then is, or `None` if it has freed its claim.
pub async fn watch(ledger: &Ledger, first: Operation) -> Result<Option<Operation>> {
    let is_live = |operation: &Operation| matches!(operation.state, RunState::Running | RunState::Overdue);
    if !is_live(&first) {
        return Ok(Some(first));
    }
    let deadline = Instant::now() + SILENCE;
    loop {
        sleep(POLL).await;
        if Instant::now() >= deadline {
            store::claims::abandon(ledger, &first).await?;
        }
        let latest = store::claims::operation(ledger, &first.id).await?;
        if latest.as_ref().is_none_or(|latest| !is_live(latest) || latest.heartbeats != first.heartbeats) {
            return Ok(latest);
        }
    }
}
