//! Edits to a spec of bound and forwarded tools, and all that `diff` says of each.

use serde_json::Value;

use crate::support::*;

const SPEC: &str = r#"
spec: 1
server: {name: crm}
upstreams:
  api: {url: "https://example.com", headers: {X-Version: one}, connections: 8, approvers: [ann, bo]}
  docs: {command: [docs]}
errors:
  daily_limit: {message: Too much today.}
tools:
  list_contacts:
    effect: read
    input:
      team: {type: string, maxLength: 20}
      scope: {enum: [public], optional: true}
    output: {name: string}
    http: {call: GET /contacts, upstream: api}
  read_doc:
    effect: read
    input: {name: {type: string, pattern: '^[a-z]+\.md$'}}
    output: {text: string}
    forward: {tool: read_file, upstream: docs, arguments: {path: "public/{name}"}}
  refund:
    effect: notify
    approval: human
    input: {amount: {type: string, pattern: '^[0-9]{1,2}\.[0-9]{2}$'}}
    errors: [daily_limit]
    examples:
      - {amount: "1.00"}
      - {arguments: {amount: "99.00"}, error: daily_limit}
    http: {call: POST /refunds, upstream: api}
  count_notes:
    effect: read
    input: {days: {type: integer, maximum: 9}}
    output: {count: integer}
"#;

/// Each of `expected` is whether a change is risky, and its rule.
#[track_caller]
fn check(from: &str, to: &str, expected: &[&str]) -> Value {
    assert_mentions(SPEC, from);
    let project = Project::new();
    project.write("old/crm.yaml", SPEC);
    project.write("new/crm.yaml", SPEC.replacen(from, to, 1));
    let run = project.run(&["diff", "old", "new", "--format", "json"]);
    let changes = run.json()["changes"].take();
    let line = |it: &Value| {
        format!("{} {}", if it["risky"] == true { "risky" } else { "no risk:" }, it["rule"].as_str().unwrap())
    };
    let lines: Vec<_> = changes.as_array().unwrap_or_else(|| panic!("{}", run.text())).iter().map(line).collect();
    assert_eq!(lines, expected, "{changes:#}");
    changes
}

const TEAM: &str = "      team: {type: string, maxLength: 20}\n";

#[test]
fn a_read_that_can_ask_its_upstream_for_more_is_risky() {
    check(TEAM, &format!("{TEAM}      private: {{type: boolean, default: true}}\n"), &["risky argument-added"]);
    check(r", pattern: '^[a-z]+\.md$'", "", &["risky argument-widened"]);
    check("[public]", "[public, private]", &["risky value-added"]);
    check("maxLength: 20", "maxLength: 20, optional: true", &["risky argument-widened"]);
    check(TEAM, "", &["risky argument-removed"]);
    check("team:", "Team:", &["risky argument-renamed"]);

    check("maxLength: 20", "maxLength: 40", &["no risk: argument-widened"]);
    check("      scope: {enum: [public], optional: true}\n", "", &["no risk: argument-removed"]);
    check("maximum: 9", "maximum: 99", &["no risk: argument-widened"]);
}

#[test]
fn nothing_passes_for_want_of_a_description() {
    let changes = ["risky wording-changed", "no risk: argument-added"];
    check("maximum: 9}", "maximum: 9}, private: {type: boolean, optional: true}", &changes);
}

#[test]
fn an_example_of_a_refusal_is_a_test() {
    let example = "      - {arguments: {amount: \"99.00\"}, error: daily_limit}\n";
    assert_mentions(check(example, "", &["risky test-waived"]), "99.00");
    check("99.00", "98.00", &["risky test-waived"]);
    check("\"1.00\"", "\"2.00\"", &["no risk: examples-changed"]);
}

#[test]
fn patterns_are_compared_by_what_they_match() {
    let changes = check("{1,2}", "{1,3}", &["risky argument-widened"]);
    let both =
        r"the argument `amount` changed from `pattern` `^[0-9]{1,2}\.[0-9]{2}$` to `pattern` `^[0-9]{1,3}\.[0-9]{2}$`";
    assert_eq!(changes[0]["message"], both);
    check("[0-9]{1,2}", r"\d\d?", &[]);
    check("^[a-z]+", "^[b-z]+", &["no risk: argument-narrowed"]);
    check("^[a-z]+", "^[b-z/]+", &["risky argument-changed"]);
    check("^[a-z]+", "[a-z]+", &["risky argument-widened"]);
    check(r"+\.md", "+.md", &["risky argument-widened"]);
    check("^[a-z]+", r"^\b[a-z]+", &["risky argument-changed"]);
}

#[test]
fn an_upstream_is_shown_key_by_key() {
    let changes = check("X-Version: one", "X-Version: two", &["risky upstream-changed"]);
    assert_eq!(changes[0]["message"], "the `headers.x-version` of the upstream `api` changed");
    assert_eq!([&changes[0]["before"], &changes[0]["after"]], ["one", "two"]);
    check("X-Version", "x-version", &[]);
    let changes = check("X-Version: one", "X-Version: one, X-As: root", &["risky upstream-changed"]);
    assert_mentions(&changes[0]["message"], "is new");
    check("[ann, bo]", "[ann, eve]", &["risky upstream-changed"]);
    check("[ann, bo]", "[ann]", &["no risk: upstream-changed"]);
    check("connections: 8", "connections: 16", &["no risk: upstream-changed"]);
}

#[test]
fn a_mapping_that_is_written_out_is_no_change() {
    check("GET /contacts,", r#"GET /contacts, query: {team: "{team}"},"#, &[]);
    check("POST /refunds,", r#"POST /refunds, body_type: json, body: {amount: "{amount}"},"#, &[]);
    check("GET /contacts,", "GET /contacts, styles: {team: {style: form, explode: true}},", &[]);
    check("GET /contacts,", "GET /contacts, styles: {team: {explode: false}},", &["risky binding-changed"]);
    check("{name: string}", "{name: {type: string, from: name}}", &[]);
    check("GET /contacts,", r#"GET /contacts, query: {group: "{team}"},"#, &["risky binding-changed"; 2]);
    check("{name: string}", "{name: {type: string, from: token}}", &["risky binding-changed"]);
}

#[test]
fn a_stricter_approval_is_never_risky() {
    let stricter = "approval: operator\n    approval_timeout: 2h";
    check("approval: human", stricter, &["no risk: step-added"]);
    check("approval: human", "approval: human\n    approval_timeout: 5m", &["no risk: approval-timeout-changed"]);
    check("approval: human", "approval: human\n    approval_timeout: 10m", &[]);
    check("approval: human", "approval: human\n    approval_timeout: 2h", &["risky approval-timeout-changed"]);
}
