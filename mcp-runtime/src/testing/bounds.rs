//! Values at, and just past, each constraint of a schema.

use mcp_contract::{
    Amounts, Money,
    amounts::amount,
    sample::{bytes, number, scalar},
    schema,
};
use serde_json::{Value, json};

/// Larger values would not fit in a message.
const MAX_SIZE: u64 = 100_000;
const MAX_CHOICES_TRIED: usize = 8;

pub(super) struct Probe {
    pub keyword: &'static str,
    pub value: Value,
    pub fits: bool,
}

pub(super) fn of_bytes(most: usize) -> Vec<Probe> {
    let probe = |length, fits| Probe { keyword: "maxBytes", value: bytes(length, 0), fits };
    match most as u64 {
        ..=MAX_SIZE => vec![probe(most, true), probe(most + 1, false)],
        _ => vec![probe(MAX_SIZE as usize, true)],
    }
}

pub(super) fn of_money(amounts: &Amounts) -> Vec<Probe> {
    let usual = amounts.near(10);
    let mut probes =
        vec![Probe { keyword: "minimum", value: json!(beside(usual, -1 - usual.minor_units())), fits: false }];
    probes.retain(|_| amounts.minimum.is_none());
    for (keyword, bound, step) in [("minimum", &amounts.minimum, -1), ("maximum", &amounts.maximum, 1)] {
        let Some(at) = bound.as_ref().and_then(|bound| amount(bound, usual.currency())) else { continue };
        probes.extend([(at, true), (beside(at, step), false)].map(|(it, fits)| Probe {
            keyword,
            value: json!(it),
            fits,
        }));
    }
    probes.extend(amounts.currency.iter().map(|_| Probe {
        keyword: "currency",
        value: json!(foreign(usual)),
        fits: false,
    }));
    probes
}

fn beside(money: Money, step: i64) -> Money {
    Money::new(money.minor_units().saturating_add(step), money.currency()).unwrap_or(money)
}

fn foreign(money: Money) -> Money {
    Money::new(money.minor_units(), if money.currency() == "USD" { "EUR" } else { "USD" }).unwrap_or(money)
}

/// Values on both sides of each bound of a `routine` condition, for an argument with the schema `field`.
pub(super) fn around(condition: &Value, field: &Value) -> Vec<Value> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let hosts = |keyword| list(&condition[keyword]).into_iter().filter_map(|it| Some(it.as_str()?.replace('*', "a")));
    let mut values = Vec::new();
    let mut plain = json!({"type": field["type"]});
    for (keyword, rule) in condition.as_object().into_iter().flatten() {
        match keyword.as_str() {
            _ if keyword.ends_with("imum") && field["type"] == "string" => {
                let at = amount(rule, condition["currency"].as_str().unwrap_or("EUR"));
                values.extend(
                    at.iter().flat_map(|&at| [at, beside(at, 1), beside(at, -1), foreign(at)]).map(|it| json!(it)),
                );
            }
            "currency" => values.extend(
                amount(&json!(1), rule.as_str().unwrap_or_default())
                    .iter()
                    .flat_map(|&it| [json!(it), json!(foreign(it))]),
            ),
            "domains" => {
                values.extend(hosts(keyword).flat_map(|it| ["", ".other.net"].map(|end| json!(format!("a@{it}{end}")))))
            }
            "sites" => values.extend(
                hosts(keyword)
                    .flat_map(|it| ["", ".other.net", "@other.net"].map(|end| json!(format!("https://{it}{end}/")))),
            ),
            "links" => values.extend(["No link", "See www.other.net"].map(Value::from)),
            "items" => values.extend(around(rule, &field["items"]).into_iter().map(|item| json!([item]))),
            "not" => values.extend(around(rule, field)),
            "anyOf" => values.extend(list(rule).iter().flat_map(|branch| around(branch, field))),
            "optional" | "properties" => values.push(Value::Null),
            _ => plain[keyword] = rule.clone(),
        }
    }
    let probes = probes(&plain, |index| Some(scalar(&field["items"], index)));
    if !probes.is_empty() {
        let choices = list(&field["enum"]).into_iter().take(MAX_CHOICES_TRIED);
        values.extend([scalar(&plain, 0)].into_iter().chain(probes.into_iter().map(|it| it.value)).chain(choices));
    }
    values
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
