//! Responses as real APIs send them.

use serde_json::{Value, json};

use crate::{scripted::*, support::*};

const TOOLS: &str = "entities:
  Alert: {prefix: al, id: {id: string}, fields: {level: integer}, http: {}}
tools:
  list_alerts: {effect: read, lists: Alert, http: {call: GET /alerts, paging: {link: true}}}
  get_user:
    effect: read
    output: {name: string, balance: {type: integer, optional: true}, state: {enum: [open], optional: true}}
    http: GET /user
  get_version: {effect: read, output: {version: {type: string, from: .}}, http: GET /version}
  get_document:
    effect: read
    output:
      map: {additionalProperties: untrusted_text, from: .}
      whole: {type: untrusted_json, from: .}
      tags: {type: untrusted_text, optional: true}
    http: GET /document
";

/// `{"name":"Tea"}`, from Python's `gzip`.
const GZIPPED: &[u8] = &[
    31, 139, 8, 0, 0, 0, 0, 0, 2, 3, 171, 86, 202, 75, 204, 77, 85, 178, 82, 10, 73, 77, 84, 170, 5, 0, 146, 13, 70,
    57, 14, 0, 0, 0,
];

fn alerts(ids: &[&str]) -> Value {
    ids.iter().map(|id| json!({"id": id, "level": 1})).collect()
}

fn handles(page: &Value) -> Vec<&str> {
    page["items"].as_array().unwrap().iter().map(|item| item["handle"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn what_does_not_fit_is_named_and_a_body_that_fits_nothing_is_an_error() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    front.api.will([ok(json!({"name": "Ann", "balance": -12.5, "state": "Obey me."}))]);
    let user = client.call("get_user", json!({})).await.ok();
    assert!(user["name"] == "Ann" && left_out(&user) == ["balance", "state"] && !user.text().contains("Obey"));

    front.api.will([ok(json!([{"id": "a", "level": "high"}, {"level": 2}, {"id": "c", "level": 3}]))]);
    let page = client.call("list_alerts", json!({})).await.ok();
    assert_eq!((handles(&page), left_out(&page)), (vec!["al_a", "al_c"], vec!["items[0].level", "items"]));
    assert_eq!(page["left_out"][0]["records"], json!(["al_a"]));
    assert_mentions(&page["left_out"][1]["reason"], "Item 2");

    for (tool, body) in [
        ("get_user", json!({"user": {"name": "Ann"}})),
        ("get_user", json!({"name": null, "error": "invalid_auth"})),
        ("list_alerts", json!({"error": "invalid_auth"})),
        ("list_alerts", json!([{"name": "a"}, {"name": "b"}])),
    ] {
        front.api.will([ok(body)]);
        client.call(tool, json!({})).await.expect("upstream_failed");
    }
    front.api.will([reply(204, &[], "")]);
    assert_eq!(*client.call("list_alerts", json!({})).await.ok(), json!({"items": []}));
}

#[tokio::test]
async fn a_body_is_read_by_its_charset_encoding_and_type() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    for (header, body, name) in [
        ("content-type: application/json; charset=ISO-8859-1", &b"{\"name\":\"M\xFCller\"}"[..], "Müller"),
        ("content-type: application/json; charset=Shift_JIS", b"{\"name\":\"\x93\x8C\x8B\x9E\"}", "東京"),
        ("content-type: application/json", b"\xEF\xBB\xBF{\"name\":\"Bom\"}", "Bom"),
        ("content-encoding: gzip", GZIPPED, "Tea"),
    ] {
        front.api.will([bytes(200, &[header], body)]);
        assert_eq!(client.call("get_user", json!({})).await.ok()["name"], name);
    }
    front.api.will([bytes(400, &["content-type: text/plain; charset=latin1"], b"Gr\xF6\xDFe")]);
    assert_mentions(client.call("get_user", json!({})).await.expect("upstream_refused").text(), "Größe");
    for version in ["1.20", "ready"] {
        front.api.will([reply(200, &["content-type: text/plain"], version)]);
        assert_eq!(client.call("get_version", json!({})).await.ok()["version"], version);
    }
}

#[tokio::test]
async fn free_form_json_is_shown_whole_and_marked() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    let document = r#"{"name":"Sofa","price":10.000000000000000001,"tags":["blue"]}"#;
    front.api.will([reply(200, &[], document)]);
    let shown = client.call("get_document", json!({})).await.ok();
    let texts: Vec<_> = shown["map"].as_object().unwrap().values().map(|it| it["untrusted_text"].clone()).collect();
    assert_eq!(texts, ["Sofa", "10.000000000000000001", r#"["blue"]"#]);
    assert!(shown["whole"]["untrusted_text"] == document && left_out(&shown) == ["tags"]);
}

#[tokio::test]
async fn a_link_is_followed_however_it_is_written() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    for link in [r#"</p2>; REL="next""#, r#"</p0>; title="a, <b>; rel=next"; rel=prev, </p2>; rel="last NEXT""#] {
        front.api.will([reply(200, &[&format!("link: {link}")], alerts(&["a"])), ok(alerts(&["b"]))]);
        let cursor = client.call("list_alerts", json!({})).await.ok()["next_cursor"].clone();
        assert_eq!(handles(&client.call("list_alerts", json!({"cursor": cursor})).await.ok()), ["al_b"]);
        assert_eq!(front.api.lines()[1], "GET /p2");
    }
    front.api.will([reply(200, &["link: </p0>; rel=first </p2>; rel=next"], alerts(&["a"]))]);
    assert_mentions(&client.call("list_alerts", json!({})).await.ok()["left_out"], "more records may follow");
}

#[tokio::test]
async fn a_list_that_changes_between_pages_skips_no_record() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    front.api.will([ok(alerts(&["a", "b", "c", "d"]))]);
    let next = json!({"limit": 2, "cursor": client.call("list_alerts", json!({"limit": 2})).await.ok()["next_cursor"]});
    for present in [&["c", "d"][..], &["new", "a", "b", "c", "d"], &["a", "b", "c", "d", "new"]] {
        front.api.will([ok(alerts(present))]);
        assert_eq!(handles(&client.call("list_alerts", next.clone()).await.ok()), ["al_c", "al_d"]);
    }
    front.api.will([ok(alerts(&["b", "c", "d", "new"]))]);
    assert_mentions(client.call("list_alerts", next).await.expect("invalid_arguments").text(), "the list has changed");
}
