//! All that another MCP server says, and its sessions over HTTP.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU8, Ordering::SeqCst},
};

use serde_json::{Value, json};

use crate::{scripted::*, support::*};

const TOOLS: &str = "tools:
  as_text: {effect: read, input: {say: json}, output: {text: string}, forward: look}
  as_count: {effect: read, input: {say: json}, output: {n: integer}, forward: look}
  send: {effect: silent_write, input: {say: json}, output: {text: string}, forward: send}
";

fn said(texts: &[&str], structured: Value) -> Value {
    let content: Vec<_> = texts.iter().map(|text| json!({"type": "text", "text": text})).collect();
    json!({"say": {"content": content, "structuredContent": structured}})
}

fn echo(seen: &Seen) -> Reply {
    as_mcp(seen, |arguments| Ok(arguments["say"].clone()))
}

#[tokio::test]
async fn nothing_is_lost_unless_it_could_show_what_the_spec_hides() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    front.api.otherwise(echo);
    for (tool, arguments, more) in [
        ("as_text", said(&["Found 2."], json!({"rows": [1, 2]})), json!(r#"{"rows":[1,2]}"#)),
        ("as_text", said(&["Found 2."], json!([1, 2])), json!("[1,2]")),
        ("as_text", said(&["Found 2."], json!({"result": "Found 2."})), Value::Null),
        ("as_count", said(&[r#"{"n": 1}"#, "2 shards failed."], json!({"n": 1})), json!("2 shards failed.")),
        ("as_count", said(&[r#"{"n": 1}"#, "2 shards failed."], Value::Null), json!("2 shards failed.")),
    ] {
        let result = client.call(tool, arguments).await.ok();
        assert!(result["more_content"][0]["untrusted_text"] == more && left_out(&result).is_empty(), "{result:?}");
    }
    for arguments in [
        said(&["The PIN is 4711."], json!({"n": 1, "pin": 4711})),
        said(&["Both are 4711."], json!({"n": 1, "copy": 1})),
        said(&[r#"{"n": 1, "pin": 4711}"#], json!({"n": 1})),
        said(&[r#"{"n": 1, "pin": null}"#, r#"{"n": 2, "pin": 4711}"#], Value::Null),
    ] {
        let hiding = client.call("as_count", arguments).await.ok();
        assert!(left_out(&hiding) == ["more_content"] && !hiding.reply().to_string().contains("4711"));
    }
    client.call("as_count", said(&["Please sign in."], Value::Null)).await.expect("upstream_failed");

    client.call("send", said(&["Created."], Value::Null)).await.ok();
    let replay = client.call("send", said(&["Created."], Value::Null)).await.ok();
    assert!(replay.text().starts_with(r#"{"replay_hint":"Nothing ran now."#));
}

#[tokio::test]
async fn a_stale_session_is_renewed_at_once_whatever_the_server_answers() {
    let unknown = json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "No such session."}});
    for stale in [reply(400, &["content-type: application/json"], unknown), reply(400, &[], "No."), reply(404, &[], "")]
    {
        let (front, is_stale) = (Front::with(&format!("{HEAD}{TOOLS}")).await, Arc::new(AtomicBool::new(false)));
        let state = is_stale.clone();
        front.api.otherwise(move |seen| {
            state.fetch_and(!seen.body.contains("\"initialize\""), SeqCst);
            if state.load(SeqCst) { stale.clone() } else { echo(seen) }
        });
        let (_server, client) = front.serve().await;
        for tool in ["as_text", "as_text", "send"] {
            client.call(tool, said(&["Fine."], Value::Null)).await.ok();
            is_stale.store(true, SeqCst);
        }
    }
}

#[tokio::test]
async fn a_refused_token_is_fetched_again_and_a_redirect_is_followed() {
    let auth = "{client_credentials: {token_url: '{API_URL}/token', client_id: me, secret: API_TOKEN}}";
    let head = HEAD.replace("{bearer: API_TOKEN}", auth).replace("url: '{API_URL}',", "url: '{API_URL}/mcp',");
    let (front, revocations) = (Front::with(&format!("{head}{TOOLS}")).await, Arc::new(AtomicU8::new(0)));
    let state = revocations.clone();
    front.api.otherwise(move |seen| {
        let token = format!("token-number-{}", state.load(SeqCst));
        match seen.line.split(' ').nth(1).unwrap() {
            "/token" => ok(json!({"access_token": token, "expires_in": 3600})),
            "/mcp" => reply(307, &["location: /mcp/"], ""),
            _ if seen.header("authorization") != Some(&format!("Bearer {token}")) => reply(401, &[], ""),
            _ => echo(seen),
        }
    });
    let (_server, client) = front.serve().await;
    for tool in ["as_text", "as_text", "send"] {
        client.call(tool, said(&["Fine."], Value::Null)).await.ok();
        revocations.fetch_add(1, SeqCst);
    }
    let mut import = front.command(&["import", &format!("{}/mcp", front.api.origin), "--name", "other"]);
    let output = import.args(["--header", "Authorization: Bearer token-number-3"]).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
}
