//! A crate's `README.md`: its tools by effect, with their arguments, errors and cost.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    Contracts, contract,
    tokens::{Cost, TOKENIZER},
};
use crate::compile::{
    model::{Effect, Field, Kind, Name, Part, Server, Tool, Type},
    text::{self, markdown},
};

pub fn render(server: &Server, contracts: &Contracts<'_>) -> String {
    let mut toolsets = BTreeMap::<_, Vec<_>>::new();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (&name, contract) in contracts {
        let (tool, cost) = (server.tools.get(name), Cost::of(&contract["tool"]));
        let part = tool.map_or("tool", |tool| tool.part.word());
        if part == "tool" {
            toolsets.entry(tool.map_or("(built in)", Tool::toolset)).or_default().push(cost);
        }
        let place = (part != "tool", tool.is_none(), tool.map(|tool| tool.effect));
        groups.entry((place, heading(part, place.2))).or_default().push(json!({
            "name": name,
            "part": part,
            "description": markdown(contract[part]["description"].as_str().unwrap_or_default()),
            "cost": cost,
            "declared": tool.map(|tool| declared(server, tool)),
        }));
    }
    let sum = |name: &str, costs: &[Cost]| json!({"name": name, "tools": costs.len(), "cost": costs.iter().copied().sum::<Cost>()});
    let context = json!({
        "notice": super::NOTICE,
        "name": markdown(server.title.as_ref().unwrap_or(&server.name)),
        "version": markdown(&server.version),
        "description": prose(&server.description),
        "tokenizer": TOKENIZER,
        "toolsets": toolsets.iter().map(|(name, costs)| sum(&markdown(name), costs)).collect::<Value>(),
        "total": sum("", &toolsets.values().flatten().copied().collect::<Vec<_>>()),
        "roles": server.roles.iter().map(|(name, held)| json!([name, held.value])).collect::<Value>(),
        "permissions": server.permissions.iter().map(|(name, about)| json!([name, markdown(about)])).collect::<Value>(),
        "env": server.env.iter().map(argument).collect::<Value>(),
        "groups": groups.into_iter().map(|((_, heading), tools)| json!({"heading": heading, "tools": tools})).collect::<Value>(),
    });
    text::render(include_str!("catalogue.md.jinja"), context)
}

fn heading(part: &str, effect: Option<Effect>) -> &'static str {
    match effect {
        _ if part == "resource" => "Resources",
        _ if part == "prompt" => "Prompts",
        Some(Effect::Read) => "Reads",
        Some(Effect::SilentWrite) => "Silent writes",
        Some(Effect::Alert) => "Changes to alerts",
        Some(Effect::Notify) => "Notifications",
        Some(Effect::Wake) => "Wake-ups",
        Some(_) => "Deletes",
        None => "Built in",
    }
}

fn declared(server: &Server, tool: &Tool) -> Value {
    let errors = server.errors_of(tool).map(|error| {
        json!({"code": *error.code, "message": markdown(&error.message), "hint": markdown(contract::hint(error))})
    });
    let mut notes = Vec::new();
    if let Part::Resource { uri, subscribe, .. } = &tool.part {
        let watched = if *subscribe { ", to which a client can subscribe" } else { "" };
        notes.push(format!("At {}{watched}.", markdown(uri)));
    }
    notes.extend(tool.max_result_bytes.filter(|_| tool.is_tool()).map(|most| format!("Returns at most {most} bytes.")));
    let is_unasked = tool.approval == Some(mcp_contract::Approval::Confirm);
    notes.extend(is_unasked.then(|| "A model can confirm it with no person.".to_owned()));
    notes.extend(tool.routine.iter().map(|it| format!("Needs no approval {}.", markdown(&it.lines().join(", ")))));
    notes.extend(tool.pinned.then(|| "Stays in the list when search is on.".to_owned()));
    notes.extend(tool.task.map(|_| "Runs as a task.".to_owned()));
    notes.extend(tool.asks.iter().map(|form| format!("May ask: “{}”", markdown(&server.forms[form.as_str()].message))));
    notes.extend(tool.uses.iter().map(|feature| format!("Uses {feature}, which is deprecated.")));
    notes.extend((!tool.blocks.is_empty()).then(|| format!("May add blocks of {}.", text::quoted(&tool.blocks))));
    json!({
        "notes": notes,
        "permission": tool.permission,
        "toolset": tool.toolset,
        "arguments": tool.input.fields().iter().map(argument).collect::<Value>(),
        "errors": errors.collect::<Value>(),
    })
}

fn argument(field: &Field) -> Value {
    let needed = match &field.default {
        Some(default) => format!("default {}", markdown(&default.to_string())),
        None if field.optional => "optional".to_owned(),
        None => "required".to_owned(),
    };
    let description = prose(&field.ty.description);
    json!({"name": markdown(&field.name), "type": markdown(&spell(&field.ty)), "needed": needed, "description": description})
}

fn spell(ty: &Type) -> String {
    let kind = match &ty.kind {
        Kind::Enum(values) => values.join(", "),
        Kind::Array(item) => format!("array of {}", spell(item)),
        Kind::AnyOf(branches) => branches.iter().map(spell).collect::<Vec<_>>().join(" or "),
        Kind::Handle(entity) => format!("{entity} handle"),
        kind => kind.word().to_owned(),
    };
    if ty.nullable { format!("{kind} or null") } else { kind }
}

fn prose(text: &Option<Name>) -> String {
    text.as_ref().map(|text| markdown(text)).unwrap_or_default()
}
