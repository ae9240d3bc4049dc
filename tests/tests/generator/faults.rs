//! What a faulty spec is told. A new case is a new file or folder in `cases/faulty/`.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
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
        (format!("{head}x-deep: {}{}", "[".repeat(5000), "]".repeat(5000)), "nests at most 64 deep"),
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

/// Swaps one word of a sound spec for another of its words, or for an awkward one.
fn mutated(spec: &str, edits: &[(usize, usize)]) -> String {
    const AWKWARD: &[&str] =
        &["", "null", "[]", "{}", "-1", "1e400", "Self", "'{'", "*a", "\u{202E}", "東京", "''", "r#x", "_"];
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut words: Vec<_> = spec
        .split_inclusive(|character| !is_word(character))
        .map(|piece| piece.split_at(piece.trim_end_matches(|character| !is_word(character)).len()))
        .collect();
    let places: Vec<_> = (0..words.len()).filter(|&place| !words[place].0.is_empty()).collect();
    for &(place, other) in edits {
        let word =
            if other % 3 == 0 { AWKWARD[other / 3 % AWKWARD.len()] } else { words[places[other % places.len()]].0 };
        words[places[place % places.len()]].0 = word;
    }
    words.into_iter().flat_map(|(word, rest)| [word, rest]).collect()
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_spec_makes_the_generator_panic(specs in prop::collection::vec(prop::collection::vec(any::<(usize, usize)>(), 1..3), 40)) {
        let originals: Vec<_> = files_in(&repository().join("tests/specs")).into_values().collect();
        let project = Project::new();
        for (number, edits) in specs.iter().enumerate() {
            project.write(&format!("specs/{number}.yaml"), mutated(&originals[number % originals.len()], edits));
        }
        project.run(&["check"]).exits(1);
    }
}
