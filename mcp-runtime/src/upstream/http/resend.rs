//! The body of a write to an API that replaces whole records, and would take a field that is not sent for one to clear.

use mcp_contract::Binding;
use serde_json::{Value, json};

/// The `loaded` record, with the binding's own `body` laid over it.
pub fn merged(binding: &Binding, loaded: Option<&Value>, body: Value) -> Value {
    let Some((resend, loaded)) = binding.resend.as_ref().zip(loaded) else { return body };
    let mut record = loaded.clone();
    record.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, _| !resend.except.contains(name)));
    let mut whole =
        resend.into.rsplit('.').filter(|step| !step.is_empty()).fold(record, |inner, step| json!({step: inner}));
    lay_over(&mut whole, body, binding.body.as_ref().unwrap_or(&json!({})));
    whole
}

/// An object that the `template` spells out is merged. An argument replaces the whole value at its place.
fn lay_over(old: &mut Value, new: Value, template: &Value) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) if template.is_object() => {
            for (name, value) in new {
                lay_over(old.entry(&name).or_insert(Value::Null), value, &template[&name]);
            }
        }
        (old, new) => *old = new,
    }
}
