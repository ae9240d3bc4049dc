//! `import --update`, when the API takes away what an entity or a hand-written path needs.

use serde_json::{Value, json};

use super::{bindings::*, update::*};
use crate::support::*;

const TYPES: &str = "specs/shop/types.yaml";
const DATA: &str = "/components/schemas/Page/properties/data";
const META: &str = "/components/schemas/Page/properties/meta";

/// Nothing is written, and each update fails, until `--keep-mine` settles it.
fn assert_blocks(project: &Project, changes: &[(&str, Value)], expected: &str) {
    let before = files_in(&project.path("specs"));
    for flags in [&[][..], &[], &["--check"]] {
        assert_mentions(update(project, flags, changes).exits(1).text(), expected);
    }
    assert_eq!(files_in(&project.path("specs")), before);
    assert_mentions(update(project, &["--keep-mine"], changes).exits(0).text(), expected);
    assert!(!update(project, &["--check"], changes).exits(0).text().contains("no longer"));
}

#[test]
fn a_path_into_the_response_blocks_the_update_when_it_leads_nowhere() {
    let (next, login) = (format!("{META}/properties/next"), format!("{OWNER}/properties/login"));
    for (change, expected) in [
        ((DATA, json!(null)), "search.http.result: the API no longer has `data` there, in its response to `GET /find`"),
        ((DATA, link("Order")), "search.http.result: the API no longer has a list there"),
        ((&next, json!(null)), "search.http.paging.next: the API no longer has `meta.next`"),
        ((&login, json!(null)), "entity Sale.seller: the API no longer has `owner.login`"),
        ((&login, json!(null)), "type Order.clerk: the API no longer has `owner.login`"),
    ] {
        let project = bound();
        edit(&project, TYPES, &[("      state:", "      clerk: {type: string, from: owner.login}\n      state:")]);
        assert_blocks(&project, &api(&usual(), &[change]), expected);
    }
}

#[test]
fn correcting_the_path_lets_the_whole_update_through() {
    let (login, name) = (format!("{OWNER}/properties/login"), format!("{OWNER}/properties/name"));
    let added = json!({"post": {"operationId": "addNote", "tags": ["a"], "responses": {}}});
    let changes =
        api(&usual(), &[(&login, json!(null)), (&name, json!({"type": "string"})), ("/paths/~1notes", added)]);
    let project = bound();
    assert_mentions(update(&project, &[], &changes).exits(1).text(), "Nothing was updated");
    edit(&project, SEARCH, &[("owner.login", "owner.name")]);
    update(&project, &[], &changes).exits(0);
    assert!(project.path("specs/shop/tools/add_note.yaml").exists());
    update(&project, &["--check"], &changes).exits(0);
}

#[test]
fn a_part_that_no_path_reads_may_go() {
    let others = [format!("{META}/properties/other"), format!("{OWNER}/properties/other")];
    let changes = others.each_ref().map(|pointer| (pointer.as_str(), json!(null)));
    let said = update(&bound(), &[], &api(&usual(), &changes)).exits(0).text();
    assert!(!said.contains("correct the spec"), "{said}");
}

#[test]
fn a_path_leads_into_the_branches_of_a_union() {
    let project = bound();
    let either = |name: &str| {
        let branch = |other: &str| json!({"properties": {name: {"type": "string"}, other: {"type": "string"}}});
        api(&usual(), &[(OWNER, json!({"oneOf": [branch("email"), branch("url")]}))])
    };
    assert!(!update(&project, &[], &either("login")).exits(0).text().contains("no longer"));
    assert_blocks(&project, &either("name"), "entity Sale.seller: the API no longer has `owner.login`");
}

#[test]
fn a_conflict_in_a_tool_does_not_hide_its_lost_result() {
    let said = update(&bound(), &[], &api(&usual()[..2], &[(DATA, json!(null))])).exits(1).text();
    ["fills in `after`", "search.http.result: the API no longer"].iter().for_each(|it| assert_mentions(&said, it));
}

#[test]
fn an_entity_is_named_when_it_loses_a_parameter_its_id_or_its_revision() {
    let (text, body) =
        (json!({"type": "string"}), |schema| json!({"200": {"content": {"application/json": {"schema": schema}}}}));
    let parameters = [parameter("id", "path"), parameter("org", "query")];
    let load = json!({"operationId": "load", "tags": ["a"], "parameters": parameters, "responses": body(link("Bill"))});
    let add = json!({"operationId": "add", "tags": ["a"], "responses": body(link("Bill"))});
    let first = [
        ("/paths/~1bills~1{id}", json!({"get": load})),
        ("/paths/~1bills", json!({"post": add})),
        ("/components/schemas/Bill", json!({"properties": {"id": text, "rev": text, "state": text}})),
    ];
    let spec = "
entities:
  Invoice: {fields: {state: string}, http: {load: 'GET /bills/{id}', query: {org: '{caller.tenant}'}, revision: rev}}
tools:
  add: {effect: notify, creates: Invoice, http: POST /bills, x-source: add}
";
    for (change, expected) in [
        (("/paths/~1bills~1{id}/get/parameters", json!(parameters[..1])), "Invoice.http.query.org: the API no longer"),
        (("/components/schemas/Bill/properties/rev", json!(null)), "Invoice.http.revision: the API no longer"),
        (("/components/schemas/Bill/properties/id", json!(null)), "Invoice.id: the API no longer has `id`"),
        (("/paths/~1bills/post/responses", body(json!({"properties": {"bill": link("Bill")}}))), "to `POST /bills`"),
    ] {
        let project = curated();
        update(&project, &[], &first).exits(0);
        project.write("specs/shop/tools/add.yaml", spec);
        assert_blocks(&project, &[&first[..], &[change]].concat(), expected);
    }
}

#[test]
fn a_type_that_no_tool_uses_any_more_keeps_the_types_that_it_names() {
    let naming = |name: &'static str| {
        let (pointer, meta) =
            (format!("/components/schemas/{name}"), json!({"properties": {"next": {"type": "string"}}}));
        (pointer, meta, link(name))
    };
    let project = bound();
    for (pointer, meta, link) in ["Meta", "Cursor"].map(naming) {
        update(&project, &[], &api(&usual(), &[(&pointer, meta), (META, link)])).exits(0);
        project.generate();
    }
    let types = std::fs::read_to_string(project.path(TYPES)).unwrap();
    assert!(types.contains("  Cursor:") && !types.contains("Meta"), "{types}");
}
