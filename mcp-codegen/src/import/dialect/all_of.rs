//! The parts of an `allOf` as one schema, which takes just what all of them take.

use std::collections::HashSet;

use mcp_contract::JsonObject;
use serde_json::{Value, json};

/// These describe a value without constraining it, so the last word stands.
const ANNOTATIONS: &[&str] =
    &["description", "title", "default", "deprecated", "examples", "externalDocs", "nullable", "format"];

fn is_annotation(keyword: &str) -> bool {
    ANNOTATIONS.contains(&keyword) || super::INERT.contains(&keyword) || keyword.starts_with("x-")
}

/// What no keyword of one schema can say, such as a second pattern, stays in its `allOf`. `normalise` is for each part.
pub fn merge(source: &mut JsonObject, document: &Value, normalise: impl Fn(&Value) -> JsonObject) {
    let Some(Value::Array(mut listed)) = source.get("allOf").cloned() else { return };
    source.shift_remove("allOf");
    let constrains = |part: &Value| {
        part.as_object().is_some_and(|part| !part.keys().all(|keyword| is_annotation(keyword) && keyword != "format"))
    };
    // A type that is only described anew keeps its name.
    if listed.iter().filter(|part| constrains(part)).count() == 1
        && source.keys().all(|it| is_annotation(it) || it == "type")
    {
        *source = listed.iter().flat_map(normalise).chain(std::mem::take(source)).collect();
        return;
    }
    let (mut parts, mut seen) = (Vec::new(), HashSet::new());
    // Taken from the end, and each part before its own parts, so `parts` is in reverse.
    while let Some(mut part) = listed.pop() {
        let inner = part.as_object_mut().and_then(|part| part.shift_remove("allOf"));
        let mut part = normalise(&part);
        let reference = part.get("$ref").and_then(Value::as_str).map(str::to_owned);
        if let Some(target) = reference.as_ref().and_then(|reference| super::target(reference, document)) {
            part.shift_remove("$ref");
            listed.extend(seen.insert(reference).then(|| target.clone()));
        }
        listed.extend(inner.and_then(|inner| serde_json::from_value::<Vec<Value>>(inner).ok()).unwrap_or_default());
        parts.push(part);
    }
    let mut typed = parts.iter().filter(|part| part.contains_key("type")).peekable();
    let takes_null =
        source.contains_key("nullable") || typed.peek().is_some() && typed.all(|it| it.contains_key("nullable"));
    let (own, mut apart) = (std::mem::take(source), Vec::new());
    for (keyword, value) in parts.into_iter().rev().chain([own]).flatten().filter(|(keyword, _)| keyword != "nullable")
    {
        match source.get(&keyword).map_or(Some(value.clone()), |first| both(&keyword, first, &value)) {
            Some(both) => _ = source.insert(keyword, both),
            None => apart.push(json!({keyword: value})),
        }
    }
    source.extend(takes_null.then(|| ("nullable".to_owned(), true.into())));
    source.extend((!apart.is_empty()).then(|| ("allOf".to_owned(), apart.into())));
}

/// The value of `keyword` that demands both.
fn both(keyword: &str, first: &Value, second: &Value) -> Option<Value> {
    let tighter = |is_first: fn(f64, f64) -> bool| {
        Some(if is_first(first.as_f64()?, second.as_f64()?) { first } else { second }.clone())
    };
    match (keyword, first, second) {
        _ if first == second || is_annotation(keyword) => Some(second.clone()),
        ("minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties", ..) => tighter(|a, b| a > b),
        ("maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties", ..) => tighter(|a, b| a < b),
        ("type", ..) if [first, second].iter().all(|kind| *kind == "integer" || *kind == "number") => {
            Some("integer".into())
        }
        ("required", Value::Array(first), Value::Array(second)) => {
            Some(first.iter().chain(second.iter().filter(|name| !first.contains(name))).cloned().collect())
        }
        ("enum", Value::Array(first), Value::Array(second)) => {
            Some(first.iter().filter(|value| second.contains(value)).cloned().collect::<Vec<_>>())
                .filter(|it| !it.is_empty())
                .map(Into::into)
        }
        ("properties", Value::Object(first), Value::Object(second)) => {
            let mut fields = first.clone();
            for (name, field) in second {
                fields.insert(name.clone(), first.get(name).map_or(field.clone(), |it| of_both(it, field)));
            }
            Some(fields.into())
        }
        ("additionalProperties", Value::Bool(false), _) | ("additionalProperties", _, Value::Bool(false)) => {
            Some(false.into())
        }
        ("items" | "additionalProperties", ..) => Some(of_both(first, second)),
        _ => None,
    }
}

fn of_both(first: &Value, second: &Value) -> Value {
    // A subtype that links to another named type narrows the link. Merging the two might never end.
    if first == second || first.get("$ref").and(second.get("$ref")).is_some() {
        return second.clone();
    }
    json!({"allOf": [first, second]})
}
