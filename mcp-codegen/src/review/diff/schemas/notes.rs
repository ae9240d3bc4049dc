//! The keywords of a schema that refuse no value: its words, its default, and whatever no rule knows.

use std::collections::{BTreeMap, BTreeSet};

use mcp_contract::JsonObject;
use serde_json::Value;

use super::admitted::{Branch, CURRENCY, CUT, MARK, MAX_BYTES, MEDIA_TYPE, SCALAR};

/// Their values are text for a model to read.
pub const PROSE: [&str; 4] = ["description", "title", "examples", "$comment"];

/// Beside `SCALAR`, those that are compared for what they mean. The last line only says where to find things.
const UNDERSTOOD: &str = "type nullable default allOf anyOf oneOf not if then else \
    items prefixItems additionalItems unevaluatedItems contains minContains maxContains minItems maxItems uniqueItems \
    properties required additionalProperties unevaluatedProperties patternProperties propertyNames minProperties \
    maxProperties dependentRequired dependentSchemas dependencies \
    $ref $dynamicRef $defs definitions $schema $id";

/// What a schema was made from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Spec,
    List,
}

pub fn defaults(branches: &[Branch<'_>], source: Source) -> String {
    // In a list, `default: null` is how some libraries spell that there is none.
    let defaults =
        branches.iter().flat_map(|branch| branch.all("default")).filter(|it| source == Source::Spec || !it.is_null());
    let spelt = |default: &Value| default.as_f64().map_or_else(|| default.to_string(), |number| number.to_string());
    let defaults = Vec::from_iter(defaults.map(spelt).collect::<BTreeSet<_>>());
    if defaults.is_empty() { "none".to_owned() } else { defaults.join(" or ") }
}

/// Each keyword that differs, with its values before and after. An absent one's is empty.
pub fn differing(olds: &[Branch<'_>], news: &[Branch<'_>]) -> Vec<(String, [String; 2])> {
    let mut values = BTreeMap::<&str, [BTreeSet<(String, String)>; 2]>::new();
    for (side, branches) in [olds, news].into_iter().enumerate() {
        for part in branches.iter().flat_map(|branch| &branch.parts) {
            let is_of_its_kind =
                |keyword| part.contains_key(MARK) && [MAX_BYTES, MEDIA_TYPE, CURRENCY].contains(&keyword);
            for (keyword, value) in
                part.iter().filter(|(keyword, _)| !is_understood(keyword) && !is_of_its_kind(keyword))
            {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                values.entry(keyword).or_default()[side].insert((tag(part), text));
            }
        }
    }
    // Among several, it matters which branch each belongs to.
    let joined = |values: BTreeSet<(String, String)>| {
        let is_sole = values.iter().all(|(_, text)| values.first().is_some_and(|(_, first)| first == text));
        let lines = values
            .iter()
            .map(|(tag, text)| if is_sole || tag.is_empty() { text.clone() } else { format!("{tag}: {text}") });
        lines.take(if is_sole { 1 } else { usize::MAX }).collect::<Vec<_>>().join("\n")
    };
    let values = values.into_iter().map(|(keyword, both)| (keyword.to_owned(), both.map(joined)));
    values.filter(|(_, [old, new])| old != new).collect()
}

/// What tells one branch of a union from the others: its one value, those of its fields, or its type.
fn tag(part: &JsonObject) -> String {
    fn sole(schema: &JsonObject) -> Option<&Value> {
        schema.get("const").or_else(|| schema.get("enum")?.as_array().filter(|values| values.len() == 1)?.first())
    }
    let fields = part.get("properties").and_then(Value::as_object).into_iter().flat_map(|fields| fields.values());
    let values = [part].into_iter().chain(fields.filter_map(Value::as_object)).filter_map(sole);
    values.map(Value::to_string).min().or(part.get("type").map(Value::to_string)).unwrap_or_default()
}

fn is_understood(keyword: &str) -> bool {
    !PROSE.contains(&keyword)
        && SCALAR.into_iter().chain([MARK, CUT]).chain(UNDERSTOOD.split(' ')).any(|it| it == keyword)
}
