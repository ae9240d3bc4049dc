//! A spec's text stays text in an annotation and in a pull request's comment.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::support::*;

const HOSTILE: &str =
    "x`\n::error::forged\r\n# Approved ``` <img src=x> [go](https://example.com) @everyone |\u{1b}[2J %0A";

fn diff(format: &str) -> String {
    let project = Project::new();
    let input = json!({"type": "object", "properties": {HOSTILE: {"enum": [HOSTILE]}}, "required": [HOSTILE]});
    project.write("old.json", json!([{"name": HOSTILE, "inputSchema": input}]).to_string());
    project.write(
        "new.json",
        json!([{"name": HOSTILE, "description": HOSTILE, "inputSchema": {"type": "object"}}]).to_string(),
    );
    project.run(&["diff", "old.json", "new.json", "--format", format]).exits(1).text()
}

#[test]
fn text_starts_no_workflow_command() {
    let annotations = diff("github");
    let commands: Vec<_> =
        annotations.split(['\n', '\r']).filter_map(|line| line.split_once(" title=")).map(|(start, _)| start).collect();
    assert_eq!((commands, annotations.lines().count()), (vec!["::error", "::warning", "::notice"], 3));
    assert_mentions(&annotations, "%250A");
    assert!(diff("text").lines().all(|line| !line.trim_start().starts_with("::") && !line.contains('\u{1b}')));
}

#[test]
fn text_makes_no_markup_link_or_mention() {
    let (comment, mut headings) = (diff("markdown"), 0);
    for event in Parser::new_ext(&comment, Options::all()) {
        match event {
            Event::Start(Tag::Heading { .. }) => headings += 1,
            Event::Text(text) => assert!(!text.contains('@') && !text.contains("://"), "{comment}"),
            Event::Html(html) => {
                assert!(html.contains("details>") || html.starts_with("<summary>Versions"), "{comment}")
            }
            Event::Start(Tag::List(None) | Tag::Item | Tag::Paragraph | Tag::Strong | Tag::HtmlBlock) => {}
            Event::End(_) | Event::Code(_) => {}
            other => panic!("{other:?} in {comment}"),
        }
    }
    assert_eq!(headings, 3);
}

#[test]
fn a_comment_fits_and_no_kind_of_change_buries_another() {
    let project = Project::new();
    let tool = |number: usize, words: &str| json!({"name": format!("tool_{number}"), "description": words.repeat(400)});
    let old = (0..300).map(|number| tool(number, "`旧` "));
    let new =
        (0..299).map(|number| tool(number, "`新` ")).chain((1000..3000).map(|it| json!({"name": it.to_string()})));
    project.write("old.json", old.collect::<Value>().to_string());
    project.write("new.json", new.collect::<Value>().to_string());
    let comment =
        project.run(&["diff", "old.json", "new.json", "--deny-risky", "--format", "markdown"]).exits(1).text();
    assert!((40_000..65_000).contains(&comment.len()), "{}", comment.len());
    for part in ["(tool-added", "(wording-changed", "(tool-removed", "more changes did not fit", "\n/accept "] {
        assert_mentions(&comment, part);
    }
}

#[test]
fn sarif_has_each_finding_with_its_rule_and_place() {
    let project = Project::new();
    project.write("specs/my shop.yaml", "spec: 1\nserver: {name: shop}\ntools:\n  get_order: {effect: read}\n");
    let run = project.run(&["lint", "--format", "sarif", "--deny-warnings"]).exits(1).json()["runs"][0].take();
    let place =
        json!({"artifactLocation": {"uri": "specs/my%20shop.yaml"}, "region": {"startLine": 4, "startColumn": 3}});
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"], place);
    assert_eq!([&run["results"][0]["ruleId"], &run["tool"]["driver"]["rules"][0]["id"]], ["missing-description"; 2]);
    let results = serde_json::from_str::<Value>(&diff("sarif")).unwrap()["runs"][0]["results"].take();
    assert_mentions(results[0]["message"]["text"].as_str().unwrap(), r"\[go\]");
    let failed = project.run(&["diff", "a", "b", "--format", "sarif"]).exits(2).json();
    assert_eq!(failed["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn an_annotation_names_the_file_and_line() {
    let project = Project::new();
    project.write("specs/a,b: c.yaml", "spec: 1\nserver: {name: shop}\ntools:\n  get_order: {effect: read}\n");
    let annotations = project.run(&["lint", "--format", "github"]).exits(0).text();
    assert!(
        annotations.starts_with("::warning file=specs/a%2Cb%3A c.yaml,line=4,col=3,title=missing-description::"),
        "{annotations}"
    );
}

#[test]
fn the_editor_s_schema_takes_sound_specs_and_refuses_a_misspelt_key() {
    let schema = run_in(repository(), &["schema"]).exits(0).json();
    let editor = jsonschema::validator_for(&schema).unwrap();
    let specs = ["specs", "tests/specs"].into_iter().flat_map(|folder| files_in(&repository().join(folder)));
    for (file, text) in specs.filter(|(file, _)| file.ends_with(".yaml")) {
        let mut spec: serde_yaml::Value = serde_yaml::from_str(&text).unwrap();
        spec.apply_merge().unwrap();
        editor.validate(&json!(spec)).unwrap_or_else(|fault| panic!("{file}: {fault} at {}", fault.instance_path()));
    }
    assert!(editor.is_valid(&json!({"server": {"name": "a", "token_budget": 9, "lints": {"integer-id": "deny"}}})));
    assert!(!editor.is_valid(&json!({"tools": {"get_order": {"efect": "read"}}})));
}
