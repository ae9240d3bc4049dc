//! The only way to a handler: identify, authorise, count, validate, and then read, write or preview.

mod access;
mod approval;
mod client;
mod confirm;
mod contain;
mod credential;
mod dialogue;
mod doubt;
mod heartbeat;
pub(crate) mod parts;
mod preview;
mod rate;
mod recent;
mod records;
mod refusal;
mod registry;
mod replay;
mod result;
pub(crate) mod tasks;
mod write;

use std::{sync::Arc, time::Duration};

pub(crate) use access::{Access, Looks};
pub(crate) use client::{Capability, Client, Notice};
pub(crate) use confirm::Confirming;
pub(crate) use contain::{contain, quiet_handler_panics};
#[cfg(feature = "oauth")]
pub(crate) use credential::Delegation;
pub(crate) use credential::{Credential, TOKEN_PREFIX, Visitor};
pub(crate) use dialogue::{CAPABILITY_MISSING, Dialogue, INVALID_STATE, Resumption};
use jiff::Timestamp;
pub(crate) use rate::RateLimiter;
pub(crate) use refusal::{Explainer, plain};
pub(crate) use registry::{Compiled, Kind, Registry, Steps};
use serde_json::{Value, json};
use tracing::Instrument;

use crate::{
    Bucket, Effect, JsonObject, Result,
    arguments::Arguments,
    contract::Contract,
    declare::erased::{Frame, HandleFn},
    digest,
    error::Refusal,
    handler::Scope,
    ledger::{Session, tasks::Task},
    server::Core,
    telemetry::{self, Observation},
};

/// A call of a tool, a read of a resource or a request for a prompt, as it came.
pub(crate) struct Request {
    pub tool: Arc<Compiled>,
    pub arguments: JsonObject,
    pub visitor: Visitor,
    pub client: Arc<Client>,
    pub resumption: Resumption,
    pub traceparent: Option<String>,
}

pub(crate) enum Outcome {
    Answer(Result<Value, Refusal>),
    /// Nothing has run. The same request comes again with their answers and this state.
    Questions {
        requests: JsonObject,
        state: String,
    },
    Task(Box<Task>),
}

/// A call that is authorised and valid.
struct Call {
    server: Arc<Core>,
    access: Arc<Access>,
    tool: Arc<Compiled>,
    arguments: Arguments,
    dialogue: Dialogue,
    now: Timestamp,
}

/// Dropping the future does not stop a write.
pub(crate) async fn answer(server: &Arc<Core>, request: Request) -> Outcome {
    let name = request.tool.name;
    let observed = Observation::begin(&server.metrics, name, request.traceparent.as_deref());
    let outcome = async {
        let call = match contain(server, admit(server, request)).await {
            Ok(call) => Arc::new(call),
            Err(error) => return Outcome::Answer(Err(plain(server, name, error))),
        };
        let answer = match call.begin().await {
            Ok(Some(task)) => return Outcome::Task(task.into()),
            Ok(None) if call.contract().effect == Effect::Read => call.clone().run().await,
            Ok(None) => {
                let task = server.spawn(call.clone().run()).await;
                task.unwrap_or_else(|error| Err(plain(server, name, error.into())))
            }
            Err(error) => Err(call.describe(error)),
        };
        answer.is_err().then(|| call.questions()).flatten().unwrap_or(Outcome::Answer(answer))
    };
    let outcome = outcome.instrument(observed.span()).await;
    observed.end(match &outcome {
        Outcome::Answer(Ok(_)) => "ok".into(),
        Outcome::Answer(Err(refusal)) => refusal.code.clone(),
        Outcome::Questions { .. } => "input_required".into(),
        Outcome::Task(_) => "task".into(),
    });
    outcome
}

/// The tools, resources or prompts that this visitor may use now.
pub(crate) async fn list(server: &Core, visitor: &Visitor, kind: Kind) -> Result<Vec<Arc<Compiled>>, Refusal> {
    let listed = contain(server, async { visitor.access(server).await?.listed(server, kind) });
    listed.await.map_err(|error| plain(server, "list", error))
}

/// Who presents this credential, and what they may do.
pub(crate) async fn identify(server: &Core, credential: &Credential) -> Result<Arc<Access>, Refusal> {
    contain(server, Access::establish(server, credential)).await.map_err(|error| plain(server, "", error))
}

/// A record as it is now, and its version, whether or not any tool would show it.
#[cfg(feature = "testing")]
pub(crate) async fn peek(
    server: &Arc<Core>,
    credential: &Credential,
    tool: Arc<Compiled>,
    entity: &str,
    handle: &str,
) -> Result<Option<(Value, String)>> {
    let access = Access::establish(server, credential).await?;
    Call::new(server.clone(), access, tool, Arc::default()).look_up(entity, handle).await
}

async fn admit(server: &Arc<Core>, request: Request) -> Result<Call> {
    let access = gate(server, &request.visitor, Some(&request.tool)).await?;
    let mut call = Call::new(server.clone(), access, request.tool, request.client).checking(request.arguments)?;
    call.resume(request.resumption).map(|()| call)
}

/// Identifies, authorises and counts. What concerns no one tool counts as a read.
async fn gate(server: &Core, visitor: &Visitor, tool: Option<&Compiled>) -> Result<Arc<Access>> {
    let access = visitor.access(server).await?;
    telemetry::note_caller(&access.caller);
    access.require_switched_on()?;
    tool.into_iter().try_for_each(|tool| access.require_allowed(tool))?;
    let bucket = match tool.map(|tool| (&tool.steps, tool.contract.effect)) {
        Some((Steps::Two { .. }, _)) => Bucket::Previews,
        Some((_, Effect::Read)) | None => Bucket::Reads,
        Some(_) => Bucket::Writes,
    };
    server.rates.count(server, &access.caller.connection, bucket).await.map(|()| access)
}

/// As for a call, of nothing in particular.
pub(crate) async fn count(server: &Core, visitor: &Visitor) -> Result<(), Refusal> {
    contain(server, gate(server, visitor, None)).await.map(drop).map_err(|error| plain(server, "", error))
}

impl Call {
    fn new(server: Arc<Core>, access: Arc<Access>, tool: Arc<Compiled>, client: Arc<Client>) -> Self {
        let dialogue = Dialogue::new(client, tool.clone(), JsonObject::new());
        Self { now: server.now(), server, access, tool, arguments: Arguments::default(), dialogue }
    }

    fn checking(self, sent: JsonObject) -> Result<Self> {
        let (server, tool) = (&self.server, &self.tool);
        let arguments = tool.checker()?.check(sent, &tool.contract, &server.manifest, server.root.as_deref())?;
        Ok(Self { arguments, ..self })
    }

    /// Puts the questions of a handler that cannot run twice, and begins a task if the call is one.
    async fn begin(self: &Arc<Self>) -> Result<Option<Task>> {
        let (contract, takes_tasks) = (self.contract(), self.dialogue.client.offers(Capability::Tasks));
        let tool = match self.tool.steps {
            Steps::One(_) if contract.task || contract.effect != Effect::Read => {
                self.dialogue.ask_all().map(|()| self.tool.clone())?
            }
            Steps::ConfirmAction if takes_tasks => {
                let action = contain(&self.server, confirm::redeemable(self)).await?;
                self.server.registry.compiled(&action.tool)?
            }
            _ => return Ok(None),
        };
        if !(tool.contract.task && takes_tasks) {
            return Ok(None);
        }
        Box::pin(tasks::begin(self.clone(), tool.name)).await.map(Some)
    }

    async fn run(self: Arc<Self>) -> Result<Value, Refusal> {
        let outcome = contain(&self.server, async {
            match self.tool.steps {
                Steps::One(handle) if self.contract().effect == Effect::Read => self.read(handle).await,
                // Boxed, or every read would pay for moving the largest of these.
                Steps::One(handle) => Box::pin(replay::write_once(&self, handle)).await,
                Steps::Two { prepare, .. } => Box::pin(preview::preview(&self, prepare)).await,
                Steps::Written => Box::pin(parts::written(&self)).await,
                Steps::ConfirmAction => Box::pin(confirm::confirm(&self)).await,
                Steps::ListRecentChanges => Box::pin(recent::list(&self)).await,
            }
        });
        match outcome.await {
            Ok(value) => Ok(value),
            Err(error) => Err(Box::pin(self.refusal(error)).await),
        }
    }

    async fn read(&self, handle: HandleFn) -> Result<Value> {
        let result = self.in_time(async {
            let mut session = self.snapshot().await?;
            let scope = self.resolve(&mut session).await?;
            let answer = handle(self.frame(&mut session, &scope)).await?;
            self.render(answer, &scope)
        });
        Ok(self.deliver(result.await?.into_shown()))
    }

    fn contract(&self) -> &Contract {
        &self.tool.contract
    }

    fn frame<'a>(&'a self, session: &'a mut Session, scope: &'a Scope) -> Frame<'a> {
        let (app, actor) = (&*self.server.registry.app, &*self.access.actor);
        let (dialogue, arguments) = (&self.dialogue, self.arguments.for_handler());
        Frame { app, actor, db: session.db(), now: self.now, scope, dialogue, arguments }
    }

    /// What reads, loaders and first steps run in.
    async fn snapshot(&self) -> Result<Session> {
        match self.server.registry.database {
            Some(_) => self.server.ledger()?.snapshot().await,
            None => Ok(Session::default()),
        }
    }

    async fn transaction(&self) -> Result<Session> {
        self.server.ledger()?.transaction(&self.access.caller.tenant).await
    }

    /// For work that can be dropped with no effect.
    async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = self.contract().timeout();
        tokio::time::timeout(limit, contain(&self.server, work)).await.unwrap_or_else(|_| Err(timed_out(limit).into()))
    }

    /// The same for the same connection, tool and arguments, in whatever order a batch names its records.
    fn fingerprint(&self) -> String {
        let guards = &self.contract().guards;
        let mut arguments = self.arguments.without(guards.replay.as_ref().map(|replay| replay.key.as_str()).as_slice());
        if let Some(Value::Array(handles)) = guards.batch.as_ref().and_then(|batch| arguments.get_mut(&batch.handles)) {
            handles.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
        }
        // A silent write's answers are as good as arguments. A first step's show in its plan.
        let answers = guards.replay.iter().flat_map(|_| self.contract().asks.keys());
        let answers = answers
            .map(|key| self.dialogue.answers.get(key).map(|answer| json!([answer["action"], answer["content"]])));
        let values = [arguments.into(), answers.collect()].map(digest::canonical);
        digest::of(&[&self.access.caller.connection, self.tool.name, &values[0], &values[1]])
    }
}

fn timed_out(limit: Duration) -> Refusal {
    let message = format!("The call took longer than {limit:?} and was stopped. Nothing was changed.");
    Refusal::new("timeout", message, "Ask for less, or make the same call again later.").retry()
}
