//! One `tools/call` to an upstream, with its progress, its cancellation and the questions that the spec allows it.

use std::sync::atomic::Ordering;

use mcp_contract::{Contract, Feature, Forward};
use rmcp::{
    RoleClient, ServiceError,
    model::{CallToolRequest, CallToolRequestParams, ClientRequest, ErrorCode},
    service::{PeerRequestOptions, RequestHandle},
};
use serde_json::{Value, json};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until, timeout_at},
};

use super::session::{Session, typed};
use crate::{
    JsonObject,
    api::{Capability, Dialogue, Error, Untrusted},
    base::{digest, lock},
};

const MAX_ROUNDS: usize = 10;
const QUESTION_LENGTH: usize = 1000;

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

/// A request that is under way. Dropped before its answer, it is cancelled.
struct Sent<'a> {
    session: &'a Session,
    handle: Option<RequestHandle<RoleClient>>,
    is_answered: bool,
}

impl Drop for Sent<'_> {
    fn drop(&mut self) {
        let Some(handle) = self.handle.take() else { return };
        lock(&self.session.listener().watchers).remove(&handle.progress_token);
        if let Some(runtime) = tokio::runtime::Handle::try_current().ok().filter(|_| !self.is_answered) {
            runtime.spawn(handle.cancel(None));
        }
    }
}

/// The upstream's result, as JSON.
pub async fn call(
    session: &Session,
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
    session: &Session,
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
    let sending =
        timeout_at(deadline, session.peer().send_cancellable_request(request, PeerRequestOptions::no_options()));
    let handle = sending.await.ok().and_then(Result::ok).ok_or(Failure::NotSent("its connection has ended"))?;
    lock(&session.listener().watchers).insert(handle.progress_token.clone(), dialogue.client.clone());
    let mut sent = Sent { session, handle: None, is_answered: false };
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
        ServiceError::McpError(error) => {
            let is_refusal = [ErrorCode::INVALID_PARAMS, ErrorCode::METHOD_NOT_FOUND, ErrorCode::INVALID_REQUEST]
                .contains(&error.code);
            Failure::Error { message: error.message.into_owned(), is_refusal }
        }
        ServiceError::ResponseTooLarge { .. } => {
            Failure::Unusable("it is larger than the upstream's `max_response_bytes`")
        }
        ServiceError::UnexpectedResponse | ServiceError::ResponseDecode { .. } => {
            Failure::Unusable("it is not a tool's result")
        }
        _ => {
            session.is_suspect.store(true, Ordering::Relaxed);
            Failure::Lost("its connection ended before it answered")
        }
    })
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
            let message = <Untrusted>::cut_at(QUESTION_LENGTH, parameters.get("message")?.as_str()?);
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
