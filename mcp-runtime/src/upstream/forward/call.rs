//! One `tools/call` to an upstream, with its progress, its cancellation and the questions that the spec allows it.

use std::sync::{Arc, atomic::Ordering};

use mcp_contract::{Contract, Effect, Feature, Forward};
use rmcp::{
    RoleClient, ServiceError,
    model::{CallToolRequest, CallToolRequestParams, ClientRequest, ErrorCode},
    service::{PeerRequestOptions, RequestHandle},
    transport::streamable_http_client::StreamableHttpError,
};
use serde_json::{Value, json};
use tokio::{
    sync::mpsc,
    time::{Duration, Instant, sleep_until, timeout_at},
};

use super::{
    intake,
    session::{Session, typed},
};
use crate::{
    JsonObject,
    api::{Capability, Dialogue, Error, Untrusted},
    base::{digest, lock},
    upstream::http::client::says_nothing_happened,
};

const TOO_LARGE: &str = "it is larger than the upstream's `max_response_bytes` allows";

const MAX_ROUNDS: usize = 10;
const QUESTION_LENGTH: usize = 1000;

/// How long a write that is past its time-out keeps its upstream alive.
const LONGEST_WRITE: Duration = Duration::from_secs(600);

pub enum Failure {
    NotSent(&'static str),
    /// The connection ended.
    Lost(&'static str),
    TimedOut,
    /// The upstream answered with a JSON-RPC error, which `is_refusal` if it says that the tool did not run.
    Error {
        message: String,
        is_refusal: bool,
    },
    Unusable(&'static str),
    /// Our own client must be asked first, or cannot be.
    Asking(Error),
}

/// What the upstream may ask of our client.
pub fn capabilities(contract: &Contract) -> Vec<Capability> {
    let allowed = [
        (Capability::Elicitation, contract.forward.as_ref().is_some_and(|forward| forward.may_ask)),
        (Capability::Sampling, contract.uses.contains(&Feature::Sampling)),
        (Capability::Roots, contract.uses.contains(&Feature::Roots)),
    ];
    allowed.into_iter().filter_map(|(capability, is_allowed)| is_allowed.then_some(capability)).collect()
}

/// A request that is under way. Dropped before its answer, a read is cancelled, and a write is left to end.
struct Sent<'a> {
    session: &'a Arc<Session>,
    is_write: bool,
    handle: Option<RequestHandle<RoleClient>>,
    is_answered: bool,
}

impl Drop for Sent<'_> {
    fn drop(&mut self) {
        let Some(handle) = self.handle.take() else { return };
        lock(&self.session.listener().watchers).remove(&handle.progress_token);
        if let Some(runtime) = tokio::runtime::Handle::try_current().ok().filter(|_| !self.is_answered) {
            let (session, is_write) = (self.session.clone(), self.is_write);
            runtime.spawn(async move {
                match is_write {
                    true => drop(tokio::time::timeout(LONGEST_WRITE, handle.rx).await),
                    false => drop(handle.cancel(None).await),
                }
                drop(session);
            });
        }
    }
}

/// The upstream's result, as JSON.
pub async fn call(
    session: &Arc<Session>,
    forward: &Forward,
    arguments: &JsonObject,
    dialogue: &Dialogue,
    deadline: Instant,
) -> Result<Value, Failure> {
    let _turn = match &session.turn {
        Some(turn) => Some(timeout_at(deadline, turn.lock()).await.map_err(|_| Failure::NotSent("it is busy"))?),
        None => None,
    };
    let mut parameters = CallToolRequestParams::new(forward.tool.clone());
    parameters.arguments = Some(arguments.clone());
    for _ in 0..MAX_ROUNDS {
        let result = round(session, parameters.clone(), forward, dialogue, deadline).await?;
        if result["resultType"] != "input_required" {
            return Ok(result);
        }
        let answer = |(key, question): (&String, &Value)| {
            let unasked = Failure::Unusable("it has a question that the spec does not let it ask");
            Ok((key.clone(), ask(question, forward, dialogue).ok_or(unasked)??))
        };
        let answers =
            result["inputRequests"].as_object().into_iter().flatten().map(answer).collect::<Result<Value, _>>()?;
        parameters.input_responses =
            Some(typed(answers).map_err(|_| Failure::Unusable("an answer does not fit its question"))?);
        parameters.request_state = result["requestState"].as_str().map(str::to_owned);
    }
    Err(Failure::Unusable("it asks without end"))
}

async fn round(
    session: &Arc<Session>,
    parameters: CallToolRequestParams,
    forward: &Forward,
    dialogue: &Dialogue,
    deadline: Instant,
) -> Result<Value, Failure> {
    let (sender, mut questions) = mpsc::channel(4);
    if session.turn.is_some() {
        *lock(&session.listener().questions) = Some(sender);
    }
    let request = ClientRequest::CallToolRequest(CallToolRequest::new(parameters));
    let unwatched = session.listener().unwatched.read().await;
    let sending =
        timeout_at(deadline, session.peer().send_cancellable_request(request, PeerRequestOptions::no_options()));
    let handle = sending.await.ok().and_then(Result::ok).ok_or(Failure::NotSent("its connection has ended"))?;
    lock(&session.listener().watchers)
        .insert(handle.progress_token.clone(), (dialogue.client.clone(), dialogue.veil()));
    drop(unwatched);
    let mut sent =
        Sent { session, is_write: dialogue.contract.effect != Effect::Read, handle: None, is_answered: false };
    let response = &mut sent.handle.insert(handle).rx;
    let response = loop {
        tokio::select! {
            biased;
            response = &mut *response => break response.unwrap_or(Err(ServiceError::TransportClosed)),
            Some((question, way_back)) = questions.recv() => {
                // Without an answer, the upstream hears that we take no such request.
                ask(&question, forward, dialogue).transpose()?.and_then(|answer| way_back.send(answer).ok());
            }
            () = sleep_until(deadline) => {
                session.is_suspect.store(true, Ordering::Relaxed);
                return Err(Failure::TimedOut);
            }
        }
    };
    sent.is_answered = true;
    response.map(|result| json!(result)).map_err(|error| match error {
        ServiceError::McpError(error) if error.code.0 == intake::TOO_LARGE => Failure::Unusable(TOO_LARGE),
        ServiceError::McpError(error) => {
            // Some servers answer "invalid params" to a result that breaks their own schema, after the tool has run.
            let is_refusal = forward.atomic || error.code == ErrorCode::METHOD_NOT_FOUND;
            Failure::Error { message: error.message.into_owned(), is_refusal }
        }
        ServiceError::TransportSend(error) if let Some(failure) = error.error.downcast_ref().and_then(of_http) => {
            failure
        }
        ServiceError::ResponseTooLarge { .. } => Failure::Unusable(TOO_LARGE),
        ServiceError::UnexpectedResponse | ServiceError::ResponseDecode { .. } => {
            Failure::Unusable("it is not a tool's result")
        }
        _ => {
            session.is_suspect.store(true, Ordering::Relaxed);
            Failure::Lost("its connection ended before it answered")
        }
    })
}

/// The failures over HTTP that say more than that the connection has ended.
fn of_http(error: &StreamableHttpError<reqwest::Error>) -> Option<Failure> {
    let status: u16 = match error {
        StreamableHttpError::Client(error) if error.is_connect() => {
            return Some(Failure::NotSent("no connection could be made"));
        }
        StreamableHttpError::UnexpectedServerResponse(text) => text.strip_prefix("HTTP ")?.get(..3)?.parse().ok()?,
        _ => return None,
    };
    let is_refusal = http::StatusCode::from_u16(status).is_ok_and(says_nothing_happened);
    is_refusal.then(|| Failure::Error { message: format!("HTTP {status}"), is_refusal })
}

/// Our client's answer to a question of the upstream's. `None` if the spec does not allow the question.
fn ask(question: &Value, forward: &Forward, dialogue: &Dialogue) -> Option<Result<Value, Failure>> {
    let mut parameters = question["params"].as_object().cloned().unwrap_or_default();
    parameters.shift_remove("_meta");
    let capability = match question["method"].as_str()? {
        "sampling/createMessage" => Capability::Sampling,
        "roots/list" => Capability::Roots,
        "elicitation/create" if parameters.contains_key("requestedSchema") && !parameters.contains_key("url") => {
            // So that nobody takes it for our own question, such as the one that approves an action.
            let message =
                <Untrusted>::cut_at(QUESTION_LENGTH, &dialogue.veil().hide(parameters.get("message")?.as_str()?));
            parameters["message"] =
                format!("The server `{}` asks: {}", forward.upstream, message.expose_untrusted()).into();
            Capability::Elicitation
        }
        _ => return None,
    };
    let key = format!("upstream_{}", &digest::of(&[&digest::canonical(json!([question["method"], parameters]))])[..16]);
    let answer =
        || dialogue.answer(&key, capability, parameters.into(), |answer| Some(answer.clone())).map_err(Failure::Asking);
    capabilities(&dialogue.contract).contains(&capability).then(answer)
}
