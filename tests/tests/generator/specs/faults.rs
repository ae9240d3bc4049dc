//! What a faulty spec is told. A new case is a new file or folder in `cases/faulty/`.

use serde_json::json;

use crate::support::*;

#[test]
fn each_case_gets_its_diagnostics_and_writes_nothing() {
    for case in std::fs::read_dir(repository().join("tests/cases/faulty")).unwrap().map(|case| case.unwrap().path()) {
        let (project, name) = (Project::new(), case.file_name().unwrap().to_str().unwrap());
        match case.is_dir() {
            true => project.copy(&case, &format!("specs/{name}")),
            false => project.write(&format!("specs/{name}"), std::fs::read(&case).unwrap()),
        }
        project.write("specs/sound.yaml", "{spec: 1, server: sound, tools: {ping: {effect: read}}}");
        insta::assert_snapshot!(name.trim_end_matches(".yaml"), project.run(&[]).exits(1).text());
        assert!(!project.path("generated").exists());
    }
}

#[test]
fn json_gives_each_fault_its_place() {
    let project = Project::with_spec("spec: 1\nserver: 東京\ntools:\n  ping: {title: é, efect: read}\n");
    let expected = json!({
        "rule": "unknown-key", "severity": "error", "file": "specs/spec.yaml", "line": 4, "column": 20,
        "message": "unknown key `efect`", "help": "did you mean `effect`?",
    });
    assert_eq!(project.run(&["check", "--format", "json"]).exits(1).json(), json!({"diagnostics": [expected]}));
}

#[test]
fn what_cannot_run_exits_with_2() {
    let project = Project::new();
    assert_mentions(project.run(&[]).exits(2).text(), "there is no folder specs");
    project.write("specs/readme.txt", "");
    assert_mentions(&project.run(&["check", "--format=json"]).exits(2).json()["error"], "holds no spec");
    project.run(&["frobnicate"]).exits(2);
}

#[test]
fn a_spec_past_a_limit_is_refused_with_the_limit() {
    let head = "spec: 1\nserver: big\n";
    let levels =
        |first: &str, level: fn(usize) -> String| format!("{head}{first}{}", (1..40).map(level).collect::<String>());
    for (spec, limit) in [
        (format!("{head}#{}", "x".repeat(17 << 20)), "16 MiB"),
        (format!("{head}tools: {{ping: {{effect: read, max_result_bytes: 999}}}}"), "allow at least 1000"),
        (format!("{head}x-deep: {}{}", "[".repeat(5000), "]".repeat(5000)), "nests at most 64 deep"),
        (format!("{head}x-many: [{}]", "a,".repeat(1_000_000)), "holds 1000000 values"),
        (levels("x-0: &a0 [x, x]\n", |n| format!("x-{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)), "through aliases"),
        (
            levels("types:\n  T0: string\n", |n| format!("  T{n}: {{properties: {{a: T{0}, b: T{0}}}}}\n", n - 1)),
            "at most 10000 types",
        ),
        (levels("types:\n  T0: string\n", |n| format!("  T{n}: {{items: T{}}}\n", n - 1)), "nests 24 deep"),
    ] {
        assert_mentions(Project::with_spec(spec).run(&[]).exits(1).text(), limit);
    }
}

/// The benchmark's `scaling` group times these. Here it is checked that what took quadratic time is not done.
#[test]
fn many_faults_cost_no_more_each_than_a_few() {
    let misspelt: String = (0..300).map(|n| format!("  Kind{n}: {{items: Knd{n}}}\n")).collect();
    let run = Project::with_spec(format!("spec: 1\nserver: big\ntypes:\n{misspelt}")).run(&["--format=json"]).exits(1);
    let all = run.json()["diagnostics"].as_array().unwrap().clone();
    assert_eq!((all.len(), all.iter().filter(|fault| fault.get("help").is_some()).count()), (300, 100));

    let keys: String = (0..2000).map(|n| format!("é{n}: 1, ")).collect();
    let project = Project::with_spec(format!("{{spec: 1, server: big, {keys}}}"));
    let (text, json) = (project.run(&[]).exits(1).text(), project.run(&["--format=json"]).exits(1).json());
    assert!(text.len() < 2000 * 200, "each fault quotes the line");
    let column = "{spec: 1, server: big, ".len() + keys.chars().count() - "1999: 1, ".len();
    assert_eq!(json["diagnostics"][1999]["column"], column);
    assert_mentions(text, &format!("specs/spec.yaml:1:{column}"));
}

#[test]
fn many_findings_of_one_kind_do_not_bury_another() {
    let spec = |count: usize| {
        let tools: String = (0..count).map(|n| format!("  ping{n}: {{effect: read, unreviewed: true}}\n")).collect();
        let login = "  login: {effect: read, input: {password: string}}";
        Project::with_spec(format!("spec: 1\nserver: shop\ntools:\n{tools}{login}\n")).run(&["lint"]).exits(1).text()
    };
    assert_eq!(spec(10).matches("error[unreviewed]").count(), 10);
    let text = spec(11);
    let (quoted, listed) = text.split_once("10 more of `unreviewed`").unwrap();
    assert_eq!(quoted.matches("error[unreviewed]").count(), 1);
    assert_mentions(quoted, "warning[secret-argument]");
    assert_mentions(listed, "\n  specs/spec.yaml:14:38: the effect of `ping10` was guessed");
}

#[test]
fn a_character_that_only_looks_like_a_sign_is_named() {
    let tool =
        |keys: &str| Project::with_spec(format!("spec: 1\nserver: shop\ntools:\n  ping:\n    title: 確認\n{keys}\n"));
    for (keys, name) in [
        ("    effect:\u{3000}read", "a full-width space (U+3000)"),
        ("    effect:\u{A0}read\n    external: true", "a no-break space (U+00A0)"),
        ("    effect: \u{3000}read", "a full-width space"),
        ("\u{3000}\u{3000}effect: read", "a full-width space"),
        ("    effect：read", "the full-width colon"),
        ("    effect: read\n    input:\n      \u{A0}size: integer", "a no-break space"),
        ("    effect: read\n    input: {size: {enum: [大、中、小]}}", "the ideographic comma `、`"),
        ("    effect: read\n    input: {size: {enum: [大,\u{3000}小]}}", "a full-width space"),
        ("    effect: read\n    blocks: [text，image]", "the full-width comma"),
    ] {
        assert_mentions(tool(keys).run(&[]).exits(1).text(), name);
    }
    let choices = |list: &str| {
        tool(&format!("    effect: read\n    description: \u{3000}はい、そう\n    input: {{a: {{enum: {list}}}}}"))
            .run(&[])
    };
    assert_mentions(choices("[大、中, 小]").exits(0).text(), "this is one value");
    assert!(!choices("['はい、そう']").exits(0).text().contains("warning"));
}
