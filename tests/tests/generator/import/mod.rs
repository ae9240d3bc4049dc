//! `import` from a saved `tools/list`.

mod changing;
mod decisions;
mod guesses;
mod live;
mod migration;
mod openapi;
mod update;

use serde_json::{Value, json};

use crate::support::*;

const REPLY: &str = include_str!("../../../cases/tools_list.json");

fn import(source: impl AsRef<[u8]>) -> (Project, Run) {
    let project = Project::new();
    project.write("tools list", source);
    let run = project.run(&["import", "tools list", "--name", "hub"]);
    (project, run)
}

#[test]
fn it_writes_what_a_person_would_and_reports_the_rest() {
    let (project, run) = import(REPLY);
    let specs = files_in(&project.path("specs")).into_iter().filter(|(path, _)| path.ends_with(".yaml"));
    let files = specs.map(|(path, text)| format!("\n# {path}\n{text}"));
    insta::assert_snapshot!(run.exits(0).text() + &files.collect::<String>());
    project.generate();
    let original: Value = serde_json::from_str(REPLY).unwrap();
    assert_eq!(
        project.contract("hub", "search-issues")["tool"]["description"],
        original["result"]["tools"][0]["description"]
    );
}

#[test]
fn check_refuses_a_guessed_effect_until_someone_has_looked() {
    let (project, _) = import(REPLY);
    project.generate();
    assert_eq!(project.run(&["check"]).exits(1).text().matches("error[unreviewed]").count(), 3);
    for (path, text) in files_in(&project.path("specs")) {
        project.write(&format!("specs/{path}"), text.replace("    unreviewed: true\n", ""));
    }
    // The manifest lists the marks too.
    project.generate();
    project.run(&["check"]).exits(0);
}

#[test]
fn every_envelope_and_syntax_gives_the_same_spec() {
    let reply: Value = serde_json::from_str(REPLY).unwrap();
    let expected = files_in(&import(REPLY).0.path("specs"));
    for source in [
        reply["result"].to_string(),
        reply["result"]["tools"].to_string(),
        format!("\u{FEFF}{}", REPLY.replace('\n', "\r\n")),
        format!("---\n# saved\n{}", serde_yaml::to_string(&reply).unwrap()),
    ] {
        assert!(files_in(&import(&source).0.path("specs")) == expected, "{source}");
    }
}

#[test]
fn any_text_survives_the_round_trip() {
    let texts = [
        "a: b",
        "a #b",
        "- a",
        "null",
        "1e3",
        "0x10",
        "~",
        " a",
        "a ",
        "a\n",
        "a\n b",
        "a \nb",
        "\ta\nb",
        "a\r\nb",
        "{a}",
        "a, b",
        "'\"\\",
        "\u{85}\u{2028}\u{7F}\u{0}",
        "---\n...",
        "é 東京 😀",
        "<<",
        "a:",
        "*a",
        "a\n\n\n# b",
    ];
    let schema = |text: &str| json!({"type": "object", "properties": {text: {"enum": [text, "other"], "description": text, "default": text}}});
    let tools = texts.iter().enumerate().map(|(number, &text)| {
        json!({"name": format!("t{number}"), "description": text, "annotations": {"readOnlyHint": true}, "inputSchema": schema(text)})
    });
    let (project, run) = import(tools.collect::<Value>().to_string());
    run.exits(0);
    project.generate();
    for (number, text) in texts.into_iter().enumerate() {
        let tool = &project.contract("hub", &format!("t{number}"))["tool"];
        let field = &tool["inputSchema"]["properties"][text];
        assert_eq!([&field["enum"][0], &field["default"]], [text; 2]);
        assert_eq!([&tool["description"], &field["description"]], [text.trim_end_matches('\n'); 2]);
    }
}

#[test]
fn what_is_no_tool_list_gets_its_reason_and_leaves_nothing() {
    for (source, reason) in [
        ("", "no tools/list result"),
        ("{\"tools\": [", "neither JSON nor YAML"),
        ("[]", "lists no tools"),
        ("[{\"description\": \"a\"}]", "tool number 1 has no `name`"),
        ("{\"error\": {\"code\": -1, \"message\": \"Denied\"}}", "JSON-RPC error: Denied"),
    ] {
        let (project, run) = import(source);
        assert_mentions(run.exits(2).text(), reason);
        assert!(!project.path("specs").exists());
    }
    let (project, _) = import(REPLY);
    assert_mentions(project.run(&["import", "tools list", "--name", "hub"]).exits(2).text(), "exists");
    project.run(&["import", "tools list", "--name", "../out"]).exits(2);
}

#[test]
fn a_read_of_any_url_gets_an_approval() {
    let read = |name: &str, field: Value| {
        let input = json!({"type": "object", "properties": {"at": field}, "$defs": {"Url": {"type": "string", "format": "uri"}}});
        json!({"name": name, "annotations": {"readOnlyHint": true}, "inputSchema": input})
    };
    let tools = [
        read("fetch", json!({"type": "array", "items": {"$ref": "#/$defs/Url"}})),
        read("load", json!({"description": "The URL to fetch"})),
        read("find", json!({"type": "string"})),
    ];
    let (project, run) = import(json!({"tools": tools}).to_string());
    assert_mentions(run.exits(0).text(), "`at` can name any site");
    project.generate();
    assert_eq!(
        ["fetch", "load", "find"].map(|tool| project.contract("hub", tool)["guards"]["confirm"].take()),
        [json!("human"), json!("human"), Value::Null]
    );
}

#[test]
fn a_field_of_one_branch_is_not_added_to_an_open_one() {
    let branch = |field: &str| json!({"type": "object", "properties": {field: {"type": "integer"}}, "required": [field], "additionalProperties": true});
    let schema = json!({"type": "object", "properties": {"at": {"anyOf": [branch("window"), branch("screen")]}}});
    let (project, run) = import(json!({"tools": [{"name": "click", "inputSchema": schema}]}).to_string());
    run.exits(0);
    assert_eq!(project.run(&["--format", "json"]).exits(0).json()["diagnostics"], json!([]));
    let contract = project.contract("hub", "click");
    let branches = contract["tool"]["inputSchema"]["properties"]["at"]["anyOf"].as_array().unwrap();
    let fields: Vec<_> = branches.iter().map(|branch| decisions::names(&branch["properties"])).collect();
    assert_eq!(fields, [["window"], ["screen"]]);
}

#[test]
fn only_a_real_use_of_tasks_is_reported() {
    for (support, is_reported) in [("forbidden", false), ("required", true)] {
        let tool = json!({"name": "run", "inputSchema": {"type": "object"}, "execution": {"taskSupport": support}});
        assert_eq!(import(json!({"tools": [tool]}).to_string()).1.exits(0).text().contains("`execution`"), is_reported);
    }
}
