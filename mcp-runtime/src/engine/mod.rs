//! The guards, and the only way to a handler: authenticate, authorise, count, validate, and then read, write or preview.

mod access;
mod approval;
mod approver;
mod arguments;
mod call;
mod changes;
mod confirm;
mod credential;
mod dispatch;
mod errors;
mod gate;
mod grants;
mod heartbeat;
mod leases;
mod outline;
mod parts;
mod preview;
mod rate;
mod read;
mod recording;
mod records;
mod refusal;
mod refusal_counts;
mod registry;
mod replay;
mod result;
mod resumption;
#[cfg(feature = "console")]
mod review;
mod search;
mod size;
mod tasks;
pub mod telemetry;
mod template;
mod tool;
mod uri;
mod write;

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

pub use access::Access;
#[cfg(feature = "console")]
pub use approval::is_approved;
pub use approval::may_approve;
pub use arguments::LEAVE_OUT;
use call::{Call, Dependencies};
pub use changes::Changes;
#[cfg(feature = "oauth")]
pub use credential::Delegation;
#[cfg(feature = "console")]
pub use credential::LOCAL;
pub use credential::{Credential, TOKEN_PREFIX};
pub use errors::{ErrorPolicy, Explainer};
use futures_util::FutureExt;
use gate::Gate;
pub use gate::Requester;
use grants::CheckedGrants;
pub use leases::Lease;
use mcp_contract::{Bucket, Code, Effect, Kind, Manifest};
pub use outline::Outline;
use refusal_counts::RefusalCounts;
pub use registry::Registry;
pub use resumption::Resumption;
#[cfg(feature = "console")]
pub use review::Standing;
use serde_json::Value;
use telemetry::{Metrics, Observation};
use tokio_util::task::TaskTracker;
pub use tool::{Runner, Tool};
use tracing::Instrument;

use crate::{
    JsonObject,
    api::{Caller, Client, Error, Refusal, Result, Root},
    base::{Clock, Places},
    store::{Ledger, Task},
};

pub struct Engine {
    gate: Gate,
    deps: Arc<Dependencies>,
    /// The places for running tasks.
    tasks: Places,
    refusals: RefusalCounts,
    audit_days: Option<u32>,
    pub metrics: Metrics,
}

pub struct Settings {
    pub ledger: Option<Ledger>,
    pub clock: Clock,
    pub errors: ErrorPolicy,
    pub root: Option<Root>,
    pub instance: String,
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
        let declared = registry.manifest.permissions.keys().cloned().collect();
        registry.authority = registry.authority.map(|authority| Arc::new(CheckedGrants::new(authority, declared)) as _);
        let Settings {
            ledger,
            clock,
            errors,
            root,
            instance,
            is_unattended,
            rate_limits,
            tasks,
            console_url,
            audit_days,
        } = settings;
        let refusals = RefusalCounts::new(registry.manifest.name.clone());
        let secret = ledger.as_ref().map_or_else(|| clock.secret(), |ledger| ledger.secret.clone());
        let ((changes, confirming), root) = (Default::default(), root.map(Arc::new));
        let [writes, unrecorded] = [TaskTracker::new(), TaskTracker::new()];
        // A closed tracker still takes tasks, and its `wait` ends whenever none is left.
        writes.close();
        unrecorded.close();
        let deps = Dependencies {
            registry,
            ledger,
            clock,
            errors,
            root,
            secret,
            instance,
            is_unattended,
            console_url: console_url.map_or_else(OnceLock::new, OnceLock::from),
            changes,
            confirming,
            writes,
            unrecorded,
        };
        let gate = Gate::new(&deps, rate_limits);
        Self {
            gate,
            deps: Arc::new(deps),
            tasks: Places::new(tasks),
            refusals,
            audit_days,
            metrics: Metrics::default(),
        }
    }

    /// Dropping the future does not stop a write.
    pub async fn answer(&self, request: Request) -> Outcome {
        let tool = request.tool.clone();
        let observed = Observation::begin(&self.metrics, &tool, &request.origin);
        let mut known = None;
        let outcome = async {
            let call = match self.guarded(tool.name(), self.admit(request, &mut known)).await {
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
            self.count_refusal(known.as_ref().map(|access| &access.caller), tool.name(), &refusal.code);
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
        let access = self.gate.access(requester).await.map_err(|error| self.refusal("", error))?;
        let verdicts =
            futures_util::future::join_all(tools.iter().map(|tool| tool.is_withheld(&access)).collect::<Vec<_>>())
                .await;
        Ok(tools.iter().zip(verdicts).filter(|(_, is_withheld)| !is_withheld).map(|(tool, _)| tool.clone()).collect())
    }

    /// One of the built-in tools of search, if search is on for this requester.
    pub async fn search_tool(&self, requester: &Requester, name: &str) -> Option<Arc<Tool>> {
        let tool = self.registry().search_tools().iter().find(|tool| tool.name() == name)?;
        let is_on =
            self.manifest().search || self.access(requester).await.is_ok_and(|access| access.searches(self.registry()));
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
        finished.unwrap_or_else(|error| Err(self.refusal(call.tool.name(), error.into())))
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
        approver::wait_for_decision(&call).await?;
        let access = self.gate.authenticate(credential).await?;
        access.require_switched_on()?;
        let fresh = Call::new(call.deps, access, call.tool, call.dialogue.client.clone());
        Ok(Call { arguments: call.arguments, dialogue: call.dialogue, ..fresh })
    }

    /// For the audit log. `tool` is a name that the server chose, never one that the caller did.
    pub fn count_refusal(&self, caller: Option<&Caller>, tool: &str, code: &Code) {
        if self.deps.ledger.is_some() {
            self.refusals.count(caller, tool, code, self.clock().now());
        }
    }

    pub async fn save_refusals(&self) -> Result<()> {
        let Ok(ledger) = self.ledger() else { return Ok(()) };
        Ok(self.refusals.save(ledger).await?)
    }

    /// The tools, resources or prompts that the requester may use now.
    pub async fn list(&self, requester: &Requester, kind: Kind) -> Result<Vec<Arc<Tool>>, Refusal> {
        Ok(self.guarded("list", self.gate.access(requester)).await?.listed(self.registry(), kind))
    }

    /// Who presents this credential, and what they may do.
    pub async fn authenticate(&self, credential: &Credential) -> Result<Arc<Access>, Refusal> {
        self.guarded("", self.gate.authenticate(credential)).await
    }

    /// Who sent this request. A transport may have found that out already.
    pub async fn access(&self, requester: &Requester) -> Result<Arc<Access>, Refusal> {
        self.guarded("", self.gate.access(requester)).await
    }

    /// Ends the leases of connections that an operator has revoked or switched off.
    pub async fn end_stopped_leases(&self) -> Result<()> {
        self.gate.end_stopped_leases().await
    }

    /// Ends the leases of connections that the product no longer knows, if they have been quiet for `age`.
    pub async fn end_lapsed_leases(&self, age: Duration) {
        self.guarded("", self.gate.end_lapsed_leases(age).map(Ok)).await.ok();
    }

    /// Waits until the connection's rate limit allows another read for one of its subscriptions.
    pub async fn pace(&self, access: &Access) {
        tokio::time::sleep(self.gate.rates.pace(&access.caller.connection)).await;
    }

    /// Authenticates and rate-limits a request that names no tool.
    pub async fn count(&self, requester: &Requester) -> Result<(), Refusal> {
        self.guarded("", self.gate.admit(requester, None)).await.map(drop)
    }

    /// Completes an argument of a resource or prompt. `asked` is `{argument, typed, given}`.
    pub async fn complete(&self, requester: &Requester, part: Arc<Tool>, asked: Value) -> Result<Vec<String>, Refusal> {
        let access = self.guarded(part.name(), self.gate.admit(requester, Some(&part))).await?;
        let mut call = Call::new(self.deps.clone(), access, part, Arc::default());
        call.arguments.values = asked;
        call.in_time(parts::completions(&call)).await.map_err(|error| refusal::describe(&call, error))
    }

    /// A hash of what a read of `uri` would give now. The caller counts or paces it.
    pub async fn resource_hash(&self, access: &Arc<Access>, uri: &str) -> Result<String, Refusal> {
        let call = parts::subscribed(&self.deps, access, uri);
        parts::hash(call.map_err(|error| self.refusal("resources/subscribe", error))?).await
    }

    pub async fn task(&self, requester: &Requester, id: &str) -> Result<Task, Refusal> {
        let task = async { tasks::get(&self.deps, &*self.gate.admit(requester, None).await?, id).await };
        self.guarded("tasks/get", task).await
    }

    pub async fn cancel_task(&self, requester: &Requester, id: &str) -> Result<(), Refusal> {
        let cancelled = async { tasks::cancel(&self.deps, &*self.gate.admit(requester, None).await?, id).await };
        self.guarded("tasks/cancel", cancelled).await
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
        records::look_up(&call, record.0, record.1).await
    }

    /// Removes what has expired.
    pub async fn purge(&self) -> Result<()> {
        self.gate.rates.purge();
        let Ok(ledger) = self.ledger() else { return Ok(()) };
        if let Some(days) = self.audit_days {
            ledger.purge_audit(days).await?;
        }
        Ok(ledger.purge().await?)
    }

    /// Words an error that arose outside any call. `subject` is what the log names.
    pub fn refusal(&self, subject: &str, error: Error) -> Refusal {
        self.deps.errors.refusal(subject, error)
    }

    /// Runs code of the app's, whose panic or error must not reach the caller as it is.
    pub async fn guarded<T>(&self, subject: &str, work: impl Future<Output = Result<T>>) -> Result<T, Refusal> {
        self.deps.errors.contain(work).await.map_err(|error| self.refusal(subject, error))
    }

    pub fn registry(&self) -> &Registry {
        &self.deps.registry
    }

    pub fn manifest(&self) -> &Manifest {
        &self.deps.registry.manifest
    }

    pub fn ledger(&self) -> Result<&Ledger> {
        self.deps.ledger()
    }

    pub fn clock(&self) -> &Clock {
        &self.deps.clock
    }

    /// The address of the console that links lead to. It is set once.
    #[cfg(feature = "console")]
    pub fn console_url(&self) -> &OnceLock<String> {
        &self.deps.console_url
    }

    #[cfg(feature = "webhook")]
    pub async fn link(&self, action: &crate::store::PendingAction) -> Result<Option<String>> {
        approver::link(&self.deps, action).await
    }

    pub fn changes(&self) -> &Changes {
        &self.deps.changes
    }

    /// The writes in flight.
    pub fn writes(&self) -> &TaskTracker {
        &self.deps.writes
    }

    /// The outcomes that wait for the database to come back.
    pub fn unrecorded(&self) -> &TaskTracker {
        &self.deps.unrecorded
    }

    pub fn lacks_root(&self) -> bool {
        self.manifest().root && self.deps.root.is_none()
    }
}
