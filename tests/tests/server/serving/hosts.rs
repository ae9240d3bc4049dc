//! What hosts and older clients need of the wire. `tests/hosts/run` drives real ones.

use mcp_runtime::{Schemas, http::Http, testing::Era};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::{support::*, web::*};

async fn open() -> (Bench, Site) {
    let (bench, _) = Bench::open().await;
    let site = Site::of(&bench.server, "key-paid", |_| Http::new()).await;
    (bench, site)
}

/// Returns what posts a message within the new session.
async fn session(site: &Site, greeting: Value) -> impl Fn(&Value) -> RequestBuilder {
    let id = header(&site.post(&greeting).send().await.unwrap(), "mcp-session-id").to_owned();
    move |message: &Value| site.post_bytes(message.to_string()).header("mcp-session-id", &id)
}

fn call(id: u32, tool: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

#[tokio::test]
async fn each_accept_gets_a_form_that_it_takes() {
    const JSON: &str = "application/json";
    const EVENTS: &str = "text/event-stream";
    let (_bench, site) = open().await;
    let in_session = session(&site, initialize("2025-11-25")).await;
    let mut watched = call(2, "crunch", json!({}));
    watched["params"]["_meta"] = json!({"progressToken": 1});
    for (accept, usually, with_progress) in [
        (Some(JSON), JSON, JSON),
        (Some("application/*, text/event-stream;q=0"), JSON, JSON),
        (Some(EVENTS), EVENTS, EVENTS),
        (Some("*/*"), JSON, EVENTS),
        (None, JSON, EVENTS),
    ] {
        for (request, expected) in [
            (site.post(&initialize("2025-06-18")), usually),
            (in_session(&call(2, "echo", json!({}))), usually),
            (site.call("echo", json!({})), usually),
            (in_session(&watched), with_progress),
        ] {
            let (kind, text) = send_accepting(request, accept).await;
            let last = text.lines().rfind(|line| line.contains('{')).unwrap().trim_start_matches("data: ");
            assert_eq!(kind, expected, "{accept:?}");
            assert!(serde_json::from_str::<Value>(last).unwrap()["result"].is_object(), "{text}");
            assert_eq!(text.contains("notifications/progress"), kind == EVENTS && text.contains("runs"), "{text}");
        }
    }
    assert_mentions(send_accepting(site.list(), Some("text/html")).await.1, "Accept application/json or");
}

#[tokio::test]
async fn only_a_client_that_knows_the_priming_event_gets_it() {
    let (_bench, site) = open().await;
    for (version, knows_it) in
        [("2024-11-05", false), ("2025-03-26", false), ("2025-06-18", false), ("2025-11-25", true)]
    {
        let in_session = session(&site, initialize(version)).await;
        for request in [site.post(&initialize(version)), in_session(&call(2, "echo", json!({})))] {
            let text = request.send().await.unwrap().text().await.unwrap();
            assert_eq!(text.lines().any(|line| line.trim_end() == "data:"), knows_it, "{version}: {text}");
        }
        let id = header(&site.post(&initialize(version)).send().await.unwrap(), "mcp-session-id").to_owned();
        let stream = site.request(Method::GET).header("mcp-session-id", &id).send().await.unwrap();
        site.request(Method::DELETE).header("mcp-session-id", &id).send().await.unwrap();
        assert_eq!(stream.text().await.unwrap().contains("data:"), knows_it, "{version}");
    }
}

#[tokio::test]
async fn a_batch_is_taken_only_in_the_version_that_has_them() {
    let (bench, site) = open().await;
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let batch = json!([call(2, "touch", json!({"how": "succeed"})), notice, call(3, "echo", json!({"count": -1})), 7]);
    let over_stdio = async |version, batch: &Value| {
        let ((mut requests, input), (output, replies)) = (tokio::io::duplex(1 << 16), tokio::io::duplex(1 << 16));
        let (server, mut replies) = (bench.server.clone(), BufReader::new(replies).lines());
        tokio::spawn(async move { server.serve(input, output, Some("key-paid")).await });
        requests.write_all(format!("{}\n{notice}\n{batch}\n", initialize(version)).as_bytes()).await.unwrap();
        replies.next_line().await.unwrap();
        serde_json::from_str::<Value>(&replies.next_line().await.unwrap().unwrap()).unwrap()
    };
    let over_http = async |version, batch: &Value| {
        body(session(&site, initialize(version)).await(batch).send().await.unwrap()).await
    };

    for replies in [over_stdio("2025-03-26", &batch).await, over_http("2025-03-26", &batch).await] {
        let brief =
            |reply: &Value| json!([reply["id"], reply["result"]["isError"], reply["error"]["code"]]).to_string();
        let mut replies: Vec<_> = replies.as_array().unwrap().iter().map(brief).collect();
        replies.sort();
        assert_eq!(replies, ["[2,false,null]", "[3,true,null]", "[null,null,-32600]"]);
    }
    let many: Value = (0..65).map(|id| call(id, "touch", json!({"how": "succeed"}))).collect();
    for (version, batch) in [
        ("2025-06-18", batch.clone()),
        ("2025-03-26", json!([])),
        ("2025-03-26", many),
        ("2025-03-26", json!([batch[0], batch[0]])),
        ("2025-03-26", json!([initialize("2025-03-26")])),
    ] {
        for reply in [over_stdio(version, &batch).await, over_http(version, &batch).await] {
            assert_eq!(reply["error"]["code"], -32600, "{reply}");
        }
    }
    assert_eq!(status(session(&site, initialize("2025-03-26")).await(&json!([notice]))).await, 202);
    assert_eq!(bench.runs(), 2);

    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 4}});
    let replies = over_stdio("2025-03-26", &json!([call(4, "crunch", json!({"wait": true})), batch[2], cancel])).await;
    assert_eq!(replies[0]["id"], 3);
}

#[tokio::test]
async fn a_host_that_would_drop_blocks_gets_them_without_structured_content() {
    let (_bench, site) = open().await;
    for (client, would_drop) in [("codex-mcp-client", true), ("claude-code", true), ("raw", false)] {
        let mut greeting = initialize("2025-11-25");
        greeting["params"]["clientInfo"]["name"] = client.into();
        let in_session = session(&site, greeting).await;
        let ask = async |message| body(in_session(&message).send().await.unwrap()).await["result"].take();
        let tools = ask(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"})).await["tools"].take();
        for (tool, has_blocks) in [("draw", true), ("echo", false)] {
            let listed = tools.as_array().unwrap().iter().find(|entry| entry["name"] == tool).unwrap();
            let result = ask(call(3, tool, json!({}))).await;
            let is_plain = [listed.get("outputSchema"), result.get("structuredContent")].map(|it| it.is_none());
            assert_eq!(is_plain, [would_drop && has_blocks; 2], "{client} {tool}");
            assert_eq!(result["content"].as_array().unwrap().len(), 1 + usize::from(has_blocks));
        }
    }
}

#[tokio::test]
async fn a_strict_schema_lets_a_model_leave_out_what_null_would_clear() {
    let (_shop, agent) = Shop::configured(|builder| builder.schemas(Schemas::OpenAi)).await;
    let tools = agent.tools().await;
    let schema = &tools.iter().find(|tool| tool["name"] == "update_booking").unwrap()["inputSchema"];
    let untouched = json!({"__leave_out": true});
    for (note, expected) in
        [(json!("Keep me"), json!("Keep me")), (untouched.clone(), json!("Keep me")), (Value::Null, Value::Null)]
    {
        let arguments =
            with(agent.edit(0, "").await, json!({"note": note, "technician": untouched, "idempotency_key": untouched}));
        assert!(jsonschema::is_valid(schema, &arguments), "{schema}");
        assert_eq!(agent.call("update_booking", arguments).await.ok()["booking"]["note"], expected);
    }
    agent.call("update_booking", agent.edit(0, &"x".repeat(501)).await).await.expect("invalid_arguments");
}

#[tokio::test]
async fn what_an_adapted_schema_asks_for_is_understood() {
    let (_bench, site) = open().await;
    let tree = json!({"label": "root", "children": [json!({"label": "leaf"}).to_string()]});
    let arguments = json!({"scores": json!({"a": 1}).to_string(), "tree": tree});
    let tools = body(site.list().header("mcp-schemas", "gemini").send().await.unwrap()).await["result"]["tools"].take();
    let schema = &tools.as_array().unwrap().iter().find(|tool| tool["name"] == "echo").unwrap()["inputSchema"];
    assert!(
        jsonschema::is_valid(schema, &json!({"scores": arguments["scores"], "tree": tree.to_string()})),
        "{schema}"
    );
    assert!(!["\"additionalProperties\":", "\"$ref\":"].iter().any(|keyword| schema.to_string().contains(keyword)));
    let echoed = site.client(Era::Stateless).await.call("echo", arguments).await.ok();
    assert_eq!(
        (&echoed["values"]["scores"]["a"], &echoed["values"]["tree"]["children"][0]["label"]),
        (&json!(1), &json!("leaf"))
    );
    assert_mentions(body(site.list().header("mcp-schemas", "other").send().await.unwrap()).await, "Mcp-Schemas is");
}
