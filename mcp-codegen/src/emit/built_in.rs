//! The contracts of the tools that the runtime itself implements.

use mcp_contract::{Annotations, Contract, Listing, TIME_PARTS};
use serde_json::{Value, json};

use super::contract::{annotations, or_error, required};
use crate::compile::model::{CONFIRM_ACTION, DEFAULT_TIMEOUT, Effect, LIST_RECENT_CHANGES, Server, schema};

pub fn contracts(server: &Server) -> impl Iterator<Item = (&str, Contract)> {
    let capped = || Contract { max_result_bytes: server.max_result_bytes, ..list_recent_changes(server) };
    let recent = server.records_calls().then(|| (LIST_RECENT_CHANGES, capped()));
    confirm_action(server).map(|contract| (CONFIRM_ACTION, contract)).into_iter().chain(recent)
}

/// It can do whatever any two-step tool does, so it has the gravest of their effects. It always uses up a token.
fn confirm_action(server: &Server) -> Option<Contract> {
    let confirmed = || server.tools.values().filter(|tool| tool.approval.is_some());
    let effect = confirmed().map(|tool| tool.effect).max()?.max(Effect::SilentWrite);
    let description = "Carries out an action that another tool previewed, and returns its result. \
        Call it only after the user has seen that preview and agreed.";
    let input = closed([
        ("confirm_token", json!({"type": "string", "description": "From the preview."})),
        ("confirm_summary", json!({"type": "string", "description": "From the preview, word for word."})),
    ]);
    let output = closed([("tool", json!({"type": "string"})), ("result", json!({"type": "object"}))]);
    let hints = annotations(
        effect,
        confirmed().any(|tool| tool.writes()),
        false,
        confirmed().any(|tool| tool.reaches_outside()),
    );
    let limits: Option<Vec<_>> = confirmed().map(|tool| tool.max_result_bytes).collect();
    // Each result is held to its own tool's limit. This one is for errors, and leaves room for the preview that one may hold.
    let max_result_bytes = limits.and_then(|limits| limits.into_iter().max()).map(|most| most + 1000);
    Some(Contract {
        max_result_bytes,
        ..contract(CONFIRM_ACTION, description, effect, [input, or_error(server, output)], hints)
    })
}

fn list_recent_changes(server: &Server) -> Contract {
    let text = || json!({"type": "string"});
    let change = closed([
        ("at", schema::time(&TIME_PARTS)),
        ("tool", text()),
        ("outcome", json!({"type": "string", "enum": ["ok", "accepted", "partly_done", "outcome_unknown"]})),
        ("handles", json!({"type": "array", "items": text()})),
        ("operation", text()),
    ]);
    let limit = json!({"type": "integer", "minimum": 1, "maximum": 100, "description": "The most changes to return.", "default": 20});
    let mut description =
        "Lists what this connection has changed, newest first. Use it to learn whether a write went through."
            .to_owned();
    let input = json!({"type": "object", "properties": {"limit": limit}, "additionalProperties": false});
    let list = |item| json!({"type": "array", "items": if server.lean { json!({"type": "object"}) } else { item }});
    let mut output = closed([("items", list(change))]);
    if server.tools.values().any(|tool| tool.approval.is_some()) {
        description += " Its `actions` say what became of the previews that needed an approval.";
        output["properties"]["actions"] = list(pending_action());
    }
    let hints = annotations(Effect::Read, false, true, false);
    contract(LIST_RECENT_CHANGES, &description, Effect::Read, [input, or_error(server, output)], hints)
}

fn pending_action() -> Value {
    let text = || json!({"type": "string"});
    let statuses =
        ["awaiting_approval", "approved", "rejected", "confirmed", "expired", "replaced", "refused", "outcome_unknown"];
    let mut action =
        closed([("pending_action", text()), ("tool", text()), ("status", json!({"type": "string", "enum": statuses}))]);
    action["properties"]["summary"] = text();
    action["properties"]["reason"] = text();
    action
}

fn closed<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let mut schema = required(fields);
    schema["additionalProperties"] = false.into();
    schema
}

fn contract(name: &str, about: &str, effect: Effect, [input, output]: [Value; 2], hints: Annotations) -> Contract {
    let tool = Listing {
        name: name.to_owned(),
        description: Some(about.to_owned()),
        input_schema: input.into(),
        output_schema: Some(output.into()),
        annotations: Some(hints),
        ..Listing::default()
    };
    Contract { tool, ..Contract::new(super::NOTICE, effect, DEFAULT_TIMEOUT) }
}
