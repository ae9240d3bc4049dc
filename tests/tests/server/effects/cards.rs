//! The approval card, on the wire. `tests/clients/approvals.mjs` has it in a browser.

use mcp_runtime::testing::{Answer, Client, Era};
use serde_json::{Value, json};

use crate::{support::*, web::*};

const ANSWER: &str = "answer_approval_card";

fn apps() -> Value {
    json!({"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}})
}

fn key(preview: &Answer) -> &Value {
    &preview.reply()["result"]["_meta"]["mcp-codegen/approval"]["key"]
}

fn word(word: usize) -> Value {
    json!({"how": "succeed", "word": word.to_string()})
}

#[tokio::test]
async fn a_cards_yes_needs_a_key_that_the_model_never_sees() {
    let (bench, _) = Bench::open().await;
    let other = Client::connect(&bench.server, Some("key-free"), Era::Session.offering(apps())).await.unwrap();
    for (round, (_, lab)) in
        every_client(&bench.server, "key-paid", |era| era.offering(apps())).await.into_iter().enumerate()
    {
        let preview = lab.call("sign", word(round)).await.ok();
        let refusal = lab.confirm(&preview).await.expect("approval_required");
        let changes = lab.call("list_recent_changes", json!({})).await;
        let seen = format!("{} {} {} {}", *preview, preview.text(), refusal.reply(), changes.reply());
        assert!(!seen.contains(key(&preview).as_str().unwrap()), "{seen}");
        for guess in [&preview["confirm_token"], &refusal["error"]["details"]["pending_action"], &json!("")] {
            lab.call(ANSWER, json!({"key": guess, "approve": true})).await.expect("invalid_token");
        }
        let yes = json!({"key": key(&preview), "approve": true});
        other.call(ANSWER, yes.clone()).await.expect("invalid_token");
        lab.call(ANSWER, yes).await.ok();
        lab.confirm(&preview).await.ok();
        let entries = bench.server.operator().audit(None, 2).await.unwrap();
        assert_eq!((entries[0].approval.as_deref(), &*entries[1].channel), (Some("person_chose"), "card"));

        let again = lab.call("sign", word(round)).await.ok();
        lab.call(ANSWER, json!({"key": key(&again), "approve": false})).await.ok();
        lab.call(ANSWER, json!({"key": key(&again), "approve": true})).await.expect("token_expired");
        lab.confirm(&again).await.expect("rejected");
        assert_eq!(bench.runs(), round + 1);
    }
}

#[tokio::test]
async fn a_card_comes_only_where_the_users_yes_is_wanted_and_no_form_can_ask() {
    let (bench, plain) = Bench::open().await;
    let connect = async |bench: &Bench, offered| {
        Client::connect(&bench.server, Some("key-paid"), Era::Stateless.offering(offered)).await.unwrap()
    };
    let lab = connect(&bench, apps()).await;
    assert_eq!(key(&lab.call("seal", word(0)).await.ok()), &Value::Null);
    assert_eq!(key(&lab.call("pay", json!({"amount": "1.00 EUR"})).await.ok()), &Value::Null);
    let tools = lab.tools().await;
    let ui = |name: &str| &tools.iter().find(|tool| tool["name"] == name).unwrap()["_meta"]["ui"];
    assert_eq!((&ui(ANSWER)["visibility"], ui("seal")), (&json!(["app"]), &Value::Null));
    let page = lab.request("resources/read", json!({"uri": ui("sign")["resourceUri"]})).await.ok();
    assert_eq!(page.reply()["result"]["contents"][0]["mimeType"], "text/html;profile=mcp-app");

    for client in [&plain, &connect(&bench, with(apps(), json!({"elicitation": {}}))).await] {
        assert_eq!(key(&client.call("sign", word(0)).await.ok()), &Value::Null);
        assert!(client.tools().await.iter().all(|tool| tool["name"] != ANSWER && tool["_meta"].is_null()));
    }
    let (unattended, _) = Bench::configured(|builder| builder.unattended()).await;
    assert_eq!(key(&connect(&unattended, apps()).await.call("sign", word(0)).await.ok()), &Value::Null);
}
