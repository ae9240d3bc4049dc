//! What a tool may do, and what guards it: all of a contract but its schemas and words.

use mcp_contract::Guards;
use serde_json::{Value, json};

use super::{
    change::{Changes, risky_if},
    routine,
    surface::Tool,
    unknown,
};
use crate::{
    compile::model::{
        self, Approval, Role, Server,
        Severity::{Breaking, Risky, Safe},
        Storage,
    },
    rules::changes::Rule,
};

/// Each with the value that the protocol takes when it is absent.
const HINTS: [(&str, bool); 4] =
    [("readOnlyHint", false), ("destructiveHint", true), ("idempotentHint", false), ("openWorldHint", true)];

pub fn compare_guards(old: &Tool<'_>, new: &Tool<'_>, changes: &mut Changes<'_>) {
    let (Some((_, before)), Some((server, after))) = (old.declared, new.declared) else {
        return compare_hints(old, new, changes);
    };
    effects(before, after, changes);
    routine::compare(before, after, changes);
    access(before, after, server, changes);
    guards(&old.contract["guards"], &new.contract["guards"], after, changes);
    if let (Some(was), Some(is)) = (before.subject.entity(), after.subject.entity())
        && was != is
    {
        changes.add(Risky, Rule::GuardChanged, format!("it acts on `{is}` in place of `{was}`"));
    }
}

pub fn compare_settings(sides: [(&Server, &model::Tool); 2], changes: &mut Changes<'_>) {
    let [(old_server, before), (server, after)] = sides;
    // A setting that the tool takes from its server is one change, however many tools it reaches.
    let mut inherited = |is_inherited: bool, compare: &dyn Fn(&mut Changes<'_>)| match is_inherited {
        true => changes.within(Some(&server.name), server.name.span, |changes| compare(changes)),
        false => compare(changes),
    };
    let storages = [before.storage, after.storage];
    inherited(storages == [old_server.storage, server.storage], &|changes| match storages {
        _ if !(before.writes() && after.writes()) => {}
        [Storage::Shared, Storage::Own] => {
            let message = "storage went from `shared` to `own`, so a write no longer runs exactly once";
            changes.add(Risky, Rule::GuardDropped, message);
        }
        [Storage::Own, Storage::Shared] => {
            _ = changes.add(Safe, Rule::GuardAdded, "storage went from `own` to `shared`")
        }
        _ => {}
    });
    let limits = [before, after].map(|tool| tool.max_result_bytes.filter(|_| tool.is_tool()));
    inherited(limits == [old_server.max_result_bytes, server.max_result_bytes], &|changes| {
        let [from, to] = limits.map(|most| most.map_or("none".to_owned(), |most| format!("{most} bytes")));
        let [was, is] = limits.map(|most| most.unwrap_or(usize::MAX));
        if was != is {
            let message = format!("the limit on a result went from {from} to {to}");
            changes.add(risky_if(is < was), Rule::ResultLimitChanged, message);
        }
    });
    for (purpose, was) in added_fields(before) {
        if let Some((_, is)) = added_fields(after).find(|(other, is)| *other == purpose && *is != was) {
            changes.add(Breaking, Rule::FieldRenamed, format!("the result field `{was}` is renamed to `{is}`"));
        }
    }
    if before.timeout != after.timeout {
        let message = format!("its time-out went from {:?} to {:?}", before.timeout, after.timeout);
        changes.add(Safe, Rule::TimeoutChanged, message);
    }
    unknown::report("its icons", [&json!(before.icons), &json!(after.icons)], Rule::AddressChanged, changes);
}

/// The result fields that the runtime may add, by purpose.
fn added_fields(tool: &model::Tool) -> impl Iterator<Item = (&str, &str)> {
    tool.result.fields().iter().filter(|field| field.role == Role::Runtime).map(|field| {
        let renamed = tool.result_names.iter().find(|(_, wire)| **wire == *field.name);
        (renamed.map_or(field.name.as_str(), |(purpose, _)| purpose), field.name.as_str())
    })
}

fn effects(old: &model::Tool, new: &model::Tool, changes: &mut Changes<'_>) {
    let lifetimes = [old, new].map(|tool| {
        let approval_ms = tool.approval_timeout.map(|timeout| timeout.as_secs() * 1000);
        Guards { confirm: tool.approval, approval_ms, ..Guards::default() }.lifetime_ms()
    });
    if old.effect != new.effect {
        let rule = if new.effect < old.effect { Rule::EffectWeakened } else { Rule::EffectRaised };
        changes.add(Risky, rule, format!("its effect went from `{}` to `{}`", old.effect, new.effect));
    } else if old.is_destructive() != new.is_destructive() {
        let message = format!("`destructiveHint` went from {} to {}", old.is_destructive(), new.is_destructive());
        changes.add(Risky, Rule::HintChanged, message);
    }
    let step = |approval| match approval {
        Some(Approval::Operator) => "an operator's approval",
        Some(Approval::Human) => "a person's approval",
        Some(Approval::Confirm) | None => "a confirmation",
    };
    if new.approval > old.approval {
        changes.add(Breaking, Rule::StepAdded, format!("it now needs {}", step(new.approval)));
    } else if new.approval < old.approval {
        let message = format!("it now runs without {}", step(new.approval.and(old.approval)));
        changes.add(Risky, Rule::ApprovalWeakened, message);
    }
    match (old.needs_second_person, new.needs_second_person) {
        (false, true) => _ = changes.add(Breaking, Rule::StepAdded, "its approver must now be a second person"),
        (true, false) => _ = changes.add(Risky, Rule::ApprovalWeakened, "whoever asks can now approve it too"),
        _ => {}
    }
    // A stricter approval has a wait of its own.
    if old.approval == new.approval && lifetimes[0] != lifetimes[1] {
        let [from, to] = lifetimes.map(|ms| jiff::SignedDuration::from_millis(ms.cast_signed()));
        let message = format!("its wait for an approver went from {from:#} to {to:#}");
        changes.add(risky_if(to > from), Rule::ApprovalTimeoutChanged, message);
    }
    match (old.idempotent, new.idempotent) {
        (false, true) => _ = changes.add(Risky, Rule::IdempotentAdded, "it is now `idempotent`, so a retry runs again"),
        (true, false) => _ = changes.add(Safe, Rule::GuardAdded, "it is no longer `idempotent`"),
        _ => {}
    }
    if old.external != new.external {
        let message = format!("it is {} `external`", if new.external { "now" } else { "no longer" });
        changes.add(Risky, Rule::ExternalChanged, message);
    }
}

fn access(old: &model::Tool, new: &model::Tool, server: &Server, changes: &mut Changes<'_>) {
    if old.permission != new.permission {
        // When a permission is renamed, every tool that named it changes.
        let gone = old.permission.as_deref().filter(|permission| !server.permissions.contains_key(*permission));
        changes.within(gone, new.name.span, |changes| {
            if let Some(was) = &old.permission {
                let is = new.permission.as_ref().map_or("no permission".to_owned(), |is| format!("`{is}`"));
                changes.add(Risky, Rule::PermissionDropped, format!("it needs {is} in place of `{was}`"));
            }
            if let Some(is) = &new.permission {
                changes.add(Breaking, Rule::PermissionAdded, format!("callers without `{is}` are now refused"));
            }
        });
    }
    if old.toolset() != new.toolset() {
        let (old, new) = (old.toolset(), new.toolset());
        let message = format!("it moved from the toolset `{old}` to `{new}`, so other connections see it");
        changes.add(Risky, Rule::ToolsetChanged, message);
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
            (Some(_), None) => _ = changes.add(Risky, Rule::GuardDropped, format!("its {guard} is gone")),
            (None, Some(_)) => _ = changes.add(Safe, Rule::GuardAdded, format!("its {guard} is new")),
            (Some(old), Some(new)) if old != new => {
                let message = format!("the key of its {guard} went from {} to {}", old.join(", "), new.join(", "));
                changes.add(Risky, Rule::GuardChanged, message);
            }
            _ => {}
        }
    }
    match [old, new].map(|guards| guards.pointer("/create/duplicate").map(|guard| guard["separate"].is_null())) {
        [Some(true), Some(false)] => {
            changes.add(
                Risky,
                Rule::GuardDropped,
                "its key is no longer unique, so a model can ask for a second record",
            );
        }
        [Some(false), Some(true)] => _ = changes.add(Safe, Rule::GuardAdded, "its key is now unique"),
        _ => {}
    }
    match [old, new].map(|guards| guards.get("batch").map(|batch| batch["skip_unknown"] == true)) {
        [Some(false), Some(true)] => {
            changes.add(Risky, Rule::GuardDropped, "its batch now runs without the handles that are not found");
        }
        [Some(true), Some(false)] => {
            changes.add(Breaking, Rule::ArgumentNarrowed, "one handle that is not found now refuses its whole batch");
        }
        _ => {}
    }
    let required = |guards| keys(guards, "/batch/filter/required");
    let (was, is) = (required(old), required(new));
    for field in tool.subject.filter().into_iter().flat_map(|filter| &filter.fields) {
        let name = Value::from(field.name.as_str()).to_string();
        match [&was, &is].map(|names| names.as_ref().map(|names| names.contains(&name))) {
            [Some(false), Some(true)] => {
                changes.add(Breaking, Rule::ArgumentRequired, format!("its filter now needs `{}`", field.name));
            }
            [Some(true), Some(false)] => {
                let message = format!("its filter no longer needs `{}`", field.name);
                changes.add(risky_if(tool.writes()), Rule::ArgumentWidened, message);
            }
            _ => {}
        }
    }
}

/// Whether it only reads, may destroy, can be repeated and reaches outside.
pub fn hints(tool: &Tool<'_>) -> [bool; 4] {
    let [reads, destroys, repeats, is_open] =
        HINTS.map(|(hint, usual)| tool.entry()["annotations"][hint].as_bool().unwrap_or(usual));
    // Two of them say nothing of a read.
    [reads, destroys && !reads, repeats || reads, is_open]
}

/// A `tools/list` tells of its effects only in hints.
fn compare_hints(old: &Tool<'_>, new: &Tool<'_>, changes: &mut Changes<'_>) {
    let (before, after) = (hints(old), hints(new));
    for (index, (hint, _)) in HINTS.iter().enumerate().filter(|(index, _)| before[*index] != after[*index]) {
        if before[0] == after[0] || [0, 3].contains(&index) {
            changes.add(Risky, Rule::HintChanged, format!("`{hint}` went from {} to {}", before[index], after[index]));
        }
    }
}
