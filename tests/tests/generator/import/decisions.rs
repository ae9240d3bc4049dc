//! A person's decisions, joined with what `import` wrote.

use serde_json::{Value, json};

use crate::{specs::saved_files::as_json, support::*};

pub const API: &str = include_str!("../../../cases/import/shop.yaml");
pub const TOOLS: &str = "specs/shop/tools.yaml";

pub fn imported() -> Project {
    let project = Project::new();
    project.write("api", API);
    project.run(&["import", "api", "--name", "shop", "--tag", "orders"]).exits(0);
    project
}

pub fn curated() -> Project {
    let project = imported();
    project.write(TOOLS, include_str!("../../../cases/import/shop.tools.yaml"));
    project
}

pub fn edit(project: &Project, path: &str, old: &str, new: &str) {
    let text = std::fs::read_to_string(project.path(path)).unwrap();
    assert_mentions(&text, old);
    project.write(path, text.replacen(old, new, 1));
}

pub fn names(object: &Value) -> Vec<&str> {
    object.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect()
}

pub fn arguments(contract: &Value) -> Vec<&str> {
    names(&contract["tool"]["inputSchema"]["properties"])
}

/// Each error, with the text of its line.
pub fn errors(project: &Project, report: &Value) -> Vec<(String, String)> {
    let errors = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    let with_line = |error: &Value| {
        let text = std::fs::read_to_string(project.path(error["file"].as_str().unwrap())).unwrap();
        let line = text.lines().nth(error["line"].as_u64().unwrap() as usize - 1).unwrap();
        (error["message"].as_str().unwrap().to_owned(), line.trim().to_owned())
    };
    errors.map(with_line).collect()
}

fn manifest(project: &Project) -> Value {
    serde_json::from_str(&project.generate()["shop/manifest.json"]).unwrap()
}

#[test]
fn a_tool_has_only_what_is_listed_and_two_can_share_an_operation() {
    let project = curated();
    let manifest = manifest(&project);
    let [search, open, refund] = ["search_orders", "open_orders", "give_back"].map(|it| project.contract("shop", it));
    assert_eq!(arguments(&search), ["text", "cursor", "limit", "text_offset"]);
    let text = &search["tool"]["inputSchema"]["properties"]["text"];
    assert_eq!((&text["maxLength"], &text["description"]), (&json!(80), &json!("Words to look for.")));
    assert_eq!(search["http"]["query"], json!({"q": "{text}", "tenant": "{caller.tenant}"}));
    assert_eq!((&search["http"]["result"], &search["http"]["paging"]["position"]), (&json!("data"), &json!("page")));
    assert_eq!(names(&manifest["records"]["SearchOrdersRecord"]["fields"]["object"]), ["id", "total", "note", "buyer"]);
    assert_eq!(open["http"]["query"]["states"], json!(["new", "paid"]));
    assert_eq!(open["http"]["styles"], json!({"states": {"explode": false}}));

    assert_eq!(
        (arguments(&refund), &refund["http"]["path"]),
        (vec!["order", "cents", "to"], &json!("/orders/{order}/refunds"))
    );
    assert_eq!(names(&refund["tool"]["inputSchema"]["properties"]["to"]["properties"]), ["iban"]);
    assert_eq!(manifest["records"]["Order"]["load"]["path"], "/orders/{id}");
    let generated = project.generate().into_values().collect::<String>();
    ["card", "email", "api_key", "urgent"]
        .iter()
        .for_each(|hidden| assert!(!generated.contains(&format!("\"{hidden}\"")), "{hidden}"));
    project.run(&["check"]).exits(0);
}

#[test]
fn a_decision_that_does_not_fit_is_an_error_at_its_line() {
    for (old, new, message, line) in [
        ("from: q,", "from: query,", "no argument `query`", "input: [text"),
        ("[id, total, note,", "[id, totl, note,", "no field `totl`", "show: [id, totl"),
        ("buyer: [login]]", "buyer]", "`buyer` has fields of its own", "show: [id, total, note"),
        ("buyer: [login]", "buyer: [name]", "no field `name`", "show: [id, total, note"),
        ("note, buyer", "note: [text], buyer", "lists no fields of `note`", "show: [id, total, note"),
        ("    fixed: {tenant: \"{caller.tenant}\"}\n", "", "requires `tenant`", "input: [text"),
        ("states: [new", "state: [new", "no argument `state`", "fixed: {tenant"),
        ("to: [iban]", "to: [urgent]", "requires `iban`", "input: [cents"),
        ("DELETE /orders/{order_id}", "DELETE /order/{order_id}", "not among those imported", "operation: DELETE"),
        ("DELETE /orders/{order_id}", "deleteOrder", "not among those imported", "operation: delete"),
        ("from: buyer.login", "from: buyer.name", "no field `buyer.name`", "show: [total"),
        ("id: [id]", "id: [shop, id]", "the path has 1 parameter", "id: [shop"),
        ("show: Brief", "show: Short", "unknown list of `fields` `Short`", "show: Short"),
        ("  Brief: [id,", "  Brief: [number,", "no field `number`", "Brief: [number"),
        (
            "    lists: Order\n",
            "    lists: Order\n    http: {paging: {offset: skip}}\n",
            "no parameter `skip`",
            "http: {paging",
        ),
        (
            "    lists: Order\n",
            "    lists: Order\n    http: {result: orders}\n",
            "response has no `orders`",
            "http: {result",
        ),
        (
            "    effect: delete\n",
            "    effect: delete\n    http: GET /other\n",
            "`operation` says what this tool calls",
            "http: GET",
        ),
        ("states: [new, paid]", "per_page: 5", "`lists` gives `per_page` its value", "fixed: {tenant"),
        (
            "    lists: true\n",
            "    lists: true\n    http: {query: {tenant: '{text}'}}\n",
            "takes the place",
            "fixed: {tenant",
        ),
        ("    lists: true\n", "    lists: true\n    http: {query: {}}\n", "takes the place", "fixed: {tenant"),
        ("buyer: [login]]", "buyer: {type: json, fields: [login]}]", "cannot stand beside", "show: [id, total, note"),
        ("    effect: delete\n", "", "`effect` is missing", "delete_order:"),
        ("maxLength: 80}", "maxLength: 80}, tenant", "`tenant` is defined twice", "fixed: {tenant"),
    ] {
        let project = curated();
        edit(&project, TOOLS, old, new);
        let errors = errors(&project, &project.run(&["lint", "--format", "json"]).exits(1).json());
        assert!(errors.iter().any(|(said, at)| said.contains(message) && at.starts_with(line)), "{new}: {errors:?}");
    }
}

#[test]
fn an_imported_type_never_takes_the_place_of_a_person_s_own() {
    let project = curated();
    let own = "types:\n  Buyer: {properties: {nickname: string}}\ntools:\n  greet: {effect: read, output: Buyer}\n";
    project.write("specs/shop/own.yaml", own);
    let manifest = manifest(&project);
    assert_mentions(&project.contract("shop", "greet")["tool"]["outputSchema"], "nickname");
    assert_eq!(names(&manifest["shapes"]["Buyer2"]["object"]), ["login"]);
}

#[test]
fn a_required_header_may_come_from_the_upstream_and_a_null_removes_a_key() {
    let project = Project::new();
    project.write("api", API.replace("{name: tenant, in: query", "{name: X-Tenant, in: header"));
    project.run(&["import", "api", "--name", "shop", "--operation", "listOrders"]).exits(0);
    project.write(TOOLS, "tools:\n  count: {operation: GET /orders, effect: read, toolset: null, show: [total]}\n");
    assert_mentions(project.run(&["lint"]).exits(1).text(), "requires `x_tenant`");
    edit(&project, "specs/shop/server.yaml", "    auth:", "    headers: {X-Tenant: \"{caller.tenant}\"}\n    auth:");
    project.generate();
    let contract = project.contract("shop", "count");
    assert!(arguments(&contract).is_empty() && contract.get("toolset").is_none(), "{contract}");
}

#[test]
fn a_tool_is_shown_as_joined_and_ejected_with_no_change() {
    let (before, project) = (curated(), curated());
    let shown = project.run(&["show", "give_back", "--format", "json"]).exits(0).json();
    assert_eq!(shown["tools"]["give_back"]["http"]["call"], "POST /orders/{order}/refunds");
    assert_eq!(names(&shown["types"]["Order2"]["properties"]), ["id", "total"]);
    assert_mentions(project.run(&["show", "give_bak"]).exits(2).text(), "did you mean `give_back`?");

    edit(&project, TOOLS, "  give_back:", "  # Finance has agreed.\n  give_back:");
    for name in ["give_back", "Order", "search_orders", "open_orders", "delete_order"] {
        project.run(&["eject", name]).exits(0);
    }
    assert_mentions(project.run(&["eject", "give_back"]).exits(2).text(), "plain already");
    assert_mentions(&files_in(&project.path("specs/shop"))["tools/give_back.yaml"], "# Finance has agreed.");
    std::fs::remove_dir_all(project.path("specs/shop/imported")).unwrap();
    assert_mentions(
        project.run(&["diff", before.path("specs").to_str().unwrap(), "specs"]).exits(0).text(),
        "0 changes",
    );
}

#[test]
fn the_editor_s_schema_takes_decisions_only_beside_an_operation() {
    let schema = jsonschema::validator_for(&Project::new().run(&["schema"]).json()).unwrap();
    let decided = as_json(include_str!("../../../cases/import/shop.tools.yaml"));
    let proposed = as_json(&files_in(&imported().path("specs/shop"))["tools.yaml"]);
    assert!(schema.is_valid(&decided) && schema.is_valid(&proposed));
    assert!(!schema.is_valid(&json!({"tools": {"a": {"effect": "read", "show": ["id"]}}})));
    assert!(!schema.is_valid(&json!({"tools": {"a": {"operation": "GET /a", "effect": "read", "shown": ["id"]}}})));
}
