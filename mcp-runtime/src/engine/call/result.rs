//! From a handler's answer to the JSON that leaves.

use mcp_contract::{Contract, Effect, RESULT_OMITTED};
use serde_json::{Value, json};

use super::{
    refusal::{self, SideEffect},
    template,
};
use crate::{
    JsonObject,
    api::{Answer, Body, Error, Loaded, Refusal, Render, Rendering, Result, Scope, Secrets, Seen, Shown},
    engine::Call,
};

/// A result that fits its schema.
pub struct Rendered {
    /// Without secrets.
    pub stored: Value,
    with_secrets: Option<Value>,
    pub records: Vec<Seen>,
    /// For each item of an `own` batch.
    pub failures: Vec<Option<Failure>>,
}

pub struct Failure {
    pub refusal: Refusal,
    pub side_effect: SideEffect,
}

impl Rendered {
    pub fn into_shown(self) -> Value {
        self.with_secrets.unwrap_or(self.stored)
    }
}

pub fn render(call: &Call, answer: Answer, scope: &Scope) -> Result<Rendered> {
    let Answer { mut body, next, blocks } = answer;
    if let Body::Unreadable(reason) = body {
        let notice = format!("It succeeded. Do not repeat it. Its result is left out, since {reason}.");
        return Ok(Rendered {
            stored: json!({RESULT_OMITTED: notice}),
            with_secrets: None,
            records: vec![],
            failures: vec![],
        });
    }
    if let Some(block) = blocks.iter().find(|block| !block.leads && !call.contract().blocks.contains(&block.kind)) {
        return Err(Error::defect(format!("{:?} is not in the tool's `blocks`", block.kind)));
    }
    call.dialogue.client.swap_blocks(blocks);
    let failures = take_failures(call, &mut body);
    let render = |secrets| {
        let rendering = Rendering { keeps_types: call.contract().next.is_some(), ..call.rendering(secrets) };
        let shown = rendering.run(|| assemble(call.contract(), &body, &failures, scope))?;
        let next = next.clone().or_else(|| call.contract().next.as_ref().map(|next| template::next_step(next, &shown)));
        let Shown { json: mut result, records, .. } = shown;
        if !scope.skipped.is_empty() {
            result[call.contract().field("not_found")] = scope.skipped.as_slice().into();
        }
        if let Some(next) = next {
            result[call.contract().field("next_step")] = next.to_json()?;
        }
        call.tool.check_result(&result).map(|()| (result, records))
    };
    let (stored, records) = render(Secrets::Withheld)?;
    let with_secrets = call.contract().guards.secrets.then(|| render(Secrets::Shown)).transpose()?;
    Ok(Rendered { stored, with_secrets: with_secrets.map(|(result, _)| result), records, failures })
}

/// For each item of an `own` batch, its error as the caller sees it.
fn take_failures(call: &Call, body: &mut Body) -> Vec<Option<Failure>> {
    let Body::Outcomes(outcomes) = body else { return Vec::new() };
    let take = |outcome: &mut Result<Option<Loaded>>| {
        outcome.as_ref().err()?;
        let error = call.deps.errors.explain(std::mem::replace(outcome, Ok(None)).err()?);
        let (side_effect, mut refusal) = (refusal::side_effect(call, &error), refusal::describe(call, error));
        if side_effect == SideEffect::Unknown {
            refusal::forbid_retry(&mut refusal);
        }
        Some(Failure { refusal, side_effect })
    };
    outcomes.iter_mut().map(take).collect()
}

fn assemble(contract: &Contract, body: &Body, failures: &[Option<Failure>], scope: &Scope) -> Result<Value> {
    let handles = scope.subject_handles();
    let all =
        |records: &[Loaded]| records.iter().map(|record| record.presented.to_json()).collect::<Result<Value, _>>();
    let fields = match body {
        Body::Output(output) => {
            return Some(output.to_json()?)
                .filter(Value::is_object)
                .ok_or_else(|| Error::defect("the output is no object"));
        }
        Body::Nothing if contract.guards.batch.is_some() => {
            vec![("count", handles.len().into()), ("items", handles.into())]
        }
        Body::Nothing => handles.iter().map(|handle| ("deleted", handle.as_str().into())).collect(),
        Body::Unreadable(_) => Vec::new(),
        Body::Record(record) => vec![("record", record.presented.to_json()?)],
        Body::Records(records) => vec![("count", records.len().into()), ("items", all(records)?)],
        Body::Page { records, next_cursor, total } => {
            let cursor = next_cursor.as_deref().map(|cursor| ("next_cursor", cursor.into()));
            let total = total.map(|total| ("total", total.into()));
            [("items", all(records)?)].into_iter().chain(cursor).chain(total).collect()
        }
        Body::Outcomes(outcomes) if outcomes.len() != handles.len() => {
            return Err(Error::defect("an `own` batch must return one outcome for each record"));
        }
        Body::Outcomes(outcomes) => {
            let items = handles.iter().zip(outcomes).zip(failures).map(|((handle, outcome), failure)| {
                let mut item = json!({"handle": handle});
                if let Some(failure) = failure {
                    item["error"] = json!(failure.refusal);
                } else if let Ok(Some(record)) = outcome {
                    item[contract.field("record")] = record.presented.to_json()?;
                }
                Ok(item)
            });
            let done = failures.iter().filter(|failure| failure.is_none()).count();
            vec![("count", done.into()), ("items", items.collect::<Result<_>>()?)]
        }
    };
    Ok(fields.into_iter().map(|(name, value)| (contract.field(name), value)).collect::<JsonObject>().into())
}

/// Adds what belongs to this call rather than to the result, which may be a stored one.
pub fn deliver(call: &Call, mut result: Value) -> Value {
    let contract = call.contract();
    let Some(fields) = result.as_object_mut() else { return result };
    let next_step = contract.field("next_step");
    let suggested = fields.get(&next_step).and_then(|next| next["tool"].as_str());
    if suggested.is_some_and(|tool| !call.may_use(tool)) {
        fields.shift_remove(&next_step);
    }
    if contract.effect != Effect::Read && !call.arguments.dropped.is_empty() {
        fields.insert(contract.field("dropped_arguments"), call.arguments.dropped.as_slice().into());
    }
    if let Some(deprecated) = &contract.deprecated {
        fields.insert(contract.field("deprecated"), deprecated.clone());
    }
    result
}
