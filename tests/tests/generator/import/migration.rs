//! The first `--update` of a spec that a release imported as a plain one.

use super::decisions::*;
use crate::support::*;

const UPDATE: [&str; 5] = ["import", "api", "--name", "shop", "--update"];

fn released(edits: &[(&str, &str, &str)]) -> Project {
    let project = Project::new();
    project.write("api", API);
    for folder in ["specs/shop", "before/shop"] {
        project.copy(&repository().join("tests/releases/ee4f93e/imported/shop"), folder);
        edits.iter().for_each(|(file, old, new)| edit(&project, &format!("{folder}/{file}.yaml"), old, new));
    }
    project
}

fn migrate(project: &Project) -> String {
    let said = project.run(&UPDATE).exits(0).text();
    assert_mentions(project.run(&["diff", "before", "specs"]).exits(0).text(), "0 changes");
    assert!(!project.path("specs/shop/import.lock").exists());
    said
}

#[test]
fn an_unedited_import_becomes_two_layers_and_then_follows_the_api() {
    let project = released(&[]);
    project.generate();
    assert_mentions(migrate(&project), "Moved 5 tools");
    let own: Vec<_> =
        files_in(&project.path("specs/shop")).into_keys().filter(|it| !it.starts_with("imported/")).collect();
    assert_eq!(own, ["server.yaml", "tools.yaml"]);
    assert_mentions(project.run(&UPDATE).exits(0).text(), "note");
    assert_mentions(project.run(&UPDATE).exits(0).text(), "up to date");
}

#[test]
fn edits_become_decisions_and_comments_stay() {
    let entity = "entities:\n  Sale: {id: {id: integer}, fields: {total: integer}, http: 'GET /orders/{id}'}\ntypes:";
    let project = released(&[
        ("tools/refund_order", "  refund_order:", "  # Finance has agreed to this.\n  give_back:"),
        ("tools/refund_order", "description: Pays money back.", "description: 'Pays #1 back.'"),
        ("tools/refund_order", "    unreviewed: true\n", ""),
        ("tools/refund_order", "maximum: 9000}", "maximum: 50} # In cents."),
        ("tools/refund_order", "      reason: {type: string, optional: true}\n", ""),
        ("tools/list_orders", "      q: {", "      text: {maxLength: 80, "),
        ("tools/list_orders", "      tenant: string\n", ""),
        (
            "tools/list_orders",
            "call: GET /orders,",
            "call: GET /orders, query: {q: '{text}', tenant: '{caller.tenant}'},",
        ),
        ("tools/delete_order", "    input:\n      order_id: integer\n", "    target: Sale\n"),
        ("tools/delete_order", "{order_id}", "{sale}"),
        ("tools/get_health", "http: GET /health", "http: GET /health/deep"),
        ("types", "types:", entity),
        ("types", "      card: {type: string, optional: true}\n", "      # No card, says the auditor.\n"),
        ("types", "note: {type: string", "note: {type: untrusted_text"),
        ("types", "login: {type: string", "name: {from: login, type: string"),
    ]);
    let said = migrate(&project);
    let files = files_in(&project.path("specs/shop"));
    insta::assert_snapshot!(format!("{said}\n{}\n{}", files["tools.yaml"], files["types.yaml"]));
    assert!(files.contains_key("tools/get_health.yaml"));

    project.write(
        "api",
        API.replace("                reason:", "                notify: {type: boolean}\n                reason:"),
    );
    project.run(&UPDATE).exits(0);
    project.generate();
    assert_eq!(arguments(&project.contract("shop", "give_back")), ["order_id", "cents", "to"]);
}

#[test]
fn a_person_s_own_keys_comments_and_folders_are_not_lost() {
    let project = released(&[
        ("tools/refund_order", "tools:", "tools: # Owned by finance."),
        ("tools/refund_order", "maximum: 9000}", "maximum: 9000, x-signed-off: ada}\t# After a tab."),
        ("types", "  Buyer:\n", "  Buyer:\n    x-team: sales\n"),
    ]);
    project.write("specs/shop/imported/mine.txt", "Mine.");
    assert_mentions(project.run(&UPDATE).exits(2).text(), "rename it first");
    std::fs::remove_dir_all(project.path("specs/shop/imported")).unwrap();
    migrate(&project);
    let all = files_in(&project.path("specs/shop")).into_values().collect::<String>();
    ["Owned by finance", "After a tab", "x-signed-off", "x-team"].iter().for_each(|it| assert_mentions(&all, it));
}

#[test]
fn a_check_or_a_faulty_spec_migrates_nothing() {
    for (edits, flags) in [(&[("tools/get_order", "effect: read", "effect: reed")][..], &[][..]), (&[], &["--check"])] {
        let project = released(edits);
        project.run(&[&UPDATE, flags].concat()).exits(1);
        assert_eq!(files_in(&project.path("specs")), files_in(&project.path("before")));
    }
}

#[test]
fn an_mcp_server_s_tools_keep_their_pins() {
    let project = Project::new();
    ["specs/post", "before/post"]
        .iter()
        .for_each(|to| project.copy(&repository().join("tests/releases/ee4f93e/specs/post"), to));
    assert_mentions(
        project.run(&["import", "--name", "post", "--update", "--", "unused"]).exits(0).text(),
        "Moved 5 tools",
    );
    assert_mentions(project.run(&["diff", "before", "specs"]).exits(0).text(), "0 changes");
    assert_mentions(&files_in(&project.path("specs/post"))["tools.yaml"], "pin: e4caaac897 496428035f 64298822b9");
}
