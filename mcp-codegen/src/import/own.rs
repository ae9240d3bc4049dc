//! A server that mcp-codegen generated. What its runtime added is taken off, or it would be added twice.

use mcp_contract::JsonObject;
use serde_json::{Value, json};

use crate::{
    compile::model::{Approval, CONFIRM_ACTION, LIST_RECENT_CHANGES},
    emit,
};

const ADDED_TO_RESULTS: &[&str] = &[
    "next_step",
    "replayed",
    "replay_hint",
    "superseded",
    "dropped_arguments",
    "deprecated",
    "more_content",
    "left_out",
];

fn is_generated(entry: &Value) -> bool {
    let error = &entry["outputSchema"]["anyOf"][1];
    // A lean server's error branch is one that anybody might write, but few write it beside all four hints.
    let is_lean = *error == emit::lean_error() && entry["annotations"].as_object().is_some_and(|it| it.len() == 4);
    is_lean || error["properties"]["error"]["properties"].get("retry_allowed").is_some()
}

pub fn is_built_in(entry: &Value) -> bool {
    is_generated(entry) && [CONFIRM_ACTION, LIST_RECENT_CHANGES].iter().any(|name| entry["name"] == *name)
}

/// Returns the tool's keys that its guards give away. `preview` is a JSON Schema.
pub fn unguard(entry: &mut Value) -> JsonObject {
    let mut known = JsonObject::new();
    if !is_generated(entry) {
        return known;
    }
    let mut output = entry["outputSchema"].take();
    let mut success = output["anyOf"][0].take();
    let with_definitions = |mut schema: Value| {
        output.get("$defs").filter(|_| schema.is_object()).inspect(|all| schema["$defs"] = (*all).clone());
        schema
    };
    if success["properties"]["status"]["const"] == "PREVIEW" {
        for approval in [Approval::Confirm, Approval::Human, Approval::Operator] {
            if let Some(written) =
                entry["description"].as_str().and_then(|text| text.strip_suffix(&emit::steps(approval)))
            {
                entry["description"] = written.trim_end().into();
                known.extend((approval == Approval::Operator).then(|| ("approval".to_owned(), json!(approval))));
            }
        }
        if entry["annotations"]["readOnlyHint"] == true {
            known.entry("approval").or_insert(json!(Approval::Human));
            return known;
        }
        let effect = if entry["annotations"]["openWorldHint"] == true { "notify" } else { "delete" };
        known.insert("effect".to_owned(), effect.into());
        known.insert("preview".to_owned(), with_definitions(success["properties"]["content"].clone()));
        return known;
    }
    if entry["annotations"]["readOnlyHint"] != true {
        known.insert("effect".to_owned(), "silent_write".into());
        let is_replayed = entry["annotations"]["idempotentHint"] != true;
        if let Some(Value::Object(arguments)) = entry.pointer_mut("/inputSchema/properties").filter(|_| is_replayed) {
            arguments.shift_remove("idempotency_key");
        }
    }
    if let Some(Value::Object(fields)) = success.get_mut("properties") {
        fields.retain(|name, _| !ADDED_TO_RESULTS.contains(&name.as_str()));
    }
    entry["outputSchema"] = with_definitions(success);
    known
}
