//! A call that worked before a change and fails after it. It is shown only if validation bears it out.

use std::cell::LazyCell;

use mcp_runtime::{JsonObject, tooling};
use serde_json::{Value, json};

use super::{
    constraints::bound,
    schemas::{Difference, Step, What},
    shape::{Branch, Kind, Shape},
};

const MAX_DEPTH: usize = 8;
/// A longer call would not be read.
const MAX_LENGTH: usize = 1000;

/// Any call that `schema` takes.
pub fn any_call(schema: &Value) -> Option<Value> {
    let call = sample(&Shape::of(schema), 0, 0)?;
    Some(call).filter(|call| tooling::validator(schema.clone()).is_ok_and(|validator| validator.is_valid(call)))
}

pub fn finder<'a>(old: &'a Value, new: &'a Value) -> impl Fn(&Difference<'_>) -> Option<Value> + 'a {
    let validators = LazyCell::new(|| tooling::validator(old.clone()).ok().zip(tooling::validator(new.clone()).ok()));
    move |difference| {
        let (before, after) = validators.as_ref()?;
        let (route, probes) = match (&difference.what, difference.route.split_last()) {
            (What::Required | What::Added { .. }, Some((_, parent))) => (parent, vec![None]),
            _ => (&difference.route[..], probes(&difference.shapes).into_iter().map(Some).collect()),
        };
        let mut calls = probes.into_iter().filter_map(|probe| with(&Shape::of(old), route, probe.as_ref()));
        calls.find(|call| call.to_string().len() <= MAX_LENGTH && before.is_valid(call) && !after.is_valid(call))
    }
}

/// The least value of `shape` that has `probe`, or anything, at `route`.
fn with(shape: &Shape<'_>, route: &[Step], probe: Option<&Value>) -> Option<Value> {
    let Some((step, onward)) = route.split_first() else { return probe.cloned().or_else(|| sample(shape, 0, 0)) };
    shape.branches().iter().find_map(|branch| {
        let (name, inner) = match (branch.kind, step) {
            (Kind::Array, Step::Item) => {
                let length = bound(branch, "minItems").map_or(1, |least| least.at as usize);
                let mut items = array(branch, length.saturating_sub(1), 1)?;
                items.push(with(&branch.items(), onward, probe)?);
                return Some(items.into());
            }
            (Kind::Object, Step::Field(name)) => (name.as_str(), branch.field(name)),
            (Kind::Object, Step::Rest) => ("other", branch.rest()),
            _ => return None,
        };
        let mut object = least(branch, 0, 0)?;
        object[name] =
            Some(&inner).filter(|inner| !inner.branches().is_empty()).and_then(|inner| with(inner, onward, probe))?;
        Some(object)
    })
}

/// Values of the old shape, and values just past the bounds of the new.
fn probes([old, new]: &[Shape<'_>; 2]) -> Vec<Value> {
    let news = new.branches();
    let edges = |keywords: [&'static str; 2]| -> Vec<f64> {
        let bounds = news.iter().flat_map(|branch| keywords.map(|keyword| bound(branch, keyword))).flatten();
        bounds.flat_map(|bound| [bound.at + 1.0, bound.at - 1.0, bound.at]).collect()
    };
    let lengths =
        |keywords| edges(keywords).into_iter().map(|length| length as usize).filter(|&length| length < MAX_LENGTH);
    let mut probes = Vec::new();
    for branch in old.branches() {
        probes.extend([0, 1].into_iter().filter_map(|variant| least(&branch, variant, 0)));
        probes.extend(branch.values().unwrap_or_default());
        match branch.kind {
            Kind::String => probes.extend(lengths(["minLength", "maxLength"]).map(|length| "x".repeat(length).into())),
            Kind::Integer | Kind::Number => {
                let own = ["minimum", "maximum"].into_iter().filter_map(|keyword| Some(bound(&branch, keyword)?.at));
                probes.extend(edges(["minimum", "maximum"]).into_iter().chain(own).chain([1.5]).map(tooling::number));
            }
            Kind::Array => {
                probes.extend(
                    lengths(["minItems", "maxItems"]).filter_map(|length| Some(array(&branch, length, 1)?.into())),
                );
                probes.extend(sample(&branch.items(), 0, 1).map(|item| json!([item, item])));
            }
            _ => {}
        }
    }
    probes
}

fn sample(shape: &Shape<'_>, variant: usize, depth: usize) -> Option<Value> {
    shape.branches().iter().filter(|_| depth < MAX_DEPTH).find_map(|branch| least(branch, variant, depth))
}

fn array(branch: &Branch<'_>, length: usize, depth: usize) -> Option<Vec<Value>> {
    let affordable = MAX_LENGTH >> (depth.saturating_sub(1) * 4);
    (0..length).map(|variant| sample(&branch.items(), variant, depth).filter(|_| length <= affordable)).collect()
}

fn least(branch: &Branch<'_>, variant: usize, depth: usize) -> Option<Value> {
    if let Some(values) = branch.values() {
        return values.get(variant % values.len().max(1)).cloned();
    }
    Some(match (branch.kind, branch.mark()) {
        (Kind::Object, _) => {
            let required = branch.required().map(|name| Some((name, sample(&branch.field(name), variant, depth + 1)?)));
            required.collect::<Option<Value>>()?
        }
        (Kind::Array, _) => {
            array(branch, bound(branch, "minItems").map_or(0, |least| least.at as usize), depth + 1)?.into()
        }
        (_, Some("time")) => "2030-01-07T10:00Z".into(),
        (_, Some("money")) => "10.00 EUR".into(),
        (kind, mark) => {
            let mut schema: JsonObject = branch.parts.iter().flat_map(|part| (*part).clone()).collect();
            schema.insert("type".to_owned(), kind.word().into());
            match tooling::sample(&schema.into(), variant) {
                Value::String(prefix) if mark.is_some() && prefix.ends_with('_') => {
                    format!("{prefix}{}", variant + 1).into()
                }
                value => value,
            }
        }
    })
}
