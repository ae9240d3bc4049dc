//! What `generate` writes and removes, and what `check` refuses.

use std::fs;

use crate::support::*;

const SPEC: &str = "
spec: 1
server: {name: demo}
tools:
  ping: {description: Pings., effect: read}
  pong: {description: Pongs., effect: read}
";

#[test]
fn the_checked_in_crates_are_what_their_specs_give() {
    for (specs, generated) in [("specs", "generated"), ("tests/specs", "tests/generated")] {
        let project = Project::new();
        project.copy(&repository().join(specs), "specs");
        let remedy = format!("run `cargo run -p mcp-codegen -- --specs {specs} --out {generated}`");
        assert!(project.generate() == files_in(&repository().join(generated)), "{remedy}");
    }
}

#[test]
fn the_editor_schema_is_current_and_takes_every_sound_spec() {
    let printed = Project::new().run(&["schema"]).exits(0);
    assert_eq!(printed.text(), fs::read_to_string(repository().join("specs/spec.schema.json")).unwrap());
    let schema = jsonschema::validator_for(&printed.json()).unwrap();
    for (path, text) in ["specs", "tests/specs"].iter().flat_map(|folder| files_in(&repository().join(folder))) {
        if path.ends_with(".yaml") {
            schema
                .validate(&crate::specs::saved_files::as_json(&text))
                .unwrap_or_else(|error| panic!("{path}: {error}"));
        }
    }
    assert!(!schema.is_valid(&serde_json::json!({"tools": {"ping": {"effect": "write"}}})));
}

#[test]
fn editing_a_tool_writes_only_its_files() {
    let project = Project::with_spec(SPEC);
    project.generate();
    assert_eq!(project.run(&["--format", "json"]).json()["written"], serde_json::json!([]));
    project.write("specs/spec.yaml", SPEC.replace("Pongs.", "Answers."));
    let written = ["README.md", "src/spec.sums", "src/tools/pong.rs", "tools/pong.json"];
    let written = written.map(|path| format!("generated/demo/{path}"));
    assert_eq!(project.run(&["--format", "json"]).exits(0).json()["written"], serde_json::json!(written));
}

#[test]
fn a_header_that_begins_with_x_is_in_the_sums() {
    let sums = |tenant: &str| {
        let upstream = format!("upstreams: {{api: {{url: 'https://example.com', headers: {{x-tenant: {tenant}}}}}}}\n");
        Project::with_spec(format!("{SPEC}{upstream}")).generate().remove("demo/src/spec.sums").unwrap()
    };
    assert_ne!(sums("acme"), sums("globex"));
}

#[test]
fn a_new_tool_brings_its_contract_tests() {
    let project = Project::with_spec(format!("{SPEC}  mail: {{effect: notify}}\n"));
    let declared = &project.generate()["demo/src/contract_tests.rs"];
    let (mail, others) = declared.split_once("(\"ping\"").unwrap();
    assert!(mail.contains("(\"mail\"") && mail.contains("preview_sends_nothing") && !others.contains("preview"));
}

#[test]
fn check_shows_what_is_stale_or_orphaned_and_writes_nothing() {
    let project = Project::with_spec(SPEC);
    let before = project.generate();
    project.run(&["check"]).exits(0);
    project.write("specs/spec.yaml", SPEC.replace("Pings.", "Asks.").replace("pong:", "peng:"));
    let found = project.run(&["check"]).exits(1).text();
    for part in
        [r#"+    "description": "Asks.","#, "this file is missing", "no spec gives this file", "tools/pong.json"]
    {
        assert_mentions(&found, part);
    }
    assert!(files_in(&project.path("generated")) == before);
}

#[test]
fn broken_output_is_mended_and_line_endings_are_left_alone() {
    let project = Project::with_spec(SPEC);
    let sound = project.generate();
    project.write("generated/demo/tools/ping.json", sound["demo/tools/ping.json"].replace('\n', "\r\n"));
    project.run(&["check"]).exits(0);
    project.write("generated/demo/src/lib.rs", b"\xFF broken");
    project.run(&["check"]).exits(1);
    assert_eq!(project.generate()["demo/src/lib.rs"], sound["demo/src/lib.rs"]);
}

#[test]
fn only_generated_files_are_removed_or_overwritten() {
    let project = Project::with_spec(SPEC);
    project.write("generated/demo/README.md", "Mine.");
    assert_mentions(project.run(&[]).exits(1).text(), "was not generated");
    assert_eq!(files_in(&project.path("generated")).into_values().collect::<Vec<_>>(), ["Mine."]);

    fs::rename(project.path("generated/demo/README.md"), project.path("generated/demo/NOTES.md")).unwrap();
    project.generate();
    project.write("specs/spec.yaml", SPEC.replace("pong:", "peng:"));
    let files = project.generate();
    assert!(files.contains_key("demo/NOTES.md") && !files.keys().any(|path| path.contains("pong")));
}

#[test]
fn a_crate_goes_with_its_spec_unless_cargo_would_miss_it() {
    let project = Project::with_spec(SPEC);
    project.generate();
    project.write("app/Cargo.toml", "[dependencies]\ndemo-tools = { path = \"../generated/demo\" }\n");
    project.write("specs/spec.yaml", SPEC.replace("name: demo", "name: renamed"));
    assert_mentions(project.run(&[]).exits(0).text(), "stays because app/Cargo.toml depends on it");
    project.run(&["check"]).exits(1);
    project.write("app/Cargo.toml", "");
    project.generate();
    assert!(!project.path("generated/demo").exists());
    project.run(&["check"]).exits(0);
}

#[test]
fn a_local_server_of_reads_needs_no_database() {
    let files = Project::with_spec(SPEC).generate();
    assert!(!files["demo/Cargo.toml"].contains("sqlite") && !files["demo/manifest.json"].contains("ledger"));
    assert_eq!(files.keys().filter(|path| path.starts_with("demo/tools/")).count(), 2);
}

#[test]
fn a_specs_text_stays_text_in_rust_and_markdown() {
    let files = files_in(&repository().join("tests/generated/awkward"));
    for file in ["README.md", "src/lib.rs", "src/errors.rs", "src/tools/mod_.rs"] {
        for markup in ["```", " <b>", " [link]", "\u{202E}", "\t"] {
            assert!(!files[file].contains(markup), "{file} holds {markup}");
        }
    }
    assert_mentions(&files["README.md"], r"\# Not a heading");
    assert_mentions(&files["src/tools/mod_.rs"], "`code`");
}

#[test]
fn the_error_branch_costs_a_tool_at_most_80_tokens() {
    let contracts = files_in(&repository().join("generated/booking/tools"));
    for contract in contracts.values().map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap()) {
        let branch = contract["tool"]["outputSchema"]["anyOf"][1].to_string();
        assert_mentions(&branch, "retry_allowed");
        assert!(tiktoken_rs::o200k_base_singleton().encode_ordinary(&branch).len() <= 80, "{branch}");
    }
    assert!(contracts.len() > 10);
}

#[test]
fn a_local_server_of_reads_builds_no_database_or_http_crate() {
    let manifest =
        "[package]\nname = 'reads'\nedition = '2024'\n[dependencies]\nreads-tools.path = 'generated/reads'\n";
    let workspace = Workspace::new("reads", manifest);
    write(&workspace.0.join("src/lib.rs"), "");
    write(&workspace.0.join("specs/reads.yaml"), "spec: 1\nserver: reads\ntools: {ping: {effect: read}}");
    run_in(&workspace.0, &[]).exits(0);
    let crates = workspace.cargo(&["tree", "--prefix", "none"]).exits(0).text();
    assert_mentions(&crates, "\nrmcp ");
    for heavy in ["sqlx", "libsqlite3", "axum", "hyper", "jsonwebtoken", "rustls"] {
        assert!(!crates.lines().any(|line| line.starts_with(heavy)), "{heavy} is in {crates}");
    }
}

#[test]
fn check_fails_on_a_file_that_was_not_generated() {
    for file in ["build.rs", "src/extra.rs", "tests/run.rs"] {
        let project = Project::with_spec(SPEC);
        project.generate();
        project.write("generated/demo/.DS_Store", "");
        project.run(&["check"]).exits(0);
        project.write(&format!("generated/demo/{file}"), "fn main() {}");
        assert_mentions(project.run(&["check"]).exits(1).text(), "foreign-file");
        #[cfg(unix)]
        {
            let path = project.path(&format!("generated/demo/{file}"));
            fs::rename(&path, project.path("elsewhere.rs")).unwrap();
            std::os::unix::fs::symlink(project.path("elsewhere.rs"), path).unwrap();
            assert_mentions(project.run(&["check"]).exits(1).text(), "foreign-file");
        }
    }
}
