//! Settings, between the generated `server` function and a running [`Server`].

use std::{
    collections::BTreeMap,
    error::Error as StdError,
    num::NonZeroU32,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use mcp_contract::{Bucket, Kind, Manifest};

use super::{
    Capacity, Server, env,
    instance::{Naming, Surroundings},
    logging,
    schemas::Schemas,
    server::Host,
    settings::{self, Settings},
};
use crate::{
    admin::webhook::Webhook,
    api::{Error, Root, Supplies},
    base::{Clock, ServerError, secrets::Veil, stderr::say},
    engine::{self, Engine, ErrorPolicy, Explainer, Registry, Runner, Tool},
    store::{self, IfMissing},
};

/// The variables that only the command `serve` can honour, since they set up the process.
const OF_THE_PROCESS: [&str; 3] = ["MCP_HTTP", "MCP_LOG", "MCP_LOG_FORMAT"];

/// What a server is opened for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Serving,
    /// Making a token, which may come before the first start.
    Issuing,
    /// The command `console`, which is the same instance as a server in its folder, but begins no ledger.
    #[cfg_attr(not(feature = "console"), allow(dead_code, reason = "only the console opens a server for it"))]
    Reviewing,
    /// Any other operator's command. On a new ledger it would only hide a misspelt path.
    Operating,
}

/// A server that has not started.
#[must_use = "nothing runs until `main`, `run` or `start` is called"]
pub struct Builder {
    /// Or why a tool could not be registered.
    pub(crate) registry: Result<Registry, ServerError>,
    explainers: Vec<Explainer>,
    clock: Clock,
    pub(crate) settings: Settings,
    /// Values of the spec's `env`, for its upstreams.
    pub(crate) variables: BTreeMap<String, String>,
    supplies: Supplies,
    #[cfg(feature = "http")]
    pub(crate) is_anonymous: bool,
}

impl Builder {
    #[doc(hidden)]
    pub fn new(registry: Result<Registry, ServerError>) -> Self {
        Self {
            registry,
            explainers: Vec::new(),
            clock: Clock::default(),
            settings: Settings::default(),
            variables: BTreeMap::new(),
            supplies: Supplies::default(),
            #[cfg(feature = "http")]
            is_anonymous: false,
        }
    }

    /// Whether every tool is an HTTP request or is built in, so that no hand-written handler runs.
    pub(crate) fn has_only_bindings(&self) -> bool {
        let is_bound = |tool: &Arc<Tool>| tool.contract.http.is_some() || !matches!(tool.runner, Runner::Handler(_));
        self.registry.as_ref().is_ok_and(|registry| registry.all(Kind::Tool).all(is_bound))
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
    pub fn ledger(mut self, place: impl Into<PathBuf>) -> Self {
        self.settings.place.ledger = Some(place.into());
        self
    }

    /// Names this instance. Servers of one name that use one ledger share previews and replays only if they are the same
    /// instance, so name it after the data that it serves.
    ///
    /// By default, servers that are given a ledger are one instance, as replicas must be. On the default ledger, the
    /// root, the upstreams, the `env` values that are no secrets and a working folder that is in use tell instances apart.
    pub fn instance(mut self, name: impl Into<String>) -> Self {
        self.settings.instance = Some(name.into());
        self
    }

    /// The one tenant to serve, where an upstream has one credential and is not told the tenant. By default it is the tenant of
    /// the oldest token, or else the first to call.
    pub fn only_tenant(mut self, name: impl Into<String>) -> Self {
        self.settings.tenant = Some(name.into());
        self
    }

    /// Limits on messages, calls in flight and slow clients.
    pub fn capacity(mut self, capacity: Capacity) -> Self {
        self.settings.capacity = Some(capacity);
        self
    }

    /// The folder beneath which every `path` argument must lie.
    pub fn root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.root = Some(folder.into());
        self
    }

    /// Overrides one of the spec's limits, in calls a minute for each connection.
    pub fn rate_limit(mut self, bucket: Bucket, calls: u32) -> Self {
        self.settings.rate_limits.push((bucket, calls));
        self
    }

    /// Asks no client to approve an action, since nobody attends this server's host. An action that needs a person then
    /// waits for an approver, unless it is routine. No approval page is opened.
    pub fn unattended(mut self) -> Self {
        self.settings.unattended = true;
        self
    }

    /// The form in which input schemas are advertised, unless an HTTP request names another in `Mcp-Schemas`.
    pub fn schemas(mut self, schemas: Schemas) -> Self {
        self.settings.schemas = Some(schemas);
        self
    }

    /// Logs the messages of unexpected errors and panics, which can quote arguments.
    pub fn log_error_messages(mut self) -> Self {
        self.settings.log_error_messages = true;
        self
    }

    /// Removes audit entries once they are this many days old. By default, and for 0, all are kept.
    pub fn audit_days(mut self, days: u32) -> Self {
        self.settings.audit_days = NonZeroU32::new(days);
        self
    }

    /// The address at which people reach the console, such as `https://app.example.com/console`. Links to pending
    /// actions begin with it. If this server has the console, it serves that path and allows that host.
    pub fn console_url(mut self, url: impl Into<String>) -> Self {
        self.settings.console_url = Some(url.into());
        self
    }

    /// Tells `url` of each action that awaits approval, at least once, signed as Standard Webhooks says. `secret` is
    /// `whsec_` and the base64 of 24 or more random bytes.
    #[cfg(feature = "webhook")]
    pub fn webhook(mut self, url: impl Into<String>, secret: impl Into<String>) -> Self {
        self.settings.webhook.webhook_url = Some(url.into());
        self.settings.webhook.webhook_secret = Some(secret.into());
        self
    }

    /// Puts the action's summary and content into the webhook.
    #[cfg(feature = "webhook")]
    pub fn webhook_content(mut self) -> Self {
        self.settings.webhook.webhook_content = true;
        self
    }

    /// Gives the spec's `upstreams` this value for a variable of its `env`, in place of the environment's.
    #[cfg(feature = "upstream")]
    pub fn env(mut self, variable: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(variable.into(), value.into());
        self
    }

    /// For an upstream with `auth: {app: true}`: gives the credential that is sent there for a caller. It is asked for
    /// every request.
    #[cfg(feature = "upstream")]
    pub fn upstream_credential<F>(
        mut self,
        upstream: &str,
        give: impl Fn(crate::Caller) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = crate::Result<String>> + Send + 'static,
    {
        self.supplies.credentials.insert(upstream.to_owned(), Arc::new(move |caller| Box::pin(give(caller))));
        self
    }

    /// For an upstream with `in_process: true`: makes the rmcp server for one session. Each tenant has a session of its
    /// own, unless the upstream has `shared_session`.
    #[cfg(feature = "in-process")]
    pub fn upstream_server<S: rmcp::ServerHandler>(
        mut self,
        upstream: &str,
        make: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        let serve = move |stream| {
            let started = rmcp::serve_server(make(), stream);
            tokio::spawn(async { started.await.ok()?.waiting().await.ok() });
        };
        self.supplies.servers.insert(upstream.to_owned(), Arc::new(serve));
        self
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
    ///
    /// What this builder has not set is read from the variables that `serve` reads, such as `MCP_LEDGER`. It warns about
    /// each variable that is set and has no effect.
    pub async fn start(mut self) -> Result<Server, ServerError> {
        let mut variables: Settings = settings::from_env()?;
        for variable in self.settings.overlap(&variables) {
            logging::ignored(variable, "the program has a setting of its own");
        }
        for variable in OF_THE_PROCESS.into_iter().filter(|variable| std::env::var_os(variable).is_some()) {
            logging::ignored(variable, "only the command `serve` reads it");
        }
        if self.registry.as_ref().is_ok_and(|it| it.database.is_some()) && variables.place.ledger.take().is_some() {
            logging::ignored("MCP_LEDGER", "with `storage: shared` the ledger is in the app's database");
        }
        self.settings = self.settings.or(variables);
        self.open(Purpose::Serving).await
    }

    /// The builder, with `flags` in place of its own settings.
    pub(crate) fn overridden(self, flags: Settings) -> Self {
        Self { settings: flags.or(self.settings), ..self }
    }

    pub(crate) async fn open(self, purpose: Purpose) -> Result<Server, ServerError> {
        let Self { registry, explainers, clock, settings, variables, supplies, .. } = self;
        let (registry, place) = (registry?, settings.place.ledger.as_deref());
        let open = |folder: &PathBuf| {
            Root::new(folder)
                .map_err(|error| ServerError(format!("cannot open the root {}: {error}", folder.display())))
        };
        let (root, manifest) = (settings.root.as_ref().map(open).transpose()?, &registry.manifest);
        let is_default = registry.database.is_none() && place.is_none();
        let (may_begin, runs_handlers) = (
            matches!(purpose, Purpose::Serving | Purpose::Issuing),
            matches!(purpose, Purpose::Serving | Purpose::Reviewing),
        );
        let if_missing = if !may_begin && !is_default { IfMissing::Refuse } else { IfMissing::Create };
        let upstreams = registry.upstreams.as_ref().filter(|_| runs_handlers);
        let values = upstreams.map(|_| env::read(manifest, &variables)).transpose()?.unwrap_or_default();
        let database = match (&registry.database, place) {
            (Some(_), Some(_)) => {
                let reason = "with `storage: shared` the ledger is in the app's database, so name no file for it";
                return Err(ServerError(reason.to_owned()));
            }
            (Some(shared), None) => Some(shared.clone()),
            (None, _) if manifest.ledger => {
                let place = place.map_or_else(|| store::default_place(&manifest.name), |place| Ok(place.to_owned()))?;
                let database = store::database_at(&place, if_missing)?;
                // An operator who acts on another ledger than the server's would otherwise never know.
                if purpose != Purpose::Serving {
                    say(&format!("Using the ledger {}", shown_place(&place)));
                }
                Some(database)
            }
            (None, _) => None,
        };
        let ledger = match database {
            Some(database) => Some(store::open(database, &manifest.name, clock.clone(), if_missing).await?),
            None => None,
        };
        #[cfg(feature = "accounts")]
        let accounts = match ledger.as_ref().filter(|_| runs_handlers && registry.has_accounts()) {
            Some(ledger) => Some(super::accounts::open(manifest, &values, &variables, ledger, &clock).await?),
            None => None,
        };
        #[cfg(feature = "accounts")]
        let supplies = Supplies { accounts: accounts.clone().map(|accounts| accounts as _), ..supplies };
        upstreams.map(|upstreams| upstreams.connect(values, supplies)).transpose()?;
        let naming = match settings.instance.filter(|name| !name.trim().is_empty()) {
            Some(name) => Naming::Given(name),
            None if is_default && runs_handlers => Naming::ByData,
            None => Naming::ByLedger,
        };
        let (instance, account) = match &ledger {
            Some(ledger) => {
                let is_own = |tool: &Arc<Tool>| {
                    tool.handler().is_ok() && tool.contract.http.is_none() && tool.contract.forward.is_none()
                };
                let (has_handlers, root) = (registry.all(Kind::Tool).any(is_own), settings.root.as_deref());
                Surroundings { ledger, manifest, given: &variables, root, has_handlers }.identify(naming).await?
            }
            None => Default::default(),
        };
        let url = place.and_then(Path::to_str).filter(|place| place.contains('@')).map(str::to_owned);
        let own = url.into_iter().chain(settings.webhook.webhook_secret.clone());
        let veil = Veil::of(env::secrets(manifest, &variables).into_iter().chain(own));
        let (capacity, webhook) = (settings.capacity.unwrap_or_default(), Webhook::new(settings.webhook)?);
        let host = Host { schemas: settings.schemas.unwrap_or_default(), drops_blocks: settings.plain_blocks };
        let console_url = settings.console_url.as_deref().filter(|url| !url.is_empty());
        let settings = engine::Settings {
            errors: ErrorPolicy::new(explainers, settings.log_error_messages, clock.clone()),
            is_unattended: settings.unattended,
            rate_limits: settings.rate_limits.into_iter().collect(),
            tasks: capacity.tasks,
            console_url: console_url.map(settings::console_url).transpose()?,
            audit_days: settings.audit_days.map(NonZeroU32::get),
            ledger,
            clock,
            root,
            instance,
            account,
            #[cfg(feature = "accounts")]
            accounts,
            veil,
            tenant: settings.tenant.filter(|tenant| !tenant.is_empty()),
        };
        Ok(Server::new(Engine::new(registry, settings), capacity, host, webhook))
    }

    pub(crate) fn manifest(&self) -> Result<&Manifest, ServerError> {
        self.registry.as_ref().map(|registry| &registry.manifest).map_err(Clone::clone)
    }
}

/// A URL's user, password and query are left out.
fn shown_place(place: &Path) -> String {
    match place.to_string_lossy().split_once("://") {
        Some((scheme, rest)) => {
            let address = rest.rsplit('@').next().and_then(|rest| rest.split('?').next());
            format!("{scheme}://{}", address.unwrap_or_default())
        }
        None => std::path::absolute(place).unwrap_or_else(|_| place.to_owned()).display().to_string(),
    }
}
