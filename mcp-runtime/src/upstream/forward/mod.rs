//! Tools that another MCP server serves.

mod answer;
mod call;
mod child;
mod content;
mod intake;
mod session;
mod sessions;
mod transport;

use std::sync::{Arc, atomic::Ordering};

use futures_util::future::BoxFuture;
use mcp_contract::{Contract, Effect, Forward, Storage};
use serde_json::{Value, json};
pub use sessions::Sessions;
use tokio::time::{Duration, Instant, timeout_at};

use self::{call::Failure, sessions::Wanted};
use super::{
    Upstreams,
    values::{Reader, Values},
};
use crate::{
    JsonObject,
    api::{Answer, AnyValue, Caller, Capability, Error, Frame, Gap, GapKind, Pending, Result, Signature, ToolHandler},
    base::{ServerError, numbers},
};

/// The end of a call's time is kept for saying what became of it.
const MARGIN: Duration = Duration::from_millis(50);

const SESSION_LOST: &str = "Since your last answer, the server behind this tool has begun a new session. Whatever it kept only in memory is gone.";

/// How long a list of tools waits for an upstream to start.
const LISTING_WAIT: Duration = Duration::from_secs(15);

pub struct ForwardHandler {
    upstreams: Arc<Upstreams>,
    name: String,
    forward: Forward,
    /// What the upstream may ask of our client while it runs this tool.
    asks: Vec<Capability>,
    signature: Signature,
}

impl ForwardHandler {
    pub fn new(upstreams: Arc<Upstreams>, contract: &Contract) -> Result<Self, ServerError> {
        let is_plain = contract.guards.batch.is_none() && contract.storage != Some(Storage::Shared);
        let forward = contract.forward.clone().filter(|it| is_plain && upstreams.declared.contains_key(&it.upstream));
        let name = contract.name().to_owned();
        let forward =
            forward.ok_or_else(|| ServerError(format!("cannot serve `{name}`: no upstream can serve its contract")))?;
        Ok(Self { upstreams, name, forward, asks: call::capabilities(contract), signature: Signature::of(contract) })
    }

    /// The upstream's arguments: fixed and renamed ones, and then the rest under their own names.
    fn arguments(&self, values: &Values<'_>) -> Result<JsonObject> {
        self.forward.arguments.values().try_for_each(|template| values.require_sent(template))?;
        let named =
            self.forward.arguments.iter().filter_map(|(name, template)| Some((name.clone(), values.fill(template)?)));
        let others =
            self.forward.others.iter().filter_map(|name| Some((name.clone(), values.arguments.get(name)?.clone())));
        let (mut arguments, mut exact) = (named.chain(others).collect(), Vec::new());
        numbers::approximate(&mut arguments, &mut String::new(), &mut exact);
        // rmcp can write no number but a double or a 64-bit integer.
        match exact.iter().find(|(pointer, _)| arguments.pointer(pointer).is_some_and(Value::is_f64)) {
            Some((pointer, _)) => {
                Err(Error::invalid_argument(&pointer[1..], "the server behind this tool takes at most 15 digits"))
            }
            None => Ok(serde_json::from_value(arguments)?),
        }
    }

    async fn answer(&self, frame: Frame<'_>) -> Result<Answer> {
        let Frame { caller, access_token, dialogue, .. } = frame;
        let arguments =
            self.arguments(&self.upstreams.values_of_call(&self.forward.input, &frame, Reader::Upstream)?)?;
        let (contract, deadline) = (&*dialogue.contract, frame.deadline - MARGIN);
        let is_write = contract.effect != Effect::Read;
        // A write is worth a fresh look at what its tool is now.
        let wanted = Wanted {
            caller,
            access_token,
            dialogue: Some(dialogue),
            deadline,
            asks: &self.asks,
            needs_fresh_list: is_write,
        };
        let sessions = &self.upstreams.connected()?.sessions[&self.forward.upstream];
        let place = timeout_at(deadline, sessions.calls.take(frame.owner, 1)).await;
        let _place = place.map_err(|_| sessions::unreachable("it has too many calls at once"))?;
        let mut may_repeat = true;
        loop {
            let (session, credential) = self.upstreams.session(&self.forward.upstream, &wanted).await?;
            if session.withholds(&self.name, &self.forward) {
                return Err(answer::withheld(&self.name));
            }
            session.is_called.store(true, Ordering::Relaxed);
            match call::call(&session, &self.forward, &arguments, dialogue, deadline).await {
                Ok(result) => {
                    let answer = content::answer(&self.upstreams, &self.forward, contract, result)?;
                    if sessions.has_replaced(&session, &wanted) {
                        dialogue.note(Gap::new(GapKind::Lost, SESSION_LOST));
                    }
                    return Ok(answer);
                }
                Err(failure) => {
                    let is_passing = match &failure {
                        Failure::Lost(_) => !is_write,
                        Failure::Error { message, is_refusal: true }
                            if message == "HTTP 401" && credential.is_some() =>
                        {
                            let (name, credential) = (&self.forward.upstream, credential.as_deref());
                            self.upstreams.replace_credential(name, &wanted, credential, !may_repeat).await?
                                || session.is_dead(deadline).await
                        }
                        // A session that cannot even list its tools is stale, or its token is, whatever the error says.
                        Failure::Error { is_refusal, .. } => {
                            (*is_refusal || !is_write) && session.is_dead(deadline).await
                        }
                        _ => false,
                    };
                    if !(is_passing && std::mem::take(&mut may_repeat) && Instant::now() < deadline) {
                        return Err(answer::of_failure(failure, is_write));
                    }
                }
            }
        }
    }
}

impl ToolHandler for ForwardHandler {
    fn signature(&self) -> Signature {
        self.signature
    }

    fn uses_database(&self) -> bool {
        false
    }

    fn request(&self, frame: Frame<'_>) -> Result<Option<Value>> {
        let arguments =
            self.arguments(&self.upstreams.values_of_call(&self.forward.input, &frame, Reader::Caller)?)?;
        Ok(Some(json!({"upstream": self.forward.upstream, "tool": self.forward.tool, "arguments": arguments})))
    }

    /// A tool whose upstream is down stays in the list, and its calls say so.
    fn is_withheld<'a>(&'a self, caller: &'a Caller, access_token: Option<&'a str>) -> Option<BoxFuture<'a, bool>> {
        Some(Box::pin(async move {
            let wanted = Wanted {
                caller,
                access_token,
                dialogue: None,
                deadline: Instant::now() + LISTING_WAIT,
                asks: &self.asks,
                needs_fresh_list: false,
            };
            let session = self.upstreams.session(&self.forward.upstream, &wanted).await;
            session.is_ok_and(|(session, _)| session.withholds(&self.name, &self.forward))
        }))
    }

    fn run<'a>(&'a self, frame: Frame<'a>, _: AnyValue) -> Pending<'a, Answer> {
        Box::pin(self.answer(frame))
    }
}
