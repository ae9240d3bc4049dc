//! The life of a connection, and what the conformance suite leaves out.

use mcp_runtime::{
    Server,
    http::Http,
    testing::{Client, Era},
};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::{support::*, web::*};

/// The replies of one connection on stdio to these messages, each sent once the last is answered.
async fn converse(server: &Server, messages: &[Value]) -> Vec<Value> {
    let ((mut requests, input), (output, replies)) = (tokio::io::duplex(1 << 16), tokio::io::duplex(1 << 16));
    let (server, mut replies, mut all) = (server.clone(), BufReader::new(replies).lines(), Vec::new());
    tokio::spawn(async move { server.serve(input, output, Some("key-paid")).await });
    for message in messages {
        requests.write_all(format!("{message}\n").as_bytes()).await.unwrap();
        all.push(serde_json::from_str(&replies.next_line().await.unwrap().unwrap()).unwrap());
    }
    all
}

fn bare_write() -> Value {
    json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "touch", "arguments": {"how": "succeed"}}})
}

#[tokio::test]
async fn a_call_before_initialize_runs_nothing() {
    let (bench, _) = Bench::open().await;
    let site = Site::of(&bench.server, "key-paid", |_| Http::new()).await;
    assert_eq!(status(site.post(&bare_write())).await, 400);
    let replies = converse(&bench.server, &[bare_write(), initialize("2025-11-25"), bare_write()]).await;
    assert_eq!(replies[0]["error"]["code"], -32602);
    assert_eq!(replies[2]["result"]["structuredContent"]["runs"], 1);
}

#[tokio::test]
async fn an_unknown_version_gets_a_counter_offer_or_the_list_of_known_ones() {
    let (bench, _) = Bench::open().await;
    let site = Site::of(&bench.server, "key-paid", |_| Http::new()).await;
    let mut from_the_future = stateless("tools/list", json!({}));
    from_the_future["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2099-01-01".into();
    for (message, pointer, expected) in [
        (initialize("2025-06-18"), "/result/protocolVersion", "2025-06-18"),
        (initialize("1999-01-01"), "/result/protocolVersion", "2025-11-25"),
        (from_the_future.clone(), "/error/data/supported", "2026-07-28"),
    ] {
        let over_http = body(site.post(&message).send().await.unwrap()).await;
        for reply in [over_http, converse(&bench.server, &[message]).await.remove(0)] {
            assert_mentions(reply.pointer(pointer).unwrap_or_else(|| panic!("{reply}")), expected);
        }
    }
    assert_eq!(status(site.post(&from_the_future)).await, 400);
}

#[tokio::test]
async fn a_server_advertises_and_answers_only_what_its_spec_uses() {
    let ((bench, _), (shop, agent)) = (Bench::open().await, Shop::open().await);
    let notes = notes_tools::server(notes::Notes(Default::default())).ledger(shop.folder.path().join("notes"));
    let changing = json!({"listChanged": true});
    let everything = json!({
        "completions": {},
        "prompts": changing,
        "resources": {"subscribe": true, "listChanged": true},
        "tools": changing,
        "extensions": {"io.modelcontextprotocol/tasks": {}},
    });
    for (server, token, expected) in [
        (&notes.start().await.unwrap(), "mcp_0123456789abcdef", json!({"tools": {}})),
        (&shop.server, &agent.token, json!({"tools": changing})),
        (&bench.server, "key-paid", everything),
    ] {
        let site = Site::of(server, token, |_| Http::new().token(token)).await;
        let local = Client::connect(server, Some(token), Era::Stateless).await.unwrap();
        let greeted = body(site.post(&initialize("2025-11-25")).send().await.unwrap()).await;
        for reply in [&greeted, local.request("server/discover", json!({})).await.reply()] {
            assert_eq!(reply["result"]["capabilities"], expected);
        }
        for kind in ["prompts", "resources"] {
            let refusal = &local.request(&format!("{kind}/list"), json!({})).await.reply()["error"].clone();
            assert_eq!(refusal["code"] == -32601, expected.get(kind).is_none());
        }
    }
}

#[tokio::test]
async fn wrong_headers_are_refused() {
    let (bench, _) = Bench::open().await;
    let site = Site::of(&bench.server, "key-paid", |_| Http::new()).await;
    let session = header(&site.post(&initialize("2025-11-25")).send().await.unwrap(), "mcp-session-id").to_owned();
    let in_session = || site.post(&bare_write()).header("mcp-session-id", &session);
    let unversioned = || site.post_bytes(stateless("tools/list", json!({})).to_string());
    let draw = || site.call("draw", json!({"region": "north"}));
    for (index, (request, expected)) in [
        (site.request(Method::POST).header("content-type", "text/plain").body(bare_write().to_string()), 415),
        (site.request(Method::PUT), 405),
        (in_session().header("mcp-protocol-version", "1999-01-01"), 400),
        (in_session().header("mcp-session-id", &session), 400),
        (site.post(&bare_write()).header("mcp-session-id", "made-up"), 404),
        (unversioned(), 400),
        (unversioned().header("mcp-protocol-version", "2026-07-28").header("mcp-method", "prompts/list"), 400),
        (draw(), 400),
        (draw().header("mcp-param-region", "south"), 400),
        (draw().header("mcp-param-region", "north"), 200),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(status(request).await, expected, "case {index}");
    }
    assert_eq!(bench.runs(), 0);
    assert_eq!(body(in_session().send().await.unwrap()).await["result"]["isError"], false);
}

#[tokio::test]
async fn progress_rises_and_comes_before_the_result() {
    let (bench, _) = Bench::open().await;
    for (_, lab) in every_client(&bench.server, "key-paid", Into::into).await {
        lab.call("crunch", json!({})).await.ok();
        lab.request("tools/call", json!({"name": "crunch", "_meta": {"progressToken": "mine"}})).await.ok();
        for done in [1.0, 2.0] {
            let expected = json!({"progressToken": "mine", "progress": done, "total": 3.0, "message": "Toiling"});
            assert_eq!(lab.receive().await["params"], expected);
        }
    }
}

#[tokio::test]
async fn a_cancelled_call_gives_back_its_place_and_its_connection() {
    let (bench, _) = Bench::configured(|builder| builder.capacity("calls=2".parse().unwrap())).await;
    let is_idle = async || bench.lab.pool.num_idle() == bench.lab.pool.size() as usize;
    // The newer era has no such notification over HTTP.
    for (_, lab) in every_client(&bench.server, "key-paid", Into::into).await.into_iter().take(3) {
        for (id, tool) in (2..).zip(["crunch", "crunch", "grind"]) {
            let runs = bench.runs();
            let cancel = async {
                until(async || bench.runs() > runs).await;
                lab.notify("notifications/cancelled", json!({"requestId": id})).await;
            };
            tokio::select! { answer = lab.call(tool, json!({"wait": true})) => panic!("{answer:?}"), () = cancel => {} }
            until(async || is_idle().await && bench.audited().await.iter().all(|outcome| outcome == "cancelled")).await;
        }
        lab.call("crunch", json!({})).await.ok();
    }
    let site = Site::of(&bench.server, "key-paid", |_| Http::new()).await;
    for _ in 0..3 {
        let runs = bench.runs();
        let hang_up = until(async || bench.runs() > runs);
        tokio::select! { _ = site.call("crunch", json!({"wait": true})).send() => panic!(), () = hang_up => {} }
        until(&is_idle).await;
    }
    assert_eq!(status(site.call("crunch", json!({}))).await, 200);
}

#[tokio::test]
async fn a_shutdown_ends_streams_and_open_questions() {
    let (bench, _) = Bench::open().await;
    let clients = every_client(&bench.server, "key-paid", |era| era.offering(json!({"elicitation": {}}))).await;
    let waiting = clients.iter().map(async |(era, lab)| match era {
        Era::Session => lab.call("greet", json!({})).await.expect("cancelled"),
        _ => lab.request("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}})).await.ok(),
    });
    let stop = async {
        for (_, lab) in &clients {
            assert!(lab.receive().await["method"].is_string());
        }
        bench.server.shut_down().await;
    };
    tokio::join!(futures_util::future::join_all(waiting), stop);
}
