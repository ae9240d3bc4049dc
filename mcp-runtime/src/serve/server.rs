//! A started server: the engine, the places for requests, and its shutdown.

use std::{sync::Arc, time::Duration};

use tokio::sync::Semaphore;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{Capacity, operator::Operator};
use crate::{base::ServerError, engine::Engine};

const PURGE_INTERVAL: Duration = Duration::from_secs(60);

/// How long the last replies have to reach their streams, before those are closed.
const LAST_REPLIES: Duration = Duration::from_millis(100);

/// How long a shutdown waits for calls, and then for `own` writes that are past their time-out.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(120);

/// A started server. Clones share everything.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Running>);

pub(crate) struct Running {
    pub engine: Engine,
    pub(super) capacity: Capacity,
    /// The places for calls over HTTP.
    pub(super) calls: Arc<Semaphore>,
    /// The places for requests that only wait: for a person's answer, or for changes.
    pub(super) waiting: Arc<Semaphore>,
    /// No new call is taken.
    pub(super) stopping: CancellationToken,
    /// Every call is answered, so streams can be closed.
    pub(super) stopped: CancellationToken,
}

/// Purges the ledger until it is dropped.
pub(super) type Housekeeping = AbortOnDropHandle<()>;

impl Server {
    pub(super) fn new(engine: Engine, capacity: Capacity) -> Self {
        let [calls, waiting] =
            [capacity.calls as usize, capacity.waiting].map(|places| Arc::new(Semaphore::new(places)));
        let (stopping, stopped) = Default::default();
        Self(Arc::new(Running { engine, capacity, calls, waiting, stopping, stopped }))
    }

    /// Takes no more calls, and waits until those that have begun are answered and recorded. Then it
    /// closes the streams that clients listen on.
    pub async fn shut_down(&self) {
        let server = &self.0;
        server.stopping.cancel();
        tokio::time::timeout(SHUTDOWN_GRACE, server.calls.acquire_many(server.capacity.calls)).await.ok();
        server.finish_writes().await;
        tokio::time::sleep(LAST_REPLIES).await;
        server.stopped.cancel();
    }

    /// Tells this process's clients, of one tenant or of all, at once if their lists or the resources
    /// that they subscribe to have changed. Without it they hear within `watch_seconds`.
    pub fn announce_change(&self, tenant: Option<&str>) {
        self.0.engine.changes().announce(tenant);
    }

    /// This process's calls by tool and outcome, with their durations, in Prometheus's text format.
    pub fn metrics(&self) -> String {
        self.0.engine.metrics.to_string()
    }

    /// Tokens, the kill switch, pending actions and the audit log.
    pub fn operator(&self) -> Operator<'_> {
        Operator(&self.0.engine)
    }
}

impl Running {
    pub(super) fn begin_serving(self: &Arc<Self>) -> Result<Housekeeping, ServerError> {
        if self.engine.lacks_root() {
            let reason = "this server takes `path` arguments, so it needs a root: pass --root or set MCP_ROOT";
            return Err(ServerError(reason.to_owned()));
        }
        Ok(AbortOnDropHandle::new(tokio::spawn(self.clone().keep_purging())))
    }

    pub(super) async fn finish_writes(&self) {
        if tokio::time::timeout(SHUTDOWN_GRACE, self.engine.writes().wait()).await.is_err() {
            tracing::warn!("stopping with writes unfinished; their outcome stays unknown");
        }
    }

    async fn keep_purging(self: Arc<Self>) {
        loop {
            if let Err(error) = self.engine.purge().await {
                tracing::warn!(%error, "expired rows were not purged");
            }
            tokio::time::sleep(PURGE_INTERVAL).await;
        }
    }
}
