//! `import --update`, after a person has made a binding fill in parameters.

use serde_json::{Value, json};

use super::update::*;
use crate::support::*;

pub const SEARCH: &str = "specs/shop/tools/search.yaml";
pub const OWNER: &str = "/components/schemas/Order/properties/owner";
const BY_HEADER: (&str, &str) = ("    url: ", "    headers: {X-Store: '{caller.tenant}'}\n    url: ");

pub fn parameter(name: &str, place: &str) -> Value {
    json!({"name": name, "in": place, "schema": {"type": "string"}})
}

pub fn usual() -> Vec<Value> {
    ["q", "org", "after"].map(|name| parameter(name, "query")).into()
}

/// The document with a search that takes these parameters, and then with these changes.
pub fn api<'a>(parameters: &[Value], changes: &[(&'a str, Value)]) -> Vec<(&'a str, Value)> {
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
pub fn bound() -> Project {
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
fn a_change_within_the_type_of_a_filled_parameter_asks_for_a_check() {
    let (project, mut parameters) = (bound(), usual());
    parameters[1]["schema"] = link("Org");
    let with = |values: Value| api(&parameters, &[("/components/schemas/Org", json!({"enum": values}))]);
    update(&project, &[], &with(json!(["a", "b"]))).exits(0);
    assert_mentions(update(&project, &[], &with(json!(["b", "c"]))).exits(0).text(), "search.input.org: has changed");
}

#[test]
fn a_header_is_the_same_in_any_case() {
    let (project, with) = (bound(), |name| api(&[usual(), vec![parameter(name, "header")]].concat(), &[]));
    edit(&project, "specs/shop/server.yaml", &[BY_HEADER]);
    ["x-store", "X-Store"].into_iter().for_each(|name| _ = update(&project, &[], &with(name)).exits(0));
}

#[test]
fn an_edited_argument_does_not_come_back_under_a_new_name() {
    let (amount, cents) = (format!("{BODY}/properties/amount"), format!("{BODY}/properties/cents"));
    let changes = [(amount.as_str(), json!(null)), (&cents, json!({"type": "integer"}))];
    assert_conflict(&curated(), &changes, "may have renamed `amount` to `cents`, which would lack your edits");
    assert_mentions(update(&curated(), &[], &changes).exits(1).text(), "give_back.input.cents: is new");
}

const LOOK: &str = "specs/shop/tools/look.yaml";

/// The document with an operation at `path`, which takes a sale's id and this parameter.
fn looking(path: &str, shop: Value) -> [(&str, Value); 1] {
    let parameters = [shop, parameter("id", "path")];
    [(path, json!({"get": {"operationId": "look", "tags": ["a"], "parameters": parameters, "responses": {}}}))]
}

const IN_PATH: &str = "/paths/~1shops~1{shop}~1sales~1{id}";

fn with_fixed_shop() -> Project {
    let project = curated();
    update(&project, &[], &looking(IN_PATH, parameter("shop", "path"))).exits(0);
    edit(&project, LOOK, &[("      shop: string\n", ""), ("{shop}", "acme")]);
    project
}

#[test]
fn a_fixed_segment_of_a_path_is_not_taken_for_the_next_argument() {
    let (project, mut shop) = (with_fixed_shop(), parameter("shop", "path"));
    let before = std::fs::read_to_string(project.path(LOOK)).unwrap();
    shop["schema"]["maxLength"] = 4.into();
    assert_mentions(update(&project, &[], &looking(IN_PATH, shop)).exits(0).text(), "look.input.shop: has changed");
    assert_eq!(std::fs::read_to_string(project.path(LOOK)).unwrap(), before);
}

#[test]
fn a_fixed_segment_that_leaves_the_path_must_be_filled_in_again() {
    for (name, reason) in [("shop", "fills in `shop` in the path"), ("shop_id", "renamed `shop` to `shop_id`")] {
        let (project, moved) = (with_fixed_shop(), looking("/paths/~1sales~1{id}", parameter(name, "query")));
        assert_conflict(&with_fixed_shop(), &moved, reason);
        edit(&project, LOOK, &[("GET /shops/acme/sales/{id}", "{call: 'GET /sales/{id}'}")]);
        update(&project, &[], &moved).exits(1);
        edit(&project, LOOK, &[("{id}'", &format!("{{id}}', query: {{{name}: acme}}"))]);
        update(&project, &[], &moved).exits(0);
        edit(&project, LOOK, &[("    unreviewed: true\n", "")]);
        assert_eq!(arguments(&project, "look"), ["id"]);
    }
}
