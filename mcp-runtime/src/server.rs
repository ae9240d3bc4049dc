//! A started server.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use jiff::Timestamp;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::{Semaphore, broadcast, watch},
    task::{JoinHandle, JoinSet},
};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{
    Capacity, Error, Result, Root, ServerError,
    contract::Manifest,
    ledger::Ledger,
    operator::Operator,
    pipeline::{self, Confirming, Credential, Explainer, Looks, RateLimiter, Registry},
    telemetry::Metrics,
    transport,
};

const PURGE_INTERVAL: Duration = Duration::from_secs(60);

/// How long the last replies have to reach their streams, before those are closed.
const LAST_REPLIES: Duration = Duration::from_millis(100);

/// How long a shutdown waits for calls, and then for `own` writes that are past their time-out.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(120);

/// A started server. Clones share everything.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Core>);

pub(crate) type Clock = Box<dyn Fn() -> Timestamp + Send + Sync>;
pub(crate) type IdSource = Box<dyn Fn() -> u128 + Send + Sync>;

pub(crate) struct Core {
    pub registry: Registry,
    pub manifest: Manifest,
    pub ledger: Option<Ledger>,
    pub root: Option<Arc<Root>>,
    pub rates: RateLimiter,
    pub looks: Looks,
    pub confirming: Confirming,
    pub explainers: Vec<Explainer>,
    pub clock: Clock,
    pub ids: IdSource,
    /// Signs cursors. Without a ledger it lasts as long as the process.
    pub secret: String,
    pub log_error_messages: bool,
    /// Each write in flight holds a receiver.
    pub writes: watch::Sender<()>,
    pub capacity: Capacity,
    /// The places for calls over HTTP.
    pub calls: Arc<Semaphore>,
    /// The places for requests that only wait: for a person's answer, or for changes.
    pub waiting: Arc<Semaphore>,
    pub tasks: Arc<Semaphore>,
    /// A tenant in which something may have changed, or `None` for any.
    pub changes: broadcast::Sender<Option<String>>,
    pub changes_so_far: AtomicU64,
    pub metrics: Metrics,
    /// No new call is taken.
    pub stopping: CancellationToken,
    /// Every call is answered, so streams can be closed.
    pub stopped: CancellationToken,
}

/// Purges for as long as it is kept.
pub(crate) type Housekeeping = JoinSet<()>;

impl Server {
    /// Serves the client on stdin and stdout, as [`serve`](Self::serve) does. The credential is `MCP_TOKEN`.
    ///
    /// On Unix, whatever else the process prints from here on goes to stderr.
    pub async fn serve_stdio(&self) -> Result<(), ServerError> {
        let token = token_from_env();
        if self.0.registry.authority.is_some() && token.is_none() {
            return Err(ServerError("this server needs a token in MCP_TOKEN; `token create` makes one".to_owned()));
        }
        let (input, output) =
            transport::claim_stdio().map_err(|error| ServerError(format!("cannot take over stdio: {error}")))?;
        self.serve(input, output, token.as_deref()).await
    }

    /// Serves one client, a line of JSON-RPC at a time, until its input ends or the server is shut
    /// down, and every write that has begun is recorded.
    pub async fn serve(
        &self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        credential: Option<&str>,
    ) -> Result<(), ServerError> {
        let (core, credential) = (&self.0, Credential::new(credential));
        let _housekeeping = core.begin_serving()?;
        pipeline::identify(core, &credential).await.map_err(|refusal| ServerError(refusal.message))?;
        let served = transport::serve_lines(core.clone(), credential, input, output).await;
        core.finish_writes().await;
        served
    }

    /// Takes no more calls, and waits until those that have begun are answered and recorded. Then it
    /// closes the streams that clients listen on.
    pub async fn shut_down(&self) {
        let core = &self.0;
        core.stopping.cancel();
        tokio::time::timeout(SHUTDOWN_GRACE, core.calls.acquire_many(core.capacity.calls)).await.ok();
        core.finish_writes().await;
        tokio::time::sleep(LAST_REPLIES).await;
        core.stopped.cancel();
    }

    /// Has this process's clients, of one tenant or of all, hear at once if their lists or the resources
    /// that they subscribe to have changed. Without it they hear within `watch_seconds`.
    pub fn announce_change(&self, tenant: Option<&str>) {
        self.0.announce_change(tenant);
    }

    /// This process's calls by tool and outcome, with their durations, in Prometheus's text format.
    pub fn metrics(&self) -> String {
        self.0.metrics.to_string()
    }

    /// Tokens, the kill switch, pending actions and the audit log.
    pub fn operator(&self) -> Operator<'_> {
        Operator(&self.0)
    }
}

pub(crate) fn token_from_env() -> Option<String> {
    std::env::var("MCP_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

impl Core {
    pub fn begin_serving(self: &Arc<Self>) -> Result<Housekeeping, ServerError> {
        if self.manifest.root && self.root.is_none() {
            let reason = "this server takes `path` arguments, so it needs a root: pass --root or set MCP_ROOT";
            return Err(ServerError(reason.to_owned()));
        }
        let mut housekeeping = JoinSet::new();
        housekeeping.spawn(self.clone().keep_purging());
        Ok(housekeeping)
    }

    async fn finish_writes(&self) {
        if tokio::time::timeout(SHUTDOWN_GRACE, self.writes.closed()).await.is_err() {
            tracing::warn!("stopping with writes unfinished; their outcome stays unknown");
        }
    }

    #[cfg(feature = "http")]
    pub async fn reach_ledger(&self) -> Result<()> {
        let Some(ledger) = &self.ledger else { return Ok(()) };
        crate::ledger::switches::is_off(&mut ledger.session().await?, &self.manifest.name, "").await.map(drop)
    }

    pub fn announce_change(&self, tenant: Option<&str>) {
        self.changes_so_far.fetch_add(1, Ordering::Relaxed);
        self.changes.send(tenant.map(str::to_owned)).ok();
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub fn id(&self, prefix: &str) -> String {
        format!("{prefix}_{:032x}", (self.ids)())
    }

    /// Begins with the time, so that new rows meet on one page of each index.
    pub fn operation_id(&self) -> String {
        format!("op_{:012x}{:020x}", self.now().as_millisecond().unsigned_abs(), (self.ids)() % (1 << 80))
    }

    pub fn ledger(&self) -> Result<&Ledger> {
        self.ledger
            .as_ref()
            .ok_or_else(|| Error::defect("this server only reads, for one local user, so it keeps no ledger"))
    }

    /// Runs a write to its end, whatever becomes of its caller.
    pub fn spawn<T: Send + 'static>(&self, write: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        let in_flight = self.writes.subscribe();
        let write = write.in_current_span();
        tokio::spawn(async move {
            let outcome = write.await;
            drop(in_flight);
            outcome
        })
    }

    pub async fn purge(&self) -> Result<()> {
        let now = self.now().as_millisecond();
        self.rates.purge(now);
        match &self.ledger {
            Some(ledger) => ledger.purge(now).await,
            None => Ok(()),
        }
    }

    async fn keep_purging(self: Arc<Self>) {
        loop {
            if let Err(error) = self.purge().await {
                tracing::warn!(%error, "expired rows were not purged");
            }
            tokio::time::sleep(PURGE_INTERVAL).await;
        }
    }
}
