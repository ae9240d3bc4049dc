//! Settings, between the generated `server` function and a running [`Server`].

use std::{collections::BTreeMap, error::Error as StdError, path::PathBuf, process::ExitCode, sync::Arc};

use jiff::Timestamp;
use tokio::sync::{Semaphore, broadcast};

use crate::{
    Bucket, Capacity, Error, Root, Server, ServerError,
    ledger::{self, Ledger},
    operator,
    pipeline::{self, Explainer, RateLimiter, Registry},
    server::{Clock, Core, IdSource},
};

/// A server that has not started.
#[must_use = "nothing runs until `main`, `run` or `start` is called"]
pub struct Builder {
    pub(crate) registry: Registry,
    explainers: Vec<Explainer>,
    clock: Clock,
    ids: IdSource,
    ledger: Option<PathBuf>,
    pub(crate) root: Option<PathBuf>,
    rate_limits: BTreeMap<Bucket, u32>,
    capacity: Capacity,
    log_error_messages: bool,
    #[cfg(feature = "http")]
    pub(crate) is_anonymous: bool,
}

impl Builder {
    pub(crate) fn new(registry: Registry) -> Self {
        Self {
            registry,
            explainers: Vec::new(),
            clock: Box::new(now),
            ids: Box::new(random_id),
            ledger: None,
            root: None,
            rate_limits: BTreeMap::new(),
            capacity: Capacity::default(),
            log_error_messages: false,
            #[cfg(feature = "http")]
            is_anonymous: false,
        }
    }

    /// Says what a service's error means to a caller, so that handlers can use `?`. For `None` the
    /// caller gets `internal`. Call it once for each error type.
    pub fn explain<E: StdError + 'static>(
        mut self,
        explain: impl Fn(&E) -> Option<Error> + Send + Sync + 'static,
    ) -> Self {
        self.explainers.push(Box::new(move |error| explain(error.downcast_ref()?)));
        self
    }

    /// The ledger's file or PostgreSQL URL, instead of a file in the user's data folder. Not for
    /// `shared` storage, whose ledger is in the app's database.
    pub fn ledger(self, place: impl Into<PathBuf>) -> Self {
        Self { ledger: Some(place.into()), ..self }
    }

    /// Limits on messages, calls in flight and slow clients.
    pub fn capacity(self, capacity: Capacity) -> Self {
        Self { capacity, ..self }
    }

    /// The folder beneath which every `path` argument must lie.
    pub fn root(self, folder: impl Into<PathBuf>) -> Self {
        Self { root: Some(folder.into()), ..self }
    }

    /// Overrides one of the spec's limits, in calls a minute for each connection.
    pub fn rate_limit(mut self, bucket: Bucket, calls: u32) -> Self {
        self.rate_limits.insert(bucket, calls);
        self
    }

    /// Logs the messages of unexpected errors and panics, which can quote arguments.
    pub fn log_error_messages(self) -> Self {
        Self { log_error_messages: true, ..self }
    }

    /// Has `serve --http` take calls with no credential, as `--allow-anonymous` does.
    #[cfg(feature = "http")]
    pub fn allow_anonymous(self) -> Self {
        Self { is_anonymous: true, ..self }
    }

    /// For tests: the clock behind `cx.now`, expiries and rate limits. Time-outs use real time.
    pub fn clock(self, now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(now), ..self }
    }

    /// For tests: the source of ids and tokens. Its low 80 bits must never repeat.
    pub fn ids(self, next: impl Fn() -> u128 + Send + Sync + 'static) -> Self {
        Self { ids: Box::new(next), ..self }
    }

    /// A whole program: serves stdio, or runs the operator's command on the command line. It makes
    /// its own async runtime; inside one, use [`run`](Self::run).
    pub fn main(self) -> ExitCode {
        operator::program::main(self)
    }

    /// [`main`](Self::main) for an `async fn main`, such as one that opens a database first.
    pub async fn run(self) -> ExitCode {
        operator::program::run(self).await
    }

    /// Opens and migrates the ledger, if the spec needs one.
    pub async fn start(self) -> Result<Server, ServerError> {
        let Self { registry, explainers, clock, ids, log_error_messages, .. } = self;
        let manifest = registry.read_manifest()?;
        let root = self.root.map(|folder| {
            Root::new(&folder)
                .map_err(|error| ServerError(format!("cannot open the root {}: {error}", folder.display())))
        });
        let secret = format!("{:032x}{:032x}", ids(), ids());
        let database = match (&registry.database, &self.ledger) {
            (Some(_), Some(_)) => {
                return Err(ServerError(
                    "with `storage: shared` the ledger is in the app's database, so name no file for it".to_owned(),
                ));
            }
            (Some(shared), None) => Some(shared.clone()),
            (None, file) => manifest.ledger.then(|| ledger::at(file.as_deref(), &manifest.name)).transpose()?,
        };
        let ledger = match database {
            Some(database) => Some(Ledger::open(database, secret.clone()).await?),
            None => None,
        };
        pipeline::quiet_handler_panics();
        let core = Core {
            rates: RateLimiter::new(manifest.rate_limits.clone().into_iter().chain(self.rate_limits).collect()),
            root: root.transpose()?.map(Arc::new),
            secret: ledger.as_ref().map_or(secret, |ledger| ledger.secret.clone()),
            looks: Default::default(),
            confirming: Default::default(),
            writes: Default::default(),
            capacity: self.capacity,
            calls: Arc::new(Semaphore::new(self.capacity.calls as usize)),
            waiting: Arc::new(Semaphore::new(self.capacity.waiting)),
            tasks: Arc::new(Semaphore::new(self.capacity.tasks)),
            changes: broadcast::Sender::new(256),
            changes_so_far: Default::default(),
            metrics: Default::default(),
            stopping: Default::default(),
            stopped: Default::default(),
            registry,
            manifest,
            ledger,
            explainers,
            clock,
            ids,
            log_error_messages,
        };
        Ok(Server(Arc::new(core)))
    }

    pub(crate) fn manifest(&self) -> Result<crate::contract::Manifest, ServerError> {
        Ok(self.registry.read_manifest()?)
    }
}

/// Finer digits would only cost a model tokens.
fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
}

fn random_id() -> u128 {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("without the system's randomness, tokens could be guessed");
    u128::from_ne_bytes(bytes)
}
