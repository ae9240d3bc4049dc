//! A started server.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::watch,
    task::JoinHandle,
};

use crate::{
    Error, Result, Root, ServerError,
    contract::Manifest,
    ledger::Ledger,
    operator::Operator,
    pipeline::{Access, Confirming, Credential, Explainer, RateLimiter, Registry, contain},
    protocol, stdio,
};

const PURGE_INTERVAL: Duration = Duration::from_secs(60);

/// How long the end of input waits for `own` writes that are past their time-out.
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
    pub confirming: Confirming,
    pub explainers: Vec<Explainer>,
    pub clock: Clock,
    pub ids: IdSource,
    /// Signs cursors. Without a ledger it lasts as long as the process.
    pub secret: String,
    pub log_error_messages: bool,
    /// Each write in flight holds a receiver.
    pub writes: watch::Sender<()>,
}

impl Server {
    /// Serves the client on stdin and stdout until its input ends. The credential is `MCP_TOKEN`.
    ///
    /// On Unix, whatever else the process prints from here on goes to stderr.
    pub async fn serve_stdio(&self) -> Result<(), ServerError> {
        let token =
            std::env::var("MCP_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        if self.0.registry.authority.is_some() && token.is_none() {
            return Err(ServerError("this server needs a token in MCP_TOKEN; `token create` makes one".to_owned()));
        }
        let output = stdio::claim_stdout().map_err(|error| ServerError(format!("cannot take over stdout: {error}")))?;
        self.serve(tokio::io::stdin(), output, token.as_deref()).await
    }

    /// Serves one client, a line of JSON-RPC at a time, until its input ends and every write that
    /// has begun is recorded.
    pub async fn serve(
        &self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        credential: Option<&str>,
    ) -> Result<(), ServerError> {
        let core = &self.0;
        if core.manifest.root && core.root.is_none() {
            return Err(ServerError(
                "this server takes `path` arguments, so it needs a root: pass --root or set MCP_ROOT".to_owned(),
            ));
        }
        let credential = Credential(credential.map(str::to_owned));
        contain(core, Access::establish(core, &credential)).await?;
        let purging = tokio::spawn(core.clone().keep_purging());
        let served = protocol::serve(core.clone(), credential, input, output).await;
        purging.abort();
        if tokio::time::timeout(SHUTDOWN_GRACE, core.writes.closed()).await.is_err() {
            tracing::warn!("stopping with writes unfinished; their outcome stays unknown");
        }
        served
    }

    /// Tokens, the kill switch, pending actions and the audit log.
    pub fn operator(&self) -> Operator<'_> {
        Operator(&self.0)
    }
}

impl Core {
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub fn id(&self, prefix: &str) -> String {
        format!("{prefix}_{:032x}", (self.ids)())
    }

    pub fn ledger(&self) -> Result<&Ledger> {
        self.ledger
            .as_ref()
            .ok_or_else(|| Error::defect("this server only reads, for one local user, so it keeps no ledger"))
    }

    /// Runs a write to its end, whatever becomes of its caller.
    pub fn spawn<T: Send + 'static>(&self, write: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        let in_flight = self.writes.subscribe();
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
