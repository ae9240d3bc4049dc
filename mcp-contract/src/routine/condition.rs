//! One condition on one value.
//!
//! In JSON Schema, a keyword lets through any value of a type that it is not for. Here such a value fails, and it fails the
//! keyword's negation too.

use std::cmp::Ordering;

use serde_json::{Value, json};

use crate::{
    Money, addresses,
    amounts::{compare, spell},
    schema::validator,
};

pub(super) struct Miss {
    /// What the value must do, as in "be at most 5".
    pub demand: String,
    /// Whether the opposite is known to hold.
    is_certain: bool,
}

pub fn passes(condition: &Value, value: &Value) -> bool {
    check(condition, value).is_ok()
}

pub(super) fn check(condition: &Value, value: &Value) -> Result<(), Miss> {
    let unknown = |demand: &str| Err(Miss { demand: demand.to_owned(), is_certain: false });
    let Some(keywords) = condition.as_object() else { return unknown("fit a rule that cannot be read") };
    if value.is_null() {
        let may_be_absent = condition["optional"] == true || condition.get("const").is_some_and(Value::is_null);
        let in_a_branch = || list(&condition["anyOf"]).any(|branch| passes(branch, value)) && keywords.len() == 1;
        return if may_be_absent || in_a_branch() { Ok(()) } else { unknown("be given") };
    }
    all(keywords.iter().map(|(keyword, rule)| check_keyword(keyword, rule, value)))
}

fn check_keyword(keyword: &str, rule: &Value, value: &Value) -> Result<(), Miss> {
    let (text, money) = (value.as_str(), value.as_str().and_then(|text| text.parse::<Money>().ok()));
    let is_valid = |schema, value: &Value| validator(schema).ok().map(|validator| validator.is_valid(value));
    let by_schema = |applies: bool| is_valid(json!({keyword: rule}), value).filter(|_| applies);
    let order = money.map_or_else(|| value.as_f64()?.partial_cmp(&rule.as_f64()?), |money| compare(money, rule));
    let hosts = || list(rule).filter_map(Value::as_str);
    // An address that is not on the list may still be another spelling of one that is.
    let matches =
        |pattern: String| is_valid(json!({"pattern": pattern}), &text?.to_ascii_lowercase().into())?.then_some(true);
    let (spelt, listed) = (spell(rule), list(rule).map(spell).collect::<Vec<_>>().join(" or "));
    let (holds, demand) = match keyword {
        "optional" => return Ok(()),
        "items" | "properties" | "not" | "anyOf" => return check_nested(keyword, rule, value),
        "minimum" => (order.map(Ordering::is_ge), format!("be at least {spelt}")),
        "maximum" => (order.map(Ordering::is_le), format!("be at most {spelt}")),
        "exclusiveMinimum" => (order.map(Ordering::is_gt), format!("be above {spelt}")),
        "exclusiveMaximum" => (order.map(Ordering::is_lt), format!("be below {spelt}")),
        "currency" => (money.map(|money| rule == money.currency()), format!("be in {spelt}")),
        "const" if rule.is_null() => (Some(false), "be left out".to_owned()),
        "const" => (by_schema(is_like(rule, value)), format!("be {spelt}")),
        "enum" => (by_schema(list(rule).any(|choice| is_like(choice, value))), format!("be {listed}")),
        "domains" => (matches(addresses::email_pattern(hosts())), format!("be an address at {listed}")),
        "sites" => (matches(addresses::url_pattern(hosts(), false)), format!("be a URL at {listed}")),
        "links" => (text.filter(|text| !addresses::has_link(text)).map(|_| true), "hold no link".to_owned()),
        _ => {
            let applies = match keyword {
                "minLength" | "maxLength" | "pattern" | "format" => value.is_string(),
                "minItems" | "maxItems" | "uniqueItems" => value.is_array(),
                _ => keyword == "multipleOf" && value.is_number(),
            };
            (by_schema(applies), format!("fit `{keyword}: {spelt}`"))
        }
    };
    if holds == Some(true) { Ok(()) } else { Err(Miss { demand, is_certain: holds.is_some() }) }
}

fn check_nested(keyword: &str, rule: &Value, value: &Value) -> Result<(), Miss> {
    let within = |place: &str, miss: Miss| Miss { demand: format!("have {place} {}", miss.demand), ..miss };
    match (keyword, value, rule) {
        ("items", Value::Array(items), _) => {
            all(items.iter().map(|item| check(rule, item))).map_err(|miss| within("each item", miss))
        }
        ("properties", Value::Object(_), Value::Object(fields)) => all(fields.iter().map(|(name, condition)| {
            check(condition, &value[name]).map_err(|miss| within(&format!("its `{name}`"), miss))
        })),
        ("not", ..) => match check(rule, value) {
            Err(Miss { is_certain: true, .. }) => Ok(()),
            outcome => Err(Miss { demand: format!("not fit {rule}"), is_certain: outcome.is_ok() }),
        },
        ("anyOf", ..) => {
            let misses: Option<Vec<_>> = list(rule).map(|branch| check(branch, value).err()).collect();
            let Some(misses) = misses else { return Ok(()) };
            let demands: Vec<_> = misses.iter().map(|miss| miss.demand.as_str()).collect();
            Err(Miss { demand: demands.join(" or "), is_certain: misses.iter().all(|miss| miss.is_certain) })
        }
        _ => Err(Miss { demand: format!("have `{keyword}`"), is_certain: false }),
    }
}

/// The first miss, but a doubtful one before a certain one.
fn all(outcomes: impl Iterator<Item = Result<(), Miss>>) -> Result<(), Miss> {
    outcomes.filter_map(Result::err).min_by_key(|miss| miss.is_certain).map_or(Ok(()), Err)
}

fn list(rule: &Value) -> impl Iterator<Item = &Value> {
    rule.as_array().into_iter().flatten()
}

fn is_like(one: &Value, other: &Value) -> bool {
    std::mem::discriminant(one) == std::mem::discriminant(other)
}
