//! A call that worked before a change and fails after it. It is shown only if validation bears it out.

use std::cell::LazyCell;

use mcp_contract::{
    JsonObject,
    sample::{Amount, number, sample},
    schema::validator,
};
use serde_json::{Value, json};

use super::{
    admitted::{Admitted, Branch, Kind, SCALAR},
    compare::{Difference, Step, What},
    constraints::bound,
};

const MAX_DEPTH: usize = 8;
/// A longer call would not be read.
const MAX_LENGTH: usize = 1000;

/// Any call that `schema` takes.
pub fn any_call(schema: &Value) -> Option<Value> {
    let call = least(&Admitted::of(schema), &[], None)?;
    Some(call).filter(|call| validator(schema.clone()).is_ok_and(|validator| validator.is_valid(call)))
}

pub fn finder<'a>(old: &'a Value, new: &'a Value) -> impl Fn(&Difference<'_>) -> Option<Value> + 'a {
    let validators = LazyCell::new(|| validator(old.clone()).ok().zip(validator(new.clone()).ok()));
    move |difference| {
        let (before, after) = validators.as_ref()?;
        let (route, probes) = match (&difference.what, difference.route.split_last()) {
            (What::Required | What::Added { .. }, Some((_, parent))) => (parent, vec![None]),
            _ => (&difference.route[..], probes(&difference.shapes).into_iter().map(Some).collect()),
        };
        let mut calls = probes.into_iter().filter_map(|probe| least(&Admitted::of(old), route, probe.as_ref()));
        calls.find(|call| call.to_string().len() <= MAX_LENGTH && before.is_valid(call) && !after.is_valid(call))
    }
}

/// The least value of `shape` that has `probe`, or anything, at `route`.
fn least(shape: &Admitted<'_>, route: &[Step], probe: Option<&Value>) -> Option<Value> {
    sample(&narrow(shape, route, probe, 0)?, Amount::Least, 0)
}

/// Values of the old shape, and values just past the bounds of the new.
fn probes([old, new]: &[Admitted<'_>; 2]) -> Vec<Value> {
    let news = new.branches();
    let edges = |keywords: [&'static str; 2]| -> Vec<f64> {
        let bounds = news.iter().flat_map(|branch| keywords.map(|keyword| bound(branch, keyword))).flatten();
        bounds.flat_map(|bound| [bound.at + 1.0, bound.at - 1.0, bound.at]).collect()
    };
    let lengths =
        |keywords| edges(keywords).into_iter().map(|length| length as usize).filter(|&length| length < MAX_LENGTH);
    let mut probes = Vec::new();
    for branch in old.branches() {
        let mut plain = narrow_branch(&branch, &[], None, 0).unwrap_or_default();
        probes.extend([0, 1].into_iter().filter_map(|variant| sample(&plain, Amount::Least, variant)));
        probes.extend(branch.values().unwrap_or_default());
        match branch.kind {
            Kind::String => probes.extend(lengths(["minLength", "maxLength"]).map(|length| "x".repeat(length).into())),
            Kind::Integer | Kind::Number => {
                let own = ["minimum", "maximum"].into_iter().filter_map(|keyword| Some(bound(&branch, keyword)?.at));
                probes.extend(edges(["minimum", "maximum"]).into_iter().chain(own).chain([1.5]).map(number));
            }
            Kind::Array => {
                probes.extend(sample(&plain["items"], Amount::Least, 0).map(|item| json!([item, item])));
                for length in lengths(["minItems", "maxItems"]) {
                    plain["minItems"] = length.into();
                    probes.extend(sample(&plain, Amount::Least, 0));
                }
            }
            _ => {}
        }
    }
    probes
}

/// One way through `shape`, as a plain schema for the sampler. It requires `route`, and admits only `probe` at its end.
fn narrow(shape: &Admitted<'_>, route: &[Step], probe: Option<&Value>, depth: usize) -> Option<Value> {
    if let ([], Some(probe)) = (route, probe) {
        return Some(json!({"const": probe}));
    }
    shape.branches().iter().filter(|_| depth < MAX_DEPTH).find_map(|branch| narrow_branch(branch, route, probe, depth))
}

fn narrow_branch(branch: &Branch<'_>, route: &[Step], probe: Option<&Value>, depth: usize) -> Option<Value> {
    let (step, onward) = route.split_first().map_or((None, route), |(step, onward)| (Some(step), onward));
    Some(match (branch.kind, step, branch.mark()) {
        (Kind::Object, None | Some(Step::Field(_) | Step::Rest), _) => {
            let required = branch
                .required()
                .map(|name| Some((name.to_owned(), narrow(&branch.field(name), &[], None, depth + 1)?)));
            let mut fields: JsonObject = required.collect::<Option<_>>()?;
            if let Some(step) = step {
                let (name, inner) = if let Step::Field(name) = step {
                    (name.as_str(), branch.field(name))
                } else {
                    ("other", branch.rest())
                };
                fields.insert(name.to_owned(), inner.branches().first().and(narrow(&inner, onward, probe, depth))?);
            }
            json!({"type": "object", "required": fields.keys().collect::<Vec<_>>(), "properties": fields})
        }
        (Kind::Array, None | Some(Step::Item), _) => {
            let least = bound(branch, "minItems").map_or(0, |least| least.at as usize).max(route.len().min(1));
            // An array that may be empty is not looked into, unless it is what changed.
            let items = (least > 0 || depth == 0)
                .then(|| narrow(&branch.items(), onward, probe, depth + usize::from(step.is_none())));
            let items = items.flatten().or((least == 0).then_some(Value::Null)).filter(|_| least <= MAX_LENGTH)?;
            json!({"type": "array", "items": items, "minItems": least})
        }
        (_, Some(_), _) => return None,
        (_, _, Some("time")) => json!({"const": "2030-01-07T10:00Z"}),
        (_, _, Some("money")) => json!({"const": "10.00 EUR"}),
        (kind, _, mark) => {
            let keywords =
                branch.parts.iter().flat_map(|part| part.iter()).filter(|(key, _)| SCALAR.contains(&key.as_str()));
            let mut schema: Value = keywords.map(|(key, value)| (key.as_str(), value.clone())).collect();
            schema["type"] = kind.word().into();
            match (branch.values(), sample(&schema, Amount::Least, 0)?) {
                (Some(values), _) => json!({"enum": values.first().and(Some(&values))?}),
                (None, Value::String(prefix)) if mark.is_some() && prefix.ends_with('_') => {
                    json!({"enum": (1..=MAX_LENGTH / 10).map(|number| format!("{prefix}{number}")).collect::<Vec<_>>()})
                }
                _ => schema,
            }
        }
    })
}
