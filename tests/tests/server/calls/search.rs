//! `search_tools` and the callers.

use std::process::Stdio;

use booking::services::access::Role;
use mcp_runtime::{
    operator::{Limits, NewToken},
    testing::{Answer, Client, Era},
};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::{scripted::Front, support::*};

fn names(tools: &[Value]) -> Vec<&str> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

async fn found(client: &Client, query: &str) -> Vec<Value> {
    client.call("search_tools", json!({"query": query})).await.ok()["tools"].as_array().unwrap().clone()
}

async fn through(client: &Client, caller: &str, name: &str, arguments: Value) -> Answer {
    client.call(caller, json!({"name": name, "arguments": arguments})).await
}

async fn searching(shop: &Shop, limits: Limits) -> Agent {
    shop.agent(NewToken::new("acme", "owner").limits(limits.search()), Era::Stateless).await
}

#[tokio::test]
async fn an_operator_turns_it_on_for_one_connection() {
    let (shop, plain) = Shop::open().await;
    let agent = searching(&shop, Limits::default()).await;
    let tools = agent.tools().await;
    assert_eq!(
        names(&tools),
        ["call_read_tool", "call_write_tool", "confirm_action", "list_recent_changes", "search_tools"]
    );
    assert_eq!([0, 1, 4].map(|place| tools[place]["annotations"]["readOnlyHint"] == true), [true, false, true]);

    // Elsewhere the callers do not exist, so they are no way past a proxy that goes by names.
    assert!(plain.tools().await.len() > 10);
    assert!(through(&plain, "call_read_tool", "find_bookings", json!({})).await.reply().get("error").is_some());
    let best = found(&agent, "call off a booking, and cancel it").await.remove(0);
    let listed = plain.tools().await.into_iter().find(|tool| tool["name"] == "cancel_booking").unwrap();
    assert_eq!(
        [&best["name"], &best["effect"], &best["inputSchema"]],
        [&listed["name"], &json!("notify"), &listed["inputSchema"]]
    );

    shop.server.operator().limit(&shop.first_connection().await, Limits::default().search()).await.unwrap();
    assert_eq!(plain.tools().await.len(), 5);
}

#[tokio::test]
async fn a_call_through_a_caller_is_the_real_tools_call() {
    let shop = Shop::open().await.0;
    let agent = searching(&shop, Limits::default()).await;
    let cancel = json!({"booking": agent.bookings[0], "reason": "The van broke down."});
    let refused = through(&agent, "call_read_tool", "cancel_booking", cancel.clone()).await.expect("invalid_arguments");
    let preview = agent.follow(&refused["error"]["next_step"]).await.ok();
    let confirmation = preview["next_step"]["arguments"].clone();
    through(&agent, "call_write_tool", "confirm_action", confirmation).await.expect("invalid_arguments");
    assert!(preview.is_preview() && shop.sent().await.is_empty());
    assert_eq!(agent.confirm(&preview).await.ok()["tool"], "cancel_booking");

    let created = through(&agent, "call_write_tool", "create_booking", agent.draft(1).to_string().into()).await.ok();
    let repeated = agent.call("create_booking", agent.draft(1)).await.ok();
    assert!(repeated["replayed"] == true && repeated["booking"] == created["booking"]);
    assert_eq!(
        shop.writes().await.iter().map(|entry| entry.tool.as_str()).collect::<Vec<_>>(),
        ["cancel_booking", "create_booking"]
    );

    let missing =
        through(&agent, "call_read_tool", "get_booking", json!({"booking": "bk_0"})).await.expect("not_found");
    assert_eq!(missing["error"]["next_step"]["tool"], "find_bookings");
    let unknown = through(&agent, "call_read_tool", "bookings", json!({})).await.expect("invalid_arguments");
    assert_mentions(agent.follow(&unknown["error"]["next_step"]).await.ok().text(), "find_bookings");
    for malformed in
        [json!({}), json!({"name": "find_bookings", "arguments": [1]}), json!({"name": "find_bookings", "limit": 1})]
    {
        agent.call("call_read_tool", malformed).await.expect("invalid_arguments");
    }
}

#[tokio::test]
async fn a_tool_that_the_caller_may_not_use_is_never_found() {
    let (shop, owner) = Shop::open().await;
    let every = owner.tool_names().await;
    let (agent, reader) = (
        searching(&shop, Limits::default()).await,
        searching(&shop, Limits::default().effects([mcp_runtime::Effect::Read])).await,
    );
    assert!(!reader.tool_names().await.contains(&"call_write_tool".to_owned()));
    for name in &every {
        assert!(found(&reader, name).await.iter().all(|tool| tool["effect"] == "read"), "{name}");
    }
    assert_eq!(found(&agent, "delete_booking").await[0]["name"], "delete_booking");
    shop.set_role(Some(Role::Viewer)).await;
    let allowed = owner.tool_names().await;
    for name in &every {
        assert!(names(&found(&agent, name).await).iter().all(|tool| allowed.contains(&(*tool).to_owned())), "{name}");
    }
    for caller in ["call_read_tool", "call_write_tool"] {
        through(&agent, caller, "delete_booking", json!({"booking": agent.bookings[0]}))
            .await
            .expect("permission_denied");
    }
}

#[tokio::test]
async fn it_matches_stems_parts_of_names_arguments_requests_and_japanese() {
    let front = Front::with(
        "spec: 1\nserver: {name: desk, search: true}\ntools:
  whoami: {effect: read, pinned: true}
  listPDFFiles: {effect: read}
  ship: {effect: read, description: Ships a parcel.}
  track: {effect: read, input: {waybill: {type: string, description: The carrier's number.}}}
  refund: {effect: notify, requests: [I want my money back.]}
  yoyaku: {effect: read, description: 会議室の予約を取り消します。}
  kaigi: {effect: read, description: 会議の議事録を返します。}",
    )
    .await;
    let (_server, client) = spawn(&mut front.command(&["mock"])).await;
    assert!(names(&client.tools().await).ends_with(&["search_tools", "whoami"]) && client.tools().await.len() == 6);
    for (query, tool) in [
        ("shipping parcels", "ship"),
        ("my PDFs", "listPDFFiles"),
        ("ＰＤＦ", "listPDFFiles"),
        ("carriers", "track"),
        ("Where is the money?", "refund"),
        ("予約を取り消したい", "yoyaku"),
        ("議事録はどこ", "kaigi"),
    ] {
        assert_eq!(names(&found(&client, query).await).first(), Some(&tool), "{query}");
    }
    assert_eq!(found(&client, "the of and").await, [Value::Null; 0]);
    client.call("ship", json!({})).await.ok();
}

/// The mock of a document in the corpus, with search on.
async fn imported(document: &str, flags: &[&str]) -> (TempDir, Child, Client) {
    let corpus = std::env::var("MCP_CORPUS").expect("set MCP_CORPUS to the corpus's folder");
    let (folder, document) = (TempDir::new().unwrap(), format!("{corpus}/{document}"));
    let command = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_test-codegen"));
        command.current_dir(&folder).env("MCP_RATE_LIMITS", NO_RATE_LIMITS);
        command
    };
    assert!(
        command()
            .args(["import", &document, "--name", "api"])
            .args(flags)
            .stdout(Stdio::null())
            .status()
            .await
            .unwrap()
            .success()
    );
    let (server, client) = spawn(command().arg("mock")).await;
    (folder, server, client)
}

#[tokio::test]
#[ignore = "needs the corpus; .ci/run runs it where there is one"]
async fn real_requests_find_their_tool_and_a_real_api_lists_small() {
    let (_folder, _server, client) = imported("search/tools.json", &[]).await;
    let requests = std::fs::read_to_string(std::env::var("MCP_CORPUS").unwrap() + "/search/requests.jsonl").unwrap();
    let mut hits = 0;
    for case in requests.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        hits += usize::from(
            found(&client, case["request"].as_str().unwrap()).await.iter().any(|tool| tool["name"] == case["tool"]),
        );
    }
    let (_folder, _server, client) = imported("apis/twilio.json", &["--all"]).await;
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&json!(client.tools().await).to_string()).len();
    println!("{hits} of {} are in the first five, and Twilio lists in {tokens} tokens", requests.lines().count());
    assert!(100 * hits >= 62 * requests.lines().count() && tokens < 1000);
}
