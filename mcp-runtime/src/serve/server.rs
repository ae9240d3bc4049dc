//! A started server: the engine, the places for requests, and its shutdown.

use std::{sync::Arc, time::Duration};

use futures_util::future::OptionFuture;
use tokio_util::sync::CancellationToken;

use super::{
    Capacity,
    housekeeping::{Housekeeper, Housekeeping},
    schemas::Schemas,
};
use crate::{
    admin::{operator::Operator, webhook::Webhook},
    base::{Owner, Places, ServerError},
    engine::Engine,
};

/// How many look-ups and reads for watchers run at once.
const LOOKS: usize = 8;

/// How long a shutdown waits for the database to take outcomes that could not be recorded.
const LAST_RECORDS: Duration = Duration::from_secs(10);

/// How long it then waits to save the counts of refusals, and to send the webhook for a last preview.
const LAST_CHORES: Duration = Duration::from_secs(2);

/// How long the last replies have to reach their streams, before those are closed.
const LAST_REPLIES: Duration = Duration::from_millis(100);

/// How long a shutdown waits for calls, and then for `own` writes that are past their time-out.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(120);

/// What is assumed of every client's host.
#[derive(Clone, Copy)]
pub struct Host {
    pub schemas: Schemas,
    /// Whether content beside `structuredContent` would be lost. A result with blocks is then sent without it, and its JSON
    /// is in the first block as always.
    pub drops_blocks: bool,
}

/// A started server. Clones share everything.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Running>);

pub(crate) struct Running {
    pub engine: Arc<Engine>,
    pub capacity: Capacity,
    pub(super) host: Host,
    /// The places for calls over HTTP.
    pub(super) calls: Places,
    /// The places for requests that only wait: for a person's answer, or for changes.
    pub(super) waiting: Places,
    /// The places for the work of finding out what has changed.
    pub(super) looks: Places,
    housekeeper: Housekeeper,
    /// No new call is taken.
    pub(super) stopping: CancellationToken,
    /// Every call is answered, so streams can be closed.
    pub(super) stopped: CancellationToken,
}

impl Server {
    pub(super) fn new(engine: Engine, capacity: Capacity, host: Host, webhook: Option<Webhook>) -> Self {
        let [calls, waiting, looks] = [capacity.calls as usize, capacity.waiting, LOOKS].map(Places::new);
        let (engine, (stopping, stopped)) = (Arc::new(engine), Default::default());
        Self(Arc::new(Running {
            housekeeper: Housekeeper::new(engine.clone(), webhook, Duration::from_secs(capacity.watch_seconds)),
            engine,
            capacity,
            host,
            calls,
            waiting,
            looks,
            stopping,
            stopped,
        }))
    }

    /// Takes no more calls, and waits until those that have begun are answered and recorded. Then it
    /// closes the streams that clients listen on.
    pub async fn shut_down(&self) {
        let server = &self.0;
        server.stopping.cancel();
        tokio::time::timeout(SHUTDOWN_GRACE, server.calls.take(&Owner::default(), usize::MAX)).await.ok();
        server.finish_writes().await;
        tokio::time::sleep(LAST_REPLIES).await;
        server.stopped.cancel();
        server.close_upstreams().await;
    }

    /// Tells this process's clients, of one tenant or of all, at once if their lists or the resources
    /// that they subscribe to have changed. Without it they hear within `watch_seconds`.
    pub fn announce_change(&self, tenant: Option<&str>) {
        self.0.engine.deps.changes.announce(tenant);
    }

    /// This process's calls by tool and outcome, with their durations, in Prometheus's text format.
    pub fn metrics(&self) -> String {
        self.0.engine.metrics.to_string()
    }

    /// Tokens, the kill switch, pending actions and the audit log.
    pub fn operator(&self) -> Operator<'_> {
        Operator::new(&self.0.engine, "operator")
    }
}

impl Running {
    pub fn begin_serving(&self) -> Result<Housekeeping, ServerError> {
        if self.engine.deps.registry.manifest.root && self.engine.deps.root.is_none() {
            let reason = "this server takes `path` arguments, so it needs a root: pass --root or set MCP_ROOT";
            return Err(ServerError(reason.to_owned()));
        }
        Ok(self.housekeeper.start())
    }

    pub(super) async fn finish_writes(&self) {
        if tokio::time::timeout(SHUTDOWN_GRACE, self.engine.deps.writes.wait()).await.is_err() {
            tracing::warn!("stopping with writes unfinished; their outcome stays unknown");
        }
        if tokio::time::timeout(LAST_RECORDS, self.engine.deps.unrecorded.wait()).await.is_err() {
            tracing::warn!("stopping with outcomes that the database has not taken; they stay unknown");
        }
        tokio::time::timeout(LAST_CHORES, self.housekeeper.finish()).await.ok();
    }

    pub(super) async fn close_upstreams(&self) {
        OptionFuture::from(self.engine.deps.registry.upstreams.as_ref().map(|upstreams| upstreams.close())).await;
    }
}
