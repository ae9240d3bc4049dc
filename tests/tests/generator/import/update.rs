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
fn a_change_that_would_widen_what_was_reviewed_is_an_error() {
    let query = "        - {name: page,";
    let beside = |parameter: &str| format!("        - {parameter}\n{query}");
    for (old, new, message) in [
        ("note: {type: string}", "note: {type: object}", "`note` may have any keys"),
        ("cents: {type: integer, maximum: 9000}", "cents: {}", "`cents` may have any keys"),
        (query, &beside("{name: tenant, in: header, schema: {type: string}}"), "no argument `tenant`"),
        (
            query,
            &beside("{name: all, in: query, required: true, schema: {type: boolean, default: true}}"),
            "requires `all`",
        ),
        ("[iban], properties: {", "[iban, mode], properties: {mode: {const: purge}, ", "requires `mode`"),
        ("name: page,", "name: leaf,", "not in a known way"),
        ("{description: Gone.}", "{description: Gone., content: {application/pdf: {}}}", "answers with a file"),
    ] {
        let project = curated();
        let errors = errors(&project, &update(&project, &["--format", "json"], &[(old, new)]).exits(1).json());
        assert!(errors.iter().any(|(said, _)| said.contains(message)), "{new}: {errors:?}");
    }
}

#[test]
fn a_new_branch_that_takes_any_keys_stays_hidden() {
    let (project, buyer) = (curated(), r##"{$ref: "#/components/schemas/Buyer"}"##);
    let to = "{required: [iban], properties: {iban: {type: string}, urgent: {type: boolean}}}";
    let open = |ty: &str| format!("{{anyOf: [{ty}, {{type: object, additionalProperties: {{type: string}}}}]}}");
    let before = project.generate();
    update(&project, &[], &[(buyer, &open(buyer)), (to, &open(to))]).exits(0);
    let after = project.generate();
    ["search_orders", "give_back"]
        .map(|it| format!("shop/tools/{it}.json"))
        .iter()
        .for_each(|it| assert_eq!(after[it], before[it]));
}

#[test]
fn any_keys_let_no_field_through_that_is_not_listed() {
    let (project, open) =
        (curated(), ("{required: [iban],", "{additionalProperties: {type: string}, required: [iban],"));
    update(&project, &[], &[open]).exits(0);
    edit(&project, TOOLS, "to: [iban]", "to: [iban, '*']");
    assert_mentions(project.run(&["lint"]).exits(1).text(), "`urgent` is not listed");
    edit(&project, TOOLS, "'*'", "urgent, '*'");
    project.generate();

    update(
        &project,
        &[],
        &[
            open,
            (
                "{name: states, in: query, explode: false, schema: {type: array,",
                "{name: states, in: query, schema: {type: array,",
            ),
        ],
    )
    .exits(0);
    let filter =
        ("        - {name: page,", "        - {name: by, in: query, schema: {type: object}}\n        - {name: page,");
    edit(&project, TOOLS, "input: [text", "input: [by: ['*'], text");
    assert_mentions(update(&project, &[], &[open, filter]).exits(1).text(), "a key of `by` could set it");
}

#[test]
fn a_delete_acts_on_the_record_that_its_preview_shows() {
    let path = "    parameters: [{name: order_id, in: path, required: true, schema: {type: integer}}";
    let scoped = (path, &*format!("{path}, {{name: shop, in: query, schema: {{type: string}}}}"));
    let project = curated();
    edit(&project, TOOLS, "    effect: delete\n", "    effect: delete\n    fixed: {shop: north}\n");
    assert_mentions(update(&project, &[], &[scoped]).exits(1).text(), "`shop` may choose another record");
    edit(&project, TOOLS, "    prefix: ord\n", "    prefix: ord\n    fixed: {shop: north}\n");
    update(&project, &[], &[scoped]).exits(0);

    for api in [API.replacen(scoped.0, scoped.1, 1), API.replace("order_id", "buyer_id")] {
        let project = Project::new();
        project.write("api", api);
        project.run(&["import", "api", "--name", "shop", "--all"]).exits(0);
        assert!(!files_in(&project.path("specs"))["shop/tools.yaml"].contains("target:"));
    }
    assert_mentions(&files_in(&imported().path("specs"))["shop/tools.yaml"], "target: Order");
}

#[test]
fn an_unreviewed_list_is_no_conflict_when_the_api_requires_a_name_of_its_own() {
    let required = ("{name: q, in: query,", "{name: cursor, in: header, required: true,");
    assert_mentions(update(&imported(), &[], &[required]).exits(0).text(), "requires `cursor`");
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
