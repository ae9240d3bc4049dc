//! `list`, `call`, `generate --watch` and the editor's schema.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use serde_json::json;

use crate::support::*;

const CODEGEN: &str = env!("CARGO_BIN_EXE_test-codegen");
const MOCK_NOTE: &str = "note: a mock answers, and nothing real runs; to call a server, add `-- COMMAND` or `--url`\n";

const SPEC: &str = "spec: 1
server: {name: desk}
tools:
  find:
    description: Finds mail.
    effect: read
    input: {text: {type: string, nullable: true}, most: {type: integer, optional: true}, box: {enum: [in, out], default: in}}
    output: {subjects: {items: string}}
    examples:
      - {arguments: {text: '1.10', most: 3}, result: {subjects: [Twelve]}}
      - {arguments: {text: null}, result: {subjects: [No text]}}
      - {arguments: {text: 'null'}, result: {subjects: [The word]}}
  purge: {effect: delete, input: {boxes: {items: string}}, output: {count: {const: 7}}}
";

/// It is ended with the test, whatever becomes of that.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn start(project: &Project, arguments: &[&str]) -> Child {
    let mut command = Command::new(CODEGEN);
    command
        .args(arguments)
        .current_dir(project.path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn list_and_call_reach_the_mock_a_command_and_a_url() {
    let project = Project::with_spec(SPEC);
    let mut server = Running(start(&project, &["mock", "--http", "0", "--allow-anonymous", "--log", "error"]));
    let greeting = BufReader::new(server.0.stderr.as_mut().unwrap())
        .lines()
        .map(Result::unwrap)
        .find(|line| line.starts_with("Serving"))
        .unwrap();
    for target in [&[][..], &["--", CODEGEN, "mock"], &["--url", greeting.split(' ').nth(1).unwrap()]] {
        let listed = project.run(&[&["list"], target].concat()).exits(0).text();
        assert_mentions(&listed, "find(text: string, most?: integer, box?: in|out)\n    Finds mail.\n");
        assert_mentions(&listed, "purge(boxes: array)  [writes]");
        let called = project.run(&[&["call", "find", "text=1.10", "most=3"], target].concat()).exits(0);
        assert_eq!(called.0.stdout, b"subjects:\n- Twelve\n");
        assert_eq!(String::from_utf8_lossy(&called.0.stderr), if target.is_empty() { MOCK_NOTE } else { "" });
    }
    for (argument, subject) in [("text=null", "No text"), (r#"text="null""#, "The word")] {
        assert_mentions(project.run(&["call", "find", argument]).exits(0).text(), subject);
    }
    let refused = project.run(&["call", "find", "txet=a"]).exits(1).text();
    assert!(
        refused.contains("code: invalid_arguments") && refused.matches("invalid_arguments").count() == 1,
        "{refused}"
    );
    assert_mentions(project.run(&["call", "fnid"]).exits(2).text(), "did you mean `find`?");
    assert_mentions(project.run(&["call", "find", "text"]).exits(2).text(), "KEY=VALUE");
    let searching = Project::with_spec(SPEC.replace("name: desk", "name: desk, search: true"));
    let result = searching.run(&["call", "find", "text=1.10", "most=3", "--format", "json"]).exits(0).json();
    assert_eq!(result["structuredContent"], json!({"subjects": ["Twelve"]}));
}

#[test]
fn a_preview_is_confirmed_only_by_a_yes() {
    let project = Project::with_spec(SPEC);
    for (flag, typed, is_done) in
        [(None, "y\n", true), (None, "no\n", false), (None, "", false), (Some("--yes"), "", true)]
    {
        let mut child =
            start(&project, &["call", "purge", r#"boxes=["in"]"#].into_iter().chain(flag).collect::<Vec<_>>());
        child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
        let said = Run(child.wait_with_output().unwrap()).exits(i32::from(!is_done)).text();
        assert!(
            said.starts_with(&format!("{MOCK_NOTE}Preview: "))
                && said.contains("- in")
                && said.contains("count: 7") == is_done,
            "{said}"
        );
    }
}

#[test]
fn watch_generates_again_and_outlives_a_fault() {
    let project = Project::with_spec(SPEC);
    let mut watching = Running(start(&project, &["generate", "--watch"]));
    let mut lines = BufReader::new(watching.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    for (next, summary) in [
        (SPEC.replace("effect: read", "effect: reed"), "2 tools"),
        (format!("{SPEC}  more: {{effect: read}}\n"), "nothing was written"),
    ] {
        assert!(lines.any(|line| line.contains(summary)));
        project.write("specs/spec.yaml", next);
    }
    assert!(lines.any(|line| line.contains("3 tools")) && project.path("generated/desk/tools/more.json").exists());
}

#[test]
fn init_and_import_set_up_an_editor_and_generate_keeps_it_current() {
    let project = Project::new();
    project.write("api.yaml", include_str!("../../cases/openapi.yaml"));
    project.run(&["import", "api.yaml", "--name", "library", "--all"]).exits(0);
    project.run(&["init", "shop"]).exits(0);
    let schema = project.run(&["schema"]).text();
    let specs = files_in(&project.path(""))
        .into_iter()
        .filter(|(path, _)| path.contains("specs/") && path.ends_with(".yaml") && !path.contains("imported/"));
    let named = specs.map(|(path, text)| {
        project.path(&path).with_file_name(text.lines().next().unwrap().split_once("$schema=").unwrap().1)
    });
    assert!(named.map(|path| std::fs::read_to_string(path).unwrap()).eq(vec![schema.clone(); 3]));

    project.write("specs/spec.schema.json", "{}");
    project.generate();
    assert_eq!(files_in(&project.path("specs"))["spec.schema.json"], schema);
    let plain = Project::with_spec(SPEC);
    plain.generate();
    assert!(!plain.path("specs/spec.schema.json").exists());
}

#[test]
fn config_says_when_the_program_is_not_built() {
    let project = Project::with_spec(SPEC);
    let config = || {
        let mut command = Command::new(CODEGEN);
        command.args(["config", "cursor"]).current_dir(project.path("")).env_remove("CARGO_TARGET_DIR");
        Run(command.output().unwrap()).exits(0)
    };
    assert_mentions(config().text(), "run `cargo build`");
    write(config().json()["mcpServers"]["desk"]["command"].as_str().unwrap().as_ref(), "");
    assert_eq!(config().0.stderr, b"");
}
