//! From a handler's answer to the JSON that leaves.

use mcp_contract::{Contract, Effect, NOT_YET_DONE, RESULT_OMITTED};
use serde_json::{Value, json};

use super::{
    refusal::{self, SideEffect},
    repair::repair,
    template, texts,
};
use crate::{
    JsonObject,
    api::{
        Answer, Block, Body, Error, Gap, GapKind, Loaded, NextStep, Refusal, Rendering, Result, Scope, Secrets, Seen,
    },
    base::lock,
    engine::Call,
};

const PENDING: &str = "The API has accepted this, and has not yet done it, so it may still fail. Do not repeat it. \
    Read the present state before you tell the user that it is done.";

pub const UNPRESENTABLE: &str = "the server cannot present it";

/// For one result.
const MOST_LOGGED: usize = 20;

/// A result that fits its schema.
#[derive(Default)]
pub struct Rendered {
    /// Without secrets.
    pub stored: Value,
    with_secrets: Option<Value>,
    pub records: Vec<Seen>,
    /// For each item of an `own` batch.
    pub failures: Vec<Option<Failure>>,
    pub is_pending: bool,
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

/// For a write this cannot fail, since whatever is wrong with its result, the write has happened.
pub fn render(call: &Call, answer: Answer, scope: &Scope) -> Result<Rendered> {
    let Answer { mut body, next, blocks, is_pending } = answer;
    let (failures, is_read) = (take_failures(call, &mut body), call.contract().effect == Effect::Read);
    let shown = match body {
        Body::Unreadable(reason) => Ok(omitted(&reason, is_pending)),
        Body::Unpresentable(error) => Err(error),
        body => with_blocks(call, blocks).and_then(|()| show(call, &body, next.as_ref(), &failures, scope)),
    };
    let mut rendered = match shown {
        Ok(rendered) => rendered,
        Err(error) if is_read => return Err(error),
        Err(error) => {
            // Wording an error logs its cause.
            refusal::describe(call, error);
            call.dialogue.client.swap_blocks(Vec::new());
            omitted(UNPRESENTABLE, is_pending)
        }
    };
    for result in [&mut rendered.stored].into_iter().chain(&mut rendered.with_secrets).filter_map(Value::as_object_mut)
    {
        is_pending.then(|| result.shift_insert(0, NOT_YET_DONE.to_owned(), PENDING.into()));
    }
    Ok(Rendered { failures, is_pending, ..rendered })
}

fn omitted(reason: &str, is_pending: bool) -> Rendered {
    let notice = format!("It succeeded. Do not repeat it. Its result is left out, since {reason}.");
    Rendered { stored: if is_pending { json!({}) } else { json!({RESULT_OMITTED: notice}) }, ..Rendered::default() }
}

fn with_blocks(call: &Call, mut blocks: Vec<Block>) -> Result<()> {
    if let Some(block) = blocks.iter().find(|block| !block.leads && !call.contract().blocks.contains(&block.kind)) {
        return Err(Error::defect(format!("{:?} is not in the tool's `blocks`", block.kind)));
    }
    // A file cannot be mended, so one that holds a secret is left out.
    let (veil, count) = (call.dialogue.veil(), blocks.len());
    blocks.retain_mut(|block| !veil.hide_in(&mut block.json) || block.json["type"] == "text");
    if blocks.len() < count {
        call.dialogue.note(Gap::new(GapKind::Secret, "A file or a link is left out, since it holds a secret."));
    }
    call.dialogue.client.swap_blocks(blocks);
    Ok(())
}

fn show(
    call: &Call,
    body: &Body,
    next: Option<&NextStep>,
    failures: &[Option<Failure>],
    scope: &Scope,
) -> Result<Rendered> {
    let contract = call.contract();
    let render = |secrets| {
        let rendering = Rendering { keeps_types: contract.next.is_some(), ..call.rendering(secrets) };
        let mut shown = rendering.run(|| assemble(contract, body, failures, scope))?;
        let next = next.cloned().or_else(|| contract.next.as_ref().map(|next| template::next_step(next, &shown)));
        if !scope.skipped.is_empty() {
            shown.json[contract.field("not_found")] = scope.skipped.as_slice().into();
        }
        if let Some(next) = next {
            shown.json[contract.field("next_step")] = call.show(&next)?;
        }
        let checked = call.tool.check_result(&shown.json);
        if checked.is_err() && !repair(call.tool.result_validator()?, &mut shown) {
            log_misfits(call, &shown.gaps);
            checked?;
        }
        shown.gaps.extend(lock(&call.dialogue.gaps).clone());
        texts::explain_cuts(call, &mut shown);
        Ok::<_, Error>(shown)
    };
    let (mut stored, key) = (render(Secrets::Withheld)?, contract.field("left_out"));
    log_misfits(call, &stored.gaps);
    let with_secrets =
        contract.guards.secrets.then(|| render(Secrets::Shown)).transpose()?.map(|it| it.into_json(&key));
    let records = std::mem::take(&mut stored.records);
    Ok(Rendered { stored: stored.into_json(&key), with_secrets, records, ..Rendered::default() })
}

fn log_misfits(call: &Call, gaps: &[Gap]) {
    for gap in gaps.iter().filter(|gap| gap.kind == GapKind::Misfit).take(MOST_LOGGED) {
        let (tool, path, record) = (call.tool.name(), gap.path(true), gap.record.as_deref());
        tracing::warn!(tool, path, record, reason = gap.reason, "a value is left out of a result");
    }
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
        Body::Unreadable(_) | Body::Unpresentable(_) => Vec::new(),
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
