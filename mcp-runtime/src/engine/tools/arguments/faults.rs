//! Says what is wrong with arguments, in words that lead to a better call.

use jsonschema::{ValidationError, Validator, error::ValidationErrorKind as Kind};
use mcp_contract::{Contract, Guards, schema::escape_pointer};
use serde_json::Value;

use super::union::{Closest, Union, options};
use crate::{api::Fault, base::find_nul};

const MAX_PATH_LENGTH: usize = 200;

/// These formats are stricter than their names suggest.
const FORMAT_EXAMPLES: [(&str, &str); 3] = [
    ("date-time", "2030-01-07T10:30:00Z, with its offset"),
    ("time", "10:30:00Z, with its offset"),
    ("duration", "P1DT2H0M30S, in whole numbers and with no unit skipped"),
];

fn choose(path: String, problem: &str, sent: &str, allowed: Vec<Value>) -> Fault {
    let nearest = nearest(sent, &allowed);
    let suggestion = nearest.as_ref().map(|nearest| format!(" (did you mean `{nearest}`?)")).unwrap_or_default();
    let choices: Vec<_> =
        allowed.iter().map(|choice| choice.as_str().map_or_else(|| choice.to_string(), str::to_owned)).collect();
    let choices = if choices.is_empty() { "none".to_owned() } else { choices.join(", ") };
    Fault { path, message: format!("{problem}{suggestion}; allowed: {choices}"), allowed: Some(allowed), nearest }
}

fn nearest(sent: &str, allowed: &[Value]) -> Option<String> {
    let sent = sent.chars().take(MAX_PATH_LENGTH).collect::<String>().to_lowercase();
    let scored =
        allowed.iter().filter_map(Value::as_str).map(|name| (strsim::jaro_winkler(&sent, &name.to_lowercase()), name));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name.to_owned())
}

/// `/items/0/name` as `items[0].name`.
pub fn dotted(pointer: &str) -> String {
    let mut path = String::new();
    for part in pointer.split('/').skip(1) {
        let part = part.replace("~1", "/").replace("~0", "~");
        match part.parse::<usize>() {
            _ if path.is_empty() => path = part,
            Ok(index) => path.push_str(&format!("[{index}]")),
            Err(_) => path.push_str(&format!(".{part}")),
        }
    }
    path.chars().take(MAX_PATH_LENGTH).collect()
}

pub(super) fn of_schema(validator: &Validator, schema: &Value, values: &Value) -> Vec<Fault> {
    validator.iter_errors(values).flat_map(|error| describe(&error, schema, values)).collect()
}

fn describe(error: &ValidationError<'_>, schema: &Value, values: &Value) -> Vec<Fault> {
    let at = error.instance_path().as_str();
    let child = |name: &str| dotted(&format!("{at}/{}", escape_pointer(name)));
    let unknown = |name: &String| {
        let object = error.schema_path().as_str().trim_end_matches("/additionalProperties");
        let known = schema.pointer(object).and_then(|object| object["properties"].as_object());
        let allowed = known.into_iter().flatten().map(|(name, _)| name.as_str().into()).collect();
        choose(child(name), "unknown argument", name, allowed)
    };
    match error.kind() {
        Kind::Required { property } => {
            vec![Fault::new(child(property.as_str().unwrap_or_default()), "this is required")]
        }
        Kind::AdditionalProperties { unexpected } => unexpected.iter().map(unknown).collect(),
        // How the validator reports any key of an object that has no properties.
        Kind::FalseSchema if error.schema_path().as_str().ends_with("/additionalProperties") => {
            values.pointer(at).and_then(Value::as_object).into_iter().flatten().map(|(name, _)| unknown(name)).collect()
        }
        Kind::Enum { .. } => vec![unknown_value(error, options(error).to_vec())],
        Kind::AnyOf { context } => of_union(at, context, schema, values),
        _ => vec![Fault::new(dotted(at), reason(error))],
    }
}

fn unknown_value(error: &ValidationError<'_>, allowed: Vec<Value>) -> Fault {
    let sent = error.instance().as_str().unwrap_or_default();
    choose(dotted(error.instance_path().as_str()), "unknown value", sent, allowed)
}

/// The faults of the branch that the caller most likely meant.
fn of_union(at: &str, branches: &[Vec<ValidationError<'_>>], schema: &Value, values: &Value) -> Vec<Fault> {
    let union = Union::new(at, branches);
    let other_types = || {
        let mut reasons: Vec<_> = union.of_other_types().map(reason).collect();
        reasons.dedup();
        reasons.join(", and ")
    };
    match union.closest() {
        Closest::None => vec![Fault::new(dotted(at), other_types())],
        Closest::Branch(errors) => errors.iter().flat_map(|error| describe(error, schema, values)).collect(),
        Closest::Unknown(error, allowed) => {
            let (mut fault, other_types) = (unknown_value(error, allowed), other_types());
            if error.instance_path().as_str() == at && !other_types.is_empty() {
                fault.message = format!("{other_types}, and is an {}", fault.message);
            }
            vec![fault]
        }
    }
}

/// Never quotes the value, which may be huge.
fn reason(error: &ValidationError<'_>) -> String {
    match error.kind() {
        Kind::Format { format } => {
            let example = FORMAT_EXAMPLES.iter().find(|(name, _)| name == format);
            let example = example.map(|(_, example)| format!(", such as {example}")).unwrap_or_default();
            format!("the value does not have the format `{format}`{example}")
        }
        _ => error.masked_with("the value").to_string(),
    }
}

/// The rules of implied arguments that a schema without a root `anyOf` cannot state.
pub(super) fn across_fields(guards: &Guards, values: &Value) -> Vec<Fault> {
    let sent = |name: &String| values.get(name).is_some();
    let mut faults = Vec::new();
    if let Some((separate, reason)) = guards.separate()
        && values[separate] == true
        && values[reason].as_str().is_none_or(|reason| reason.trim().is_empty())
    {
        faults.push(Fault::new(reason, format!("this is required with `{separate}`")));
    }
    if let Some(batch) = &guards.batch
        && let Some(filter) = &batch.filter
    {
        let by_filter = || filter.fields.iter().chain([&filter.count]);
        if sent(&batch.handles) {
            let message = format!("give either `{}` or a filter, not both", batch.handles);
            faults.extend(by_filter().filter(|name| sent(name)).map(|name| Fault::new(name, &message)));
        } else if by_filter().any(sent) {
            let missing = filter.required.iter().chain([&filter.count]).filter(|name| !sent(name));
            faults.extend(missing.map(|name| Fault::new(name, "this is required with a filter")));
        } else {
            let message =
                format!("give these handles, or a filter ({}) with `{}`", filter.fields.join(", "), filter.count);
            faults.push(Fault::new(&batch.handles, message));
        }
    }
    faults
}

/// Text that no schema forbids, but that a database or a file system would not take as mere text.
pub(super) fn unsafe_text(contract: &Contract, values: &Value) -> Vec<Fault> {
    let nul =
        find_nul(values).map(|pointer| Fault::new(dotted(&pointer), "text cannot hold the character NUL (U+0000)"));
    let template = contract.resource.as_ref().and_then(|resource| resource.uri_template.as_ref());
    // A URI's variables are percent-decoded, so `..%2F` would otherwise reach a handler as a step out of its folder.
    let variables = template.and(values.as_object()).into_iter().flatten();
    let escaping = variables.filter(|(name, value)| {
        let (text, is_one_segment) =
            (value.as_str().unwrap_or_default(), |it: &String| it.contains(&format!("{{{name}}}")));
        text.split(['/', '\\']).any(|segment| segment == "..")
            || (text.starts_with(['/', '\\']) && template.is_some_and(is_one_segment))
    });
    let escaping =
        escaping.map(|(name, _)| Fault::new(name, "a URI's variable cannot hold `..`, or begin a path of its own"));
    nul.into_iter().chain(escaping).collect()
}

/// Where data is changed, a null or `""` may be meant to clear a field or to narrow a filter, so it cannot be dropped.
pub(super) fn of_blanks<'a>(contract: &'a Contract, dropped: &'a [String]) -> impl Iterator<Item = Fault> {
    let is_key = |path: &str| contract.guards.replay.as_ref().is_some_and(|replay| replay.key == path);
    let reason = "this tool cannot clear it or match an empty one, so give it a value, or leave it out altogether";
    dropped.iter().filter(move |path| contract.edits() && !is_key(path)).map(move |path| Fault::new(path, reason))
}
