//! The way in: takes each request through the gate, and on to its path.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use mcp_contract::{Bucket, Code, Effect, Kind, Mark};
use serde_json::Value;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::{
    Access, Call, Credential, Dependencies, ErrorPolicy, Gate, Registry, Requester, Resumption, Runner, Tool,
    call::{self, refusal, resumption},
    confirm::{approver, preview},
    dispatch, errors,
    gate::Roles,
    parts, tasks,
    telemetry::{self, Metrics, Observation},
};
use crate::{
    JsonObject,
    api::{Client, Refusal, Result, Root},
    base::{Clock, Places, secrets::Veil},
    store::{self, Ledger, Task},
};

pub struct Engine {
    pub gate: Gate,
    pub deps: Arc<Dependencies>,
    /// The places for running tasks.
    tasks: Places,
    audit_days: Option<u32>,
    pub metrics: Metrics,
}

pub struct Settings {
    pub ledger: Option<Ledger>,
    pub clock: Clock,
    pub errors: ErrorPolicy,
    pub root: Option<Root>,
    pub instance: String,
    pub account: String,
    #[cfg(feature = "accounts")]
    pub accounts: Option<Arc<crate::accounts::Accounts>>,
    pub veil: Veil,
    /// The one tenant to serve, if the operator has named one.
    pub tenant: Option<String>,
    pub is_unattended: bool,
    /// These replace the manifest's.
    pub rate_limits: BTreeMap<Bucket, u32>,
    pub tasks: usize,
    pub console_url: Option<String>,
    /// How long audit entries are kept. `None` keeps them all.
    pub audit_days: Option<u32>,
}

/// A call of a tool, a read of a resource or a request for a prompt, as it came.
pub struct Request {
    pub tool: Arc<Tool>,
    pub arguments: JsonObject,
    pub requester: Requester,
    pub client: Arc<Client>,
    pub resumption: Resumption,
    pub origin: telemetry::Origin,
}

pub enum Outcome {
    Answer(Result<Value, Refusal>),
    /// Nothing has run. The client sends the same request again, with its answers and this state.
    Questions {
        requests: JsonObject,
        state: String,
    },
    Task(Box<Task>),
}

impl Engine {
    pub fn new(mut registry: Registry, settings: Settings) -> Self {
        let Settings { ledger, clock, rate_limits, .. } = settings;
        let groups = Arc::<std::sync::OnceLock<_>>::default();
        if let Some(ledger) = ledger.clone().filter(|_| !registry.manifest.roles.is_empty()) {
            let (roles, groups) = (registry.manifest.roles.clone(), groups.clone());
            registry.authority =
                registry.authority.map(|authority| Arc::new(Roles { authority, roles, groups, ledger }) as _);
        }
        let [writes, unrecorded] = [TaskTracker::new(), TaskTracker::new()];
        // A closed tracker still takes tasks, and its `wait` ends whenever none is left.
        writes.close();
        unrecorded.close();
        let deps = Arc::new(Dependencies {
            secret: ledger.as_ref().map_or_else(|| clock.secret(), |ledger| ledger.secret.clone()),
            registry,
            ledger,
            clock,
            errors: settings.errors,
            root: settings.root.map(Arc::new),
            instance: settings.instance,
            account: settings.account,
            #[cfg(feature = "accounts")]
            accounts: settings.accounts,
            #[cfg(feature = "sign-in")]
            groups,
            veil: settings.veil,
            is_unattended: settings.is_unattended,
            console_url: settings.console_url.map_or_else(OnceLock::new, OnceLock::from),
            page: OnceLock::new(),
            changes: Default::default(),
            unread: Default::default(),
            confirming: Default::default(),
            writes,
            unrecorded,
        });
        let (gate, tasks) = (Gate::new(&deps, rate_limits, settings.tenant), Places::new(settings.tasks));
        Self { gate, deps, tasks, audit_days: settings.audit_days, metrics: Metrics::default() }
    }

    /// Dropping the future does not stop a write.
    pub async fn answer(&self, request: Request) -> Outcome {
        let tool = request.tool.clone();
        let observed = Observation::begin(&self.metrics, &tool, &request.origin);
        let mut known = None;
        let outcome = async {
            let call = match self.deps.errors.guarded(tool.name(), self.admit(request, &mut known)).await {
                Ok(call) => Arc::new(call),
                Err(refusal) => return Outcome::Answer(Err(refusal)),
            };
            let answer = match tasks::begin_if_long(&call, &self.tasks).await {
                Ok(Some(task)) => return Outcome::Task(task.into()),
                Ok(None) if call.contract().effect == Effect::Read => dispatch::run(call.clone()).await,
                Ok(None) => self.write(&call).await,
                Err(error) => Err(refusal::describe(&call, error)),
            };
            match answer.is_err().then(|| resumption::questions(&call)).flatten() {
                Some((requests, state)) => Outcome::Questions { requests, state },
                None => Outcome::Answer(answer),
            }
        };
        let outcome = outcome.instrument(observed.span()).await;
        if let Outcome::Answer(Err(refusal)) = &outcome {
            self.gate.refusals.count(known.as_ref().map(|access| &access.caller), tool.name(), &refusal.code);
        }
        observed.end(match &outcome {
            Outcome::Answer(Ok(_)) => Ok("ok"),
            Outcome::Answer(Err(refusal)) => Err(refusal.code.clone()),
            Outcome::Questions { .. } => Ok(Code::InputRequired.as_str()),
            Outcome::Task(_) => Ok("task"),
        });
        outcome
    }

    /// Without the tools that their upstreams have changed since they were reviewed.
    pub async fn not_withheld(&self, requester: &Requester, tools: Vec<Arc<Tool>>) -> Result<Vec<Arc<Tool>>, Refusal> {
        if tools.iter().all(|tool| tool.contract.forward.is_none()) {
            return Ok(tools);
        }
        let access = self.gate.access(requester).await.map_err(|error| self.deps.errors.refusal("", error))?;
        let checks = tools.iter().map(|tool| tool.is_withheld(&access.caller, access.access_token.as_deref()));
        let verdicts = futures_util::future::join_all(Vec::from_iter(checks)).await;
        Ok(tools.iter().zip(verdicts).filter(|(_, is_withheld)| !is_withheld).map(|(tool, _)| tool.clone()).collect())
    }

    /// One of the built-in tools of search, if search is on for this requester.
    pub async fn search_tool(&self, requester: &Requester, name: &str) -> Option<Arc<Tool>> {
        let tool = self.deps.registry.search_tools().iter().find(|tool| tool.name() == name)?;
        let is_on = self.deps.registry.manifest.search
            || self.access(requester).await.is_ok_and(|access| access.searches(&self.deps.registry));
        is_on.then(|| tool.clone())
    }

    /// If the caller's lease ends, the handler is told as for a cancellation, and may run on.
    async fn write(&self, call: &Arc<Call>) -> Result<Value, Refusal> {
        let mut write = self.deps.writes.spawn(dispatch::run(call.clone()).in_current_span());
        let finished = tokio::select! {
            finished = &mut write => finished,
            _ = call.access.lease.ended() => {
                call.dialogue.client.cancel();
                write.await
            }
        };
        finished.unwrap_or_else(|error| Err(self.deps.errors.refusal(call.tool.name(), error.into())))
    }

    /// Sets `known` as soon as the caller is, so that a refusal can be counted against them.
    async fn admit(&self, request: Request, known: &mut Option<Arc<Access>>) -> Result<Call> {
        let limit = request.tool.contract.timeout() + call::GRACE;
        let admitted = async {
            let access = known.insert(self.gate.access(&request.requester).await?);
            self.gate.authorize(access, Some(&request.tool)).await.map(|()| access.clone())
        };
        let access = tokio::time::timeout(limit, admitted).await.map_err(|_| errors::timed_out(limit))??;
        let mut call =
            Call::new(self.deps.clone(), access, request.tool, request.client).checking(request.arguments)?;
        resumption::resume(&mut call, request.resumption)?;
        match call.tool.runner {
            Runner::ConfirmAction if approver::has_opened_link(&call) => {
                Box::pin(self.after_decision(call, &request.requester.credential)).await
            }
            _ => Ok(call),
        }
    }

    /// Rights may change while a person decides, so the caller is looked up again.
    async fn after_decision(&self, call: Call, credential: &Credential) -> Result<Call> {
        if let Some(action) = preview::presented(&call).await? {
            let waiting = approver::wait_for_decision(&call.deps, &call.dialogue.client, &action.id);
            call.access.lease.bound(waiting).await?;
        }
        let access = self.gate.authenticate(credential).await?;
        access.require_switched_on()?;
        let fresh = Call::new(call.deps, access, call.tool, call.dialogue.client.clone());
        Ok(Call { arguments: call.arguments, dialogue: call.dialogue, ..fresh })
    }

    /// The tools, resources or prompts that the requester may use now.
    pub async fn list(&self, requester: &Requester, kind: Kind) -> Result<Vec<Arc<Tool>>, Refusal> {
        Ok(self.deps.errors.guarded("list", self.gate.access(requester)).await?.listed(&self.deps.registry, kind))
    }

    /// Who presents this credential, and what they may do.
    pub async fn authenticate(&self, credential: &Credential) -> Result<Arc<Access>, Refusal> {
        self.deps.errors.guarded("", self.gate.authenticate(credential)).await
    }

    /// Who sent this request. A transport may have found that out already.
    pub async fn access(&self, requester: &Requester) -> Result<Arc<Access>, Refusal> {
        self.deps.errors.guarded("", self.gate.access(requester)).await
    }

    /// What a person may do now, whatever credential they have. `None` if they have no access to the tenant.
    #[cfg(feature = "console")]
    pub async fn access_of(
        &self,
        person: crate::api::Caller,
        through: Option<&store::Connection>,
    ) -> Result<Option<Arc<Access>>, Refusal> {
        self.deps.errors.guarded("console", self.gate.access_of(person, through)).await
    }

    /// Authenticates and rate-limits a request that names no tool.
    pub async fn count(&self, requester: &Requester) -> Result<(), Refusal> {
        self.deps.errors.guarded("", self.gate.admit(requester, None)).await.map(drop)
    }

    /// Completes an argument of a resource or prompt. `asked` is `{argument, typed, given}`.
    pub async fn complete(&self, requester: &Requester, part: Arc<Tool>, asked: Value) -> Result<Vec<String>, Refusal> {
        let access = self.deps.errors.guarded(part.name(), self.gate.admit(requester, Some(&part))).await?;
        let mut call = Call::new(self.deps.clone(), access, part, Arc::default());
        call.arguments.values = asked;
        call.in_time(parts::completions(&call)).await.map_err(|error| refusal::describe(&call, error))
    }

    /// A hash of what a read of `uri` would give now. The caller counts or paces it.
    pub async fn resource_hash(&self, access: &Arc<Access>, uri: &str) -> Result<String, Refusal> {
        let call = parts::subscribed(&self.deps, access, uri);
        parts::hash(call.map_err(|error| self.deps.errors.refusal("resources/subscribe", error))?).await
    }

    pub async fn task(&self, requester: &Requester, id: &str) -> Result<Task, Refusal> {
        let task = async { tasks::get(&self.deps, &*self.gate.admit(requester, None).await?, id).await };
        self.deps.errors.guarded("tasks/get", task).await
    }

    pub async fn cancel_task(&self, requester: &Requester, id: &str) -> Result<(), Refusal> {
        let cancelled = async { tasks::cancel(&self.deps, &*self.gate.admit(requester, None).await?, id).await };
        self.deps.errors.guarded("tasks/cancel", cancelled).await
    }

    /// A record as it is now, and its version, whether or not any tool would show it.
    #[cfg(feature = "testing")]
    pub async fn peek(
        &self,
        who: &Credential,
        tool: Arc<Tool>,
        record: (&str, &str),
    ) -> Result<Option<(Value, String)>> {
        let call = Call::new(self.deps.clone(), self.gate.authenticate(who).await?, tool, Arc::default());
        super::call::records::look_up(&call, record.0, record.1).await
    }

    /// Removes what has expired.
    pub async fn purge(&self) -> Result<()> {
        self.gate.rates.purge();
        let Ok(ledger) = self.deps.ledger() else { return Ok(()) };
        if let Some(days) = self.audit_days {
            store::purge::audit(ledger, days).await?;
        }
        store::purge::expired(ledger).await?;
        #[cfg(feature = "accounts")]
        if let Some(accounts) = &self.deps.accounts {
            accounts.reseal().await?;
        }
        self.scrub().await
    }

    /// Takes secret arguments that the ledger has erased off the disk too. That holds up writers for a moment.
    pub async fn scrub(&self) -> Result<()> {
        let keeps_secret =
            |tool: &Arc<Tool>| tool.is_two_step() && tool.contract.guards.values.values().any(|it| *it == Mark::Secret);
        match &self.deps.ledger {
            Some(ledger) if self.deps.registry.all(Kind::Tool).any(keeps_secret) => Ok(ledger.scrub().await?),
            _ => Ok(()),
        }
    }
}
