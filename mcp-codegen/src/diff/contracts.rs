//! What a tool may do, and what guards it: all of a contract but its schemas.

use serde_json::Value;

use super::{
    Changes,
    Severity::{Breaking, Risky, Safe},
    WORDING,
    surface::{self, Tool},
    tools::compare_output,
};
use crate::model::{self, Approval, Effect, Role, Server, Storage, Type, schema::Use};

/// Each with the value that the protocol takes when it is absent.
const HINTS: [(&str, bool); 4] =
    [("readOnlyHint", false), ("destructiveHint", true), ("idempotentHint", false), ("openWorldHint", true)];

pub fn introduce(tool: &Tool<'_>, changes: &mut Changes<'_>) {
    let [reads, destroys, _, is_open] = hints(tool);
    let (severity, does) = match tool.declared.map(|(_, tool)| tool.effect) {
        Some(Effect::Read) => (Safe, "reads"),
        Some(Effect::SilentWrite) => (Safe, "writes, and tells nobody"),
        Some(Effect::Alert) => (Risky, "changes how people are alerted"),
        Some(Effect::Notify) => (Risky, "sends messages to people"),
        Some(Effect::Wake) => (Risky, "interrupts people"),
        Some(_) => (Risky, "deletes"),
        None if reads => (Safe, "reads"),
        None if destroys => (Risky, "may destroy data"),
        None if is_open => (Risky, "writes, and may reach people"),
        None => (Safe, "adds data"),
    };
    match tool.declared.filter(|(_, part)| !part.is_tool()) {
        Some((_, part)) => changes.add(Safe, "tool-added", format!("it is a new {}", part.part.word())),
        None => changes.add(severity, "tool-added", format!("it is new, and {does}")),
    };
}

pub fn compare(old: &Tool<'_>, new: &Tool<'_>, changes: &mut Changes<'_>) {
    let (Some((old_server, before)), Some((new_server, after))) = (old.declared, new.declared) else {
        return compare_entries(old, new, changes);
    };
    super::parts::compare([(old_server, before), (new_server, after)], changes);
    effects(before, after, changes);
    access(before, after, changes);
    guards(&old.contract["guards"], &new.contract["guards"], after, changes);
    errors([(old_server, before), (new_server, after)], changes);
    if (before.storage, after.storage) == (Storage::Shared, Storage::Own) && after.effect != Effect::Read {
        changes.add(Risky, "guard-dropped", "with `own` storage it runs at most once, and no longer exactly once");
    }
    for (purpose, was) in added_fields(before) {
        if let Some((_, is)) = added_fields(after).find(|(other, is)| *other == purpose && *is != was) {
            changes.add(Breaking, "field-renamed", format!("the result field `{was}` is renamed to `{is}`"));
        }
    }
    if before.timeout != after.timeout {
        let message = format!("its time-out went from {:?} to {:?}", before.timeout, after.timeout);
        changes.add(Safe, "timeout-changed", message);
    }
    let [was, is] = [before, after].map(|tool| tool.max_result_bytes.filter(|_| tool.is_tool()));
    if was != is {
        let [from, to] = [was, is].map(|most| most.map_or("none".to_owned(), |most| format!("{most} bytes")));
        let message = format!("the limit on its result went from {from} to {to}");
        changes.add(Risky, "result-limit-changed", message);
    }
    let differs = |key: &str| old.contract[key] != new.contract[key];
    if differs("deprecated") {
        let message = new.contract["deprecated"]["hint"].as_str().unwrap_or("it is no longer deprecated");
        changes.add(Safe, "deprecation-changed", message);
    }
    let texts = |tool: &model::Tool| {
        ([&tool.description, &tool.title].map(|text| text.as_deref().cloned()), tool.icons.clone())
    };
    let reworded = |code: &String| {
        new.contract["errors"].get(code).is_some_and(|error| {
            ["message", "hint", "retry", "next"].iter().any(|key| error[key] != old.contract["errors"][code][key])
        })
    };
    let errors =
        old.contract["errors"].as_object().into_iter().flat_map(|errors| errors.keys()).filter(|code| reworded(code));
    let parts = [("description or title", texts(before) != texts(after)), ("next step", differs("next"))];
    let parts = parts.into_iter().filter(|(_, differs)| *differs).map(|(part, _)| part.to_owned());
    for part in parts.chain(errors.map(|code| format!("error `{code}`"))) {
        changes.add(Safe, WORDING, format!("its {part} changed"));
    }
}

/// The result fields that the runtime may add, by purpose.
fn added_fields(tool: &model::Tool) -> impl Iterator<Item = (&str, &str)> {
    tool.result.fields().iter().filter(|field| field.role == Role::Runtime).map(|field| {
        let renamed = tool.result_names.iter().find(|(_, wire)| **wire == *field.name);
        (renamed.map_or(field.name.as_str(), |(purpose, _)| purpose), field.name.as_str())
    })
}

fn effects(old: &model::Tool, new: &model::Tool, changes: &mut Changes<'_>) {
    if old.effect != new.effect {
        let rule = if new.effect < old.effect { "effect-weakened" } else { "effect-raised" };
        changes.add(Risky, rule, format!("its effect went from `{}` to `{}`", old.effect, new.effect));
    }
    let step = |approval| match approval {
        Some(Approval::Operator) => "an operator's approval",
        Some(Approval::Human) => "a person's approval",
        Some(Approval::Confirm) | None => "a confirmation",
    };
    if new.approval > old.approval {
        changes.add(Breaking, "step-added", format!("it now needs {}", step(new.approval)));
    } else if new.approval < old.approval {
        let message = format!("it now runs without {}", step(new.approval.and(old.approval)));
        changes.add(Risky, "approval-weakened", message);
    }
    match (old.idempotent, new.idempotent) {
        (false, true) => _ = changes.add(Risky, "idempotent-added", "it is now `idempotent`, so a retry runs again"),
        (true, false) => _ = changes.add(Safe, "guard-added", "it is no longer `idempotent`"),
        _ => {}
    }
    if old.external != new.external {
        let message = format!("it is {} `external`", if new.external { "now" } else { "no longer" });
        changes.add(Risky, "external-changed", message);
    }
}

fn access(old: &model::Tool, new: &model::Tool, changes: &mut Changes<'_>) {
    if old.permission != new.permission {
        if let Some(permission) = &old.permission {
            changes.add(Risky, "permission-dropped", format!("it no longer needs `{permission}`"));
        }
        if let Some(permission) = &new.permission {
            changes.add(Breaking, "permission-added", format!("it now needs `{permission}`"));
        }
    }
    if old.toolset() != new.toolset() {
        let (old, new) = (old.toolset(), new.toolset());
        let message = format!("it moved from the toolset `{old}` to `{new}`, so other connections see it");
        changes.add(Risky, "toolset-changed", message);
    }
}

fn guards(old: &Value, new: &Value, tool: &model::Tool, changes: &mut Changes<'_>) {
    let keys = |guards: &Value, pointer: &str| {
        let mut keys: Vec<_> =
            guards.pointer(pointer)?.as_array().into_iter().flatten().map(Value::to_string).collect();
        keys.sort();
        Some(keys)
    };
    for (pointer, guard) in [
        ("/target/version", "version check"),
        ("/create/duplicate/key", "check for duplicates"),
        ("/page", "paging"),
        ("/batch", "count of its batch"),
    ] {
        match (keys(old, pointer), keys(new, pointer)) {
            (Some(_), None) => _ = changes.add(Risky, "guard-dropped", format!("its {guard} is gone")),
            (None, Some(_)) => _ = changes.add(Safe, "guard-added", format!("its {guard} is new")),
            (old, new) if old != new => _ = changes.add(Risky, "guard-changed", format!("its {guard} has another key")),
            _ => {}
        }
    }
    if old.pointer("/create/update") != new.pointer("/create/update") && new.get("create").is_some() {
        changes.add(Safe, WORDING, "a duplicate points to another update tool");
    }
    let required = |guards| keys(guards, "/batch/filter/required");
    let (was, is) = (required(old), required(new));
    for field in tool.subject.filter().into_iter().flat_map(|filter| &filter.fields) {
        let name = Value::from(field.name.as_str()).to_string();
        if was.as_ref().is_some_and(|was| !was.contains(&name)) && is.as_ref().is_some_and(|is| is.contains(&name)) {
            changes.add(Breaking, "argument-required", format!("its filter now needs `{}`", field.name));
        }
    }
}

fn errors([(old_server, old), (new_server, new)]: [(&Server, &model::Tool); 2], changes: &mut Changes<'_>) {
    let details = |server, error: &model::Error| {
        surface::marked(server, &Type::object(error.fields.clone(), error.code.span), Use::Output)
    };
    for before in old_server.errors_of(old) {
        match new_server.errors_of(new).find(|after| *after.code == *before.code) {
            Some(after) => {
                let noun = format!("`{}` detail", before.code);
                compare_output(&details(old_server, before), &details(new_server, after), &noun, changes);
            }
            None => _ = changes.add(Safe, "error-removed", format!("it no longer fails with `{}`", before.code)),
        }
    }
    for after in
        new_server.errors_of(new).filter(|after| old_server.errors_of(old).all(|before| *before.code != *after.code))
    {
        changes.add(Safe, "error-added", format!("it can now fail with `{}`", after.code));
    }
}

fn hints(tool: &Tool<'_>) -> [bool; 4] {
    let [reads, destroys, repeats, is_open] =
        HINTS.map(|(hint, usual)| tool.entry()["annotations"][hint].as_bool().unwrap_or(usual));
    // Two of them say nothing of a read.
    [reads, destroys && !reads, repeats || reads, is_open]
}

/// A `tools/list` tells of its effects only in hints.
fn compare_entries(old: &Tool<'_>, new: &Tool<'_>, changes: &mut Changes<'_>) {
    let (before, after) = (hints(old), hints(new));
    for (index, (hint, _)) in HINTS.iter().enumerate().filter(|(index, _)| before[*index] != after[*index]) {
        if before[0] == after[0] || [0, 3].contains(&index) {
            changes.add(Risky, "hint-changed", format!("`{hint}` went from {} to {}", before[index], after[index]));
        }
    }
    let texts = |tool: &Tool<'_>| {
        let title = tool.entry().get("title").or(tool.entry()["annotations"].get("title"));
        [title, tool.entry().get("description")].map(|text| text.and_then(Value::as_str).unwrap_or_default().to_owned())
    };
    if texts(old) != texts(new) {
        changes.add(Safe, WORDING, "its description or title changed");
    }
}
