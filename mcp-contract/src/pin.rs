//! A pin records what an upstream's tool was when someone reviewed it. It is a short hash for each fact about the tool:
//! its description, its hints, and each of its arguments.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

fn hash(mut fact: Value) -> String {
    fact.sort_all_objects();
    Sha256::digest(fact.to_string())[..5].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Each with whether a call depends on it whatever it sends. `tool` is an entry of `tools/list`.
fn facts(tool: &Value) -> Vec<(String, bool)> {
    let (schema, hints) = (&tool["inputSchema"], &tool["annotations"]);
    let words: Vec<_> = tool["description"].as_str().unwrap_or_default().split_whitespace().collect();
    let hints = json!([hints["readOnlyHint"] == true, hints["destructiveHint"] == true]);
    let arguments = schema["properties"].as_object().into_iter().flatten().map(|(name, argument)| {
        let is_required =
            schema["required"].as_array().is_some_and(|required| required.contains(&name.as_str().into()));
        let named = argument.to_string().contains("$ref").then(|| [&schema["$defs"], &schema["definitions"]]);
        (hash(json!([name, is_required, argument, named])), is_required)
    });
    [(hash(json!(words)), true), (hash(hints), true)].into_iter().chain(arguments).collect()
}

pub fn of(tool: &Value) -> String {
    facts(tool).into_iter().map(|(hash, _)| hash).collect::<Vec<_>>().join(" ")
}

/// What has changed that matters. A new optional argument does not, since it is never sent.
pub fn change(pin: &str, tool: &Value) -> Option<&'static str> {
    let (pinned, present) = (pin.split_whitespace().collect::<Vec<_>>(), facts(tool));
    match pinned.iter().position(|pinned| present.iter().all(|(hash, _)| hash != pinned)) {
        Some(0) => Some("its description has changed"),
        Some(1) => Some("its hints about what it does have changed"),
        Some(_) => Some("an argument has changed or is gone"),
        None => present
            .iter()
            .any(|(hash, is_needed)| *is_needed && !pinned.contains(&hash.as_str()))
            .then_some("it has a new required argument"),
    }
}
