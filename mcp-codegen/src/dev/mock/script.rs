//! What a mock answers: the spec's examples, and otherwise values that fit the types.

use mcp_contract::{
    JsonObject,
    sample::{Amount, LISTED, bytes, sample},
    schema::validator,
};
use mcp_runtime::{Contents, Messages, Untrusted, private::Typed};
use serde_json::{Value, json};

use crate::compile::{
    model::{
        Kind, Part, Server, Subject, Tool, Type,
        schema::{self, Schemas, Use},
    },
    names,
};

pub struct Script {
    pub result: Value,
    pub preview: Option<Value>,
    pub cases: Vec<Case>,
}

/// The outcome of a call that has these arguments.
pub struct Case {
    pub arguments: JsonObject,
    /// A result, or `{code, fields}`.
    pub outcome: Result<Value, Value>,
}

pub fn script(server: &Server, tool: &Tool) -> Script {
    let result = match tool.part {
        _ if tool.is_structured() => counted(tool, fitting(server, &tool.result, 0)),
        Part::Prompt => json!(Messages::new().user(format!("A sample of {}.", tool.name))),
        _ => json!(Contents::from(format!("A sample of {}.", tool.name))),
    };
    let cases = tool.examples.iter().filter_map(|example| {
        let outcome = match (&example.error, &example.result) {
            (Some(code), _) => {
                let declared = server.errors_of(tool).find(|error| *error.code == **code);
                let fields = declared.map(|error| fitting(server, &Type::object(error.fields.clone(), code.span), 0));
                Err(json!({"code": **code, "fields": fields}))
            }
            (None, part) => Ok(overlay(result.clone(), part.as_ref()?)),
        };
        Some(Case { arguments: example.arguments.value.clone(), outcome })
    });
    Script { cases: cases.collect(), preview: tool.preview.as_ref().map(|preview| fitting(server, preview, 0)), result }
}

/// A sample page is the only one, so its total is its length.
fn counted(tool: &Tool, mut result: Value) -> Value {
    if let Subject::List { has_total: true, .. } = tool.subject {
        let [items, total] = ["items", "total"].map(|name| tool.result_names.get(name).map_or(name, String::as_str));
        result[total] = result[items].as_array().map_or(0, Vec::len).into();
    }
    result
}

/// An example states only part of its result.
fn overlay(sample: Value, part: &Value) -> Value {
    match (sample, part) {
        (Value::Object(mut whole), Value::Object(fields)) => {
            for (name, field) in fields {
                let sample = whole.entry(name).or_insert(Value::Null);
                *sample = overlay(sample.take(), field);
            }
            whole.into()
        }
        (Value::Array(samples), Value::Array(items)) => {
            let sample = |index| samples.get(index).or(samples.first()).cloned().unwrap_or_default();
            items.iter().enumerate().map(|(index, item)| overlay(sample(index), item)).collect()
        }
        _ => part.clone(),
    }
}

/// A sample with its optional fields, unless one of them has a raw schema that the sample does not meet.
pub fn fitting(server: &Server, ty: &Type, variant: usize) -> Value {
    let schema = Schemas::for_samples(server, ty, narrow);
    let fits = |full: &Value| validator(schema::of(server, ty, Use::Output)).is_ok_and(|schema| schema.is_valid(full));
    sample(&schema, Amount::Full, variant)
        .filter(fits)
        .or_else(|| sample(&schema, Amount::Least, variant))
        .unwrap_or_default()
}

/// Samples of the kinds that a schema describes only loosely.
fn narrow(server: &Server, kind: &Kind) -> Option<Value> {
    let numbered = |text: &dyn Fn(usize) -> String| (1..=LISTED).map(text).collect();
    let samples: Value = match kind {
        Kind::Handle(entity) => {
            let prefix = server.entities[entity].prefix.clone().unwrap_or_else(|| names::singular(entity));
            numbered(&|number| format!("{prefix}_{number}"))
        }
        Kind::Money(amounts) => numbered(&|number| amounts.near(number * 10).to_string()),
        Kind::Bytes { most } => json!([bytes((*most).min(8) as usize, 0)]),
        Kind::Version => json!(["v1"]),
        Kind::Untrusted { .. } => json!([Typed::Untrusted.tag(json!(Untrusted::<2000>::from("A sample.")))]),
        Kind::Time => {
            let time = json!({
                "local": "2030-01-07T10:00:00+01:00[Europe/Berlin]",
                "weekday": "Monday",
                "zone": "Europe/Berlin",
                "utc": "2030-01-07T09:00:00Z",
                "relative": "some day",
            });
            json!([Typed::Time.tag(time)])
        }
        _ => return None,
    };
    Some(json!({"enum": samples}))
}
