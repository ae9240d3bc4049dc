//! Settings, between the generated `server` function and a running [`Server`].

use std::{collections::BTreeMap, error::Error as StdError, path::PathBuf, sync::Arc};

use jiff::Timestamp;
use mcp_contract::{Bucket, Manifest};

use super::{Capacity, Server};
use crate::{
    api::{Error, Root},
    base::{Clock, ServerError},
    engine::{Engine, ErrorPolicy, Explainer, Registry, Settings},
    store::{self, Ledger},
};

/// A server that has not started.
#[must_use = "nothing runs until `main`, `run` or `start` is called"]
pub struct Builder {
    /// Or why a tool could not be registered.
    pub(crate) registry: Result<Registry, ServerError>,
    explainers: Vec<Explainer>,
    clock: Clock,
    ledger: Option<PathBuf>,
    pub(crate) root: Option<PathBuf>,
    rate_limits: BTreeMap<Bucket, u32>,
    capacity: Capacity,
    log_error_messages: bool,
    #[cfg(feature = "http")]
    pub(super) is_anonymous: bool,
}

impl Builder {
    #[doc(hidden)]
    pub fn new(registry: Result<Registry, ServerError>) -> Self {
        Self {
            registry,
            explainers: Vec::new(),
            clock: Clock::default(),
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

    /// Lets `serve --http` take calls with no credential, as `--allow-anonymous` does.
    #[cfg(feature = "http")]
    pub fn allow_anonymous(self) -> Self {
        Self { is_anonymous: true, ..self }
    }

    /// For tests: the clock behind `cx.now`, expiries and rate limits. Time-outs use real time.
    pub fn clock(self, now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Clock { time: Arc::new(now), ..self.clock }, ..self }
    }

    /// For tests: the source of ids and tokens. Its low 80 bits must never repeat.
    pub fn ids(self, next: impl Fn() -> u128 + Send + Sync + 'static) -> Self {
        Self { clock: Clock { ids: Arc::new(next), ..self.clock }, ..self }
    }

    /// Opens and migrates the ledger, if the spec needs one. Fails if a contract does not fit its handler.
    pub async fn start(self) -> Result<Server, ServerError> {
        let Self { registry, explainers, clock, rate_limits, capacity, .. } = self;
        let registry = registry?;
        let open = |folder: PathBuf| {
            Root::new(&folder)
                .map_err(|error| ServerError(format!("cannot open the root {}: {error}", folder.display())))
        };
        let (root, manifest) = (self.root.map(open).transpose()?, &registry.manifest);
        let database = match (&registry.database, &self.ledger) {
            (Some(_), Some(_)) => {
                let reason = "with `storage: shared` the ledger is in the app's database, so name no file for it";
                return Err(ServerError(reason.to_owned()));
            }
            (Some(shared), None) => Some(shared.clone()),
            (None, file) => manifest.ledger.then(|| store::database_at(file.as_deref(), &manifest.name)).transpose()?,
        };
        let ledger = match database {
            Some(database) => Some(Ledger::open(database, &manifest.name, clock.clone()).await?),
            None => None,
        };
        let errors = ErrorPolicy::new(explainers, self.log_error_messages, clock.clone());
        let settings = Settings { ledger, clock, errors, root, rate_limits, tasks: capacity.tasks };
        Ok(Server::new(Engine::new(registry, settings), capacity))
    }

    pub(super) fn manifest(&self) -> Result<&Manifest, ServerError> {
        self.registry.as_ref().map(|registry| &registry.manifest).map_err(Clone::clone)
    }
}
