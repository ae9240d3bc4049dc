//! Says what is wrong with arguments, in words that lead to a better call.

use jsonschema::{ValidationError, Validator, error::ValidationErrorKind as Kind};
use mcp_contract::{Contract, Guards, schema::escape_pointer};
use serde_json::Value;

use crate::{api::Fault, base::find_nul};

const MAX_PATH_LENGTH: usize = 200;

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
pub(super) fn dotted(pointer: &str) -> String {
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

/// The faults of the branch that the caller most likely meant. `branches` holds the errors of each.
fn of_union(at: &str, branches: &[Vec<ValidationError<'_>>], schema: &Value, values: &Value) -> Vec<Fault> {
    let is_own = |error: &ValidationError<'_>| error.instance_path().as_str() == at;
    let (of_other_types, of_its_type): (Vec<_>, Vec<_>) = branches
        .iter()
        .partition(|branch| branch.iter().any(|error| is_own(error) && matches!(error.kind(), Kind::Type { .. })));
    // A branch is ruled out by its own enum, or by a tag: a field that can have only one value.
    let rules_out = |error: &&ValidationError<'_>| {
        let is_field = error.instance_path().as_str().rsplit_once('/').is_some_and(|(holder, _)| holder == at);
        is_own(error) && !options(error).is_empty() || is_field && options(error).len() == 1 && of_its_type.len() > 1
    };
    let possible = of_its_type.iter().filter(|branch| !branch.iter().any(|error| rules_out(&error)));
    if let Some(closest) = possible.min_by_key(|branch| branch.len()) {
        return closest.iter().flat_map(|error| describe(error, schema, values)).collect();
    }
    let reasons: Vec<_> = of_other_types.iter().filter_map(|branch| branch.first()).map(reason).collect();
    let other_types = reasons.join(", and ");
    let excluding: Vec<_> = of_its_type.iter().copied().flatten().filter(rules_out).collect();
    let Some(first) = excluding.first() else { return vec![Fault::new(dotted(at), other_types)] };
    let alike = excluding.iter().filter(|error| error.instance_path().as_str() == first.instance_path().as_str());
    let mut fault = unknown_value(first, alike.flat_map(|error| options(error)).cloned().collect());
    if is_own(first) && !other_types.is_empty() {
        fault.message = format!("{other_types}, and is an {}", fault.message);
    }
    vec![fault]
}

/// The values of the enum that an error is about, if it is about one.
fn options<'a>(error: &'a ValidationError<'_>) -> &'a [Value] {
    match error.kind() {
        Kind::Enum { options } => options.as_array().map_or(&[], Vec::as_slice),
        _ => &[],
    }
}

fn unknown_value(error: &ValidationError<'_>, allowed: Vec<Value>) -> Fault {
    let sent = error.instance().as_str().unwrap_or_default();
    choose(dotted(error.instance_path().as_str()), "unknown value", sent, allowed)
}

/// Never quotes the value, which may be huge.
fn reason(error: &ValidationError<'_>) -> String {
    match error.kind() {
        Kind::Format { format } => format!("the value does not have the format `{format}`"),
        _ => error.masked_with("the value").to_string(),
    }
}

/// The rules of implied arguments that a schema without a root `anyOf` cannot state.
pub(super) fn across_fields(guards: &Guards, values: &Value) -> Vec<Fault> {
    let sent = |name: &String| values.get(name).is_some();
    let mut faults = Vec::new();
    if let Some(duplicate) = guards.duplicate()
        && values[&duplicate.separate] == true
        && values[&duplicate.reason].as_str().is_none_or(|reason| reason.trim().is_empty())
    {
        faults.push(Fault::new(&duplicate.reason, format!("this is required with `{}`", duplicate.separate)));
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
