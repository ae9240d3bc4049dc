//! The contracts of the tools that the runtime itself implements.

use serde_json::{Value, json};

use super::contract::{annotations, or_error};
use crate::model::{CONFIRM_ACTION, DEFAULT_TIMEOUT, Effect, LIST_RECENT_CHANGES, Server, schema};

pub fn contracts(server: &Server) -> impl Iterator<Item = (&str, Value)> {
    let recent = server.writes().then(|| (LIST_RECENT_CHANGES, list_recent_changes()));
    confirm_action(server).map(|contract| (CONFIRM_ACTION, contract)).into_iter().chain(recent)
}

/// It can do whatever any two-step tool does, so it has the gravest of their effects.
fn confirm_action(server: &Server) -> Option<Value> {
    let confirmed = || server.tools.values().filter(|tool| tool.approval.is_some());
    let effect = confirmed().map(|tool| tool.effect).max()?;
    let entry = json!({
        "name": CONFIRM_ACTION,
        "description": "Carries out an action that another tool previewed, and returns its result. \
            Call it only after the user has seen that preview and agreed.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "confirm_token": {"type": "string", "description": "From the preview."},
                "confirm_summary": {"type": "string", "description": "From the preview, word for word."},
            },
            "required": ["confirm_token", "confirm_summary"],
            "additionalProperties": false,
        },
        "outputSchema": or_error(json!({
            "type": "object",
            "properties": {"tool": {"type": "string"}, "result": {"type": "object"}},
            "required": ["tool", "result"],
            "additionalProperties": false,
        })),
        "annotations": annotations(effect, true, false, confirmed().any(|tool| tool.reaches_outside())),
    });
    Some(contract(effect, entry))
}

fn list_recent_changes() -> Value {
    let change = json!({
        "type": "object",
        "properties": {
            "at": schema::time(),
            "tool": {"type": "string"},
            "outcome": {"type": "string", "enum": ["ok", "partly_done", "outcome_unknown"]},
            "handles": {"type": "array", "items": {"type": "string"}},
            "operation": {"type": "string"},
        },
        "required": ["at", "tool", "outcome", "handles", "operation"],
        "additionalProperties": false,
    });
    let limit = json!({"type": "integer", "minimum": 1, "maximum": 100, "description": "The most changes to return.", "default": 20});
    let entry = json!({
        "name": LIST_RECENT_CHANGES,
        "description": "Lists what this connection has changed, newest first. Use it to learn whether a write went through.",
        "inputSchema": {"type": "object", "properties": {"limit": limit}, "additionalProperties": false},
        "outputSchema": or_error(json!({
            "type": "object",
            "properties": {"items": {"type": "array", "items": change}},
            "required": ["items"],
            "additionalProperties": false,
        })),
        "annotations": annotations(Effect::Read, false, true, false),
    });
    contract(Effect::Read, entry)
}

fn contract(effect: Effect, entry: Value) -> Value {
    json!({"generated": super::notice(), "effect": effect, "timeout_ms": DEFAULT_TIMEOUT.as_millis(), "tool": entry})
}
