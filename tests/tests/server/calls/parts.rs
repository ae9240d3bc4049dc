//! Resources, prompts, completion, blocks, lists and their changes.

use base64::prelude::*;
use mcp_runtime::{
    operator::{Limits, NewToken},
    testing::{Client, Era},
};
use serde_json::{Value, json};

use crate::{support::*, web::*};

async fn ask(client: &Client, method: &str, parameters: Value) -> Value {
    let reply = client.request(method, parameters).await.reply().clone();
    reply.get("result").unwrap_or(&reply["error"]).clone()
}

async fn read(client: &Client, uri: &str) -> Value {
    ask(client, "resources/read", json!({"uri": uri})).await
}

fn code(error: &Value) -> &Value {
    &error["data"]["error"]["code"]
}

fn praise(arguments: Value) -> Value {
    json!({"name": "praise_item", "arguments": arguments})
}

#[tokio::test]
async fn resources_are_listed_matched_and_checked() {
    let (bench, _) = Bench::open().await;
    std::fs::create_dir(bench.folder.path().join("root/a b")).unwrap();
    std::fs::write(bench.folder.path().join("root/a b/c"), [0xff]).unwrap();
    for (era, lab) in every_client(&bench.server, "key-paid", Into::into).await {
        let listed = ask(&lab, "resources/list", json!({})).await;
        assert_eq!(listed["resources"], json!([{"uri": "lab://motto", "name": "motto", "mimeType": "text/plain"}]));
        let templates = ask(&lab, "resources/templates/list", json!({})).await;
        assert_eq!(templates["resourceTemplates"][1]["uriTemplate"], "lab://items/{id}");

        let motto = read(&lab, "lab://motto").await;
        assert_eq!(motto["contents"], json!([{"uri": "lab://motto", "mimeType": "text/plain", "text": "Try {it}."}]));
        assert_eq!(motto["ttlMs"] == 3_600_000, era == Era::Stateless);
        assert_mentions(
            read(&lab, "lab://items/it_1").await["contents"][0]["text"].as_str().unwrap(),
            r#""name":"one""#,
        );
        assert_eq!(read(&lab, "lab://files/a%20b/c").await["contents"][0]["blob"], "/w==");

        for uri in ["lab://items/it_9", "lab://items/it_1/more", "lab://items/", "lab://motto2"] {
            let missing = read(&lab, uri).await;
            assert_eq!((code(&missing), &missing["data"]["uri"]), (&json!("not_found"), &json!(uri)));
            assert_eq!(missing["code"], if era == Era::Session { -32002 } else { -32602 });
        }
        for uri in ["lab://files/%2E%2E/app.sqlite3", "lab://items/it_1%2F..%2Fit_2", "lab://items/it_%5C..%5Cx"] {
            assert_eq!(code(&read(&lab, uri).await), "invalid_arguments", "{uri}");
        }
        assert_eq!(code(&read(&lab, "lab://files/absent").await), "internal");
        lab.call("motto", json!({})).await.expect("protocol_error");
    }
}

#[tokio::test]
async fn a_prompt_is_filled_from_checked_arguments_and_completed() {
    let (_bench, lab) = Bench::open().await;
    let listed = ask(&lab, "prompts/list", json!({})).await;
    assert_eq!(listed["prompts"][0]["arguments"][2], json!({"name": "words", "required": true}));
    let got = ask(&lab, "prompts/get", praise(json!({"item": "it_1", "words": "12"}))).await;
    assert_eq!(
        got["messages"],
        json!([{"role": "user", "content": {"type": "text", "text": "Praise it_1 in 12 warm words."}}])
    );
    for (item, words, expected) in [("it_9", "12", "not_found"), ("it_1", "100", "invalid_arguments")] {
        let refusal = ask(&lab, "prompts/get", praise(json!({"item": item, "words": words}))).await;
        assert_eq!((&refusal["code"], code(&refusal)), (&json!(-32602), &json!(expected)));
    }

    let prompt = json!({"type": "ref/prompt", "name": "praise_item"});
    for (part, name, typed, expected) in [
        (&prompt, "tone", "W", json!(["warm", "wry"])),
        (&prompt, "words", "", json!([])),
        (&prompt, "other", "", Value::Null),
        (&json!({"type": "ref/resource", "uri": "lab://items/{id}"}), "id", "it_2", json!(["it_2"])),
    ] {
        let completed =
            ask(&lab, "completion/complete", json!({"ref": part, "argument": {"name": name, "value": typed}})).await;
        assert_eq!(completed["completion"]["values"], expected);
    }
}

#[tokio::test]
async fn every_part_meets_permissions_toolsets_and_the_kill_switch() {
    let (bench, _) = Bench::open().await;
    let (operator, token) = (bench.server.operator(), || NewToken::new("paid", "tester"));
    let completion =
        json!({"ref": {"type": "ref/prompt", "name": "praise_item"}, "argument": {"name": "tone", "value": ""}});
    let requests = [
        ("resources/read", json!({"uri": "lab://motto"})),
        ("resources/subscribe", json!({"uri": "lab://items/it_1"})),
        ("prompts/get", praise(json!({"item": "it_1", "words": "1"}))),
        ("completion/complete", completion),
    ];
    for (token, is_on, expected, listed) in [
        (token(), true, Value::Null, 1),
        (token().permissions([""; 0]), true, "permission_denied".into(), 0),
        (token().limits(Limits::default().toolsets([""; 0])), true, "tool_disabled".into(), 0),
        (token(), false, "unavailable".into(), 1),
    ] {
        let token = operator.create_token(token).await.unwrap().token;
        let lab = Client::connect(&bench.server, Some(&token), Era::Session).await.unwrap();
        if !is_on {
            operator.switch_off(None, None).await.unwrap();
        }
        for (method, parameters) in &requests {
            let answer = ask(&lab, method, parameters.clone()).await;
            assert_eq!((code(&answer), answer.get("code").is_none()), (&expected, expected.is_null()), "{method}");
        }
        for kind in ["resources", "prompts"] {
            assert_eq!(ask(&lab, &format!("{kind}/list"), json!({})).await[kind].as_array().unwrap().len(), listed);
        }
    }
}

#[tokio::test]
async fn lists_come_in_pages_with_hints_and_icons() {
    let (_bench, lab) = Bench::open().await;
    let first = ask(&lab, "tools/list", json!({})).await;
    assert_eq!((first["tools"].as_array().unwrap().len(), &first["ttlMs"]), (10, &json!(300_000)));
    let tools = lab.tools().await;
    assert!(tools.len() > 20 && tools.is_sorted_by(|a, b| a["name"].as_str() < b["name"].as_str()));
    assert_eq!(
        tools.iter().find(|tool| tool["name"] == "draw").unwrap()["icons"][0]["src"],
        "data:image/png;base64,AAAA"
    );
    assert_eq!(ask(&lab, "tools/list", json!({"cursor": "made up"})).await["code"], -32602);
}

#[tokio::test]
async fn only_declared_blocks_leave() {
    let (_bench, lab) = Bench::open().await;
    let content = lab.call("draw", json!({})).await.ok().reply()["result"]["content"].clone();
    let data = BASE64_STANDARD.encode(include_bytes!("../../../hosts/dot.png"));
    assert_eq!(
        content,
        json!([{"type": "text", "text": "{}"}, {"type": "image", "data": data, "mimeType": "image/png"}])
    );
    let refused = lab.call("draw", json!({"region": "loud"})).await.expect("internal");
    assert_eq!(refused.reply()["result"]["content"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_client_hears_of_changes_to_what_it_can_see() {
    let (bench, writer) = Bench::configured(|builder| builder.capacity("watch_seconds=1".parse().unwrap())).await;
    let operator = bench.server.operator();
    for index in 0..4 {
        let issued = operator.create_token(NewToken::new("paid", "tester")).await.unwrap();
        let (era, lab) = every_client(&bench.server, &issued.token, Into::into).await.swap_remove(index);
        let uris = ["lab://items/it_1", "lab://items/it_3"];
        let filter = json!({"promptsListChanged": true, "resourceSubscriptions": [uris[0], uris[1], "lab://motto"]});
        let listening = async {
            if era == Era::Stateless {
                lab.request("subscriptions/listen", json!({"notifications": filter})).await.ok();
            }
        };
        let changing = async {
            if era == Era::Session {
                lab.request("prompts/list", json!({})).await.ok();
                for uri in uris {
                    lab.request("resources/subscribe", json!({"uri": uri})).await.ok();
                }
            } else {
                let loads = bench.lab.loads.lock().unwrap().len();
                assert_eq!(lab.receive().await["params"]["notifications"]["resourceSubscriptions"], json!(uris));
                until(async || bench.lab.loads.lock().unwrap().len() >= loads + 4).await;
            }
            // Through a tool, and behind the server's back.
            let etag = writer.call("list_items", json!({})).await["items"][0]["etag"].clone();
            writer.call("rename_item", json!({"id": "it_1", "etag": etag, "name": index.to_string()})).await.ok();
            assert_eq!(lab.receive().await["params"]["uri"], uris[0]);
            bench.lab.items.lock().unwrap().insert("it_3".to_owned(), index.to_string());
            assert_eq!(lab.receive().await["params"]["uri"], uris[1]);
            operator.limit(&issued.connection.id, Limits::default().toolsets(["default"])).await.unwrap();
            assert_eq!(lab.receive().await["method"], "notifications/prompts/list_changed");
            // This also ends the stream.
            operator.revoke(&issued.token).await.unwrap();
        };
        tokio::join!(listening, changing);
    }
}

#[tokio::test]
async fn a_changed_role_changes_the_list_of_tools() {
    let (shop, agent) = Shop::open().await;
    let before = agent.tools().await.len();
    shop.set_role(Some(booking::services::access::Role::Viewer)).await;
    shop.server.announce_change(Some("acme"));
    assert_eq!(agent.receive().await["method"], "notifications/tools/list_changed");
    assert!(agent.tools().await.len() < before);
}
