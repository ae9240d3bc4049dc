//! The engine's outcomes in the protocol's forms.

use mcp_contract::Code;
use rmcp::{
    ErrorData,
    model::{
        self, CallToolResponse, CallToolResult, ContentBlock, CreateTaskResult, DetailedTask, ErrorCode,
        InputRequiredResult, ReadResourceResult, TaskPayload, TaskStatus,
    },
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::Answer;
use crate::{
    JsonObject,
    api::{Block, Refusal},
    engine::{Outcome, Tool},
    store::{Task, TaskState},
};

/// A session keeps its replies for a minute, so an error must not repeat a URI of any length.
const QUOTED_URI_BYTES: usize = 2048;

const POLL_MILLISECONDS: u64 = 1000;

pub(super) fn typed<T: DeserializeOwned>(json: Value) -> Answer<T> {
    serde_json::from_value(json).map_err(|_| {
        tracing::error!(wanted = std::any::type_name::<T>(), "an answer does not fit the protocol");
        ErrorData::internal_error("The server's answer does not fit the protocol.", None)
    })
}

pub(super) fn of_call(
    outcome: Outcome,
    blocks: Vec<Block>,
    drops_blocks: impl FnOnce() -> bool,
) -> Answer<CallToolResponse> {
    Ok(match outcome {
        Outcome::Answer(Ok(result)) => {
            let (leading, others) = blocks.into_iter().partition(|block| block.leads);
            led_by(leading, success(result, others, drops_blocks)?)?.into()
        }
        Outcome::Answer(Err(refusal)) => failure(json!({"error": refusal})).into(),
        Outcome::Questions { requests, state } => questions(requests, state)?.into(),
        Outcome::Task(begun) => CreateTaskResult::new(task(&begun)).into(),
    })
}

fn success(result: Value, blocks: Vec<impl Serialize>, drops_blocks: impl FnOnce() -> bool) -> Answer<CallToolResult> {
    let text = ContentBlock::text(result.to_string());
    let content = [Ok(text)].into_iter().chain(blocks.iter().map(|block| typed(json!(block))));
    let mut whole = CallToolResult::success(content.collect::<Answer<_>>()?);
    whole.structured_content = (blocks.is_empty() || !drops_blocks()).then_some(result);
    Ok(whole)
}

/// Puts an upstream's own text first, where its old clients look for it. The JSON stays only if it says more.
fn led_by(leading: Vec<Block>, mut whole: CallToolResult) -> Answer<CallToolResult> {
    if let Some(first) = leading.first() {
        let is_all = |result: &Value| {
            let is_one_field = result.as_object().is_some_and(|fields| fields.len() == 1);
            is_one_field
                || json!(first)["text"].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok()).as_ref()
                    == Some(result)
        };
        let replaced = usize::from(whole.structured_content.as_ref().is_some_and(is_all));
        let leading = leading.iter().map(|block| typed(json!(block))).collect::<Answer<Vec<_>>>()?;
        whole.content.splice(..replaced, leading);
    }
    Ok(whole)
}

/// `answer` is `{error}`.
fn failure(answer: Value) -> CallToolResult {
    let [message, hint] = ["message", "hint"].map(|part| answer["error"][part].as_str().unwrap_or_default());
    let mut whole = CallToolResult::error(vec![ContentBlock::text(format!("Error: {message}\n{hint}\n{answer}"))]);
    whole.structured_content = Some(answer);
    whole
}

/// For a request whose results cannot tell of a failure.
pub(super) fn error(refusal: Refusal) -> ErrorData {
    ErrorData::new(ErrorCode(refusal.code.json_rpc()), refusal.message.clone(), Some(json!({"error": refusal})))
}

/// The refusals that the protocol has errors of its own for.
pub(super) fn protocol_error(refusal: Refusal, is_stateless: bool) -> Answer<Refusal> {
    match refusal.code {
        Code::InvalidRequestState => Err(error(refusal)),
        Code::CapabilityMissing if is_stateless => {
            let data = refusal.details.map(|details| *details);
            Err(ErrorData::new(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY, refusal.message, data))
        }
        _ => Ok(refusal),
    }
}

pub(super) fn resource_error(refusal: Refusal, uri: &str) -> ErrorData {
    let (is_missing, mut error) = (refusal.code == Code::NotFound, error(refusal));
    error.code = if is_missing { ErrorCode::RESOURCE_NOT_FOUND } else { error.code };
    error.data.get_or_insert_default()["uri"] = uri[..uri.floor_char_boundary(QUOTED_URI_BYTES)].into();
    error
}

fn questions(requests: JsonObject, state: String) -> Answer<InputRequiredResult> {
    Ok(InputRequiredResult::new(Some(typed(requests.into())?), Some(state)))
}

pub(super) fn of_part<Response: From<InputRequiredResult>>(
    outcome: Outcome,
    refuse: impl FnOnce(Refusal) -> ErrorData,
    complete: impl FnOnce(Value) -> Answer<Response>,
) -> Answer<Response> {
    match outcome {
        Outcome::Answer(answer) => complete(answer.map_err(refuse)?),
        Outcome::Questions { requests, state } => questions(requests, state).map(Into::into),
        Outcome::Task(_) => Err(ErrorData::internal_error("Only a tool can be a task.", None)),
    }
}

/// A resource with an `output` holds that as JSON.
pub(super) fn contents(resource: &Tool, uri: &str, read: Value) -> Answer<ReadResourceResult> {
    let contract = &resource.contract;
    let mut contents =
        if contract.signature.output_schema.is_some() { json!({"text": read.to_string()}) } else { read };
    contents["uri"] = uri.into();
    if contents["mimeType"].is_null() {
        contents["mimeType"] = json!(contract.resource.as_ref().and_then(|listing| listing.mime_type.as_ref()));
    }
    typed(json!({"contents": [contents], "ttlMs": contract.cache_ms.unwrap_or_default()}))
}

fn task(task: &Task) -> model::Task {
    let mut shown = model::Task::new(&task.id, TaskStatus::Working, task.created.to_string(), task.updated.to_string());
    shown.status_message = task.status.clone();
    shown.with_ttl_ms(task.expires.abs_diff(task.created.as_millisecond())).with_poll_interval_ms(POLL_MILLISECONDS)
}

pub(super) fn task_in_detail(mut task: Task, drops_blocks: impl FnOnce() -> bool) -> Answer<DetailedTask> {
    let payload = match task.state {
        TaskState::Working => TaskPayload::Working,
        TaskState::Cancelled => TaskPayload::Cancelled,
        TaskState::Completed => {
            let mut outcome = task.outcome.take();
            let result = match outcome.get("error") {
                Some(_) => failure(outcome),
                None => {
                    success(outcome["result"].take(), typed::<Vec<Value>>(outcome["blocks"].take())?, drops_blocks)?
                }
            };
            TaskPayload::Completed { result: typed(json!(result))? }
        }
        TaskState::Failed => {
            let message = "The server stopped while this task ran, so its outcome is not known.";
            let hint = "Make the same call again. A write that had begun will not run twice, and says what is known.";
            task.status = Some(message.to_owned());
            let refusal = Refusal::new(Code::OutcomeUnknown, message, hint);
            let error = ErrorData::internal_error(message, Some(json!({"error": refusal})));
            TaskPayload::Failed { error: typed(json!(error))? }
        }
    };
    Ok(DetailedTask::new(self::task(&task), payload))
}
