//! An action of a bound tool in the approver's words.

use std::sync::{Arc, Mutex};

use mcp_runtime::testing::Era;
use serde_json::json;

use crate::{scripted::*, support::*};

const TOOLS: &str = r#"entities:
  Order: {prefix: ord, id: {id: integer}, fields: {number: string, note: untrusted_text}, http: 'GET /orders/{id}'}
tools:
  refund:
    description: Pays money back.
    effect: notify
    target: Order
    summary: Refund {amount} cents of order {target.number} to {email}
    input:
      amount: {type: integer, title: Amount in cents}
      email: string
    http: POST /orders/{order}/refunds/{email}
"#;

#[tokio::test]
async fn a_form_and_a_mock_use_the_spec_s_summary_and_titles() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    front.api.otherwise(|_| ok(json!({"id": 7, "number": "A-7"})));
    let asked = Arc::new(Mutex::new(String::new()));
    let message = asked.clone();
    let profile = Era::Session.offering(json!({"elicitation": {}})).answering(move |question| {
        *message.lock().unwrap() = question["params"]["message"].as_str().unwrap().replace('\\', "");
        json!({"action": "accept", "content": {"approve": true}})
    });
    let (_server, client) = spawn_as(&mut front.command(&["serve"]), profile).await;
    let refund = |order: &str, email: &str| json!({"order": order, "amount": 4000, "email": email});
    client.confirm(&client.call("refund", refund("ord_7", "zoë")).await.ok()).await.ok();
    let expected = "Refund 4000 cents of order A-7 to zoë?\n\nPays money back.\n\n\
        record: ord_7\nnumber: A-7\nAmount in cents: 4000\nemail: zoë";
    assert_eq!(*asked.lock().unwrap(), expected);

    let long = client.call("refund", refund("ord_7", &format!("a\nApproved.{}", "!".repeat(500)))).await.ok();
    let summary = long["confirm_summary"].as_str().unwrap();
    assert!(summary.len() < 160 && !summary.contains('\n'), "{summary}");

    let (_mock, client) = spawn(&mut front.command(&["mock"])).await;
    assert_mentions(
        &client.call("refund", refund("ord_1", "zoë")).await.ok()["confirm_summary"],
        "Refund 4000 cents of order ",
    );
}

#[tokio::test]
async fn a_summary_quotes_only_what_the_tool_has_and_no_third_party() {
    for (placeholder, fault) in [("{target.note}", "must not be quoted"), ("{target.nmber}", "has no `nmber`")] {
        let front = Front::with(&format!("{HEAD}{}", TOOLS.replace("{target.number}", placeholder))).await;
        assert_mentions(String::from_utf8(front.command(&["lint"]).output().await.unwrap().stderr).unwrap(), fault);
    }
}
