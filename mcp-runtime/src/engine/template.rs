//! Fills the `{placeholders}` of messages and next steps. The generator has checked their syntax.

use mcp_contract::NextTemplate;
use serde_json::Value;

use crate::api::NextStep;

pub(crate) fn text(template: &str, values: &Value) -> String {
    let mut filled = String::new();
    let mut rest = template;
    while let Some(at) = rest.find(['{', '}']) {
        filled.push_str(&rest[..at]);
        let (brace, after) = rest[at..].split_at(1);
        if let Some(after) = after.strip_prefix(brace) {
            filled.push_str(brace);
            rest = after;
            continue;
        }
        let (path, after) = after.split_once('}').unwrap_or((after, ""));
        filled.push_str(&look_up(path, values).map_or_else(|| "(none)".to_owned(), display));
        rest = after;
    }
    filled + rest
}

pub(crate) fn next_step(template: &NextTemplate, values: &Value) -> NextStep {
    let arguments = template.arguments.iter();
    NextStep {
        tool: template.tool.clone(),
        arguments: arguments.filter_map(|(name, value)| Some((name.clone(), fill(value, values)?))).collect(),
        hint: template.hint.as_deref().map(|hint| text(hint, values)),
    }
}

/// `None` for a placeholder with no value, whose argument is then left out.
fn fill(template: &Value, values: &Value) -> Option<Value> {
    Some(match template {
        Value::String(template) => match sole_placeholder(template) {
            Some(path) => look_up(path, values)?.clone(),
            None => text(template, values).into(),
        },
        Value::Array(items) => items.iter().filter_map(|item| fill(item, values)).collect(),
        Value::Object(fields) => {
            fields.iter().filter_map(|(name, field)| Some((name.clone(), fill(field, values)?))).collect()
        }
        scalar => scalar.clone(),
    })
}

fn sole_placeholder(template: &str) -> Option<&str> {
    let path = template.strip_prefix('{')?.strip_suffix('}')?;
    (!path.contains(['{', '}'])).then_some(path)
}

fn look_up<'a>(path: &str, values: &'a Value) -> Option<&'a Value> {
    let value = path.split('.').try_fold(values, |value, name| value.get(name))?;
    // A time is shown as an object, but is written and passed back as its `local`.
    let local = value.get("local").filter(|_| value.get("utc").is_some());
    Some(local.unwrap_or(value)).filter(|value| !value.is_null())
}

pub(crate) fn display(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(display).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
