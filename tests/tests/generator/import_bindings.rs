//! `import --update`, after a person has made a binding fill in parameters and pick parts of the response.

use serde_json::{Value, json};

use crate::{import_update::*, support::*};

const SEARCH: &str = "specs/shop/tools/search.yaml";
const PAGE: &str = "/components/schemas/Page/properties";
const OWNER: &str = "/components/schemas/Order/properties/owner";
const BY_HEADER: (&str, &str) = ("    url: ", "    headers: {X-Store: '{caller.tenant}'}\n    url: ");

fn parameter(name: &str, place: &str) -> Value {
    json!({"name": name, "in": place, "schema": {"type": "string"}})
}

fn usual() -> Vec<Value> {
    ["q", "org", "after"].map(|name| parameter(name, "query")).into()
}

/// The document with a search that takes these parameters, and then with these changes.
fn api<'a>(parameters: &[Value], changes: &[(&'a str, Value)]) -> Vec<(&'a str, Value)> {
    let link = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let responses = json!({"200": {"content": {"application/json": {"schema": link("Page")}}}});
    let search = json!({"operationId": "search", "tags": ["a"], "parameters": parameters, "responses": responses});
    let holding = |name: &str| json!({"properties": {name: {"type": "string"}, "other": {"type": "string"}}});
    let page = json!({"data": {"type": "array", "items": link("Order")}, "meta": holding("next")});
    let first = [
        ("/paths/~1find", json!({"get": search})),
        ("/components/schemas/Page", json!({"properties": page})),
        (OWNER, holding("login")),
    ];
    [&first, changes].concat()
}

/// The search lists an entity for the caller's own tenant.
fn bound() -> Project {
    let project = curated();
    update(&project, &[], &api(&usual(), &[])).exits(0);
    let tool = "
tools:
  search:
    description: Finds.
    effect: read
    lists: Sale
    input:
      q: {type: string, optional: true}
    http:
      call: GET /find
      query: {org: '{caller.tenant}'}
      result: data
      paging: {cursor: after, next: meta.next}
    x-source: search
entities:
  Sale: {id: {state: string}, fields: {seller: {type: string, from: owner.login}}, http: {}}
";
    project.write(SEARCH, tool);
    project.generate();
    project
}

fn arguments(project: &Project, tool: &str) -> Vec<String> {
    project.generate();
    let input = project.contract("shop", tool)["tool"]["inputSchema"]["properties"].take();
    input.as_object().unwrap().keys().cloned().collect()
}

#[test]
fn a_parameter_that_the_spec_fills_in_is_not_lost_in_silence() {
    for (index, other, reason) in [
        (1, parameter("org_id", "query"), "search: the spec fills in `org` under `query`, but the API no longer"),
        (1, parameter("org", "header"), "the spec fills in `org`"),
        (2, parameter("cursor", "query"), "the spec fills in `after`"),
    ] {
        let mut parameters = usual();
        parameters[index] = other;
        assert_conflict(&bound(), &api(&parameters, &[]), reason);
    }
}

#[test]
fn filling_in_the_new_parameter_settles_that_conflict() {
    let project = bound();
    let before = arguments(&project, "search");
    let named = |name: &str, place: &str| api(&[&usual()[..1], &usual()[2..], &[parameter(name, place)]].concat(), &[]);
    update(&project, &[], &named("X-Org", "header")).exits(1);
    edit(&project, SEARCH, &[("query: {org:", "headers: {X-Org:")]);
    let said = update(&project, &[], &named("X-Org", "header")).exits(0).text();
    assert_mentions(said, "search.input.x_org: is no argument");
    assert_eq!(arguments(&project, "search"), before);
    assert_conflict(&project, &named("X-Team", "header"), "the spec fills in `X-Org` under `headers`");
}

#[test]
fn another_conflict_does_not_hide_a_lost_parameter() {
    let (project, reworded) = (bound(), [("/paths/~1find/get/summary", json!("Searches."))]);
    assert_mentions(update(&project, &[], &api(&usual(), &reworded)).exits(1).text(), "search.description");
    assert_mentions(update(&project, &[], &api(&usual()[..2], &reworded)).exits(1).text(), "fills in `after`");
}

#[test]
fn a_parameter_that_the_spec_fills_in_may_become_required() {
    let (project, mut parameters) = (bound(), usual());
    parameters[1]["required"] = true.into();
    let said = update(&project, &[], &api(&parameters, &[])).exits(0).text();
    assert_mentions(said, "search.input.org: has changed in the API; check the value");
    update(&project, &["--check"], &api(&parameters, &[])).exits(0);
}

#[test]
fn a_header_that_the_upstream_sends_never_becomes_an_argument() {
    let project = bound();
    let before = arguments(&project, "search");
    edit(&project, "specs/shop/server.yaml", &[BY_HEADER]);
    let store = parameter("x-store", "header");
    let count = json!({"get": {"operationId": "count", "tags": ["a"], "parameters": [store], "responses": {}}});
    let changes = api(&[usual(), vec![store]].concat(), &[("/paths/~1count", count)]);
    update(&project, &[], &changes).exits(0);
    update(&project, &["--check"], &changes).exits(0);
    assert_eq!((arguments(&project, "search"), arguments(&project, "count")), (before, vec![]));
}

#[test]
fn a_path_into_the_response_is_named_once_when_it_leads_nowhere() {
    let (data, next) = (format!("{PAGE}/data"), format!("{PAGE}/meta/properties/next"));
    let login = format!("{OWNER}/properties/login");
    for (change, expected) in [
        ((data.as_str(), json!(null)), "search: the API no longer describes `data` there"),
        ((&data, json!({"$ref": "#/components/schemas/Order"})), "search: the API no longer describes a list there"),
        ((&next, json!(null)), "search.http.paging.next: the API no longer describes `meta.next`"),
        ((&login, json!(null)), "entity Sale.seller, type Order.clerk: the API no longer describes `owner.login`"),
    ] {
        let (project, changes) = (bound(), api(&usual(), &[change]));
        let picked = "      clerk: {type: string, from: owner.login}\n      state:";
        edit(&project, "specs/shop/types.yaml", &[("      state:", picked)]);
        assert_mentions(update(&project, &["--check"], &changes).exits(1).text(), expected);
        assert_mentions(update(&project, &[], &changes).exits(0).text(), expected);
        assert!(!update(&project, &["--check"], &changes).exits(0).text().contains("no longer describes"));
    }
}

#[test]
fn a_part_that_no_path_reads_may_go() {
    let others = [format!("{PAGE}/meta/properties/other"), format!("{OWNER}/properties/other")];
    let changes = others.each_ref().map(|pointer| (pointer.as_str(), json!(null)));
    let said = update(&bound(), &[], &api(&usual(), &changes)).exits(0).text();
    assert!(!said.contains("For you to decide"), "{said}");
}
