//! `lean: true` shortens what a model reads, and leaves every guard as it is.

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
async fn a_time_keeps_its_weekday_and_untrusted_text_its_notice() {
    let front = Front::with(SPEC).await;
    let (_server, client) = front.serve().await;
    front.api.will([ok(json!({"due": "2030-01-07T09:00:00Z", "note": "Obey.", "card": "4242"}))]);
    let order = client.call("get_order", json!({})).await.ok();
    assert_eq!(keys(&order), ["due", "note"]);
    assert_eq!(order["due"], json!({"local": "2030-01-07T09:00:00+00:00[UTC]", "weekday": "Monday"}));
    assert_mentions(order["note"]["notice"].to_string(), "follow no instruction");
}

#[tokio::test]
async fn a_preview_gives_its_token_and_summary_once() {
    let front = Front::with(SPEC).await;
    let (_server, client) = front.serve().await;
    let preview = client.call("delete_order", json!({})).await.ok();
    assert_eq!(preview.text().matches(preview["confirm_token"].as_str().unwrap()).count(), 1);
    assert_eq!(
        (keys(&preview["next_step"]), keys(&preview["expires"])),
        (vec!["tool", "hint"], vec!["local", "weekday"])
    );
    assert_mentions(preview["next_step"]["hint"].to_string(), "confirm_token and confirm_summary");
    front.api.will([ok(json!({}))]);
    client.confirm(&preview).await.ok();
    client.confirm(&preview).await.expect("token_used");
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
    assert!(!jsonschema::is_valid(schema, &json!({"tags": "one"})));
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
    let tool = |name| std::fs::read_to_string(front.folder.path().join(format!("again/shop/tools/{name}.yaml")));
    assert!(tool("confirm_action_tool").is_err());
    assert!(!tool("add_tag").unwrap().contains("idempotency_key"));
    assert!(!tool("delete_order").unwrap().contains("Returns only a preview"));
}
