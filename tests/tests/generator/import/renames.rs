//! `import --update`, after a person has renamed arguments and result fields.

use serde_json::{Value, json};

use super::update::*;
use crate::support::*;

const TYPES: &str = "specs/shop/types.yaml";
const STATE: &str = "/components/schemas/Order/properties/state";
const SEARCH: &str = "specs/shop/tools/search.yaml";

fn read(project: &Project, path: &str) -> Value {
    serde_yaml::from_str(&std::fs::read_to_string(project.path(path)).unwrap()).unwrap()
}

/// `amount` is called `cents`, and `state` is called `stage`.
fn renamed() -> Project {
    let project = curated();
    let bound = "    http:\n      call: POST /refunds\n      body: {amount: '{cents}'} # Ours.\n";
    edit(&project, TOOL, &[("      amount:", "      cents:"), ("    http: POST /refunds\n", bound)]);
    edit(&project, TYPES, &[("state: {type: string,", "stage: {type: string, from: state,")]);
    project
}

#[test]
fn a_renamed_argument_or_field_follows_the_api() {
    let (project, minimum) = (renamed(), format!("{BODY}/properties/amount/minimum"));
    let before = std::fs::read_to_string(project.path(TOOL)).unwrap();
    let changes = [(minimum.as_str(), json!(1)), (STATE, json!({"type": "integer"}))];
    let said = update(&project, &[], &changes).exits(0).text();
    ["give_back.input.cents.minimum: is new", "type Order.stage: was"]
        .iter()
        .for_each(|note| assert_mentions(&said, note));
    update(&project, &["--check"], &changes).exits(0);
    let after = std::fs::read_to_string(project.path(TOOL)).unwrap();
    assert_eq!(after, before.replace("optional: true} # In cents.", "optional: true, minimum: 1} # In cents."));
    let stage = json!({"type": "integer", "from": "state", "optional": true});
    assert_eq!(read(&project, TYPES)["types"]["Order"]["properties"], json!({"stage": stage}));
}

#[test]
fn a_field_is_known_by_its_source_even_under_the_name_of_another() {
    let project = curated();
    edit(&project, TYPES, &[("state: {type: string,", "card: {type: string, from: state,")]);
    let card = "/components/schemas/Order/properties/card";
    update(&project, &[], &[(STATE, json!({"type": "integer"})), (card, json!({"type": "boolean"}))]).exits(0);
    let shown = json!({"card": {"type": "integer", "from": "state", "optional": true}});
    assert_eq!(read(&project, TYPES)["types"]["Order"]["properties"], shown);
}

fn parameter(name: &str, place: &str) -> Value {
    json!({"name": name, "in": place, "required": true, "schema": {"type": "integer"}})
}

#[test]
fn a_renamed_argument_goes_where_the_api_now_takes_it() {
    let operation = |parameters: &[Value]| json!({"operationId": "search", "tags": ["a"], "parameters": parameters, "responses": {}});
    let (shop, query) = (parameter("shop", "path"), parameter("q", "query"));
    let schema = json!({"required": ["q"], "properties": {"q": {"type": "integer"}}});
    let mut with_body = operation(std::slice::from_ref(&shop));
    with_body["requestBody"] = json!({"required": true, "content": {"application/json": {"schema": schema}}});
    let (both, path) = (operation(&[shop.clone(), query.clone()]), "/paths/~1{shop}");
    for (change, http) in [
        ((path, json!({"post": with_body})), json!({"call": "POST /{id}", "body": {"q": "{text}"}})),
        ((path, json!({"post": both})), json!({"call": "POST /{id}", "query": {"q": "{text}"}})),
        (
            (path, json!({"get": operation(&[shop.clone(), parameter("q", "header")])})),
            json!({"call": "GET /{id}", "headers": {"q": "{text}"}}),
        ),
        ((path, json!({"get": operation(std::slice::from_ref(&shop))})), json!({"call": "GET /{id}"})),
        (
            ("/paths/~1{town}~1{shop}", json!({"get": operation(&[parameter("town", "path"), shop.clone(), query])})),
            json!({"call": "GET /{town}/{id}", "query": {"q": "{text}"}}),
        ),
    ] {
        let project = curated();
        update(&project, &[], &[(path, json!({"get": both}))]).exits(0);
        let bound = "http: {call: 'GET /{id}', query: {q: '{text}'}}";
        edit(&project, SEARCH, &[("  shop: ", "  id: "), ("  q: ", "  text: "), ("http: GET /{shop}", bound)]);
        update(&project, &[], &[change]).exits(0);
        assert_eq!(read(&project, SEARCH)["tools"]["search"]["http"], http);
        project.generate();
    }
}

#[test]
fn arguments_whose_names_are_swapped_each_follow_their_own() {
    let api = |most: u32| {
        let mut bounded = parameter("a", "query");
        bounded["schema"]["maximum"] = most.into();
        let parameters = [bounded, parameter("b", "query")];
        [(
            "/paths/~1find",
            json!({"get": {"operationId": "search", "tags": ["a"], "parameters": parameters, "responses": {}}}),
        )]
    };
    let project = curated();
    update(&project, &[], &api(9)).exits(0);
    let bound = "http: {call: GET /find, query: {a: '{b}', b: '{a}'}}";
    edit(&project, SEARCH, &[("  b: integer", "  a: integer"), ("  a: {", "  b: {"), ("http: GET /find", bound)]);
    update(&project, &[], &api(99)).exits(0);
    let tool = read(&project, SEARCH)["tools"]["search"].take();
    assert_eq!(tool["input"], json!({"a": "integer", "b": {"type": "integer", "maximum": 99}}));
    assert_eq!(tool["http"]["query"], json!({"a": "{b}", "b": "{a}"}));
}

#[test]
fn a_tool_without_a_binding_gets_none_from_a_new_name() {
    let api = |summary: &str| {
        let get = json!({"operationId": "search", "summary": summary, "parameters": [parameter("shop", "path")], "responses": {}});
        json!({"openapi": "3.1.0", "paths": {"/{shop}": {"get": get}}}).to_string()
    };
    let project = Project::new();
    project.write("api", api("Finds."));
    project.run(&["import", "api", "--name", "shop", "--all", "--no-bindings"]).exits(0);
    edit(&project, SEARCH, &[("  shop: integer", "  id: integer"), ("{shop}", "{id}")]);
    project.write("api", api("Searches."));
    project.run(&["import", "api", "--name", "shop", "--update"]).exits(0);
    let tool = read(&project, SEARCH)["tools"]["search"].take();
    assert_eq!((&tool["description"], tool.get("http")), (&json!("Searches."), None));
}

#[test]
fn a_new_name_hides_no_conflict() {
    let (amount, cents) = (format!("{BODY}/properties/amount"), format!("{BODY}/properties/cents"));
    for (change, reason) in [
        ((amount.as_str(), json!(null)), "give_back.input.cents: the API no longer has it, and you have edited it"),
        ((&amount, json!({"type": "integer", "maximum": 20})), "cents.maximum: the API had 9000 and now has 20"),
        ((&cents, json!({"type": "integer", "maximum": 50})), "is also your name for `amount`"),
        ((STATE, json!({"properties": {"secret": {"type": "string"}}})), "type Order.stage: the API now has"),
    ] {
        assert_conflict(&renamed(), &[change], reason);
    }
}
