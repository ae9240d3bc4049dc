//! A client that answers whatever a tool under test asks.

use mcp_contract::{Approval, Contract, is_approval, sample::scalar};
use serde_json::{Value, json};

use super::{Era, Profile};

pub(super) fn profile(era: Era, contract: &Contract) -> Profile {
    if contract.asks.is_empty() && contract.uses.is_empty() {
        return era.offering(json!({}));
    }
    // Where a tool needs a person's yes, the checks give or withhold it themselves.
    let approval = if contract.guards.confirm >= Some(Approval::Human) { "cancel" } else { "accept" };
    answering(era, json!({"action": approval}))
}

/// Gives `approval` as its answer when it is asked to approve an action.
pub(super) fn answering(era: Era, approval: Value) -> Profile {
    era.offering(json!({"elicitation": {}, "sampling": {}, "roots": {}})).answering(move |question| {
        match question["params"]["requestedSchema"]["properties"].as_object() {
            Some(_) if is_approval(question) => approval.clone(),
            Some(fields) => {
                let content = fields.iter().map(|(name, field)| (name.as_str(), made_up(field)));
                json!({"action": "accept", "content": content.collect::<Value>()})
            }
            None if question["method"] == "roots/list" => json!({"roots": [{"uri": "file:///sample"}]}),
            None => json!({"role": "assistant", "model": "sample", "content": {"type": "text", "text": "A sample."}}),
        }
    })
}

fn made_up(field: &Value) -> Value {
    match field.get("items") {
        Some(item) => (0..field["minItems"].as_u64().unwrap_or(1) as usize).map(|at| choice(item, at)).collect(),
        None => choice(field, 0),
    }
}

fn choice(schema: &Value, variant: usize) -> Value {
    scalar(schema["oneOf"].get(variant).or(schema["anyOf"].get(variant)).unwrap_or(schema), variant)
}
