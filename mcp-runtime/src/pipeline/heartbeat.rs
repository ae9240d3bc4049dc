//! Tells a slow `own` write from one whose process has died. Silence changes only the answer that a
//! retry gets, never whether the write runs again, so a late heartbeat does no harm.

use std::{sync::Arc, time::Duration};

use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};

use crate::{
    Result,
    ledger::operations::{self, Operation, State},
    server::Core,
};

const INTERVAL: Duration = Duration::from_millis(400);
const SILENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

/// Beats for as long as it is kept. It has a task of its own, since a handler may block its thread.
pub(super) fn start(server: Arc<Core>, operation: String) -> JoinSet<()> {
    let mut beating = JoinSet::new();
    beating.spawn(async move {
        loop {
            sleep(INTERVAL).await;
            beat(&server, &operation).await.ok();
        }
    });
    beating
}

async fn beat(server: &Core, operation: &str) -> Result<()> {
    let mut transaction = server.ledger()?.transaction(operation).await?;
    operations::beat(&mut transaction, operation, server.now().as_millisecond()).await?;
    transaction.commit().await
}

/// Watches a run until it ends, shows life or is given up. `None` if it let its claim go.
pub(super) async fn watch(server: &Core, first: Operation) -> Result<Option<Operation>> {
    let is_live = |operation: &Operation| matches!(operation.state, State::Running | State::Overdue);
    if !is_live(&first) {
        return Ok(Some(first));
    }
    let (ledger, deadline) = (server.ledger()?, Instant::now() + SILENCE);
    loop {
        sleep(POLL).await;
        if Instant::now() >= deadline {
            let mut transaction = ledger.transaction(&first.id).await?;
            operations::abandon(&mut transaction, &first).await?;
            transaction.commit().await?;
        }
        let latest = operations::by_id(&mut ledger.session().await?, &first.id).await?;
        if latest.as_ref().is_none_or(|latest| !is_live(latest) || latest.heartbeats != first.heartbeats) {
            return Ok(latest);
        }
    }
}
