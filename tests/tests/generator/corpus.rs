//! Real servers' tool lists, and OpenAPI documents. They are other people's data, so they lie outside the repository.

use std::{collections::BTreeSet, path::PathBuf};

use serde_json::{Value, json};

use crate::support::*;

const CONSTRAINTS: &[&str] = &[
    "minLength",
    "maxLength",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
];

pub fn corpus() -> PathBuf {
    std::env::var_os("MCP_CORPUS").expect("set MCP_CORPUS to the corpus's folder").into()
}

/// Every fact that `schema` states, each with the path to its value, whatever dialect states it.
fn facts(schema: &Value, root: &Value, at: &str, found: &mut BTreeSet<String>) {
    if at.matches(['.', '[']).count() > 6 {
        return;
    }
    if let Some(reference) = schema["$ref"].as_str() {
        facts(root.pointer(&reference[1..]).unwrap(), root, at, found);
    }
    let listed = |keyword: &str| match &schema[keyword] {
        Value::Array(values) => values.clone(),
        Value::Null => Vec::new(),
        value => vec![value.clone()],
    };
    let mut state = |what: &str, value: &Value| {
        found.insert(format!("{at} {what} {}", value.as_f64().map_or_else(|| value.clone(), |number| json!(number))));
    };
    let values = [listed("enum"), listed("const")].concat();
    values
        .iter()
        .for_each(|value| if value.is_null() { state("type", &json!("null")) } else { state("may be", value) });
    listed("type").iter().filter(|kind| values.is_empty() || *kind == "null").for_each(|kind| state("type", kind));
    listed("required").iter().for_each(|name| state("requires", name));
    listed("format")
        .iter()
        .filter(|_| listed("type").contains(&json!("string")))
        .for_each(|format| state("format", format));
    CONSTRAINTS
        .iter()
        .filter(|keyword| schema.get(keyword).is_some())
        .for_each(|keyword| state(keyword, &schema[keyword]));
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        found.insert(format!("{at} has {name}"));
        found.extend(
            property["description"].as_str().map(|text| format!("{at}.{name} is described as {}", text.trim_end())),
        );
        facts(property, root, &format!("{at}.{name}"), found);
    }
    for keyword in ["items", "additionalProperties"].into_iter().filter(|keyword| schema[keyword].is_object()) {
        facts(&schema[keyword], root, &format!("{at}[]"), found);
    }
    ["anyOf", "oneOf", "allOf"].into_iter().flat_map(listed).for_each(|branch| facts(&branch, root, at, found));
}

#[test]
#[ignore = "needs the corpus; .ci/run runs it where there is one"]
fn real_tool_lists_and_apis_import_generate_and_compile() {
    let workspace = Workspace::new("corpus", "[workspace]\nresolver = '3'\nmembers = ['generated/*']\n");
    let lists = files_in(&corpus().join("tools"));
    for file in lists.keys() {
        let source = corpus().join("tools").join(file);
        run_in(&workspace.0, &["import", source.to_str().unwrap(), "--name", file.trim_end_matches(".json")]).exits(0);
    }
    for (file, name) in [("museum.yaml", "museum"), ("qdrant.json", "qdrant-api")] {
        let source = corpus().join("openapi").join(file);
        run_in(&workspace.0, &["import", source.to_str().unwrap(), "--name", name, "--all"]).exits(0);
    }
    let generated = run_in(&workspace.0, &["--format", "json"]).exits(0);
    assert_eq!(generated.json()["diagnostics"], json!([]));

    let (contracts, mut tools, mut differences) = (files_in(&workspace.0.join("generated")), 0, Vec::new());
    for (file, list) in &lists {
        for original in serde_json::from_str::<Value>(list).unwrap()["tools"].as_array().unwrap() {
            let name = original["name"].as_str().unwrap();
            let contract = &contracts[&format!("{}/tools/{name}.json", file.trim_end_matches(".json"))];
            let [before, after] = [original, &serde_json::from_str::<Value>(contract).unwrap()["tool"]].map(|tool| {
                let mut found = BTreeSet::new();
                facts(&tool["inputSchema"], &tool["inputSchema"], name, &mut found);
                found
            });
            differences.extend(before.difference(&after).map(|fact| format!("lost: {fact}")));
            // A named type's description is now told where the type is used.
            differences.extend(
                after
                    .difference(&before)
                    .filter(|fact| !fact.contains(" is described as "))
                    .map(|fact| format!("gained: {fact}")),
            );
            tools += 1;
        }
    }
    assert_eq!(tools, 210);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    workspace.cargo(&["clippy", "--workspace", "--", "-D", "warnings"]).exits(0);
    workspace.cargo(&["doc", "--workspace", "--no-deps"]).exits(0);
    workspace.cargo(&["fmt", "--check"]).exits(0);
}
