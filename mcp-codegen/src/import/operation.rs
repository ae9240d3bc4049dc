//! One OpenAPI operation as a tool: a flat input, an output, and errors that say what to do.

use std::collections::HashSet;

use heck::ToSnakeCase;
use mcp_contract::JsonObject;
use serde_json::{Value, json};

use super::{Importer, dialect, openapi::followed};
use crate::{emit::present, names};

/// Status, code and hint. The built-in codes cannot be declared, so these differ from them.
const ERRORS: &[(&str, &str, &str)] = &[
    ("400", "bad_request", "Correct the arguments, and call again."),
    ("401", "unauthenticated", "Tell the user that the server's credential was refused."),
    ("403", "forbidden", "Tell the user. No other call gets around this."),
    ("404", "no_such_record", "Look the id up; it cannot be guessed."),
    ("409", "in_conflict", "Read the present state before trying again."),
    ("410", "gone", "Tell the user."),
    ("412", "precondition_failed", "Read the present state before trying again."),
    ("422", "unprocessable", "Correct the arguments, and call again."),
    ("429", "too_many_requests", "Wait a while, then make the same call again."),
    ("4XX", "refused", "Correct the arguments, or tell the user."),
];

/// The service sets these, and a model never does.
const OWN_HEADERS: [&str; 4] = ["accept", "authorization", "content-type", "idempotency-key"];

pub struct Operation<'a> {
    pub id: String,
    pub method: &'static str,
    pub path: &'a str,
    pub item: &'a Value,
    pub written: &'a Value,
    pub document: &'a Value,
}

#[derive(Default)]
struct Arguments {
    schemas: JsonObject,
    required: Vec<String>,
    /// For whoever writes the handler: where each goes in the request.
    places: JsonObject,
    /// The Rust names of those so far.
    taken: HashSet<String>,
    numbers: names::Numbering,
}

impl<'a> Operation<'a> {
    pub fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.written["tags"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// Its own replace those of its path.
    fn parameters(&self) -> Vec<&'a Value> {
        let listed = |holder: &'a Value| {
            holder["parameters"].as_array().into_iter().flatten().map(|it| followed(it, self.document))
        };
        let is_replaced =
            |shared: &Value| listed(self.written).any(|own| own["name"] == shared["name"] && own["in"] == shared["in"]);
        listed(self.item).filter(|shared| !is_replaced(shared)).chain(listed(self.written)).collect()
    }

    fn is_credential(&self, name: &str, place: &str) -> bool {
        let mut schemes =
            self.document["components"]["securitySchemes"].as_object().into_iter().flat_map(|all| all.values());
        let is_named = |scheme: &Value| {
            scheme["in"] == place && scheme["name"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        place == "cookie"
            || (place == "header" && OWN_HEADERS.contains(&&*name.to_lowercase()))
            || schemes.any(is_named)
    }

    /// The fields of an object, less those that are marked as for the other direction.
    fn fields(&self, schema: &Value, other_way: &str) -> Option<JsonObject> {
        let mut object = dialect::inline(schema, self.document);
        let is_plain = !object.contains_key("anyOf") && dialect::is_expressible(&object);
        let Some(Value::Object(fields)) = object.get_mut("properties").filter(|_| is_plain) else { return None };
        let unwanted: Vec<Value> =
            fields.iter().filter(|(_, field)| field[other_way] == true).map(|(name, _)| json!(name)).collect();
        fields.retain(|_, field| field[other_way] != true);
        if let Some(Value::Array(required)) = object.get_mut("required") {
            required.retain(|name| !unwanted.contains(name));
        }
        object.retain(|keyword, _| ["properties", "required"].contains(&keyword.as_str()));
        Some(object)
    }
}

impl Arguments {
    fn add(&mut self, wire: &str, place: &str, schema: Value, is_required: bool) {
        let is_plain = wire.starts_with(|first: char| first.is_ascii_alphabetic())
            && wire.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let wish =
            if is_plain { wire.to_owned() } else { wire.replace(|it: char| !it.is_ascii(), " ").to_snake_case() };
        let is_free = !self.taken.contains(&names::field(&wish));
        let wish = if wish.starts_with(char::is_alphabetic) && is_free { wish } else { format!("{place}_{wish}") };
        let name = self.numbers.unique(wish.trim_end_matches('_'), |name| self.taken.insert(names::field(name)));
        self.required.extend(is_required.then(|| name.clone()));
        self.places.insert(name.clone(), if name == wire { place.into() } else { format!("{place} {wire}").into() });
        self.schemas.insert(name, schema);
    }
}

impl Importer {
    pub(super) fn operation(&mut self, operation: &Operation<'_>, name: &str, rust_name: Option<String>) -> Value {
        let (written, Arguments { schemas, required, places, .. }) =
            (operation.written, self.arguments(operation, name));
        let entry = json!({
            "name": name,
            "title": written["summary"].as_str().filter(|_| written["description"].is_string()),
            "description": written["description"].as_str().or(written["summary"].as_str()).map(str::trim),
            "annotations": {"readOnlyHint": matches!(operation.method, "get" | "head"), "destructiveHint": operation.method == "delete"},
            "inputSchema": {"properties": schemas, "required": required},
            "outputSchema": self.response(operation, name),
        });
        let call = format!("{} {}", operation.method.to_uppercase(), operation.path);
        let tag = operation.tags().next().map(ToSnakeCase::to_snake_case);
        let toolset = tag.filter(|tag| tag.is_ascii() && (1..=64).contains(&tag.len()));
        let known = present([
            ("toolset", toolset.into()),
            ("errors", errors(operation)),
            ("x-http", present([("call", call.into()), ("arguments", places.into())])),
        ]);
        let known = known.as_object().cloned().unwrap_or_default();
        let mut tool = self.tool(&entry, rust_name, Some(operation.document), known);
        if written["deprecated"] == true {
            self.note(name, "the API has deprecated it");
        }
        if entry["outputSchema"].is_null() {
            tool.as_object_mut().and_then(|keys| keys.shift_remove("output"));
        }
        tool
    }

    fn arguments(&mut self, operation: &Operation<'_>, at: &str) -> Arguments {
        let mut arguments = Arguments::default();
        for parameter in operation.parameters() {
            let (Some(name), Some(place)) = (parameter["name"].as_str(), parameter["in"].as_str()) else {
                self.note(at, "a parameter has no name or is in another file, and is left out");
                continue;
            };
            if operation.is_credential(name, place) {
                self.note(at, format!("the {place} `{name}` is for the service to send, and is no argument"));
                continue;
            }
            let schema = described(parameter.get("schema").or(schema_in(parameter)), parameter);
            arguments.add(name, place, schema, parameter["required"] == true || place == "path");
        }
        let body = followed(&operation.written["requestBody"], operation.document);
        let Some(schema) = schema_in(body) else {
            if !body.is_null() {
                self.note(at, "its body is neither JSON nor a form; take a `path`, or leave the tool out");
            }
            return arguments;
        };
        match operation.fields(schema, "readOnly") {
            Some(object) => {
                let required = object.get("required").and_then(Value::as_array).into_iter().flatten();
                let required: HashSet<_> = required.filter_map(Value::as_str).collect();
                for (name, field) in object["properties"].as_object().into_iter().flatten() {
                    arguments.add(name, "body", field.clone(), required.contains(name.as_str()));
                }
            }
            None => {
                self.note(at, "its body is no plain object, so it is one argument");
                arguments.add("body", "whole body", described(Some(schema), body), body["required"] == true);
            }
        }
        arguments
    }

    /// The schema of its first success, as an object; null if that has no content.
    fn response(&mut self, operation: &Operation<'_>, at: &str) -> Value {
        let responses = operation.written["responses"].as_object().into_iter().flatten();
        let successes =
            responses.filter(|(status, _)| status.starts_with('2')).map(|(_, it)| followed(it, operation.document));
        let Some(success) =
            successes.into_iter().find(|it| it["content"].as_object().is_some_and(|all| !all.is_empty()))
        else {
            return Value::Null;
        };
        let wrapped = |name: &str, schema: &Value| json!({"properties": {name: schema}, "required": [name]});
        let Some(schema) = schema_in(success) else {
            self.note(at, "its response is not JSON, and is returned as `text`; for a picture or a file, use `blocks`");
            return wrapped("text", &json!({"type": "string"}));
        };
        let is_list = dialect::inline(schema, operation.document).get("type").is_some_and(|kind| kind == "array");
        operation
            .fields(schema, "writeOnly")
            .map_or_else(|| wrapped(if is_list { "items" } else { "result" }, schema), Into::into)
    }
}

fn schema_in(holder: &Value) -> Option<&Value> {
    let content = holder["content"].as_object()?;
    let of = |kind: &str| content.iter().find(|(media, _)| media.contains(kind))?.1.get("schema");
    of("json").or_else(|| of("x-www-form-urlencoded")).or_else(|| of("*/*"))
}

fn described(schema: Option<&Value>, holder: &Value) -> Value {
    let mut schema = schema.and_then(Value::as_object).cloned().unwrap_or_default();
    schema.extend(holder.get("description").map(|text| ("description".to_owned(), text.clone())));
    schema.into()
}

fn errors(operation: &Operation<'_>) -> Value {
    let responses = operation.written["responses"].as_object().into_iter().flatten();
    let error = |(status, response): (&String, &Value)| {
        let known = ERRORS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(status));
        let (code, hint) = known
            .map_or((format!("http_{}", status.to_snake_case()), "Tell the user."), |(_, code, hint)| {
                ((*code).to_owned(), hint)
            });
        let said = followed(response, operation.document)["description"].as_str();
        let said = said.map(str::trim).filter(|text| text.contains(' '));
        let message = said
            .map_or_else(|| format!("The API answered {status}."), |text| text.replace('{', "{{").replace('}', "}}"));
        (code, present([("message", message.into()), ("hint", hint.into()), ("retry", (status == "429").into())]))
    };
    responses.filter(|(status, _)| status.starts_with('4') && status.is_ascii()).map(error).collect()
}
