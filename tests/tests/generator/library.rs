//! The generator as a library.

use std::path::Path;

use crate::support::*;

const SPEC: &str = "spec: 1\nserver: shop\ntools:\n  ping: {effect: read}\n";

fn rules(outcome: &mcp_codegen::Outcome) -> Vec<String> {
    outcome.findings().map(|finding| finding.rule).collect()
}

#[test]
fn it_generates_what_the_command_does_and_checks_it() {
    let project = Project::with_spec(SPEC);
    let (specs, out) = (project.path("specs"), project.path("by the library"));
    let stale = mcp_codegen::check(&specs, &out).unwrap();
    assert!(!stale.is_ok() && rules(&stale).iter().all(|rule| rule == "stale-output") && !out.exists());

    let written = mcp_codegen::generate(&specs, &out).unwrap().written;
    assert_eq!((files_in(&out), files_in(&out).len()), (project.generate(), written.len()));
    assert!(mcp_codegen::check(&specs, &out).unwrap().is_ok());

    project.write("specs/spec.yaml", SPEC.replace("ping", "pong"));
    assert!(mcp_codegen::generate(&specs, &out).unwrap().removed.contains(&out.join("shop/tools/ping.json")));
    let linted = mcp_codegen::lint(&specs).unwrap();
    assert!(linted.is_ok() && rules(&linted).contains(&"missing-description".to_owned()));
}

#[test]
fn a_faulty_spec_is_a_finding_and_a_missing_folder_a_failure() {
    let project = Project::with_spec(SPEC.replace("read", "reed"));
    let outcome = mcp_codegen::generate(project.path("specs"), project.path("out")).unwrap();
    let [finding] = &outcome.findings().collect::<Vec<_>>()[..] else { panic!("{outcome}") };
    assert_eq!((finding.is_error, finding.file.ends_with(Path::new("spec.yaml")), finding.line), (true, true, 4));
    assert!(outcome.to_string().contains("did you mean `read`?") && !outcome.to_string().contains('\x1b'));
    assert!(outcome.written.is_empty() && !project.path("out").exists());

    let Err(failure) = mcp_codegen::lint(project.path("absent")) else { panic!("it found specs") };
    assert_mentions(failure, "there is no folder");
}
