//! From any error to one that teaches the next call.

use std::collections::BTreeMap;

use mcp_contract::{Code, LIST_RECENT_CHANGES};
use serde_json::{Value, json};

use super::{records, template};
use crate::{
    JsonObject,
    api::{Cause, Error, NextStep, Refusal, Render, Result, Untrusted},
    engine::{
        Call,
        tools::{arguments::compile, tool},
    },
};

/// How much of an upstream's error a model is shown.
const SAID_LENGTH: usize = 500;

const PARTLY_DONE: &str = "Part of this may have been done. Look at the present state before anything else; the same call will not run again.";

const UNKNOWN_HINT: &str = "It may or may not have happened, and the same call will not run again. Look up the records \
    concerned, or ask the user. Only if it did not happen, repeat it with a new idempotency key or a new preview.";

/// What an `own` write that failed may have done all the same.
#[derive(Clone, Copy, PartialEq)]
pub enum SideEffect {
    /// Its handler refused before it did anything.
    None,
    /// Its handler said that some of the work did happen.
    Partial,
    Unknown,
}

/// Words an error, with the record that it is about. That record is loaded, so no transaction may be open.
pub async fn explain(call: &Call, error: Error) -> Refusal {
    let guards = &call.contract().guards;
    let shown = match (&*error.cause, &guards.target, &guards.create) {
        (Cause::Conflict, Some(target), _) => {
            current(call, &target.entity, call.arguments.text(&target.handle).unwrap_or_default()).await
        }
        (Cause::Duplicate(handle), _, Some(create)) => current(call, &create.entity, handle).await,
        _ => Ok(None),
    };
    match shown {
        Ok(record) => describe_with(call, error, record),
        Err(other) => describe(call, Error { partly_done: error.partly_done, ..other }),
    }
}

/// Words an error without loading anything.
pub fn describe(call: &Call, error: Error) -> Refusal {
    describe_with(call, error, None)
}

fn describe_with(call: &Call, mut error: Error, record: Option<(Value, String)>) -> Refusal {
    let (partly_done, said) = (error.partly_done && !call.is_shared(), error.said.take());
    let mut refusal = match *error.cause {
        Cause::Declared(error) => {
            declared(call, &*error).unwrap_or_else(|error| call.deps.errors.refusal(call.tool.name(), error))
        }
        Cause::NotFound { entity, handles } => not_found(call, &entity, &handles),
        Cause::Unfit { value, reason } => {
            return describe(call, Error { partly_done, ..call.arguments.unfit(&value, reason) });
        }
        Cause::Conflict => conflict(record.map(|(record, _)| record)),
        Cause::Duplicate(handle) => duplicate(call, &handle, record),
        _ => call.deps.errors.refusal(call.tool.name(), error),
    };
    if let Some(said) = said {
        let said = <Untrusted>::cut_at(SAID_LENGTH, call.dialogue.veil().hide_in_error(&said).trim());
        let shown = call.show(&BTreeMap::from([("upstream_said", said)])).unwrap_or_default();
        for (name, value) in shown.as_object().into_iter().flatten() {
            refusal.details.get_or_insert_default()[name] = value.clone();
        }
    }
    let veil = call.dialogue.veil();
    [&mut refusal.message, &mut refusal.hint].into_iter().for_each(|text| *text = veil.hide(text).into_owned());
    refusal.details.iter_mut().for_each(|details| _ = veil.hide_in(details));
    refusal.next_step.take_if(|next| !call.may_use(&next.tool));
    if partly_done {
        (refusal.retry_allowed, refusal.partly_done) = (false, true);
        refusal.hint = PARTLY_DONE.to_owned();
    }
    refusal
}

/// The record as it is now, and its version. None for an entity without a loader.
async fn current(call: &Call, entity: &str, handle: &str) -> Result<Option<(Value, String)>> {
    if !call.deps.registry.loaders.contains_key(entity) {
        return Ok(None);
    }
    match records::look_up(call, entity, handle).await? {
        Some(found) => Ok(Some(found)),
        None if call.contract().guards.create.is_some() => {
            Err(Error::defect("the loader does not find the duplicate in this tenant"))
        }
        None => Err(Cause::NotFound { entity: entity.to_owned(), handles: vec![handle.to_owned()] }.into()),
    }
}

fn declared(call: &Call, error: &dyn Render) -> Result<Refusal> {
    let fields = call.show_typed(|| Ok(error.to_json()?["fields"].take()))?;
    let error = error.to_json()?;
    let code = error["code"].as_str().unwrap_or_default();
    let declared = call.contract().errors.get(code);
    let declared = declared
        .ok_or_else(|| Error::defect(format!("the handler returned `{code}`, which is not in the tool's `errors`")))?;
    if let Some(details) = &declared.details {
        tool::check(&compile(details.clone())?, &fields.json)?;
    }
    Ok(Refusal {
        code: Code::Declared(code.to_owned()),
        message: template::text(&declared.message, &fields),
        hint: template::text(&declared.hint, &fields),
        retry_allowed: declared.retry,
        next_step: declared.next.as_ref().map(|next| template::next_step(next, &fields).into()),
        details: declared.details.is_some().then(|| fields.json.into()),
        partly_done: false,
    })
}

fn not_found(call: &Call, entity: &str, handles: &[String]) -> Refusal {
    let find = call.deps.registry.manifest.entities.get(entity).and_then(|facts| facts.find.as_ref());
    let find = find.filter(|find| call.may_use(find));
    let hint = match find {
        Some(find) => format!("Handles come from results and cannot be guessed. Look it up with {find}."),
        None => "Handles come from results and cannot be guessed.".to_owned(),
    };
    Refusal::new(Code::NotFound, format!("No {entity} has the handle {}.", handles.join(", ")), hint)
        .next(find.map(|find| suggest(call, find, JsonObject::new())))
        .details(json!({"entity": entity, "handles": handles}))
}

fn duplicate(call: &Call, handle: &str, record: Option<(Value, String)>) -> Refusal {
    let create = call.contract().guards.create.as_ref();
    let guard = create.and_then(|create| create.duplicate.as_ref());
    let update = create.and_then(|create| create.update.as_deref());
    let (existing, version) = record.unzip();
    let key = guard.map(|guard| format!(" with the same {}", guard.key.join(" and "))).unwrap_or_default();
    let mut hint = update
        .map_or_else(|| "Use that one.".to_owned(), |update| format!("Use that one, or change it with {update}."));
    if let Some((separate, reason)) = call.contract().guards.separate() {
        hint += &format!(" If the user does want a second, call again with `{separate}: true` and `{reason}`.");
    }
    let next = update.and_then(|update| {
        let tool = call.deps.registry.get(update).ok()?;
        let target = tool.contract.guards.target.as_ref()?;
        let arguments =
            [(target.handle.clone(), handle.to_owned())].into_iter().chain(target.version.clone().zip(version));
        let next = suggest(call, update, arguments.map(|(name, value)| (name, value.into())).collect());
        Some(NextStep { hint: next.hint.or_else(|| Some("Add the fields to change.".to_owned())), ..next })
    });
    Refusal::new(Code::Duplicate, format!("{handle} already exists{key}. Nothing was created."), hint)
        .next(next)
        .details(json!({"handle": handle, "existing": existing}))
}

/// A read that shows a record, given as its entity and handle. For want of one, the connection's own changes.
pub fn look_at(call: &Call, record: Option<(&String, &String)>) -> NextStep {
    let find = || {
        let find = call.deps.registry.manifest.entities.get(record?.0)?.find.as_ref();
        Some(suggest(call, find.filter(|find| call.may_use(find))?, JsonObject::new()))
    };
    let of_record = record.and_then(|(entity, handle)| {
        let (tool, argument) = call.reader_of(entity)?;
        Some(suggest(call, tool.name(), JsonObject::from_iter([(argument.to_owned(), handle.as_str().into())])))
    });
    of_record.or_else(find).unwrap_or_else(|| suggest(call, LIST_RECENT_CHANGES, JsonObject::new()))
}

/// A call whose hint names the required arguments that it lacks.
fn suggest(call: &Call, tool: &str, arguments: JsonObject) -> NextStep {
    let schema = call.deps.registry.get(tool).map(|tool| tool.contract.tool.input_schema.object());
    let required =
        schema.iter().filter_map(|schema| schema.get("required")?.as_array()).flatten().filter_map(Value::as_str);
    let missing: Vec<_> =
        required.filter(|name| !arguments.contains_key(*name)).map(|name| format!("`{name}`")).collect();
    let hint = (!missing.is_empty()).then(|| format!("Add {}.", missing.join(", ")));
    NextStep { tool: tool.to_owned(), arguments, hint }
}

/// It has no `next_step`: the same call with the new version filled in is the very overwrite that the guard prevents.
fn conflict(current: Option<Value>) -> Refusal {
    let hint = "Compare its present state with what you meant to change. If the change still makes sense, call again with the present version.";
    let refusal = Refusal::new(Code::Conflict, "The record has changed since it was read. Nothing was written.", hint);
    Refusal { details: current.map(|current| json!({"current": current}).into()), ..refusal }
}

pub fn side_effect(call: &Call, error: &Error) -> SideEffect {
    let nothing_happened = match &*error.cause {
        _ if error.partly_done => return SideEffect::Partial,
        Cause::Refusal(refusal) => !matches!(refusal.code, Code::Unavailable | Code::OutcomeUnknown),
        Cause::Declared(declared) => declared
            .to_json()
            .is_ok_and(|error| error["code"].as_str().is_some_and(|code| call.contract().errors.contains_key(code))),
        Cause::NotFound { .. } | Cause::Unfit { .. } | Cause::Duplicate(_) | Cause::Conflict | Cause::Changed => true,
        Cause::Unexpected(_) | Cause::Database(_) | Cause::Defect(_) => false,
    };
    if nothing_happened { SideEffect::None } else { SideEffect::Unknown }
}

pub fn forbid_retry(refusal: &mut Refusal) {
    (refusal.retry_allowed, refusal.hint) = (false, UNKNOWN_HINT.to_owned());
}

/// `first_error` is null unless the run ended in an error.
pub fn outcome_unknown(call: &Call, operation: &str, first_error: &Value) -> Refusal {
    let handles: Vec<_> = call.arguments.handles.iter().map(|(_, handle)| handle).collect();
    let mut details = json!({"tool": call.tool.name(), "operation": operation, "handles": handles});
    if !first_error.is_null() {
        details["first_error"] = first_error.clone();
    }
    let message = format!("This call of {} began, and its outcome is not known.", call.tool.name());
    let next = suggest(call, LIST_RECENT_CHANGES, JsonObject::new());
    Refusal::new(Code::OutcomeUnknown, message, UNKNOWN_HINT).next(Some(next)).details(details)
}

pub fn in_progress() -> Error {
    let hint = "Wait a few seconds, then make the same call again to learn its outcome.";
    Refusal::new(Code::InProgress, "The same call is running now.", hint).retry().into()
}
