//! `mock`: a spec, served through the real guards.

use std::process::Stdio;

use mcp_runtime::testing::{Client, Era};
use serde_json::json;
use tokio::process::{Child, Command};

use crate::support::*;

async fn mock(specs: &str, name: &str, era: Era) -> (Child, Client) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_test-codegen"));
    command.current_dir(repository()).args(["mock", name, "--specs", specs]).kill_on_drop(true);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let client = Client::over(child.stdout.take().unwrap(), child.stdin.take().unwrap(), era).await.unwrap();
    (child, client)
}

#[tokio::test]
async fn it_validates_previews_and_replays() {
    for era in [Era::Session, Era::Stateless] {
        let (_server, client) = mock("specs", "booking", era).await;
        for tool in client.tools().await {
            let contract =
                repository().join(format!("generated/booking/tools/{}.json", tool["name"].as_str().unwrap()));
            assert_eq!(
                tool,
                serde_json::from_slice::<serde_json::Value>(&std::fs::read(contract).unwrap()).unwrap()["tool"]
            );
        }
        client.call("quote_visit", json!({"minutes": 1})).await.expect("invalid_arguments");
        assert_eq!(client.call("quote_visit", json!({"minutes": 90})).await.ok()["total"], "158.27 EUR");

        let booking = client.call("find_bookings", json!({})).await.ok()["items"][1].clone();
        let edit = json!({"booking": booking["handle"], "version": booking["version"], "note": "Ladder"});
        assert_eq!(client.call("update_booking", edit.clone()).await.ok()["booking"], booking);
        assert_eq!(client.call("update_booking", edit).await.ok()["replayed"], true);
        client.call("update_booking", json!({"booking": booking["handle"], "version": "old"})).await.expect("conflict");

        client
            .call("cancel_booking", json!({"booking": "bk_cancelled", "reason": "Again."}))
            .await
            .expect("already_cancelled");
        let preview = client.call("cancel_booking", json!({"booking": booking["handle"], "reason": "Ill."})).await;
        assert_eq!(client.confirm(&preview).await.ok()["result"]["booking"], booking);
        client.confirm(&preview).await.expect("token_used");
    }
}

#[tokio::test]
async fn every_tool_without_arguments_gets_an_answer_that_fits() {
    let mut answered = 0;
    for (specs, name) in [("tests/specs", "awkward"), ("tests/specs", "lab"), ("specs", "digest"), ("specs", "booking")]
    {
        let (_server, client) = mock(specs, name, Era::Stateless).await;
        for tool in client.tools().await.iter().filter(|tool| tool["inputSchema"].get("required").is_none()) {
            let answer = client.call(tool["name"].as_str().unwrap(), json!({})).await;
            assert_ne!(answer["error"]["code"], "internal", "{name}: {}", tool["name"]);
            answered += usize::from(answer["error"].is_null());
        }
    }
    assert!(answered > 10, "{answered}");
}

#[test]
fn a_faulty_spec_is_reported_and_not_served() {
    let run = Project::with_spec("spec: 1\nserver: {name: a}\ntools: {b: {effect: reed}}").run(&["mock"]).exits(1);
    assert_mentions(run.text(), "reed");
}
