//! What `explain` says of the rules of `diff` and of errors is true.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::*;

fn explained(kind: &str) -> Vec<Value> {
    Project::new().run(&["explain", "--format", "json"]).exits(0).json()[kind].as_array().unwrap().clone()
}

/// `example` may leave out its `spec` and `server`.
fn whole(example: &Value) -> String {
    match example.as_str().unwrap() {
        list if list.starts_with("# A saved tools/list") => list.to_owned(),
        spec if spec.starts_with("server:") => format!("spec: 1\n{spec}\n"),
        spec => format!("spec: 1\nserver: shop\n{spec}\n"),
    }
}

#[test]
fn each_diff_rule_finds_its_example() {
    let (rules, project) = (explained("diff_rules"), Project::new());
    for rule in &rules {
        ["before", "after"].iter().for_each(|side| project.write(side, whole(&rule[side])));
        let run = project.run(&["diff", "before", "after", "--format", "json"]);
        let is_it = |change: &Value| change["rule"] == rule["id"] && change["severity"] == rule["severities"][0];
        assert!(run.json()["changes"].as_array().is_some_and(|all| all.iter().any(is_it)), "{rule}\n{}", run.text());
    }
    assert!(rules.len() > 60);
}

#[test]
fn each_error_is_explained_and_has_its_example() {
    let errors = explained("errors");
    for error in errors.iter().filter(|error| error["bad"].is_string()) {
        let found = Project::with_spec(whole(&error["bad"])).run(&["--format", "json"]).exits(1).json();
        assert_eq!(found["diagnostics"][0]["rule"], error["id"], "{found}");
    }
    let source = files_in(&repository().join("mcp-codegen/src")).into_values().collect::<String>();
    let raised = source.split(".error(").filter_map(|call| call.trim_start().strip_prefix('"')?.split('"').next());
    assert_eq!(raised.collect::<BTreeSet<_>>(), errors.iter().map(|error| error["id"].as_str().unwrap()).collect());
}

#[test]
fn the_manual_s_page_is_what_explain_prints() {
    let (page, project) = (std::fs::read_to_string(repository().join("docs/diff-rules.md")).unwrap(), Project::new());
    assert!(
        project.run(&["explain", "diff"]).exits(0).text() == page,
        "run `mcp-codegen explain diff > docs/diff-rules.md`"
    );
    assert_mentions(page, &project.run(&["explain", "preview-reduced"]).exits(0).text());
    assert_mentions(project.run(&["explain", "bad-pattern"]).exits(0).text(), "linear time");
    assert_mentions(project.run(&["explain", "efect-weakened"]).exits(2).text(), "did you mean `effect-weakened`?");
}
