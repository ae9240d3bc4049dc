//! `diff` on `tools/list` files, whose schemas can be any JSON Schema.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{corpus::corpus, support::*};

const KEYS: [&str; 3] = ["a", "b", "c"];

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn some_keys(rng: &mut Rng) -> Vec<&'static str> {
    KEYS.into_iter().filter(|_| rng.bool()).collect()
}

fn scalar(rng: &mut Rng) -> Value {
    pick(
        rng,
        json!([null, true, false, -1, 0, 1, 2, 3, 4, 1.5, "", "a", "b", "ab", "abc", "2030-01-07"]).as_array().unwrap(),
    )
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 1 } else { 4 }) {
        2 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        3 => some_keys(rng).into_iter().map(|key| (key, value(rng, depth - 1))).collect(),
        _ => scalar(rng),
    }
}

fn schema(rng: &mut Rng, depth: usize) -> Value {
    let kind = pick(rng, &["string", "integer", "number", "boolean", "array", "object", "object", ""]);
    let mut schema = if kind.is_empty() { json!({}) } else { json!({"type": kind}) };
    for _ in 0..rng.usize(..4) {
        add_keyword(&mut schema, rng, depth);
    }
    schema
}

fn add_keyword(to: &mut Value, rng: &mut Rng, depth: usize) {
    let keywords: &[_] = match to["type"].as_str() {
        _ if rng.u8(..8) == 0 => &["type", "enum", "const", "anyOf", "oneOf", "allOf", "not"],
        Some("string") => &["minLength", "maxLength", "pattern", "format", "enum"],
        Some("integer" | "number") => {
            &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "enum"]
        }
        Some("array") => &["items", "items", "minItems", "maxItems", "uniqueItems", "contains", "prefixItems"],
        Some("object") => {
            &["properties", "properties", "required", "additionalProperties", "minProperties", "patternProperties"]
        }
        _ => &["type", "anyOf", "oneOf", "enum"],
    };
    let keyword = pick(rng, keywords);
    let inner = |rng: &mut Rng| if depth == 0 { json!({}) } else { schema(rng, depth - 1) };
    to[keyword] = match keyword {
        "type" => {
            pick(rng, &[json!("string"), json!("number"), json!("integer"), json!(["string", "null"]), json!("object")])
        }
        "enum" => json!([scalar(rng), scalar(rng), scalar(rng)]),
        "const" => scalar(rng),
        "anyOf" | "oneOf" | "allOf" | "prefixItems" => json!([inner(rng), inner(rng)]),
        "not" | "items" | "contains" => inner(rng),
        "pattern" => pick(rng, &["^a", "b$"]).into(),
        "format" => "date".into(),
        "multipleOf" => pick(rng, &[0.5, 1.0, 2.0, 4.0]).into(),
        "uniqueItems" => rng.bool().into(),
        "properties" => some_keys(rng).into_iter().map(|key| (key, inner(rng))).collect(),
        "patternProperties" => json!({"^a": inner(rng)}),
        "required" => json!([pick(rng, &KEYS)]),
        "additionalProperties" if rng.bool() => inner(rng),
        "additionalProperties" => false.into(),
        _ => rng.u8(..4).into(),
    };
    // Of keys that it neither lists nor forbids, an object has promised nothing.
    if keyword == "properties" && to.get("additionalProperties").is_none() {
        to["additionalProperties"] = false.into();
    }
}

/// Adds, replaces or removes one keyword, at any depth.
fn mutate(schema: &mut Value, rng: &mut Rng) {
    let keywords = schema.as_object_mut().unwrap();
    let keys: Vec<_> = keywords.keys().cloned().collect();
    let Some(key) = rng.choice(&keys).filter(|_| rng.u8(..4) > 0) else { return add_keyword(schema, rng, 1) };
    let inner = match (key.as_str(), &mut keywords[key]) {
        ("properties" | "patternProperties", Value::Object(fields)) => rng.choice(fields.values_mut()),
        ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(choices)) => rng.choice(choices),
        (_, inner) => Some(inner).filter(|inner| inner.is_object()),
    };
    match inner.filter(|_| rng.u8(..4) > 0) {
        Some(inner) => mutate(inner, rng),
        None if key == "additionalProperties" => keywords[key] = json!({}),
        None => _ = keywords.remove(key),
    }
}

#[test]
fn no_pair_passes_although_a_write_takes_less_or_more() {
    let seed = std::env::var("DIFF_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut rng, project) = (Rng::with_seed(seed), Project::new());
    let pair = |_| {
        let before = schema(&mut rng, 2);
        let mut after = before.clone();
        (0..rng.usize(1..3)).for_each(|_| mutate(&mut after, &mut rng));
        [before, after].map(|schema| json!({"type": "object", "properties": {"x": schema}, "required": ["x"]}))
    };
    let pairs: Vec<_> = (0..1500).map(pair).collect();
    for (side, file) in ["old.json", "new.json"].into_iter().enumerate() {
        let tools =
            pairs.iter().enumerate().map(|(index, pair)| json!({"name": index.to_string(), "inputSchema": pair[side]}));
        project.write(file, tools.collect::<Value>().to_string());
    }
    let changes = project.run(&["diff", "old.json", "new.json", "--format", "json"]).exits(1).json()["changes"].take();
    let judges = |index: usize| {
        pairs[index].each_ref().map(|schema| jsonschema::options().should_validate_formats(true).build(schema).unwrap())
    };

    let (mut breaking, mut shown) = (BTreeSet::new(), 0);
    for change in changes.as_array().unwrap().iter().filter(|change| change["severity"] == "breaking") {
        let index: usize = change["tool"].as_str().unwrap().parse().unwrap();
        breaking.insert(index);
        if let Some(call) = change.get("call") {
            assert_eq!(judges(index).map(|judge| judge.is_valid(call)), [true, false], "{change}");
            shown += 1;
        }
    }
    let calls: Vec<_> = (0..600).map(|_| json!({"x": value(&mut rng, 2)})).collect();
    for index in (0..pairs.len()).filter(|index| !breaking.contains(index)) {
        let ([before, after], [old, new]) = (judges(index), &pairs[index]);
        if let Some(call) = calls.iter().find(|call| before.is_valid(call) && !after.is_valid(call)) {
            panic!("{call} fails now, unreported:\n{}\n{}", old["properties"]["x"], new["properties"]["x"]);
        }
    }
    let risky = changes.as_array().unwrap().iter().filter(|change| change["risky"] == true);
    let risky: BTreeSet<usize> = risky.map(|change| change["tool"].as_str().unwrap().parse().unwrap()).collect();
    for index in (0..pairs.len()).filter(|index| !risky.contains(index)) {
        let ([before, after], [old, new]) = (judges(index), &pairs[index]);
        if let Some(call) = calls.iter().find(|call| !before.is_valid(call) && after.is_valid(call)) {
            panic!("{call} passes now, unreported:\n{}\n{}", old["properties"]["x"], new["properties"]["x"]);
        }
    }
    assert!(risky.len() < pairs.len() * 8 / 10, "{} are risky", risky.len());
    // Calling every pair a break would pass too.
    assert!(
        breaking.len() < pairs.len() * 6 / 10 && shown > breaking.len() / 3,
        "{} break, {shown} shown",
        breaking.len()
    );
}

#[test]
fn spelling_makes_no_difference() {
    let project = Project::new();
    let tool = |input: Value| json!([{"name": "find", "inputSchema": input}]).to_string();
    let node = json!({"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}});
    let old = json!({"type": "object", "$defs": {"Node": node}, "properties": {
        "name": {"type": ["string", "null"], "minLength": 0},
        "size": {"type": "integer", "exclusiveMinimum": 0},
        "tree": {"$ref": "#/$defs/Node"},
    }});
    let new = json!({"type": "object", "required": [], "additionalProperties": true, "properties": {
        "tree": {"type": "object", "properties": {"next": {"$ref": "#/properties/tree"}}},
        "size": {"type": "integer", "minimum": 1},
        "name": {"anyOf": [{"type": "null"}, {"type": "string"}], "default": null},
    }});
    project.write("old.json", tool(old));
    project.write("new.json", tool(new));
    assert_eq!(project.run(&["diff", "old.json", "new.json"]).exits(0).text(), "0 changes\n");
}

#[test]
#[ignore = "needs the corpus; .ci/run runs it where there is one"]
fn corpus_changes_get_their_verdicts() {
    let folder = corpus().join("changes");
    let expected: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let diff =
        |pair: &str| run_in(&folder.join(pair), &["diff", "before.json", "after.json", "--format", "json"]).json();
    for pair in expected["pairs"].as_array().unwrap() {
        let found = diff(pair["pair"].as_str().unwrap());
        let worst = found["changes"][0]["severity"].as_str().unwrap_or("safe");
        let is_fair = worst == "risky" && pair["clear_cut"] == false;
        assert!(is_fair || (worst == "breaking") == pair["breaking"], "{pair}\n{found}");
    }
    assert_eq!(expected["pairs"].as_array().unwrap().len(), 12);
    assert_eq!(diff("annotation-noise")["changes"], json!([]));
    let renamed = diff("renamed-required-param")["changes"].take();
    let breaks: Vec<_> = renamed.as_array().unwrap().iter().filter(|change| change["severity"] == "breaking").collect();
    assert!(matches!(breaks[..], [change] if change["rule"] == "argument-renamed"), "{renamed}");
}
