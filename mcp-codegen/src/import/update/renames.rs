//! The arguments and result fields that a person has given other names.

use std::collections::BTreeMap;

use mcp_contract::JsonObject;
use serde_json::Value;

use super::place::Place;

/// The spec's name for each of the import's.
pub type Renames = BTreeMap<String, String>;

/// `base` and `mine` are tools.
pub fn of_arguments(base: &Value, mine: &Value) -> Renames {
    let Some((before, after)) = base["input"].as_object().zip(mine["input"].as_object()) else { return Renames::new() };
    pairs(before, after, |(old, _), (new, _)| Place::of(base, old) == Place::of(mine, new))
}

/// `base` and `mine` are the fields of a result.
pub fn of_results(base: &JsonObject, mine: &JsonObject) -> Renames {
    pairs(base, mine, |old, new| source(old) == source(new))
}

type Field<'a> = (&'a String, &'a Value);

/// Each field that only `base` has, with the first that only `mine` has and that stands for the same value.
fn pairs(base: &JsonObject, mine: &JsonObject, is_same: impl Fn(Field<'_>, Field<'_>) -> bool) -> Renames {
    // A field that became a handle has a new type, which the API's bounds do not apply to.
    let added: Vec<_> =
        mine.iter().filter(|(name, field)| !base.contains_key(*name) && field.get("handle").is_none()).collect();
    let removed = base.iter().filter(|(name, _)| !mine.contains_key(*name));
    removed.filter_map(|old| Some((old.0.clone(), added.iter().find(|new| is_same(old, **new))?.0.clone()))).collect()
}

fn source<'a>((name, field): Field<'a>) -> &'a str {
    field["from"].as_str().unwrap_or(name)
}
