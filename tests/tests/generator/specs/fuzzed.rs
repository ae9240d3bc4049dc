//! No spec and no imported document makes the generator panic.

use serde_json::{Value, json};

use crate::{fuzz::*, support::*};

#[test]
fn a_damaged_spec_gets_a_diagnostic_or_a_crate() {
    let (mut fuzzer, originals) =
        (Fuzzer::new(), Vec::from_iter(files_in(&repository().join("tests/specs")).into_values()));
    let mut sound = 0;
    for _ in cases(5) {
        let project = Project::new();
        let path = |number| format!("specs/{number}.yaml");
        for number in 0..60 {
            let (head, rest) = originals[number % originals.len()].split_once("name: ").unwrap();
            project.write(&path(number), fuzzer.text(&format!("{head}name: n{number}{rest}")));
        }
        // One fault keeps all of them from the emitters, so the faulty ones go first.
        for diagnostic in project.run(&["lint", "--format", "json"]).exits(1).json()["diagnostics"].as_array().unwrap()
        {
            if diagnostic["severity"] == "error" {
                std::fs::remove_file(project.path(diagnostic["file"].as_str().unwrap())).ok();
            }
        }
        if !files_in(&project.path("specs")).is_empty() {
            sound += project.generate().keys().filter(|path| path.ends_with("Cargo.toml")).count();
        }
    }
    assert!(sound > 10, "{sound}");
}

#[test]
fn a_damaged_document_is_refused_or_gives_a_sound_spec() {
    let api: serde_yaml::Value = serde_yaml::from_str(include_str!("../../../cases/openapi.yaml")).unwrap();
    let originals: [Value; 2] =
        [serde_json::from_str(include_str!("../../../cases/tools_list.json")).unwrap(), json!(api)];
    let (mut fuzzer, mut imported, mut unsound) = (Fuzzer::new(), 0, Vec::new());
    for case in cases(150) {
        let (project, document) = (Project::new(), (0..3).fold(originals[case % 2].clone(), |it, _| fuzzer.json(&it)));
        project.write("source", document.to_string());
        let run = project.run(&["import", "source", "--name", "a", "--all"]);
        match run.0.status.code() {
            Some(0) => imported += 1,
            Some(2) => assert!(!project.path("specs").exists()),
            _ => unsound.push(format!("{}\n{document}", run.text())),
        }
    }
    assert!(unsound.is_empty(), "{}", unsound.join("\n\n"));
    assert!(imported > 100, "{imported}");
}
