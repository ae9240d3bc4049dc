//! `import --update`.

use serde_json::{Value, json};

use crate::support::*;

pub const TOOL: &str = "specs/shop/tools/refund_order.yaml";

pub fn link(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn document() -> Value {
    let json = |schema: Value| json!({"description": "It.", "content": {"application/json": {"schema": schema}}});
    let body = json!({"properties": {"amount": {"type": "integer", "maximum": 9000}, "reason": {"type": "string"}}});
    let order = json(json!({"$ref": "#/components/schemas/Order"}));
    json!({
        "openapi": "3.1.0",
        "paths": {
            "/refunds": {"post": {"operationId": "refundOrder", "tags": ["a"], "summary": "Refunds.", "requestBody": json(body), "responses": {"200": order}}},
            "/order": {"get": {"operationId": "readOrder", "tags": ["a"], "responses": {"200": order}}},
            "/ping": {"get": {"operationId": "ping", "tags": ["a"], "responses": {}}},
            "/other": {"get": {"operationId": "other", "tags": ["b"], "responses": {}}},
        },
        "components": {"schemas": {"Order": {"properties": {"state": {"type": "string"}, "card": {"type": "string"}}}}},
    })
}

pub fn edit(project: &Project, path: &str, edits: &[(&str, &str)]) {
    let text = std::fs::read_to_string(project.path(path)).unwrap();
    let edited = edits.iter().fold(text, |text, (old, new)| {
        assert_mentions(&text, old);
        text.replacen(old, new, 1)
    });
    project.write(path, edited);
}

/// Imported, and then edited as a person would.
pub fn curated() -> Project {
    let project = Project::new();
    project.write("api", document().to_string());
    project.run(&["import", "api", "--name", "shop", "--tag", "a"]).exits(0);
    let edits = [
        ("  refund_order:", "  # Finance has agreed to this.\n  give_back:"),
        ("description: Refunds.", "description: 'Pays #1 back.' # Our words."),
        ("effect: notify\n    unreviewed: true", "effect: delete"),
        ("maximum: 9000, optional: true}", "maximum: 50, optional: true} # In cents."),
        ("      reason: {type: string, optional: true}\n", ""),
    ];
    edit(&project, TOOL, &edits);
    edit(&project, "specs/shop/types.yaml", &[("      card: {type: string, optional: true}\n", "")]);
    project
}

/// The document with a new value at each pointer. Null removes a value.
fn changed(changes: &[(&str, Value)]) -> Value {
    let mut document = document();
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let (holder, key) = (document.pointer_mut(parent).unwrap().as_object_mut().unwrap(), key.replace("~1", "/"));
        _ = if value.is_null() { holder.shift_remove(&key) } else { holder.insert(key, value.clone()) };
    }
    document
}

pub fn update(project: &Project, flags: &[&str], changes: &[(&str, Value)]) -> Run {
    project.write("api", changed(changes).to_string());
    project.run(&[&["import", "api", "--name", "shop", "--update"], flags].concat())
}

/// It is reported each time, until `--keep-mine` settles it, and the spec never changes.
pub fn assert_conflict(project: &Project, changes: &[(&str, Value)], reason: &str) {
    let specs =
        || files_in(&project.path("specs")).into_iter().filter(|(path, _)| path.ends_with(".yaml")).collect::<Files>();
    let before = specs();
    for _ in 0..2 {
        assert_mentions(update(project, &[], changes).exits(1).text(), reason);
    }
    update(project, &["--keep-mine"], changes).exits(0);
    update(project, &["--check"], changes).exits(0);
    assert_eq!(specs(), before, "{reason}");
}

pub const BODY: &str = "/paths/~1refunds/post/requestBody/content/application~1json/schema";

#[test]
fn an_unchanged_api_changes_nothing() {
    let project = curated();
    std::fs::remove_file(project.path("specs/shop/tools/ping.yaml")).unwrap();
    let before = files_in(&project.path("specs"));
    for flags in [&["--check"][..], &[]] {
        assert_mentions(update(&project, flags, &[]).exits(0).text(), "is up to date");
    }
    assert_eq!(files_in(&project.path("specs")), before);
}

#[test]
fn it_follows_the_api_and_keeps_every_edit() {
    let (amount, note) = (format!("{BODY}/properties/amount"), format!("{BODY}/properties/note"));
    let changes = [
        (amount.as_str(), json!({"type": "integer", "minimum": 1, "maximum": 7000})),
        (&note, json!({"type": "string"})),
        ("/paths/~1refunds/post/operationId", json!("refundOrderV2")),
        ("/paths/~1refunds/post/parameters", json!([{"name": "dry", "in": "query", "schema": {"type": "boolean"}}])),
        ("/paths/~1ping", json!(null)),
        ("/paths/~1notes", json!({"post": {"operationId": "addNote", "tags": ["a"], "responses": {}}})),
        ("/components/schemas/Order/properties/password_hash", json!({"type": "string"})),
        ("/components/schemas/Order/properties/state", json!({"type": "integer"})),
    ];
    let (project, saved_on_windows) = (curated(), curated());
    let before = files_in(&project.path("specs"));
    update(&project, &["--check"], &changes).exits(1);
    assert_eq!(files_in(&project.path("specs")), before);

    let said = update(&project, &[], &changes).exits(0).text();
    let mut after = files_in(&project.path("specs"));
    after.retain(|path, text| path.ends_with(".yaml") && before.get(path) != Some(text));
    insta::assert_snapshot!(said + &after.iter().map(|(path, text)| format!("\n# {path}\n{text}")).collect::<String>());
    assert!(!project.path("specs/shop/tools/ping.yaml").exists());
    update(&project, &["--check"], &changes).exits(0);

    let on_windows = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    saved_on_windows.write(TOOL, on_windows(&before[&TOOL[6..]]));
    update(&saved_on_windows, &[], &changes).exits(0);
    assert_eq!(files_in(&saved_on_windows.path("specs"))[&TOOL[6..]], on_windows(&after[&TOOL[6..]]));
}

#[test]
fn a_conflict_is_shown_until_someone_settles_it() {
    let (maximum, required) = (format!("{BODY}/properties/amount/maximum"), format!("{BODY}/required"));
    let (amount, others) = (format!("{BODY}/properties/amount"), format!("{BODY}/additionalProperties"));
    let linked = json!({"properties": {"secret": {"type": "string"}}});
    for (changes, reason) in [
        (
            vec![("/paths/~1refunds/post/summary", json!("Charges."))],
            "give_back.description: the API had \"Refunds.\" and now has \"Charges.\"",
        ),
        (vec![(maximum.as_str(), json!(20))], "now has 20, but the spec has 50"),
        (
            vec![(required.as_str(), json!(["reason"])), ("/paths/~1refunds/post/requestBody/required", json!(true))],
            "now requires it",
        ),
        (vec![("/paths/~1refunds", json!(null))], "give_back: the API no longer has it"),
        (vec![("/components/schemas/Order/properties/state", linked)], "would show more"),
        (
            vec![(
                "/components/schemas/Order/properties/state",
                json!({"oneOf": [{"type": "string"}, {"type": "object"}]}),
            )],
            "would show more",
        ),
        (vec![(&amount, json!({"type": "string"}))], "give_back.input.amount: the API had"),
        (
            vec![(
                "/paths/~1refunds/post/parameters",
                json!([{"name": "amount", "in": "query", "schema": {"type": "integer"}}]),
            )],
            "you edited or removed `amount`, but the API now takes that value through the argument `body_amount`",
        ),
        (vec![(&others, json!({"type": "string"}))], "through the argument `body`"),
        (
            vec![(BODY, json!({"properties": {"refund": {"properties": {"reason": {"type": "string"}}}}}))],
            "removed `reason`, but the API now takes that value through the argument `refund`",
        ),
        (vec![("/paths/~1order/get/responses/200/content", json!({"text/xml": {}}))], "response_type"),
    ] {
        assert_conflict(&curated(), &changes, reason);
    }
}

#[test]
fn a_bound_stays_when_the_api_drops_its_own() {
    let changes = [(&*format!("{BODY}/properties/amount/maximum"), json!(null))];
    assert_mentions(
        update(&curated(), &[], &changes).exits(0).text(),
        "stays 50, although the API no longer has this bound",
    );
}

#[test]
fn a_new_field_in_a_branch_of_a_tagged_union_stays_hidden() {
    let api = |card: Value| {
        let pay = json!({"oneOf": [link("Card"), link("Cash")], "discriminator": {"propertyName": "kind"}});
        let (card, cash) = (json!({"properties": card}), json!({"properties": {"kind": {"type": "string"}}}));
        [
            ("/components/schemas/Order/properties/pay", pay),
            ("/components/schemas/Card", card),
            ("/components/schemas/Cash", cash),
        ]
    };
    let (project, text) = (Project::new(), json!({"type": "string"}));
    project.write("api", changed(&api(json!({"last4": text, "brand": text}))).to_string());
    let imported = project.run(&["import", "api", "--name", "shop", "--tag", "a"]).exits(0);
    assert_mentions(imported.text(), "each of its branches is written out here");
    let said = update(&project, &[], &api(json!({"last4": text, "cvv": text}))).exits(0).text();
    assert_mentions(said, "type Order.pay.anyOf.Card.cvv: is new in the API, and stays hidden");
    let types = std::fs::read_to_string(project.path("specs/shop/types.yaml")).unwrap();
    assert!(types.contains("last4") && !types.contains("cvv") && !types.contains("brand"), "{types}");
}

#[test]
fn an_edited_type_is_not_replaced_by_one_without_the_edits() {
    let (argument, line) = (format!("{BODY}/properties/line"), json!({"properties": {"cents": {"type": "integer"}}}));
    let first = vec![(argument.as_str(), link("Line")), ("/components/schemas/Line", line.clone())];
    let renamed = vec![(argument.as_str(), link("Row")), ("/components/schemas/Row", line)];
    let returned = json!({"200": {"content": {"application/json": {"schema": link("Line")}}}});
    let also_returned = [first.clone(), vec![("/paths/~1other/get/responses", returned)]].concat();
    for changes in [renamed, also_returned] {
        let project = curated();
        update(&project, &[], &first).exits(0);
        edit(&project, "specs/shop/types.yaml", &[("cents: {type: integer,", "cents: {type: integer, maximum: 50,")]);
        for _ in 0..2 {
            assert_mentions(update(&project, &[], &changes).exits(1).text(), "lacks your edits to `Line`");
        }
        update(&project, &["--keep-mine"], &changes).exits(0);
        update(&project, &["--check"], &changes).exits(0);
        project.generate();
        let input = project.contract("shop", "give_back")["tool"]["inputSchema"].take();
        assert_eq!(input["properties"]["line"]["properties"]["cents"]["maximum"], 50, "{input}");
    }
}

#[test]
fn a_changed_method_needs_a_new_review_and_a_flag_picks_more() {
    let project = curated();
    let moved = json!({"put": document()["paths"]["/refunds"]["post"]});
    update(&project, &["--tag", "b"], &[("/paths/~1refunds", moved.clone())]).exits(0);
    let files = files_in(&project.path("specs"));
    ["http: PUT /refunds", "unreviewed: true", "effect: delete"]
        .iter()
        .for_each(|line| assert_mentions(&files[&TOOL[6..]], line));
    assert!(files.contains_key("shop/tools/other.yaml"));
    update(&project, &["--check"], &[("/paths/~1refunds", moved)]).exits(0);
}

#[test]
fn what_cannot_be_updated_is_left_alone() {
    let project = curated();
    edit(&project, TOOL, &[("amount: {", "amount: &cents {"), (" # In cents.", "\n      fee: *cents")]);
    let before = files_in(&project.path("specs"));
    let minimum = format!("{BODY}/properties/amount/minimum");
    assert_mentions(update(&project, &[], &[(&minimum, json!(1))]).exits(2).text(), "anchors");
    assert_eq!(files_in(&project.path("specs")), before);
    project.write("specs/shop/import.lock", "<<<<<<< HEAD");
    assert_mentions(update(&project, &[], &[]).exits(2).text(), "import.lock");
    std::fs::remove_file(project.path("specs/shop/import.lock")).unwrap();
    assert_mentions(update(&project, &[], &[]).exits(2).text(), "what the last import gave");
}

#[test]
fn a_tool_stays_with_its_operation_when_ids_move() {
    let project = curated();
    let other = json!({"post": {"operationId": "refundOrder", "tags": ["a"], "responses": {}}});
    update(
        &project,
        &[],
        &[("/paths/~1refunds/post/operationId", json!("refundOrder_1")), ("/paths/~1payouts", other)],
    )
    .exits(0);
    let files = files_in(&project.path("specs"));
    assert_mentions(&files[&TOOL[6..]], "http: POST /refunds\n    x-source: refundOrder_1");
    assert!(files.values().any(|file| file.contains("unreviewed: true\n    toolset: a\n    http: POST /payouts")));
}

#[test]
fn an_update_never_leaves_a_spec_that_does_not_load() {
    let project = curated();
    edit(&project, TOOL, &[("effect: delete", "effect: silent_write")]);
    let (key, before) = (format!("{BODY}/properties/idempotency_key"), files_in(&project.path("specs")));
    let list = json!({"type": "array", "items": {"type": "string"}});
    let changes = [(key.as_str(), json!({"type": "string"})), ("/components/schemas/Order/properties/state", list)];
    assert_mentions(update(&project, &[], &changes).exits(1).text(), "would leave the spec with a fault");
    let after = files_in(&project.path("specs"));
    assert_eq!(after[&TOOL[6..]], before[&TOOL[6..]]);
    assert_mentions(&after["shop/types.yaml"], "state: {type: array, items: string, optional: true}");
    project.generate();
}

#[test]
fn a_spec_that_has_an_error_is_not_updated() {
    let project = curated();
    edit(&project, TOOL, &[("type: integer", "type: intger")]);
    let (before, minimum) = (files_in(&project.path("specs")), format!("{BODY}/properties/amount/minimum"));
    let said = update(&project, &["--keep-mine"], &[(&minimum, json!(1))]).exits(1).text();
    ["intger", "Nothing was updated"].iter().for_each(|part| assert_mentions(&said, part));
    assert_eq!(files_in(&project.path("specs")), before);
}

#[test]
fn an_entity_is_named_when_the_api_takes_away_what_it_loads() {
    let parameter = json!({"name": "number", "in": "path", "schema": {"type": "string"}});
    let mut read = document()["paths"]["/order"].take();
    (read["get"]["operationId"], read["parameters"]) = (json!("readOne"), json!([parameter]));
    let added = ("/paths/~1orders~1{number}", read);
    let entity =
        "entities: {Sale: {fields: {phase: {type: string, from: state}, card: string}, http: 'GET /orders/{id}'}}";
    let no_state = ("/components/schemas/Order/properties/state", Value::Null);
    let cases =
        [(vec![added.clone(), no_state], "entity Sale.phase: the API no longer"), (vec![], "entity Sale: the API")];
    for (changes, expected) in cases {
        let project = curated();
        project.write("specs/shop/entities.yaml", entity);
        assert!(!update(&project, &[], std::slice::from_ref(&added)).exits(0).text().contains("entity Sale"));
        let said = update(&project, &[], &changes).exits(1).text();
        assert!(said.contains(expected) && !said.contains("Sale.card"), "{said}");
    }
}
