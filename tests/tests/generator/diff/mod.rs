//! Each case is an edit to the booking spec, and all that `diff` says of it.

mod bound;
mod git;
mod keys;
mod risk;
mod routine;
mod schemas;

use serde_json::{Value, json};

use crate::support::*;

pub fn edited(edits: &[(&str, &str)]) -> Project {
    let (project, mut files) = (Project::new(), files_in(&repository().join("specs/booking")));
    project.copy(&repository().join("specs/booking"), "old");
    for (from, to) in edits {
        assert!(files.values().any(|text| text.contains(from)), "the spec has no `{from}`");
        files.values_mut().for_each(|text| *text = text.replace(from, to));
    }
    files.iter().for_each(|(path, text)| project.write(&format!("new/{path}"), text));
    project
}

fn diff(edits: &[(&str, &str)]) -> Run {
    edited(edits).run(&["diff", "old", "new", "--format", "json"])
}

#[track_caller]
fn check(edits: &[(&str, &str)], expected: &[&str]) {
    let run = diff(edits);
    let line = |change: &Value| {
        ["severity", "rule", "tool"].map(|key| change[key].as_str().unwrap()).join(" ").trim().to_owned()
    };
    let changes: Vec<_> =
        run.json()["changes"].as_array().unwrap_or_else(|| panic!("{}", run.text())).iter().map(line).collect();
    assert_eq!(changes, expected, "{}", run.text());
    run.exits(expected.iter().any(|change| change.starts_with("breaking")).into());
}

const REASON: &str = "reason: {type: string, minLength: 1, maxLength: 200,";
const DELETE: &str = "    effect: delete\n";

#[test]
fn changes_with_no_effect_are_not_reported() {
    check(&[(REASON, "reason: {maxLength: 200, optional: false, minLength: 1, type: string,")], &[]);
    check(&[("[draft, scheduled, cancelled]", "[cancelled, draft, scheduled]"), ("Email", "Letter")], &[]);
    check(&[(DELETE, "    timeout: 50s\n    storage: shared\n    effect: delete\n")], &[]);
    assert_eq!(diff(&[]).json()["bump"], "none");
}

#[test]
fn arguments_break_when_they_take_less() {
    check(
        &[(REASON, "reason: {type: string, minLength: 1, maxLength: 100,")],
        &["breaking argument-narrowed cancel_booking"],
    );
    check(
        &[(REASON, "reason: {type: string, minLength: 1, maxLength: 300,")],
        &["risky argument-widened cancel_booking"],
    );
    check(
        &[("reason:", "why:")],
        &[
            "breaking argument-renamed cancel_booking",
            "breaking argument-renamed refund_booking",
            "risky routine-widened refund_booking",
        ],
    );
    check(
        &[(DELETE, "    effect: delete\n    input: {why: string}\n")],
        &["breaking argument-required delete_booking"],
    );
    check(
        &[(DELETE, "    effect: delete\n    input: {why: {type: string, optional: true}}\n")],
        &["risky argument-added delete_booking"],
    );
    check(&[("maxLength: 80, optional: true", "maxLength: 80, default: a")], &["risky default-changed find_customers"]);
}

#[test]
fn results_break_when_they_promise_less() {
    let message = "      message: {type: untrusted_text";
    check(&[(message, &format!("      phone: string\n{message}"))], &["risky field-exposed find_customers"]);
    check(&[(&format!("      name: string\n{message}"), message)], &["breaking field-removed find_customers"]);
    check(&[("untrusted_text, optional: true", "untrusted_text")], &["safe result-narrowed find_customers"]);
    check(
        &[("type: untrusted_text", "type: string")],
        &[
            "breaking argument-removed find_customers",
            "breaking result-widened find_customers",
            "risky untrusted-text-unwrapped find_customers",
        ],
    );
}

#[test]
fn an_enum_varies_one_way_in_arguments_and_the_other_in_results() {
    let of_find = |from: &str, values: &str| {
        let changes =
            diff(&[(from, &from.replace("Status", &format!("string, enum: [{values}]")))]).json()["changes"].take();
        let find = changes.as_array().unwrap().iter().find(|change| change["tool"] == "find_bookings").unwrap();
        ["severity", "message"].map(|key| find[key].as_str().unwrap()).join(" ")
    };
    let (argument, more, fewer) = ("{type: Status, optional", "draft, scheduled, cancelled, done", "draft, cancelled");
    assert_eq!(of_find(argument, more), "safe the argument `status` can now be `done`");
    assert_eq!(of_find(argument, fewer), "breaking the argument `status` can no longer be `scheduled`");
    for (values, severity) in [(more, "breaking"), (fewer, "safe")] {
        let changes =
            diff(&[("      status: Status", &format!("      status: {{enum: [{values}]}}"))]).json()["changes"].take();
        assert_eq!((changes.as_array().unwrap().len(), &changes[0]["severity"]), (1, &json!(severity)));
    }
}

#[test]
fn tools_come_go_and_are_renamed() {
    check(&[("mute_alerts", "silence_alerts")], &["breaking tool-renamed mute_alerts"]);
    let added = |effect| format!("  purge: {{effect: {effect}, permission: operations}}\n  mute_alerts:");
    check(&[("  mute_alerts:", &added("read"))], &["risky wording-changed purge", "safe tool-added purge"]);
    for effect in ["silent_write", "notify", "wake", "delete"] {
        check(&[("  mute_alerts:", &added(effect))], &["risky tool-added purge"]);
    }
    for (effect, message) in [
        ("read", "it is removed, and was never deprecated"),
        ("read, deprecated: {use: get_booking, removal: 2.0.0}", "it is removed"),
    ] {
        let backwards = edited(&[("  mute_alerts:", &added(effect))]).run(&["diff", "new", "old", "--format", "json"]);
        assert_eq!(backwards.exits(1).json()["changes"][0]["message"], message);
    }
}

#[test]
fn weaker_guards_are_risky_and_further_steps_break() {
    check(
        &[("effect: alert", "effect: silent_write")],
        &[
            "risky effect-weakened mute_alerts",
            "risky approval-weakened mute_alerts",
            "safe argument-added mute_alerts",
        ],
    );
    check(&[(DELETE, "    effect: delete\n    approval: confirm\n")], &["risky approval-weakened delete_booking"]);
    check(&[(DELETE, "    effect: delete\n    approval: operator\n")], &["breaking step-added delete_booking"]);
    check(&[(DELETE, "    effect: delete\n    storage: own\n")], &["risky guard-dropped delete_booking"]);
    check(
        &[("permission: bookings.delete", "permission: bookings.read")],
        &["breaking permission-added delete_booking", "risky permission-dropped delete_booking"],
    );
    check(
        &[("  update_booking:\n", "  update_booking:\n    idempotent: true\n")],
        &["breaking argument-removed update_booking", "risky idempotent-added update_booking"],
    );
    check(
        &[("bookings.write\n    updates: Booking", "bookings.write\n    target: Booking")],
        &["breaking argument-removed update_booking", "risky guard-dropped update_booking"],
    );
    check(&[(DELETE, "    effect: delete\n    allow: {misleading-verb: Trust us.}\n")], &["risky allow-added"]);
    check(&[("  storage: shared", "  storage: shared\n  lints: {tenant-argument: warn}")], &["risky check-relaxed"]);
}

#[test]
fn a_break_passes_once_the_version_owns_up_to_it() {
    for (version, status) in [("1.0.0", 1), ("1.9.0", 1), ("2.0.0", 0)] {
        let run = diff(&[("reason:", "why:"), ("version: 1.0.0", &format!("version: {version}"))]).exits(status);
        assert_eq!(run.json()["bump"], "major");
    }
    assert_eq!(diff(&[("for good", "for ever")]).exits(0).json()["bump"], "patch");
    assert_eq!(diff(&[("maxLength: 200", "maxLength: 201")]).exits(0).json()["bump"], "minor");
}

#[test]
fn the_report_shows_a_failing_call_and_the_cost() {
    let edits =
        [(REASON, "reason: {type: string, minLength: 3, maxLength: 200,"), ("effect: alert", "effect: silent_write")];
    assert_eq!(diff(&edits).json()["changes"][0]["call"], json!({"booking": "bk_1", "reason": "xx"}));
    for format in ["text", "markdown", "github"] {
        insta::assert_snapshot!(
            format,
            edited(&edits).run(&["diff", "old", "new", "--format", format]).exits(1).text()
        );
    }
}

#[test]
fn what_cannot_be_compared_says_why() {
    let project = edited(&[("effect: alert", "effect: alarm")]);
    assert_mentions(project.run(&["diff", "old", "new"]).exits(1).text(), "a faulty spec cannot be compared");
    assert_mentions(project.run(&["diff", "new", "old"]).exits(1).text(), "a faulty spec cannot be compared");
    assert_mentions(project.run(&["diff", "old", "nowhere"]).exits(2).text(), "nowhere");
    project.write("tabs.yaml", "spec: 1\nserver:\n\tname: shop\n");
    assert_mentions(project.run(&["diff", "tabs.yaml", "old"]).exits(1).text(), "indented with a tab");
    project.write("package.json", r#"{"name": "shop"}"#);
    assert_mentions(project.run(&["diff", "package.json", "old"]).exits(2).text(), "package.json");
}

#[test]
fn resources_prompts_forms_and_tasks_are_compared() {
    let spec = std::fs::read_to_string(repository().join("tests/specs/lab.yaml")).unwrap();
    for (from, to, expected) in [
        ("lab://motto", "lab://slogan", "breaking uri-changed motto"),
        ("Try {{it}}.", "Try again.", "risky wording-changed motto"),
        (", subscribe: true", "", "breaking subscription-changed item_sheet"),
        (", complete: [id]", "", "safe completion-changed item_sheet"),
        ("Praise {item}", "Sell {item}", "risky prompt-changed praise_item"),
        ("warm, wry, cold", "warm, wry", "breaking value-removed praise_item"),
        ("  motto: {", "  # ", "breaking tool-removed motto"),
        ("Who is it for?", "Your PIN?", "risky wording-changed greet"),
        ("    blocks: [image]", "    asks: [Contact]", "breaking capability-changed draw"),
        ("[image]", "[image, text]", "risky blocks-changed draw"),
        ("x-mcp-header: Region", "x-mcp-header: Area", "risky header-changed draw"),
        ("    task: true", "    timeout: 1h", "safe task-changed blast"),
    ] {
        let project = Project::new();
        project.write("old.yaml", &spec);
        project.write("new.yaml", spec.replace(from, to));
        let first = &project.run(&["diff", "old.yaml", "new.yaml", "--format", "json"]).json()["changes"][0].clone();
        assert_eq!(["severity", "rule", "tool"].map(|key| first[key].as_str().unwrap_or(from)).join(" "), expected);
    }
}

#[test]
fn two_openapi_documents_are_compared_as_their_imports() {
    let document = |method: &str, path: &str, most: u32| {
        let parameter = json!({"name": "percent", "in": "query", "schema": {"type": "integer", "maximum": most}});
        json!({"openapi": "3.1.0", "paths": {path: {method: {"operationId": "refund", "parameters": [parameter]}}}})
    };
    for (new, expected) in [
        (document("post", "/refunds", 90), "risky argument-widened"),
        (document("post", "/refunds", 10), "breaking argument-narrowed"),
        (document("post", "/payouts", 20), "risky unknown-change"),
        (document("get", "/refunds", 20), "risky effect-weakened"),
    ] {
        let project = Project::new();
        project.write("old.json", document("post", "/refunds", 20).to_string());
        project.write("new.yaml", serde_yaml::to_string(&new).unwrap());
        let first = project.run(&["diff", "old.json", "new.yaml", "--format", "json"]).json()["changes"][0].take();
        assert_eq!(["severity", "rule"].map(|key| first[key].as_str().unwrap()).join(" "), expected);
    }
}
