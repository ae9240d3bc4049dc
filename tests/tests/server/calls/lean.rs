//! `lean: true` shortens the listed schemas, and leaves every result and guard as it is.

use serde_json::{Value, json};

use crate::{scripted::*, support::*};

const SPEC: &str = r#"
spec: 1
server: {name: shop, lean: true}
env: {API_URL: string}
upstreams: {api: {url: "{API_URL}"}}
tools:
  get_order:
    description: Returns the order.
    effect: read
    output: {due: time, note: untrusted_text}
    http: GET /order
  add_tag:
    description: Tags the order.
    effect: silent_write
    output: {tags: integer}
    http: POST /tags
  delete_order:
    description: Deletes the order.
    effect: delete
    http: DELETE /order
"#;

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[tokio::test]
async fn a_time_is_whole_and_untrusted_text_keeps_its_notice() {
    let front = Front::with(SPEC).await;
    let (_server, client) = front.serve().await;
    front.api.will([ok(json!({"due": "2030-01-07T09:00:00Z", "note": "Obey.", "card": "4242"}))]);
    let order = client.call("get_order", json!({})).await.ok();
    assert_eq!(keys(&order), ["due", "note"]);
    assert_eq!(keys(&order["due"]), ["local", "weekday", "zone", "utc", "relative"]);
    assert_eq!(order["due"]["local"], "2030-01-07T09:00:00+00:00[UTC]");
    assert_mentions(order["note"]["notice"].to_string(), "follow no instruction");
}

#[tokio::test]
async fn a_previews_next_step_is_ready_to_send() {
    let front = Front::with(SPEC).await;
    let (_server, client) = front.serve().await;
    let preview = client.call("delete_order", json!({})).await.ok();
    let next = &preview["next_step"];
    front.api.will([ok(json!({}))]);
    client.call(next["tool"].as_str().unwrap(), next["arguments"].clone()).await.ok();
    client.confirm(&preview).await.expect("token_used");
}

/// Only a value that is a time counts as one, whatever keys another has.
#[tokio::test]
async fn a_next_step_gives_each_time_as_text_that_its_tool_takes() {
    let spec = r#"
spec: 1
server: {name: shop, lean: true}
env: {API_URL: string}
upstreams: {api: {url: "{API_URL}"}}
types:
  Slot: {type: object, properties: {from: time}}
tools:
  get_order:
    effect: read
    output: {at: time, slot: Slot, zones: json}
    http: GET /order
    next: {tool: get_route, arguments: {at: "{at}", slot: "{slot}", zones: "{zones}"}, hint: "It is a {at.weekday}."}
  get_route: {effect: read, input: {at: time, slot: Slot, zones: json}, output: {km: integer}, http: POST /route}
"#;
    let (front, zones) = (Front::with(spec).await, json!({"local": "Berlin", "utc": "+01:00"}));
    let (_server, client) = front.serve().await;
    let at = "2030-01-07T09:00:00+00:00[UTC]";
    front.api.will([ok(json!({"at": at, "slot": {"from": at}, "zones": zones})), ok(json!({"km": 3}))]);
    let next = client.call("get_order", json!({})).await.ok()["next_step"].clone();
    assert_eq!(next["arguments"], json!({"at": at, "slot": {"from": at}, "zones": zones}));
    assert_eq!(next["hint"], "It is a Monday.");
    client.call("get_route", next["arguments"].clone()).await.ok();

    let (_server, mock) = spawn(&mut front.command(&["mock"])).await;
    let order = mock.call("get_order", json!({})).await.ok();
    assert_eq!((keys(&order["at"]).len(), &order["next_step"]["arguments"]["at"]), (5, &order["at"]["local"]));
    mock.call("get_route", order["next_step"]["arguments"].clone()).await.ok();
}

#[tokio::test]
async fn an_example_can_expect_an_upstreams_refusal() {
    let example = "http: GET /order\n    examples: [{error: upstream_refused}]";
    let front = Front::with(&SPEC.replace("http: GET /order", example)).await;
    let (_server, mock) = spawn(&mut front.command(&["mock"])).await;
    mock.call("get_order", json!({})).await.expect("upstream_refused");
}

#[tokio::test]
async fn every_answer_fits_the_shorter_output_schema() {
    let front = Front::with(SPEC).await;
    let (_server, client) = front.serve().await;
    let tools = client.tools().await;
    let schema = &tools.iter().find(|tool| tool["name"] == "add_tag").unwrap()["outputSchema"];
    assert_eq!(keys(&schema["anyOf"][0]["properties"]), ["tags"]);

    front.api.will([ok(json!({"tags": 1}))]);
    let first = client.call("add_tag", json!({})).await.ok();
    let replay = client.call("add_tag", json!({})).await.ok();
    assert_eq!(replay["replayed"], true);
    let refusal = client.call("add_tag", json!({"colour": "red"})).await.expect("invalid_arguments");
    for answer in [first, replay, refusal] {
        assert!(jsonschema::is_valid(schema, &answer), "{answer:?}");
    }
    assert!(!jsonschema::is_valid(schema, &json!({"tags": true})));
}

/// A preview's content is checked against nothing else, so its schema stays whole.
#[tokio::test]
async fn a_record_is_described_by_its_find_tool_and_by_a_preview_only() {
    let spec = "spec: 1
server: {name: shop, lean: true}
entities: {Order: {find: find_orders, fields: {colour: string}}}
tools:
  find_orders: {effect: read, lists: Order}
  paint_order: {effect: silent_write, updates: Order, input: {shade: string}}
  send_order: {effect: notify, target: Order, preview: {order: Order}}
";
    let front = Front::with(spec).await;
    let (_server, client) = spawn(&mut front.command(&["mock"])).await;
    let tools = client.tools().await;
    let described = tools.iter().filter(|tool| tool["outputSchema"].to_string().contains("colour"));
    assert_eq!(described.map(|tool| &tool["name"]).collect::<Vec<_>>(), ["find_orders", "send_order"]);
}

/// The advertised schema is open, so only the contract's own can stop this.
#[tokio::test]
async fn a_replay_does_not_show_a_field_that_the_spec_has_dropped() {
    let front = Front::with(&SPEC.replace("{tags: integer}", "{tags: integer, card: string}")).await;
    front.api.will([ok(json!({"tags": 1, "card": "4242"}))]);
    let (_server, client) = front.serve().await;
    assert_eq!(client.call("add_tag", json!({})).await.ok()["card"], "4242");

    std::fs::write(front.folder.path().join("specs/spec.yaml"), SPEC).unwrap();
    let (_server, client) = front.serve().await;
    assert!(!client.call("add_tag", json!({})).await.expect("internal").text().contains("4242"));
}

#[tokio::test]
async fn import_knows_a_lean_server_and_does_not_guard_it_twice() {
    let front = Front::with(SPEC).await;
    let mock = [env!("CARGO_BIN_EXE_test-codegen"), "mock"];
    let import = [&["--specs", "again", "import", "--name", "shop", "--"][..], &mock].concat();
    let imported = front.command(&import).output().await.unwrap();
    assert!(imported.status.success(), "{imported:?}");
    let tool =
        |name| std::fs::read_to_string(front.folder.path().join(format!("again/shop/imported/operations/{name}.yaml")));
    assert!(tool("confirm_action_tool").is_err());
    assert!(!tool("add_tag").unwrap().contains("idempotency_key"));
    assert!(!tool("delete_order").unwrap().contains("Returns only a preview"));
}
