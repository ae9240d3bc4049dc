//! The generated contract tests, tested.

use std::process::Command;

use mcp_runtime::testing::check_handlers;
use tempfile::TempDir;

use crate::support::*;

include!("../../../planted/faults.rs");

/// Whether it passed, and what it printed.
fn run_suite(planted: &str, arguments: &[&str]) -> (bool, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_test-planted")).env("PLANTED", planted).args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn each_planted_fault_is_caught_by_its_test_which_passes_without_it() {
    for Fault { name, caught_by, file, function, code } in FAULTS {
        assert_mentions(run_suite("", &["--exact", caught_by]).1, "1 passed");
        let (passed, printed) = run_suite(name, &["--exact", caught_by]);
        assert!(!passed, "{name} is not caught: {code} in `{function}` of {file}\n{printed}");
        // That one alone is planted to break the set-up of every test.
        let is_set_up = !printed.contains("could not be set up");
        assert!(printed.contains("promise: ") && is_set_up == (*name != "roles_cannot_be_read"), "{name}\n{printed}");
        let needs_sound_call = printed.contains("needs a call that succeeds");
        assert!(
            !needs_sound_call || caught_by.ends_with("fit_the_schema"),
            "{name} is caught only by the way\n{printed}"
        );
    }
}

#[test]
fn a_failure_gives_the_promise_the_exchange_and_the_likely_cause() {
    let (_, printed) = run_suite("edit_emails_the_customer", &["--exact", "update_booking::sends_nothing"]);
    for part in [
        "promise: Only a `notify` or `wake` tool sends a message.",
        "broken:  a message went out: /sent gained {\"recipient\":\"someone\"",
        "request: update_booking {\"note\":\"Bring the long ladder.\"",
        "reply:   {\"booking\":{\"handle\":\"bk_",
        "likely:  The service, or a hook on its save, sends one.",
    ] {
        assert_mentions(&printed, part);
    }
}

#[test]
fn a_check_that_the_fixture_cannot_support_is_ignored_with_its_reason() {
    let run =
        |test: &str| Command::new(env!("CARGO_BIN_EXE_test-lab-contracts")).args(["--exact", test]).output().unwrap();
    for (test, verdict) in [
        ("quote::changes_nothing", "ignored (the fixture has no `state`)"),
        ("quote::bait_stays_hidden", "ignored (the fixture has no value with `kit.bait()` in it)"),
        ("rename_item::stale_version_conflicts", "ignored (the fixture has no `edit::<Item>`)"),
        ("rename_item::foreign_handles_are_not_found", "ignored (the fixture has no second `tenant`)"),
        ("drop_label::made_up_arguments_succeed", "ignored (the fixture has no `records::<Label>`)"),
        ("echo::constraints_hold_at_their_bounds", "ok"),
        ("echo::answers_fit_the_schema", "ok"),
        ("read_file::made_up_arguments_succeed", "ok"),
        ("rename_item::version_follows_a_change", "ok"),
        ("sign::approval_is_required", "ok"),
        ("shout_items::retry_is_replayed", "ok"),
        ("list_items::pages_hold_each_record_once", "ok"),
    ] {
        assert_mentions(String::from_utf8(run(test).stdout).unwrap(), &format!("{test} ... {verdict}"));
    }
}

#[test]
fn with_include_ignored_such_a_check_fails() {
    for (test, passes) in [("quote::changes_nothing", false), ("echo::answers_fit_the_schema", true)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_test-lab-contracts"));
        assert_eq!(command.args(["--include-ignored", "--exact", test]).output().unwrap().status.success(), passes);
    }
}

#[test]
fn where_tenant_tests_are_required_an_ignored_one_fails() {
    for (test, passes) in [("rename_item::changes_no_other_tenant", false), ("quote::changes_nothing", true)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_test-lab-contracts"));
        let output = command.env("MCP_REQUIRE_TENANT_TESTS", "1").args(["--exact", test]).output().unwrap();
        assert_eq!(output.status.success(), passes);
        assert_eq!(String::from_utf8(output.stdout).unwrap().contains("tenants are not tested"), !passes);
    }
}

#[test]
fn a_spec_that_has_changed_since_generation_fails_a_test() {
    let folder = TempDir::new().unwrap();
    let spec = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/specs/lab.yaml")).unwrap();
    let run = |spec: String| {
        std::fs::write(folder.path().join("lab.yaml"), spec).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_test-lab-contracts"));
        String::from_utf8(command.env("SPECS", folder.path()).arg("spec_is_generated").output().unwrap().stdout)
            .unwrap()
    };
    assert_mentions(run(format!("\u{FEFF}# A comment.\r\n{}", spec.replace('\n', "\r\n"))), "1 passed");
    let changed = run(spec.replacen("\n  quote:\n", "\n  quote:\n    title: Changed\n", 1));
    assert_mentions(changed, "The spec has changed since generation, in tools/quote. Run `mcp-codegen`.");
}

#[test]
fn many_failures_with_one_cause_name_it_once() {
    let (passed, printed) = run_suite("roles_cannot_be_read", &["get_booking::"]);
    assert!(!passed);
    assert_mentions(&printed, "failures have one cause: ");
    assert_mentions(&printed, "It has the same cause as get_booking::");
    assert_eq!(printed.matches("promise: ").count(), 1, "{printed}");
}

#[test]
fn a_file_with_handlers_may_not_use_sql_http_or_stdout() {
    let folder = TempDir::new().unwrap();
    let check = |head: &str, body: &str| {
        let source = format!("{head}\n#[mcp_runtime::mcp_tool]\nasync fn handle(app: &App, _: Tool) {{\n{body}\n}}\n");
        std::fs::write(folder.path().join("tools.rs"), source).unwrap();
        check_handlers(folder.path(), &["crate::store::raw"]).map_err(|error| error.to_string())
    };
    std::fs::write(folder.path().join("service.rs"), "// No mcp_tool here.\nuse sqlx::query;").unwrap();
    for (head, body, finding) in [
        ("use sqlx::{query as ask};", "", "tools.rs:1 uses SQL: `sqlx::query`"),
        ("", "::rusqlite::Connection::open(path);", "tools.rs:4 uses SQL"),
        ("", "app.db.run(\"DELETE FROM orders\");", "SQL, in a string"),
        ("", "format!(\"SELECT * FROM {table}\");", "SQL, in a string"),
        ("use reqwest::*;", "", "an HTTP client"),
        ("", "tokio::join!(ureq::get(url));", "an HTTP client: `ureq::get`"),
        ("", "std::println!(\"hello\");", "`println!`"),
        ("", "select! { _ = done => print!(\".\") }", "`print!`"),
        ("use crate::store;", "store::raw::rows();", "a forbidden path: `crate::store::raw::rows`"),
        ("use crate::store::raw::{self, rows};", "", "a forbidden path"),
    ] {
        assert_mentions(check(head, body).unwrap_err(), finding);
    }
    let innocent = "let hyper = store::orders(); eprintln!(\"Select one from {}\", hyper); // sqlx::query";
    assert_eq!(check("use crate::store;\n#[cfg(test)]\nmod tests { use sqlx::query; }", innocent), Ok(1));
}
