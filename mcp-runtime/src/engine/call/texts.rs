//! Untrusted texts that are too long to show at once: how to read on, and the guard that keeps a write from losing the rest.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;

use crate::{
    api::{Error, Gap, GapKind, Result, Scope, Shown, Step},
    base::{find_pointer, secrets::MARK},
    engine::{Call, tools::arguments::dotted, unread::Reading},
};

/// Adds to each cut how to read the rest, and remembers that the caller has not.
pub fn explain_cuts(call: &Call, shown: &mut Shown) {
    for gap in &mut shown.gaps {
        call.deps.unread.has_hidden.fetch_or(gap.kind == GapKind::Secret, Relaxed);
        let Some(text) = &gap.text else { continue };
        call.deps.unread.note(&call.access.caller.connection, text);
        if text.shown < text.length {
            let record = shown.records.iter().find(|seen| Some(&seen.handle) == gap.record.as_ref());
            gap.reason += &how_to_read(call, record.map(|seen| (&seen.entity, &seen.handle)), text.shown);
        }
    }
}

fn how_to_read(call: &Call, record: Option<(&String, &String)>, shown: usize) -> String {
    let of_record = record.and_then(|(entity, handle)| {
        let (tool, argument) = call.reader_of(entity)?;
        let offset = tool.contract.guards.text_offset.as_ref()?;
        Some(format!(" To read on, call {} with `{argument}` set to {handle} and `{offset}` to {shown}.", tool.name()))
    });
    let again = call.contract().guards.text_offset.as_ref();
    let again = again.map(|offset| format!(" To read on, repeat this call with `{offset}` set to {shown}."));
    of_record.or(again).unwrap_or_else(|| " To read on, use a tool that reads this text.".to_owned())
}

/// Refuses a write that would replace a text with what the caller has seen of it.
pub fn require_seen(call: &Call, scope: &Scope) -> Result<()> {
    let (contract, guard) = (call.contract(), call.contract().guards.overwrite.as_ref());
    if !contract.edits() || guard.is_some_and(|guard| call.arguments.values[&guard.allow] == true) {
        return Ok(());
    }
    let holds_mark = |value: &Value| value.as_str().is_some_and(|text| text.contains(MARK));
    if let Some(pointer) =
        find_pointer(&call.arguments.values, &holds_mark).filter(|_| call.deps.unread.has_hidden.load(Relaxed))
    {
        let reason = format!("`{MARK}` only stands for a secret, so saving it would overwrite that secret");
        return Err(Error::invalid_argument(dotted(&pointer), reason));
    }
    if let Some((guard, target)) = guard.zip(scope.subject_records().first()) {
        let shown = call.show_typed(|| target.presented.to_json())?;
        for (argument, field) in &guard.fields {
            let gap = shown.gaps.iter().find(|gap| gap.place.first() == Some(&Step::Field(field.clone())));
            let Some((gap, _)) = gap.zip(call.arguments.get(argument)).filter(|(gap, new)| is_lost(call, gap, new))
            else {
                continue;
            };
            let record =
                shown.records.iter().find(|seen| seen.handle == target.handle).map(|seen| (&seen.entity, &seen.handle));
            let rest = gap.text.as_ref().map(|text| how_to_read(call, record, text.shown)).unwrap_or_default();
            let reason = format!(
                "it would replace `{field}`, which results show only in part. {}{rest} \
                Send the whole text, or set `{}` if the user wants what is missing to be lost",
                gap.reason, guard.allow
            );
            return Err(Error::invalid_argument(argument, reason));
        }
    }
    let truncated = |value: &Value| call.deps.unread.truncated_by(&call.access.caller.connection, value.as_str()?);
    let Some(pointer) = find_pointer(&call.arguments.values, &|value| truncated(value).is_some()) else {
        return Ok(());
    };
    let Some(Reading { read, length, .. }) = call.arguments.values.pointer(&pointer).and_then(truncated) else {
        return Ok(());
    };
    let reason = format!(
        "this comes from a text of {length} characters, of which you have read the first {read}, so saving it would lose the rest. \
        Read that text to its end first, as the result's `left_out` said"
    );
    Err(Error::invalid_argument(dotted(&pointer), reason))
}

fn is_lost(call: &Call, gap: &Gap, new: &Value) -> bool {
    !gap.text
        .as_ref()
        .is_some_and(|old| call.deps.unread.may_replace(&call.access.caller.connection, old, new.as_str()))
}
