//! Values at, and just past, each constraint of a schema.

use mcp_contract::{
    sample::{bytes, number},
    schema,
};
use serde_json::{Value, json};

/// Larger values would not fit in a message.
const MAX_SIZE: u64 = 100_000;
const MAX_CHOICES_TRIED: usize = 8;

pub(super) const MAX_BYTES: &str = "maxBytes";

pub(super) struct Probe {
    pub keyword: &'static str,
    pub value: Value,
    pub fits: bool,
}

pub(super) fn of_bytes(most: usize) -> Vec<Probe> {
    let probe = |length, fits| Probe { keyword: MAX_BYTES, value: bytes(length, 0), fits };
    match most as u64 {
        ..=MAX_SIZE => vec![probe(most, true), probe(most + 1, false)],
        _ => vec![probe(MAX_SIZE as usize, true)],
    }
}

/// `item` gives distinct items for an array; `None` once it has run out.
pub(super) fn probes(constrained: &Value, item: impl Fn(usize) -> Option<Value>) -> Vec<Probe> {
    let mut own = constrained.clone();
    own.as_object_mut().and_then(|keywords| keywords.shift_remove("items"));
    let size = |keyword: &str| own[keyword].as_u64().filter(|size| *size <= MAX_SIZE).map(|size| size as usize);
    // The first letter is two bytes long, which trips a service that counts or cuts bytes.
    let texts = |length: usize| ["é", "a", "A", "1"].map(|letter| json!(letter.repeat(length))).to_vec();
    let array = |length: usize| Vec::from_iter((0..length).map(&item).collect::<Option<Value>>());
    let padded =
        |length: usize| Vec::from_iter((0..length).map(|at| item(at).or_else(|| item(0))).collect::<Option<Value>>());
    let step = own["multipleOf"].as_f64().unwrap_or(if own["type"] == "integer" { 1.0 } else { 1.0 / 64.0 });

    // Each keyword has candidates at its bound, and candidates past it.
    let mut candidates: Vec<(&str, Vec<Value>, Vec<Value>)> = Vec::new();
    let shorter = |least: usize, make: &dyn Fn(usize) -> Vec<Value>| least.checked_sub(1).map(make).unwrap_or_default();
    candidates.extend(size("minLength").map(|least| ("minLength", texts(least), shorter(least, &texts))));
    candidates.extend(size("maxLength").map(|most| ("maxLength", texts(most), texts(most + 1))));
    candidates.extend(size("minItems").map(|least| ("minItems", array(least), shorter(least, &array))));
    candidates.extend(size("maxItems").map(|most| ("maxItems", array(most), padded(most + 1))));
    for (keyword, inside, outside) in [
        ("minimum", 0.0, -step),
        ("maximum", 0.0, step),
        ("exclusiveMinimum", step, 0.0),
        ("exclusiveMaximum", -step, 0.0),
    ] {
        candidates
            .extend(own[keyword].as_f64().map(|at| (keyword, vec![number(at + inside)], vec![number(at + outside)])));
    }
    let strangers = || vec![json!("no such value"), json!("?"), json!(123_457), json!(true), json!(false)];
    for keyword in ["pattern", "format", "const", "enum"].into_iter().filter(|keyword| own.get(keyword).is_some()) {
        candidates.push((keyword, Vec::new(), strangers()));
    }
    let choices = own["enum"].as_array().into_iter().flatten().take(MAX_CHOICES_TRIED);
    candidates.extend(choices.map(|choice| ("enum", vec![choice.clone()], Vec::new())));
    candidates.extend(own.get("multipleOf").map(|_| ("multipleOf", Vec::new(), vec![number(step * 1.5)])));
    candidates.extend(
        item(0).filter(|_| own["uniqueItems"] == true).map(|one| ("uniqueItems", Vec::new(), vec![json!([one, one])])),
    );

    let Some(validator) = (!candidates.is_empty()).then(|| schema::validator(own).ok()).flatten() else {
        return Vec::new();
    };
    let pick = |keyword, values: Vec<Value>, fits| {
        values.into_iter().find(|value| validator.is_valid(value) == fits).map(|value| Probe { keyword, value, fits })
    };
    let sides = |(keyword, at, past)| [pick(keyword, at, true), pick(keyword, past, false)];
    candidates.into_iter().flat_map(sides).flatten().collect()
}
