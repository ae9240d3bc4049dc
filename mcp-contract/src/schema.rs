//! The JSON Schemas of a contract, and the validators that enforce them.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

pub use jsonschema::Validator;
use jsonschema::{Draft, PatternOptions};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::IgnoredAny};
use serde_json::Value;

use crate::JsonObject;

/// The largest integer that JavaScript does not round.
pub const MAX_INTEGER: i64 = (1 << 53) - 1;

/// The schema of a tool's input or output. [`Contract::parse`](crate::Contract::parse) leaves it in the contract's
/// text until it is used.
#[derive(Clone, Default, PartialEq)]
pub struct Schema {
    object: OnceLock<Arc<JsonObject>>,
    text: &'static str,
    /// The keys that lead to it in `text`.
    path: Vec<&'static str>,
}

impl Schema {
    pub(crate) fn read_later(&mut self, text: &'static str, path: Vec<&'static str>) {
        (self.text, self.path) = (text, path);
    }

    /// A schema that cannot be read, such as one nested too deeply, admits no value.
    pub fn object(&self) -> &Arc<JsonObject> {
        self.object.get_or_init(|| {
            let document = serde_json::from_str(self.text).unwrap_or_default();
            match self.path.iter().fold(document, |mut outer: Value, key| outer[key].take()) {
                Value::Object(keywords) => keywords.into(),
                _ => JsonObject::from_iter([("not".to_owned(), JsonObject::new().into())]).into(),
            }
        })
    }

    pub fn to_value(&self) -> Value {
        Value::Object(JsonObject::clone(self.object()))
    }
}

impl From<Value> for Schema {
    fn from(schema: Value) -> Self {
        let Value::Object(keywords) = schema else { return Self::default() };
        Self { object: Arc::new(keywords).into(), ..Self::default() }
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.object().serialize(serializer)
    }
}

/// Only checks that there is an object. Read a contract with [`Contract::parse`](crate::Contract::parse).
impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BTreeMap::<String, IgnoredAny>::deserialize(deserializer).map(|_| Self::default())
    }
}

/// Compiles `schema` as the runtime enforces it.
pub fn validator(mut schema: Value) -> Result<Validator, String> {
    bound_integers(&mut schema);
    jsonschema::options()
        .with_draft(Draft::Draft202012)
        .should_validate_formats(true)
        .with_pattern_options(PatternOptions::regex())
        .build(&schema)
        .map_err(|error| error.to_string())
}

/// `1.0` as `1`, and any other value as it is.
pub fn whole(value: &Value) -> Value {
    let whole = value.as_f64().filter(|number| number.fract() == 0.0 && number.abs() <= MAX_INTEGER as f64);
    whole.map_or_else(|| value.clone(), |number| (number as i64).into())
}

/// The branch by which a number may come as a string of its digits, which JavaScript does not round.
pub fn digits(kind: &str) -> Value {
    serde_json::json!({"type": "string", "pattern": if kind == "integer" { "^-?[0-9]+$" } else { "^-?[0-9.]+$" }})
}

/// Takes those branches out again.
pub fn without_digits(schema: &mut Value) {
    if let Some([number, text]) = schema["anyOf"].as_array().map(Vec::as_slice)
        && number.get("format").is_some()
        && number["type"].as_str().is_some_and(|kind| kind != "string" && *text == digits(kind))
    {
        let number = number.as_object().cloned().unwrap_or_default();
        if let Some(keywords) = schema.as_object_mut() {
            keywords.shift_remove("anyOf");
            keywords.extend(number);
        }
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(without_digits),
        Value::Object(keywords) => keywords.values_mut().for_each(without_digits),
        _ => {}
    }
}

/// One key as a part of a JSON pointer.
pub fn escape_pointer(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

/// Every integer has these bounds, so advertising them would only cost tokens.
fn bound_integers(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if keywords.get("type").is_some_and(|kind| kind == "integer") {
        keywords.entry("minimum").or_insert((-MAX_INTEGER).into());
        keywords.entry("maximum").or_insert(MAX_INTEGER.into());
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(named)) => named.values_mut().for_each(bound_integers),
            ("anyOf", Value::Array(branches)) => branches.iter_mut().for_each(bound_integers),
            ("items" | "additionalProperties", inner) => bound_integers(inner),
            _ => {}
        }
    }
}

/// What a `$ref` within `document` points to.
pub fn target<'a>(reference: &str, document: &'a Value) -> Option<&'a Value> {
    document.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
}

/// Each `$ref` within the `roots`, however far, with what `resolve` says that it points to.
pub fn references<'a>(
    roots: impl IntoIterator<Item = &'a Value>,
    resolve: impl Fn(&str) -> Option<&'a Value>,
) -> BTreeMap<&'a str, Option<&'a Value>> {
    let (mut reached, mut pending) = (BTreeMap::new(), Vec::from_iter(roots));
    while let Some(value) = pending.pop() {
        if let Some(reference) = value["$ref"].as_str().filter(|reference| !reached.contains_key(reference)) {
            pending.extend(*reached.entry(reference).or_insert(resolve(reference)));
        }
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(value.as_object().into_iter().flat_map(JsonObject::values));
    }
    reached
}
