//! `import` from an OpenAPI document.

use serde_json::json;

use crate::support::*;

const DOCUMENT: &str = include_str!("../../cases/openapi.yaml");

fn import(document: &str, flags: &[&str]) -> (Project, Run) {
    let project = Project::new();
    project.write("api", document);
    let run = project.run(&[&["import", "api", "--name", "library"], flags].concat());
    (project, run)
}

#[test]
fn operations_become_tools_with_flat_inputs_and_error_hints() {
    let (project, run) = import(DOCUMENT, &["--all"]);
    let files = files_in(&project.path("specs")).into_iter().map(|(path, text)| format!("\n# {path}\n{text}"));
    insta::assert_snapshot!(run.exits(0).text() + &files.collect::<String>());
    project.generate();
}

#[test]
fn json_and_the_newer_dialect_give_the_same_spec() {
    let expected = files_in(&import(DOCUMENT, &["--all"]).0.path("specs"));
    let newer = DOCUMENT
        .replace("3.0.3", "3.1.0")
        .replace("type: string, nullable: true", "type: [string, 'null']")
        .replace("minimum: 0, exclusiveMinimum: true", "exclusiveMinimum: 0");
    let as_json = json!(serde_yaml::from_str::<serde_yaml::Value>(&newer).unwrap()).to_string();
    for document in [newer, as_json] {
        assert_eq!(files_in(&import(&document, &["--all"]).0.path("specs")), expected);
    }
}

#[test]
fn an_id_in_another_script_gives_way_to_method_and_path() {
    let (project, _) = import(&DOCUMENT.replace("listBooks", "書籍一覧"), &["--operation", "書籍一覧"]);
    assert!(project.path("specs/library/tools/get_books.yaml").exists());
}

#[test]
fn the_user_picks_the_operations() {
    let tools =
        |flags| files_in(&import(DOCUMENT, flags).0.path("specs/library/tools")).into_keys().collect::<Vec<_>>();
    assert_eq!(tools(&["--tag", "books"]), ["list_books.yaml", "replace_book.yaml"]);
    assert_eq!(tools(&["--tag", "Staff", "--operation", "listBooks"]), ["delete_books_id.yaml", "list_books.yaml"]);
    for (document, flags, reason) in [
        (DOCUMENT, &[][..], "Books (listBooks, replaceBook); Staff (delete_books_id)"),
        (DOCUMENT, &["--operation", "listBoks"], "did you mean `listBooks`?"),
        ("swagger: '2.0'", &["--all"], "convert it to 3.0 or 3.1"),
        ("openapi: 3.1.0", &["--all"], "no operations"),
        ("name: Ada", &[], "no tools/list result and no OpenAPI document"),
    ] {
        let (project, run) = import(document, flags);
        assert_mentions(run.exits(2).text(), reason);
        assert!(!project.path("specs").exists());
    }
}

#[test]
fn repeated_ids_are_numbered_and_deep_nesting_is_refused_unread() {
    let paths: serde_json::Value =
        (0..300).map(|n| (format!("/{n}"), json!({"get": {"operationId": "same"}}))).collect();
    let (project, _) = import(&json!({"openapi": "3.1.0", "paths": paths}).to_string(), &["--all"]);
    let tools = files_in(&project.path("specs/library/tools"));
    assert!(tools.len() == 300 && tools.contains_key("same.yaml") && tools.contains_key("same300.yaml"));
    for deep in ["[".repeat(160_000), "{a: ".repeat(40_000), "- ".repeat(80_000)] {
        assert_mentions(import(&deep, &["--all"]).1.exits(2).text(), "nests more than 128 deep");
    }
}
