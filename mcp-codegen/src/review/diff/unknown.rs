//! What makes `diff` fail closed: a key of a contract or manifest that no rule compares is reported as risky.

use serde_json::Value;

use super::change::Changes;
use crate::{compile::model::Severity::Risky, rules::changes::Rule};

/// The paths that the rules compare, or that follow from those. `*` is any key, and `a|b` either.
pub const CONTRACT: &[&str] = &[
    "generated|effect|permission|toolset|pinned|requests|storage|external|timeout_ms|max_result_bytes|deprecated|outputs|names|examples",
    "http|forward|waived|task|uses|blocks|complete|subscribe|cache_ms|text|signature|result",
    "guards/confirm|approval_ms|second_person|summary|routine|text_offset|overwrite|secrets|values",
    "guards/replay/key",
    "guards/target/entity|handle|version|is_shown",
    "guards/create/entity|update",
    "guards/create/duplicate/key|separate|reason",
    "guards/batch/entity|handles|skip_unknown",
    "guards/batch/filter/fields|required|count",
    "guards/page/entity|cursor|limit",
    "errors/*/message|hint|retry|details",
    "errors/*/next/tool|arguments|hint",
    "next/tool|arguments|hint",
    "asks/*/message|schema",
    "resource|prompt/name|title|description|icons|uri|uriTemplate|mimeType|arguments",
    "tool/name|title|description|icons|inputSchema|input_schema|outputSchema",
    "tool/annotations/title|readOnlyHint|destructiveHint|idempotentHint|openWorldHint",
];

pub const MANIFEST: &[&str] = &[
    "generated|name|version|title|description|instructions|icons|url|registry|offers|search|lean|page_size|cache_ms",
    "upstreams|records|shapes|ledger|root|single_tenant|permissions|roles|toolsets|rate_limits|ignore_arguments",
    "entities/*/description|prefix|id|find",
    "env/*/schema|optional|secret|default",
    "checks/lints|allow|token_budget|diff|unreviewed",
];

pub fn compare<'a>(values: [&'a Value; 2], known: &[&str], path: &mut Vec<&'a str>, changes: &mut Changes<'_>) {
    let is_known = |pattern: &&str| {
        let mut steps = pattern.split('/').zip(&*path);
        pattern.split('/').count() == path.len()
            && steps.all(|(step, key)| step == "*" || step.split('|').any(|it| it == *key))
    };
    let [old, new] = values;
    if old == new || known.iter().any(is_known) {
        return;
    }
    if !values.iter().all(|value| value.is_object() || value.is_null()) {
        return report(&format!("its `{}`", path.join(".")), values, Rule::UnknownChange, changes);
    }
    for key in keys(values) {
        path.push(key);
        compare([&old[key], &new[key]], known, path, changes);
        path.pop();
    }
}

/// A risky change that shows both values, if they differ.
pub fn report(topic: &str, values: [&Value; 2], rule: Rule, changes: &mut Changes<'_>) {
    if values[0] != values[1] {
        let said = match values {
            [Value::Null, _] => "is new",
            [_, Value::Null] => "is removed",
            _ => "changed",
        };
        let change = changes.add(Risky, rule, format!("{topic} {said}"));
        // Beside a value of another type, a text keeps its quotes.
        let are_texts = values.iter().all(|value| value.is_string() || value.is_null());
        [change.before, change.after] = values.map(|value| match value {
            Value::Null => None,
            Value::String(text) if are_texts => Some(text.clone()),
            value => Some(value.to_string()),
        });
    }
}

/// Of either object, each once.
pub fn keys(values: [&Value; 2]) -> impl Iterator<Item = &str> {
    let [old, new] =
        values.map(|value| value.as_object().into_iter().flat_map(serde_json::Map::keys).map(String::as_str));
    old.chain(new.filter(move |key| values[0].get(key).is_none()))
}
