//! `import --update`.

use super::decisions::*;
use crate::support::*;

fn update(project: &Project, flags: &[&str], changes: &[(&str, &str)]) -> Run {
    let changed = changes.iter().fold(API.to_owned(), |api, (old, new)| {
        assert_mentions(&api, old);
        api.replacen(old, new, 1)
    });
    project.write("api", changed);
    project.run(&[&["import", "api", "--name", "shop", "--update"], flags].concat())
}

const CASCADE: (&str, &str) =
    ("      summary: Deletes an order.", "      parameters: [{name: cascade, in: query, schema: {type: boolean}}]");
const MOVED: (&str, &str) = ("/orders/{order_id}/refunds:", "/orders/{order_id}/payouts:");

#[test]
fn an_unchanged_api_changes_nothing_however_git_ends_its_lines() {
    let project = curated();
    files_in(&project.path("specs"))
        .iter()
        .for_each(|(path, text)| project.write(&format!("specs/{path}"), text.replace('\n', "\r\n")));
    let before = files_in(&project.path("specs"));
    for flags in [&[][..], &["--check"]] {
        assert_mentions(update(&project, flags, &[]).exits(0).text(), "up to date");
    }
    assert_eq!(files_in(&project.path("specs")), before);
}

#[test]
fn what_is_new_stays_hidden_and_the_rest_follows_the_api() {
    let project = curated();
    let before = files_in(&project.path("specs"));
    let changes = [
        CASCADE,
        ("        card:", "        fraud_score: {type: number}\n        card:"),
        ("iban: {type: string}", "iban: {type: string, maxLength: 34}"),
        ("tags: [staff]", "tags: [orders]"),
    ];
    update(&project, &["--check"], &changes).exits(1);
    assert_eq!(files_in(&project.path("specs")), before);
    insta::assert_snapshot!(update(&project, &[], &changes).exits(0).text());
    let after = files_in(&project.path("specs"));
    assert!(["shop/tools.yaml", "shop/server.yaml"].iter().all(|own| after[*own] == before[*own]));
    let generated = project.generate().into_values().collect::<String>();
    ["cascade", "fraud_score", "get_health"].iter().for_each(|new| assert!(!generated.contains(new), "{new}"));
}

#[test]
fn a_moved_operation_needs_review_again_and_nothing_is_written_until_then() {
    let project = curated();
    let before = files_in(&project.path("specs"));
    let run = update(&project, &["--format", "json"], &[MOVED]).exits(1);
    assert_eq!(errors(&project, &run.json())[0].1, "operation: POST /orders/{order_id}/refunds");
    assert_eq!(files_in(&project.path("specs")), before);

    edit(&project, TOOLS, "/refunds", "/payouts");
    assert_mentions(project.run(&["check"]).exits(1).text(), "import --update");
    update(&project, &[], &[MOVED]).exits(0);
    project.generate();
    assert_eq!(project.contract("shop", "give_back")["http"]["path"], "/orders/{order}/payouts");
}

#[test]
fn an_unreviewed_tool_follows_its_operation_but_loses_no_decision() {
    let project = imported();
    assert_mentions(update(&project, &[], &[MOVED]).exits(0).text(), "warning[api-mismatch]");
    project.generate();
    assert_eq!(project.contract("shop", "refund_order")["http"]["path"], "/orders/{order_id}/payouts");

    edit(&project, TOOLS, "input: [q, tenant, states]", "input: [q]\n    fixed: {tenant: acme}");
    assert_mentions(update(&project, &[], &[("name: tenant", "name: org")]).exits(1).text(), "no argument `tenant`");
}

#[test]
fn a_flag_or_a_line_of_the_spec_imports_more() {
    let project = curated();
    update(&project, &["--operation", "getHealth,deleteOrder"], &[]).exits(0);
    let added = &files_in(&project.path("specs/shop"))["tools2.yaml"];
    assert!(added.contains("get_health:") && added.contains("unreviewed") && !added.contains("delete"), "{added}");

    let project = curated();
    edit(&project, TOOLS, "tools:\n", "tools:\n  ping: {operation: GET /health, effect: read}\n");
    update(&project, &[], &[]).exits(0);
    assert!(project.generate().contains_key("shop/tools/ping.json"));
}

#[test]
fn what_cannot_be_updated_is_left_alone() {
    let project = curated();
    project.write("specs/shop/broken.yaml", "tools: [");
    assert_mentions(update(&project, &[], &[CASCADE]).exits(1).text(), "Correct the spec first");
    std::fs::remove_file(project.path("specs/shop/broken.yaml")).unwrap();
    // A merge has left its marks in a file that is about to be replaced anyway.
    project.write("specs/shop/imported/types.yaml", "<<<<<<< ours\n[");
    update(&project, &[], &[]).exits(0);
    project.generate();
    std::fs::remove_dir_all(project.path("specs/shop/imported")).unwrap();
    assert_mentions(update(&project, &[], &[]).exits(2).text(), "has no imported/source.yaml");
}
