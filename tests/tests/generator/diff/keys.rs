//! Changes each key of the spec's own JSON Schema in turn. The change must reach a contract or the manifest, and a rule of
//! `diff` must know it. A new key fails here until it has such a rule, and is in `cases/every_key.yaml`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{specs::saved_files::as_json, support::*};

const INERT: [(&str, &str); 16] = [
    ("File.spec", "There is one format."),
    ("Server.version", "It is no change itself. `diff` holds the changes against it."),
    ("Tool.rust_name", "It names only a Rust type, and nothing on the wire."),
    ("Resource.rust_name", "As for a tool."),
    ("Prompt.rust_name", "As for a tool."),
    ("Field.rust_name", "As for a tool."),
    ("Field.rust", "It names the Rust type that handlers meet, and nothing on the wire."),
    ("Field.tag", "It shapes only the Rust enum. The `const` of each branch is on the wire with or without it."),
    ("Entity.rust", "As for a field."),
    ("RustRecord.type", "As for a field."),
    ("RustRecord.revision", "It is where a version comes from, which a hand-written presenter decides too."),
    ("Entity.getters", "It says how the Rust record is read."),
    ("Field.getters", "As for an entity."),
    ("Field.getter", "As for an entity."),
    ("Server.module", "It says where the Rust code goes."),
    ("Server.crates", "They are dependencies of the generated crate."),
];

/// Switches that choose one of several ways, and the way that takes the place of each.
const SWAPS: [(&str, &str, &str); 3] = [
    ("Upstream.in_process", "url", "https://example.org"),
    ("Auth.app", "bearer", "SHOP_KEY"),
    ("Paging.link", "offset", "o"),
];

/// The keys of a definition, whether or not it has a short form too.
fn keys_of(definition: &Value) -> impl Iterator<Item = &String> {
    let forms =
        [definition, &definition["else"]].into_iter().chain(definition["anyOf"].as_array().into_iter().flatten());
    forms.filter_map(|form| form["properties"].as_object()).flat_map(|keys| keys.keys())
}

/// Notes where in `value` each key first stands, as a JSON pointer by `Definition.key`.
fn walk(root: &Value, (schema, name): (&Value, &str), value: &Value, at: &str, found: &mut BTreeMap<String, String>) {
    if let Some(reference) = schema["$ref"].as_str() {
        return walk(
            root,
            (root.pointer(&reference[1..]).unwrap(), reference.rsplit('/').next().unwrap()),
            value,
            at,
            found,
        );
    }
    // A tool that names an `operation` is joined into a plain one, so only the plain keys are tried.
    for branch in
        ["allOf", "anyOf"].iter().filter_map(|keyword| schema[keyword].as_array()).flatten().chain(schema.get("else"))
    {
        walk(root, (branch, name), value, at, found);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        let at = format!("{at}/{key}");
        if let Some(known) = schema["properties"].get(key) {
            found.entry(format!("{name}.{key}")).or_insert(at.clone());
            walk(root, (known, ""), inner, &at, found);
        } else if schema["additionalProperties"].is_object() {
            walk(root, (&schema["additionalProperties"], ""), inner, &at, found);
        }
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate().filter(|_| schema["items"].is_object()) {
        walk(root, (&schema["items"], ""), item, &format!("{at}/{index}"), found);
    }
}

/// Other values for the place, of which some will make a sound spec. `None` removes it.
fn edits(root: &Value, value: &Value, at: &str) -> Vec<(String, Option<Value>)> {
    let others = match value {
        Value::Bool(flag) => vec![json!(!flag)],
        Value::Number(number) => vec![json!(number.as_i64().unwrap() + 1)],
        Value::String(text) => {
            let enums = root["definitions"].as_object().unwrap().values().filter_map(|it| it["enum"].as_array());
            let words = enums.filter(|words| words.contains(value)).flatten().filter(|word| *word != value);
            let usual = [json!(format!("{text}2")), json!("boolean"), json!("string"), json!("2h")];
            words.cloned().chain(usual).filter(|other| other != value).collect()
        }
        _ => Vec::new(),
    };
    let fields = value.as_object().into_iter().flatten().map(|(key, inner)| (key.clone(), inner));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    let within = fields.chain(items).flat_map(|(step, inner)| edits(root, inner, &format!("{at}/{step}")));
    others.into_iter().map(Some).chain([None]).map(|other| (at.to_owned(), other)).chain(within).collect()
}

fn edited(spec: &Value, (at, other): &(String, Option<Value>)) -> Value {
    let (mut spec, (parent, step)) = (spec.clone(), at.rsplit_once('/').unwrap());
    match (other, spec.pointer_mut(parent).unwrap()) {
        (None, Value::Array(items)) => _ = items.remove(step.parse().unwrap()),
        (None, parent) => _ = parent.as_object_mut().unwrap().shift_remove(step),
        (Some(other), _) => *spec.pointer_mut(at).unwrap() = other.clone(),
    }
    spec
}

#[test]
fn every_key_reaches_a_contract_and_a_rule() {
    let project = Project::new();
    let schema = project.run(&["schema"]).exits(0).json();
    let spec = as_json(&std::fs::read_to_string(repository().join("tests/cases/every_key.yaml")).unwrap());
    let mut places = BTreeMap::new();
    walk(&schema, (&schema, "File"), &spec, "", &mut places);
    let definitions = schema["definitions"].as_object().unwrap().iter().map(|(name, it)| (name.as_str(), it));
    let all = definitions
        .chain([("File", &schema)])
        .flat_map(|(name, it)| keys_of(it).map(move |key| format!("{name}.{key}")));
    let missing: Vec<_> = all.filter(|key| !places.contains_key(key) && key != "File.fields").collect();
    assert!(missing.is_empty() && places.len() > 140, "add these to tests/cases/every_key.yaml: {missing:?}");
    INERT.iter().for_each(|(key, _)| _ = places.remove(*key).unwrap());

    // Each key gets a server of its own, so that one run judges them all.
    let named = |key: &str| {
        let mut spec = spec.clone();
        spec["server"]["name"] = format!("{}-", key.replace('.', "-")).into();
        spec
    };
    let mut unsound: BTreeSet<_> = places.keys().cloned().collect();
    for round in 0.. {
        let trial = Project::new();
        for key in &unsound {
            let (old, at) = (named(key), &places[key]);
            let edits = match SWAPS.iter().find(|(switch, ..)| switch == key) {
                Some((_, way, value)) => vec![(at.rsplit_once('/').unwrap().0.to_owned(), Some(json!({*way: value})))],
                None => edits(&schema, old.pointer(at).unwrap(), at),
            };
            let edit = edits.get(round).unwrap_or_else(|| panic!("no change gives a sound spec, among {unsound:?}"));
            let new = edited(&old, edit);
            trial.write(&format!("specs/{key}.yaml"), new.to_string());
            [("old", old), ("new", new)]
                .iter()
                .for_each(|(side, it)| project.write(&format!("{side}/{key}.yaml"), it.to_string()));
        }
        let found = trial.run(&["lint", "--format", "json"]).json();
        let faults = found["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
        let is_lint =
            |fault: &&Value| ["unreviewed", "unguarded-create", "over-budget"].iter().any(|id| fault["rule"] == *id);
        unsound =
            faults.filter(|it| !is_lint(it)).map(|it| it["file"].as_str().unwrap()[6..].replace(".yaml", "")).collect();
        if unsound.is_empty() {
            break;
        }
    }

    let changes = project.run(&["diff", "old", "new", "--format", "json"]).json()["changes"].take();
    project.run(&["--specs", "new"]).exits(0);
    let (generated, before) = (files_in(&project.path("generated")), Project::with_spec(spec.to_string()).generate());
    let mut silent = Vec::new();
    for key in places.keys() {
        let server = format!("{}-", key.replace('.', "-"));
        let mut own = changes.as_array().unwrap().iter().filter(|it| it["server"] == server).peekable();
        let is_judged = own.peek().is_some() && own.all(|change| change["rule"] != "unknown-change");
        let differs = |(path, text): (&String, &String)| {
            let now = generated
                .get(&path.replacen("shop", &server, 1))
                .map(|it| it.replace(&format!("{server:?}"), "\"shop\""));
            path.ends_with(".json") && now.as_ref() != Some(text)
        };
        silent.extend((!is_judged).then(|| format!("no rule reports {key}")));
        silent.extend((!before.iter().any(differs)).then(|| format!("no contract holds {key}")));
    }
    assert_eq!(silent, [""; 0]);
}
