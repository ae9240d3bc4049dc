//! A request means what its call meant.

use serde_json::json;

use crate::{scripted::*, support::*};

const TOOLS: &str = "entities:
  Card:
    prefix: card
    id: {board: string, id: string}
    fields: {title: string}
    http: {load: 'GET /boards/{board}/cards/{id}', result: data}
tools:
  list_cards: {effect: read, lists: Card, input: {place: string}, http: 'GET /boards/{place}/cards'}
  list_links: {effect: read, lists: Card, input: {of: {handle: Card}}, http: 'GET /boards/{of.board}/cards/{of.id}/links'}
  get_card:
    effect: read
    target: Card
    input: {language: string}
    http: {call: 'GET /boards/{card.board}/cards/{card.id}', headers: {accept-language: '{language}'}, result: data}
  rename_card:
    effect: silent_write
    updates: Card
    input: {title: string, due: {type: date, optional: true}, colour: {type: string, optional: true}}
    http:
      call: PUT /boards/{card.board}/cards/{card.id}
      body: {data: {title: '{title}', due: '{due}', look: {colour: '{colour}'}}}
      resend: {into: data, except: [edited]}
  purge:
    effect: silent_write
    input:
      ids: {items: integer, optional: true}
      tags: {items: string, default: []}
      owner: {type: string, nullable: true, optional: true}
      from: {type: integer, optional: true}
      to: {type: integer, optional: true}
    http: {call: DELETE /cards, query: {range: '{from}..{to}'}}
  pay:
    effect: silent_write
    input:
      to: {type: integer, format: int64, minimum: 1}
      rate: {type: number, maximum: 2, optional: true}
      extra: {type: json, optional: true}
    output: {to: integer, rate: {type: number, optional: true}}
    http: POST /payments
  refund: {effect: notify, input: {to: integer}, http: 'POST /refunds/{to}'}
";

async fn open() -> (Front, tokio::process::Child, mcp_runtime::testing::Client) {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (server, client) = front.serve().await;
    (front, server, client)
}

#[tokio::test]
async fn an_argument_that_cannot_be_sent_is_refused() {
    let (front, _server, client) = open().await;
    front.api.otherwise(|_| reply(204, &[], ""));
    for (name, value) in
        [("ids", json!([])), ("ids", json!(null)), ("owner", json!(null)), ("from", json!(1)), ("to", json!(""))]
    {
        assert_eq!(fault_paths(&client.call("purge", json!({name: value})).await), [name]);
    }
    client.call("purge", json!({"ids": [1], "idempotency_key": null})).await.ok();
    assert_eq!(front.api.lines(), ["DELETE /cards?ids=1"]);
}

#[tokio::test]
async fn a_record_s_data_cannot_move_its_handle() {
    let (front, _server, client) = open().await;
    let card = json!({"id": "c1", "board": "payroll", "title": "Printer"});
    front.api.otherwise(move |seen| ok(if seen.line.ends_with("c1") { json!({"data": card}) } else { json!([card]) }));
    let listed = client.call("list_cards", json!({"place": "help"})).await.ok();
    assert_eq!(listed["items"][0]["handle"], "card_help:c1");
    // That path names the card whose links these are.
    assert_eq!(
        client.call("list_links", json!({"of": "card_help:c1"})).await.ok()["items"][0]["handle"],
        "card_payroll:c1"
    );
}

#[tokio::test]
async fn a_read_sends_its_own_headers_and_a_write_resends_what_it_does_not_change() {
    let (front, _server, client) = open().await;
    let rest = format!(r#""rate":1.000000000000000001,"hook":"{SECRET}","look":{{"size":2,"colour":"#);
    let stored = format!(r#"{rest}"red"}},"edited":5"#);
    front.api.otherwise(move |seen| {
        let title = seen.header("accept-language").unwrap_or("en");
        reply(200, &[], format!(r#"{{"data":{{"title":"{title}",{stored}}}}}"#))
    });
    let card = client.call("get_card", json!({"card": "card_a:1", "language": "fr"})).await.ok()["card"].clone();
    assert_eq!(card["title"], "fr");
    let edit = json!({"card": "card_a:1", "version": card["version"], "title": "New", "colour": "blue"});
    assert_eq!(fault_paths(&client.call("rename_card", with(edit.clone(), json!({"due": ""}))).await), ["due"]);
    client.call("rename_card", edit).await.ok();
    let put = front.api.seen().into_iter().find(|seen| seen.line.starts_with("PUT")).unwrap();
    assert_eq!(put.body, format!(r#"{{"data":{{"title":"New",{rest}"blue"}}}}}}"#));
}

#[tokio::test]
async fn long_numbers_pass_exactly_both_ways() {
    let (front, _server, client) = open().await;
    front.api.otherwise(|seen| reply(200, &[], &seen.body));
    let paid = json!({"to": "18446744073709551615", "rate": "1.123456789012345678"});
    let tools = client.tools().await;
    let pay = tools.iter().find(|tool| tool["name"] == "pay").unwrap();
    assert!(jsonschema::is_valid(&pay["inputSchema"], &json!({"to": paid["to"]})));
    assert!(jsonschema::is_valid(&pay["outputSchema"], &paid));
    assert_eq!(*client.call("pay", paid.clone()).await.ok(), paid);
    assert_eq!(front.api.seen()[0].body, r#"{"to":18446744073709551615,"rate":1.123456789012345678}"#);
    assert_eq!(*client.call("pay", json!({"to": "7", "rate": 0.1})).await.ok(), json!({"to": 7, "rate": 0.1}));
    assert_eq!(client.call("pay", json!({"to": 1790000000000000123_i64})).await.ok()["to"], "1790000000000000123");

    // The first is what JavaScript makes of 1790000000000000123. Digits are held to the bounds too.
    for wrong in [
        json!({"to": 1790000000000000000_i64}),
        json!({"to": "-1790000000000000123"}),
        json!({"to": 1, "rate": "2.100000000000000000001"}),
    ] {
        client.call("pay", wrong).await.expect("invalid_arguments");
    }
    front.api.seen();
    let preview = client.call("refund", json!({"to": "1790000000000000000"})).await.ok();
    assert_mentions(&preview["confirm_summary"], r#"\"1790000000000000000\""#);
    client.confirm(&preview).await.ok();
    assert_eq!(front.api.lines(), ["POST /refunds/1790000000000000000"]);
}

#[tokio::test]
async fn an_id_of_one_part_can_be_named_by_that_part() {
    let tools = "entities:
  Contact: {prefix: c, id: {id: integer}, fields: {name: string}, http: {load: 'GET /contacts/{id}'}}
tools:
  ping: {effect: read, input: {contact: {handle: Contact}}, http: {call: 'GET /pings/{contact.id}', query: {by: '{contact.id}'}}}
";
    let front = Front::with(&format!("{HEAD}{tools}")).await;
    let (_server, client) = front.serve().await;
    front.api.otherwise(|_| ok(json!({"id": 7, "name": "Ada"})));
    client.call("ping", json!({"contact": "c_7"})).await.ok();
    assert_eq!(front.api.lines().last().unwrap(), "GET /pings/7?by=7");
}
