//! Input schemas in the subsets that some models' APIs take. Calls are still validated against the contract's own schema, so
//! each form here leads only to arguments that the engine understands: it takes a null for an absent argument, and JSON text
//! for an object.

use std::sync::Arc;

use mcp_contract::Contract;
use serde_json::{Value, json};

use crate::{JsonObject, engine::LEAVE_OUT};

/// The form in which a server advertises its tools' input schemas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Schemas {
    /// JSON Schema, as in the contracts.
    #[default]
    Standard,
    /// For OpenAI's strict mode: every field is required, and null stands for one that is left out.
    #[value(name = "openai")]
    OpenAi,
    /// For the Gemini API: no `additionalProperties`, `$ref` or numeric `enum`.
    Gemini,
}

const COMMON: &str = "type title description pattern minimum maximum minItems maxItems x-mcp-header";
const OPENAI: &str = "enum const exclusiveMinimum exclusiveMaximum multipleOf";
const OPENAI_FORMATS: &str = "date-time time date duration email hostname ipv4 ipv6 uuid";
const GEMINI: &str = "minLength maxLength default";

/// One form, for one tool.
#[derive(Clone, Copy)]
struct Adapter {
    form: Schemas,
    /// Whether the tool takes a null for an absent argument.
    drops_nulls: bool,
}

impl Schemas {
    pub(crate) fn adapt(self, schema: &Arc<JsonObject>, contract: &Contract) -> Arc<JsonObject> {
        match self {
            Self::Standard => schema.clone(),
            form => Adapter { form, drops_nulls: !contract.edits() }.root(schema),
        }
    }
}

impl Adapter {
    fn root(self, schema: &JsonObject) -> Arc<JsonObject> {
        let mut root = self.object(schema);
        // The usual converters of both APIs refuse `$ref`, so a recursive value is passed as text.
        root.extend(schema.get("$defs").map(|definitions| {
            ("description".to_owned(), format!("The `$defs` that descriptions refer to: {definitions}").into())
        }));
        root.into()
    }

    fn value(self, schema: &Value) -> Value {
        let keywords = schema.as_object().cloned().unwrap_or_default();
        let (kind, branches) =
            (schema["type"].as_str(), schema.get("anyOf").or(schema.get("oneOf")).and_then(Value::as_array));
        let has_fields = schema["properties"].as_object().is_some_and(|fields| !fields.is_empty());
        let mut adapted = match (kind, branches, schema.get("$ref")) {
            (_, _, Some(reference)) => return as_text(schema, &json!({"$ref": reference})),
            (None, Some(branches), _) => json!({"anyOf": branches.iter().map(|it| self.value(it)).collect::<Value>()}),
            (Some("object"), ..) if !has_fields || schema["additionalProperties"].is_object() => {
                let mut shape = keywords;
                shape.retain(|keyword, _| !["type", "title", "description"].contains(&keyword.as_str()));
                return as_text(schema, &shape.into());
            }
            (Some("object"), ..) => return self.object(&keywords).into(),
            (Some(_), ..) => return self.plain(keywords),
            // Neither API has a schema for any value at all.
            (None, ..) => {
                let listed = schema["type"]
                    .as_array()
                    .cloned()
                    .unwrap_or_else(|| ["string", "number", "boolean"].map(Value::from).into());
                json!({"anyOf": listed.iter().map(|kind| self.value(&json!({"type": kind}))).collect::<Value>()})
            }
        };
        schema.get("description").into_iter().for_each(|text| adapted["description"] = text.clone());
        schema.get("default").into_iter().for_each(|default| explain(&mut adapted, &format!("Default: {default}.")));
        adapted
    }

    /// A string, number, boolean or array. A rule that the API does not take moves into the description.
    fn plain(self, mut keywords: JsonObject) -> Value {
        let items =
            (keywords["type"] == "array").then(|| self.value(&keywords.shift_remove("items").unwrap_or_default()));
        let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
        let is_taken = |keyword: &str, value: &Value| match (self.form, keyword) {
            (Schemas::OpenAi, "format") => value.as_str().is_some_and(|format| is_in(OPENAI_FORMATS, format)),
            (Schemas::OpenAi, _) => is_in(COMMON, keyword) || is_in(OPENAI, keyword),
            (_, "format") => value == "date-time",
            (_, "enum") => value.as_array().is_some_and(|values| values.iter().all(Value::is_string)),
            _ => is_in(COMMON, keyword) || is_in(GEMINI, keyword),
        };
        let (taken, moved): (JsonObject, JsonObject) =
            keywords.into_iter().partition(|(key, value)| is_taken(key, value));
        let mut adapted = Value::Object(taken);
        items.into_iter().for_each(|items| adapted["items"] = items);
        moved.iter().for_each(|(keyword, value)| explain(&mut adapted, &format!("{keyword}: {value}.")));
        adapted
    }

    fn object(self, schema: &JsonObject) -> JsonObject {
        let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
        let fields = schema.get("properties").and_then(Value::as_object).into_iter().flatten().map(|(name, field)| {
            let is_optional = self.form == Schemas::OpenAi && !required.iter().any(|required| required == name);
            (name.clone(), if is_optional { self.optional(field) } else { self.value(field) })
        });
        let fields: JsonObject = fields.collect();
        let mut adapted = JsonObject::from_iter([("type".to_owned(), "object".into())]);
        adapted.extend(schema.get_key_value("description").map(|(key, text)| (key.clone(), text.clone())));
        let required = if self.form == Schemas::OpenAi {
            fields.keys().map(|name| name.as_str().into()).collect()
        } else {
            required
        };
        adapted.insert("properties".to_owned(), fields.into());
        adapted.extend(
            (self.form == Schemas::OpenAi || !required.is_empty()).then(|| ("required".to_owned(), required.into())),
        );
        adapted.extend((self.form == Schemas::OpenAi).then(|| ("additionalProperties".to_owned(), false.into())));
        adapted
    }

    /// Strict mode has no optional fields, so the model needs a value that says "not given". Where null has a meaning of its
    /// own, such as clearing a field, that value cannot be null.
    fn optional(self, field: &Value) -> Value {
        let mut adapted = self.value(field);
        // A client drops a tool whose header argument has more than one type, so this argument must always be given.
        if field.get("x-mcp-header").is_some() {
            return adapted;
        }
        let description = adapted.as_object_mut().and_then(|keywords| keywords.shift_remove("description"));
        let mut branches = adapted["anyOf"].as_array().cloned().unwrap_or_else(|| vec![adapted]);
        let null_has_meaning = !self.drops_nulls
            || branches.iter().any(|branch| branch["type"] == "null")
            || field.get("type").or(field.get("anyOf")).or(field.get("$ref")).is_none();
        branches.push(match null_has_meaning {
            true => json!({
                "type": "object",
                "properties": {LEAVE_OUT: {"type": "boolean", "enum": [true]}},
                "required": [LEAVE_OUT],
                "additionalProperties": false,
            }),
            false => json!({"type": "null"}),
        });
        let mut adapted = json!({"anyOf": branches});
        description.into_iter().for_each(|text| adapted["description"] = text);
        if null_has_meaning {
            explain(&mut adapted, &format!("To leave it out, pass {}, and not null.", json!({LEAVE_OUT: true})));
        }
        adapted
    }
}

fn as_text(schema: &Value, shape: &Value) -> Value {
    let mut adapted = json!({"type": "string"});
    schema.get("description").into_iter().for_each(|text| adapted["description"] = text.clone());
    explain(&mut adapted, &format!("The JSON text of a value that fits {shape}."));
    adapted
}

fn explain(schema: &mut Value, sentence: &str) {
    schema["description"] =
        format!("{} {sentence}", schema["description"].as_str().unwrap_or_default()).trim_start().into();
}
