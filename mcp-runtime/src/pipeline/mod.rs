//! The only way to a handler: identify, authorise, count, validate, and then read, write or preview.

mod access;
mod confirm;
mod contain;
mod credential;
mod doubt;
mod heartbeat;
mod preview;
mod rate;
mod recent;
mod records;
mod refusal;
mod registry;
mod replay;
mod result;
mod write;

use std::{sync::Arc, time::Duration};

pub(crate) use access::Access;
pub(crate) use confirm::Confirming;
pub(crate) use contain::{contain, quiet_handler_panics};
#[cfg(feature = "oauth")]
pub(crate) use credential::Delegation;
pub(crate) use credential::{Credential, TOKEN_PREFIX, Visitor};
use jiff::Timestamp;
pub(crate) use rate::RateLimiter;
pub(crate) use refusal::Explainer;
pub(crate) use registry::{Compiled, Registry, Steps};
use serde_json::Value;
use tracing::Instrument;

use crate::{
    Bucket, Effect, JsonObject, Result,
    arguments::Arguments,
    contract::Contract,
    declare::erased::{Frame, HandleFn},
    digest,
    error::Refusal,
    handler::Scope,
    ledger::Session,
    server::Core,
    telemetry::{self, Observation},
};

/// A `tools/call`, as it came.
pub(crate) struct Request {
    pub tool: String,
    pub arguments: JsonObject,
    pub visitor: Visitor,
    pub client: Option<String>,
    pub traceparent: Option<String>,
}

/// A call that is authorised and valid.
struct Call {
    server: Arc<Core>,
    access: Arc<Access>,
    tool: Arc<Compiled>,
    arguments: Arguments,
    client: Option<String>,
    now: Timestamp,
}

/// Answers a call of a tool that exists. Dropping the future does not stop a write.
pub(crate) async fn answer(server: Arc<Core>, request: Request) -> Result<Value, Refusal> {
    let name = request.tool.clone();
    let observed = Observation::begin(&server.metrics, &name, request.traceparent.as_deref());
    let answer = async {
        match contain(&server, admit(server.clone(), request)).await {
            Ok(call) if call.contract().effect == Effect::Read => call.run().await,
            Ok(call) => {
                let task = server.spawn(call.run()).await;
                task.unwrap_or_else(|error| Err(refusal::plain(&server, &name, error.into())))
            }
            Err(error) => Err(refusal::plain(&server, &name, error)),
        }
    };
    let answer = answer.instrument(observed.span()).await;
    observed.end(answer.as_ref().err().map(|refusal| refusal.code.clone()));
    answer
}

/// The tools that this visitor may use now.
pub(crate) async fn list(server: &Core, visitor: &Visitor) -> Result<Vec<rmcp::model::Tool>, Refusal> {
    let listed = contain(server, async { visitor.access(server).await?.tools(server) });
    listed.await.map_err(|error| refusal::plain(server, "tools/list", error))
}

/// Who presents this credential, and what they may do.
pub(crate) async fn identify(server: &Core, credential: &Credential) -> Result<Access, Refusal> {
    contain(server, Access::establish(server, credential)).await.map_err(|error| refusal::plain(server, "", error))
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
    let access = Arc::new(Access::establish(server, credential).await?);
    let call =
        Call { server: server.clone(), access, tool, arguments: Default::default(), client: None, now: server.now() };
    call.look_up(entity, handle).await
}

async fn admit(server: Arc<Core>, request: Request) -> Result<Arc<Call>> {
    let access = request.visitor.access(&server).await?;
    telemetry::note_caller(&access.caller);
    access.require_switched_on()?;
    let tool = server.registry.compiled(&request.tool)?;
    access.require_allowed(&tool)?;
    let bucket = match (&tool.steps, tool.contract.effect) {
        (Steps::Two { .. }, _) => Bucket::Previews,
        (_, Effect::Read) => Bucket::Reads,
        _ => Bucket::Writes,
    };
    server.rates.count(&server, &access.caller.connection, bucket).await?;
    Call::new(server, access, tool, request.arguments, request.client)
}

impl Call {
    fn new(
        server: Arc<Core>,
        access: Arc<Access>,
        tool: Arc<Compiled>,
        sent: JsonObject,
        client: Option<String>,
    ) -> Result<Arc<Self>> {
        let arguments = tool.checker()?.check(sent, &tool.contract, &server.manifest, server.root.as_deref())?;
        Ok(Arc::new(Self { now: server.now(), server, access, tool, arguments, client }))
    }

    async fn run(self: Arc<Self>) -> Result<Value, Refusal> {
        let outcome = contain(&self.server, async {
            match self.tool.steps {
                Steps::One(handle) if self.contract().effect == Effect::Read => self.read(handle).await,
                Steps::One(handle) => replay::write_once(&self, handle).await,
                Steps::Two { prepare, .. } => preview::preview(&self, prepare).await,
                Steps::ConfirmAction => confirm::confirm(&self).await,
                Steps::ListRecentChanges => recent::list(&self).await,
            }
        });
        match outcome.await {
            Ok(value) => Ok(value),
            Err(error) => Err(self.refusal(error).await),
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
        Frame { app, actor, db: session.db(), now: self.now, scope, arguments: self.arguments.for_handler() }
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
        digest::of(&[&self.access.caller.connection, self.tool.name, &digest::canonical(arguments.into())])
    }
}

fn timed_out(limit: Duration) -> Refusal {
    let message = format!("The call took longer than {limit:?} and was stopped. Nothing was changed.");
    Refusal::new("timeout", message, "Ask for less, or make the same call again later.").retry()
}
