//! Fills the `{placeholders}` of messages and next steps. The generator has checked their syntax.

use mcp_contract::{
    NextTemplate,
    schema::escape_pointer,
    template::{Piece, pieces, sole_placeholder},
};
use serde_json::Value;

use crate::api::{NextStep, Shown};

pub fn text(template: &str, values: &Shown) -> String {
    let filled = pieces(template).map(|piece| match piece {
        Piece::Text(text) | Piece::Stray(text) => text.to_owned(),
        Piece::Placeholder(path) => look_up(path, values).as_ref().map_or_else(|| "(none)".to_owned(), display),
    });
    filled.collect()
}

pub fn next_step(template: &NextTemplate, values: &Shown) -> NextStep {
    let arguments = template.arguments.iter();
    NextStep {
        tool: template.tool.clone(),
        arguments: arguments.filter_map(|(name, value)| Some((name.clone(), fill(value, values)?))).collect(),
        hint: template.hint.as_deref().map(|hint| text(hint, values)),
    }
}

/// `None` for a placeholder with no value, whose argument is then left out.
fn fill(template: &Value, values: &Shown) -> Option<Value> {
    Some(match template {
        Value::String(template) => match sole_placeholder(template) {
            Some(path) => look_up(path, values)?,
            None => text(template, values).into(),
        },
        Value::Array(items) => items.iter().filter_map(|item| fill(item, values)).collect(),
        Value::Object(fields) => {
            fields.iter().filter_map(|(name, field)| Some((name.clone(), fill(field, values)?))).collect()
        }
        scalar => scalar.clone(),
    })
}

fn look_up(path: &str, values: &Shown) -> Option<Value> {
    let pointer: String = path.split('.').map(|name| format!("/{}", escape_pointer(name))).collect();
    values.as_argument(&pointer).filter(|value| !value.is_null())
}

pub fn display(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(display).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
