//! The many ways in which JSON Schema says one thing, reduced to one way.

mod all_of;

use mcp_contract::{
    JsonObject,
    schema::{MAX_INTEGER, references, target, whole},
};
use serde_json::{Value, json};

use crate::compile::{model::FORMATS, resolve::check_pattern};

/// These say nothing of a value.
const INERT: &[&str] =
    &["$schema", "$id", "$comment", "$defs", "definitions", "readOnly", "writeOnly", "example", "xml", "discriminator"];

/// These constrain a value in ways that the spec's language has no key for.
const BEYOND_THE_LANGUAGE: &[&str] = &[
    "allOf",
    "not",
    "if",
    "prefixItems",
    "contains",
    "patternProperties",
    "propertyNames",
    "minProperties",
    "maxProperties",
    "dependentRequired",
    "dependentSchemas",
];

/// These take a number, which some generators write in quotes.
const BOUNDS: &[&str] = &[
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];

/// A bound on `$ref`s that lead to `$ref`s.
const MAX_HOPS: usize = 16;

/// As `normalise`, with a `$ref` at the top replaced by what it points to.
pub fn inline(schema: &Value, document: &Value) -> JsonObject {
    let mut source = normalise(schema, document);
    for _ in 0..MAX_HOPS {
        let Some(target) = source.get("$ref").and_then(Value::as_str).and_then(|name| target(name, document)) else {
            break;
        };
        source.shift_remove("$ref");
        source = normalise(target, document).into_iter().chain(source).collect();
    }
    source
}

/// The top level of `schema` with at most one `type`, null as `nullable: true`, `anyOf` for every
/// choice between types, and bounds as draft 2020-12 has them.
pub fn normalise(schema: &Value, document: &Value) -> JsonObject {
    normalise_within(schema, document, MAX_HOPS)
}

fn normalise_within(schema: &Value, document: &Value, hops: usize) -> JsonObject {
    let mut source = schema.as_object().cloned().unwrap_or_default();
    source.retain(|keyword, value| !INERT.contains(&keyword.as_str()) && (keyword != "nullable" || *value == true));
    if let Some(branches) = source.get("oneOf").filter(|_| !source.contains_key("anyOf")).cloned() {
        source.shift_remove("oneOf");
        source.insert("anyOf".to_owned(), branches);
    }
    for (keyword, null) in [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({"type": "null"}))] {
        // OpenAPI 3.0 has no null type, so its generators write a branch that says only `nullable`.
        let has_null_type = |choice: &Value| {
            let choice = choice["$ref"].as_str().and_then(|reference| target(reference, document)).unwrap_or(choice);
            let is_only = |keyword: &str, value: Value| choice[keyword].as_array().is_some_and(|all| *all == [value]);
            choice["type"] == "null"
                || is_only("type", "null".into())
                || is_only("enum", Value::Null)
                || *choice == json!({"nullable": true})
        };
        let is_null = |choice: &Value| *choice == null || (null.is_object() && has_null_type(choice));
        if let Some(Value::Array(choices)) =
            source.get_mut(keyword).filter(|choices| choices.as_array().is_some_and(|all| all.len() > 1))
            && choices.iter().any(is_null)
        {
            choices.retain(|choice| !is_null(choice));
            source.insert("nullable".to_owned(), true.into());
        }
    }
    if let Some([sole]) = source.get("anyOf").and_then(Value::as_array).map(Vec::as_slice).filter(|_| hops > 0) {
        let inner = normalise_within(sole, document, hops - 1);
        source.shift_remove("anyOf");
        source = inner.into_iter().chain(source).collect();
    }
    for (_, bound) in source.iter_mut().filter(|(keyword, _)| BOUNDS.contains(&keyword.as_str())) {
        if let Some(number) = bound.as_str().and_then(|text| text.trim().parse().ok()) {
            *bound = Value::Number(number);
        }
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(is_exclusive) = source.get(exclusive).and_then(Value::as_bool) {
            source.shift_remove(exclusive);
            let value = is_exclusive.then(|| source.shift_remove(bound)).flatten();
            source.extend(value.map(|value| (exclusive.to_owned(), value)));
        }
    }
    if hops > 0 {
        // Halved, so that parts which name one another cannot multiply the work.
        all_of::merge(&mut source, document, |part| normalise_within(part, document, hops / 2));
    }
    split_types(&mut source);
    join_constants(&mut source);
    if let Some(kind) = implied_type(&source).filter(|_| !source.contains_key("type")) {
        source.insert("type".to_owned(), kind.into());
    }
    source
}

/// A list of types is an `anyOf`, each branch with the keywords of its own type.
fn split_types(source: &mut JsonObject) {
    let Some(Value::Array(kinds)) = source.get("type").cloned() else { return };
    source.shift_remove("type");
    if let [kind] = &kinds[..] {
        source.insert("type".to_owned(), kind.clone());
    } else if !source.contains_key("anyOf") && !source.contains_key("enum") {
        let keywords = |kind: &Value| keywords_of(kind.as_str().unwrap_or_default()).iter().copied();
        let branch = |kind: &Value| {
            let own = keywords(kind).filter_map(|keyword| Some((keyword, source.get(keyword)?.clone())));
            [("type", kind.clone())].into_iter().chain(own).collect::<Value>()
        };
        let branches = kinds.iter().map(branch).collect();
        source.retain(|keyword, _| !kinds.iter().flat_map(keywords).any(|own| own == keyword));
        source.insert("anyOf".to_owned(), branches);
    }
}

/// A choice between bare strings is an `enum`.
fn join_constants(source: &mut JsonObject) {
    let constant = |branch: &Value| {
        let is_bare = branch.as_object()?.keys().all(|keyword| keyword == "const" || keyword == "type");
        branch.get("const").filter(|value| is_bare && value.is_string()).cloned()
    };
    let branches = source.get("anyOf").and_then(Value::as_array);
    if let Some(values) = branches.and_then(|branches| branches.iter().map(constant).collect::<Option<Value>>()) {
        source.shift_remove("anyOf");
        source.insert("enum".to_owned(), values);
    }
}

fn implied_type(source: &JsonObject) -> Option<&'static str> {
    let listed = source.get("enum").and_then(Value::as_array).map(Vec::as_slice);
    if let Some(values) = listed.or(source.get("const").map(std::slice::from_ref)) {
        return ["string", "boolean", "integer", "number"]
            .into_iter()
            .find(|kind| values.iter().all(|value| is_of(kind, value)));
    }
    let keys = [("properties", "object"), ("additionalProperties", "object"), ("items", "array")];
    keys.into_iter().find(|(keyword, _)| source.contains_key(*keyword)).map(|(_, kind)| kind)
}

fn is_of(kind: &str, value: &Value) -> bool {
    match kind {
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64(),
        "number" => value.is_number(),
        _ => false,
    }
}

fn keywords_of(kind: &str) -> &'static [&'static str] {
    match kind {
        "string" => &["enum", "const", "minLength", "maxLength", "pattern", "format"],
        "integer" | "number" => {
            &["enum", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "format"]
        }
        "boolean" => &["enum", "const"],
        "array" => &["items", "minItems", "maxItems", "uniqueItems"],
        "object" => &["properties", "required", "additionalProperties"],
        _ => &[],
    }
}

/// Whether the spec's language can say all that `source` demands.
pub fn is_expressible(source: &JsonObject) -> bool {
    let kind = source.get("type").and_then(Value::as_str);
    let is_untyped_constraint = |keyword: &str| {
        kind.is_none()
            && ["string", "integer", "array", "object"].iter().any(|kind| keywords_of(kind).contains(&keyword))
    };
    let mixes_union = source.contains_key("anyOf") && source.contains_key("properties");
    let lists_other_values =
        |keyword: &str| ["enum", "const"].contains(&keyword) && matches!(kind, Some("array" | "object"));
    kind != Some("null")
        && !mixes_union
        && !source.keys().any(|keyword| {
            BEYOND_THE_LANGUAGE.contains(&keyword.as_str())
                || is_untyped_constraint(keyword)
                || lists_other_values(keyword)
        })
}

/// Removes and returns the constraints that the spec can hold. What stays is to be reported.
pub fn take_constraints(source: &mut JsonObject, kind: &str) -> JsonObject {
    let mut taken = JsonObject::new();
    for &keyword in keywords_of(kind) {
        let Some(value) = source.get(keyword) else { continue };
        let text = value.as_str().unwrap_or_default();
        let is_past_integers =
            kind == "integer" && value.as_f64().is_some_and(|bound| bound.abs() > MAX_INTEGER as f64);
        let carried = match keyword {
            // `uint32` and its like name a width in the server's language.
            "format" if kind != "string" || text == "password" => None,
            "format" if !FORMATS.contains(&text) => continue,
            "pattern" if !value.is_string() || check_pattern(text).is_err() => continue,
            "const" if !is_of(kind, value) => continue,
            "enum" => {
                let mut values: Vec<_> =
                    value.as_array().into_iter().flatten().filter(|value| is_of(kind, value)).cloned().collect();
                let mut seen = std::collections::HashSet::new();
                values.retain(|value| seen.insert(value.to_string()));
                if values.is_empty() {
                    continue;
                }
                Some(values.into())
            }
            "minLength" | "maxLength" | "minItems" | "maxItems"
                if whole(value).as_u64().is_none_or(|count| count > u32::MAX.into()) =>
            {
                continue;
            }
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" if !value.is_number() => continue,
            "multipleOf" if value.as_f64().is_none_or(|step| step <= 0.0) => continue,
            "uniqueItems" if !value.is_boolean() => continue,
            _ if is_past_integers => continue,
            _ => Some(whole(value)),
        };
        source.shift_remove(keyword);
        taken.extend(carried.map(|value| (keyword.to_owned(), value)));
    }
    taken
}

/// All that a `$ref` means, so that two definitions are shared only if what they name is equal too.
pub fn origin(reference: &str, document: &Value, keeps_defaults: bool) -> String {
    let root = json!({"$ref": reference});
    let reached = references([&root], |inner| target(inner, document));
    json!([reference, reached, keeps_defaults && reached.values().flatten().any(|it| has_default(it))]).to_string()
}

fn has_default(schema: &Value) -> bool {
    match schema {
        Value::Array(items) => items.iter().any(has_default),
        Value::Object(keywords) => keywords.contains_key("default") || keywords.values().any(has_default),
        _ => false,
    }
}
