//! Holds answers to their contract's `max_result_bytes`, since hosts refuse or cut a result that is too long.

use mcp_contract::{Code, LIST_RECENT_CHANGES, NOT_YET_DONE, RESULT_OMITTED};
use serde_json::{Value, json};

use crate::{
    api::{Error, Refusal, Result},
    engine::Call,
};

/// The answer's size and its limit, if it is too large. Images and sounds do not count, since hosts do not read them as text.
pub fn excess(call: &Call, answer: &Value) -> Option<(usize, usize)> {
    let most = call.contract().max_result_bytes?;
    Some((answer.to_string().len() + call.dialogue.client.text_bytes(), most)).filter(|(size, most)| size > most)
}

/// For a read or a preview, which has changed nothing.
pub fn require_fit(call: &Call, answer: &Value) -> Result<()> {
    excess(call, answer).map_or(Ok(()), |excess| Err(too_large(call, answer, excess)))
}

pub fn too_large(call: &Call, answer: &Value, (size, most): (usize, usize)) -> Error {
    let (contract, mut details) = (call.contract(), json!({"bytes": size, "max_bytes": most}));
    let fields = contract.tool.input_schema.object().get("properties").and_then(Value::as_object);
    let names: Vec<_> = fields.into_iter().flatten().map(|(name, _)| format!("`{name}`")).collect();
    let hint = match (&contract.guards.page, answer.get(contract.field("next_cursor"))) {
        (Some(page), Some(cursor)) => {
            details["next_cursor"] = cursor.clone();
            format!("Even one record is too large. To skip it, pass `details.next_cursor` as `{}`.", page.cursor)
        }
        _ if names.is_empty() => "This tool has no argument with which to ask for less. Tell the user.".to_owned(),
        _ => format!("Ask for less, such as a narrower range or fewer items. The arguments are {}.", names.join(", ")),
    };
    let message = format!("The result would take {size} bytes, and the limit is {most}. Nothing was changed.");
    Refusal::new(Code::ResultTooLarge, message, hint).details(details).into()
}

/// A write has happened whatever the size of its result, so the answer says so and leaves the result out. A secret is shown
/// only once, and is therefore never left out.
pub fn fit_write(call: &Call, result: Value) -> Value {
    let Some((size, most)) = excess(call, &result).filter(|_| !call.contract().guards.secrets) else { return result };
    call.dialogue.client.swap_blocks(Vec::new());
    let items = result[call.contract().field("items")].as_array().filter(|_| call.contract().guards.batch.is_some());
    let outcome = match items.into_iter().flatten().filter(|item| item.get("error").is_some()).count() {
        0 if result.get(NOT_YET_DONE).is_some() => "It was accepted".to_owned(),
        0 => "It succeeded".to_owned(),
        failed => format!("It ran, and {failed} of its items failed"),
    };
    let notice = format!(
        "{outcome}. Do not repeat it. Its result of {size} bytes is past the limit of {most}, so it is left out. \
        {LIST_RECENT_CHANGES} names the records that it changed."
    );
    let leading = [call.contract().field("replay_hint"), call.contract().field("replayed"), NOT_YET_DONE.to_owned()];
    let kept = leading.into_iter().filter_map(|name| Some((name.clone(), result.get(name)?.clone())));
    kept.chain([(RESULT_OMITTED.to_owned(), notice.into())]).collect()
}

/// An error keeps its code, message and hint.
pub fn fit_error(call: &Call, mut refusal: Refusal) -> Refusal {
    let most = call.contract().max_result_bytes;
    if most.is_some_and(|most| json!(refusal).to_string().len() > most) && refusal.details.take().is_some() {
        refusal.hint += " The error's `details` were too large, and are left out.";
    }
    refusal
}
