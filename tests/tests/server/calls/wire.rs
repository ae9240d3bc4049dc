//! Guarantees 1, 2, 6, 15 and 16: what is advertised, and the form of every answer.

use mcp_runtime::{operator::NewToken, testing::Era};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn the_list_is_the_contracts_in_both_eras() {
    let (shop, _) = Shop::open().await;
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../generated/booking/tools")).unwrap();
    let read = |file: std::io::Result<std::fs::DirEntry>| std::fs::read(file.unwrap().path()).unwrap();
    let mut contracts: Vec<_> =
        folder.map(|file| serde_json::from_slice::<Value>(&read(file)).unwrap()["tool"].take()).collect();
    contracts.sort_by_key(|tool| tool["name"].to_string());
    assert_eq!(contracts.len(), 16);
    for &era in Era::ALL {
        assert_eq!(shop.agent(NewToken::new("acme", "owner"), era).await.tools().await, contracts);
    }
}

#[tokio::test]
async fn a_list_that_depends_on_the_credential_is_private() {
    let (shop, _) = Shop::open().await;
    let agent = shop.agent(NewToken::new("acme", "owner"), Era::Stateless).await;
    assert_eq!(agent.request("tools/list", json!({})).await.reply()["result"]["cacheScope"], "private");
}

#[tokio::test]
async fn annotations_follow_from_the_effect() {
    let (_shop, agent) = Shop::open().await;
    let (_bench, lab) = Bench::open().await;
    let tools = [agent.tools().await, lab.tools().await].concat();
    for (name, expected) in [
        ("get_booking", [true, false, true, false]),
        ("create_booking", [false, false, false, false]),
        ("update_booking", [false, true, false, false]),
        ("touch", [false, true, true, false]),
        ("cancel_booking", [false, true, false, true]),
        ("page_technician", [false, true, false, true]),
        ("mute_alerts", [false, true, false, false]),
        ("delete_booking", [false, true, false, false]),
        ("confirm_action", [false, true, false, true]),
    ] {
        let hints = &tools.iter().find(|tool| tool["name"] == name).unwrap()["annotations"];
        let found =
            ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"].map(|hint| hints[hint].clone());
        assert_eq!(found, expected, "{name}");
    }
}

#[tokio::test]
async fn results_previews_and_errors_fit_the_schema_and_the_text() {
    let (shop, _) = Shop::open().await;
    for (number, &era) in Era::ALL.iter().enumerate() {
        let agent = shop.agent(NewToken::new("acme", "owner"), era).await;
        let tools = agent.tools().await;
        let preview = agent.preview_cancel(number).await.ok();
        for (tool, answer) in [
            ("create_booking", agent.call("create_booking", agent.draft(number)).await.ok()),
            ("create_booking", agent.call("create_booking", agent.draft(number)).await.ok()),
            ("create_booking", agent.call("create_booking", json!({})).await.expect("invalid_arguments")),
            ("cancel_booking", preview.clone()),
            ("confirm_action", agent.confirm(&preview).await.ok()),
            ("confirm_action", agent.confirm(&preview).await.expect("token_used")),
            ("cancel_booking", agent.preview_cancel(number).await.expect("already_cancelled")),
            ("list_recent_changes", agent.call("list_recent_changes", json!({})).await.ok()),
        ] {
            let schema = &tools.iter().find(|entry| entry["name"] == tool).unwrap()["outputSchema"];
            assert!(jsonschema::is_valid(schema, &answer), "{answer:?}");
            assert!(!jsonschema::is_valid(schema, &json!({"other": 1})));
            assert_eq!(answer.text().starts_with("Error: "), answer.outcome() != "ok");
            assert_eq!(serde_json::from_str::<Value>(answer.text().lines().last().unwrap()).unwrap(), *answer);
        }
    }
}

#[tokio::test]
async fn only_an_unknown_tool_is_a_protocol_error() {
    let (_shop, agent) = Shop::open().await;
    assert_eq!(agent.call("drop_tables", json!({})).await.reply()["error"]["code"], -32602);
    agent.call("get_booking", json!({})).await.expect("invalid_arguments");
    agent.request("tools/call", json!({"name": "find_bookings"})).await.ok();
}

#[tokio::test]
async fn not_found_leads_to_the_find_tool() {
    let (_shop, agent) = Shop::open().await;
    let refusal = agent.call("get_booking", json!({"booking": "bk_guess"})).await.expect("not_found");
    assert_eq!(refusal["error"]["next_step"]["tool"], "find_bookings");
    agent.follow(&refusal["error"]["next_step"]).await.ok();
}

#[tokio::test]
async fn a_declared_error_names_the_record_and_a_call_that_works() {
    let (_shop, agent) = Shop::open().await;
    agent.confirm(&agent.preview_cancel(0).await).await.ok();
    let refusal = agent.call("update_booking", agent.edit(0, "late").await).await.expect("already_cancelled");
    assert_eq!(refusal["error"]["message"], format!("Booking {} is cancelled.", agent.bookings[0].as_str().unwrap()));
    assert_eq!(agent.follow(&refusal["error"]["next_step"]).await.ok()["booking"]["status"], "cancelled");
}

#[tokio::test]
async fn placeholders_keep_their_type_and_braces_stay_braces() {
    let (_bench, lab) = Bench::open().await;
    insta::assert_json_snapshot!(lab.call("read", json!({"how": "refuse"})).await, @r#"
    {
      "error": {
        "code": "refused",
        "message": "Attempt 1 was refused {for now}.",
        "hint": "Look at the items.",
        "retry_allowed": false,
        "next_step": {
          "tool": "list_items",
          "arguments": {
            "size": 1
          }
        },
        "details": {
          "attempt": 1
        }
      }
    }
    "#);
}

#[tokio::test]
async fn next_step_is_ready_to_send_and_only_for_those_who_may() {
    let (shop, agent) = Shop::open().await;
    let created = agent.call("create_booking", agent.draft(0)).await.ok();
    assert!(agent.follow(&created["next_step"]).await.is_preview());

    let clerk =
        shop.agent(NewToken::new("acme", "owner").permissions(["bookings.read", "bookings.write"]), Era::Session).await;
    assert_eq!(clerk.call("create_booking", clerk.draft(1)).await.ok().get("next_step"), None);
}

#[tokio::test]
async fn a_handler_can_suggest_another_call() {
    let (_bench, lab) = Bench::open().await;
    let touched = lab.call("touch", json!({"how": "succeed", "word": "hello"})).await.ok();
    assert_eq!(touched["next_step"], json!({"tool": "quote", "arguments": {"text": "hello"}, "hint": "If you like."}));
}

#[tokio::test]
async fn what_a_service_refuses_its_tool_refuses_with_the_same_reason() {
    let (shop, agent) = Shop::open().await;
    let schedule = json!({"booking": agent.bookings[0], "version": agent.booking(0).await["version"]});
    for (tool, base, field, bad, good, reason) in [
        ("create_booking", agent.draft(0), "price", "-1.00 EUR", "0.00 EUR", "cannot be negative"),
        ("cancel_booking", json!({"booking": agent.bookings[0]}), "reason", "  ", "Ill.", "must be given a reason"),
        ("schedule_booking", schedule, "starts", "2001-01-01T10:00Z", "2101-01-01T10:00Z", "in the past"),
        (
            "mute_alerts",
            json!({"technician": agent.technician}),
            "until",
            "2001-01-01T10:00Z",
            "2101-01-01T10:00Z",
            "future",
        ),
    ] {
        let refusal = agent.call(tool, with(base.clone(), json!({field: bad}))).await.expect("invalid_arguments");
        assert_eq!(fault_paths(&refusal), [field]);
        assert_mentions(refusal.text(), reason);
        agent.call(tool, with(base, json!({field: good}))).await.ok();
    }
    assert_eq!(shop.writes().await.len(), 1);
}

#[tokio::test]
async fn implied_names_can_be_the_products_own_and_deprecation_is_told() {
    let (_bench, lab) = Bench::open().await;
    let item = &lab.call("list_items", json!({"size": 1})).await.ok()["items"][0];
    let renamed =
        lab.call("rename_item", json!({"id": item["handle"], "etag": item["etag"], "name": "uno"})).await.ok();
    assert_eq!(renamed["id"]["name"], "uno");
    assert_eq!(renamed["deprecated"]["use"], "shout_items");
    lab.call("rename_item", json!({"id": item["handle"], "etag": item["etag"], "name": "eins"}))
        .await
        .expect("conflict");
    let entry = lab.tools().await.into_iter().find(|tool| tool["name"] == "rename_item").unwrap();
    assert!(
        entry["description"].as_str().unwrap().starts_with("Deprecated, and to be removed in 3.0.0: use shout_items.")
    );
}
