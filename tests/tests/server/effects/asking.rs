//! Questions to the client: about a pending action, and forms.

use mcp_runtime::testing::{Answer, Client, Era};
use serde_json::{Value, json};

use crate::{person::*, support::*, web::*};

/// The request that `asked` answered, sent again with this answer to its one question.
fn resumed(tool: &str, arguments: &Value, asked: &Answer, answer: Value) -> Value {
    let result = &asked.reply()["result"];
    let key = result["inputRequests"].as_object().unwrap().keys().next().unwrap();
    json!({"name": tool, "arguments": arguments, "inputResponses": {key: answer}, "requestState": result["requestState"]})
}

#[tokio::test]
async fn accept_decline_and_cancel_differ() {
    let (shop, agent) = Shop::open().await;
    let (person, agent) = (Person::default(), shop.alone(&agent).await);
    for (round, (_, client)) in
        every_client(&shop.server, &agent.token, |era| person.profile(era)).await.into_iter().enumerate()
    {
        let remote = Agent::new(client, &agent.token).await;
        let preview = remote.preview_page(&format!("Leak {round}")).await.ok();
        person.will("cancel", json!({}));
        remote.confirm(&preview).await.expect("approval_required");
        assert_mentions(person.question()["message"].as_str().unwrap(), &format!("\nmessage: Leak {round}"));
        assert_mentions(agent.confirm(&preview).await.expect("approval_required").text(), "pending action act_");
        person.will("decline", json!({}));
        remote.confirm(&preview).await.expect("rejected");
        person.will("accept", json!({"approve": true}));
        remote.confirm(&preview).await.expect("rejected");
        assert_eq!(shop.sent().await.len(), round);

        let again = remote.preview_page(&format!("Leak {round}")).await.ok();
        agent.confirm(&again).await.expect("approval_required");
        remote.confirm(&again).await.ok();
        remote.confirm(&again).await.expect("token_used");
        assert_eq!(shop.sent().await.len(), round + 1);
    }
    let audit = shop.server.operator().audit(None, 3).await.unwrap();
    let latest: Vec<_> = audit.iter().map(|entry| format!("{} {}", entry.channel, entry.tool)).collect();
    assert_eq!(latest, ["mcp page_technician", "elicitation pending.approve", "client pending.decline"]);
}

#[tokio::test]
async fn forged_replayed_and_foreign_state_runs_nothing() {
    let (shop, agent) = Shop::open().await;
    let connect =
        async |token: &str| Client::connect(&shop.server, Some(token), can_ask(Era::Stateless)).await.unwrap();
    let (client, colleague) = (connect(&agent.token).await, connect(&shop.owner_of("acme").await.token).await);
    let arguments = agent.preview_cancel(0).await["next_step"]["arguments"].clone();
    let ask = async || client.call("confirm_action", arguments.clone()).await.expect("input_required");
    let answer = |asked: &Answer, action: &str| {
        resumed("confirm_action", &arguments, asked, with(ticked(), json!({"action": action})))
    };
    let first = ask().await;
    let yes = answer(&first, "accept");

    // The state begins with its signature, which may begin with any character.
    let genuine = yes["requestState"].as_str().unwrap();
    let forged = format!("{}{}", if genuine.starts_with('A') { 'B' } else { 'A' }, &genuine[1..]);
    let other = agent.preview_cancel(1).await["next_step"]["arguments"].clone();
    for (client, request) in [
        (&client, with(yes.clone(), json!({"requestState": forged}))),
        (&client, with(yes.clone(), json!({"arguments": other}))),
        (&colleague, yes.clone()),
    ] {
        assert_eq!(client.request("tools/call", request).await.reply()["error"]["code"], -32602);
    }
    let mut unsealed = yes.clone();
    unsealed.as_object_mut().unwrap().remove("requestState");
    client.request("tools/call", unsealed).await.expect("input_required");
    client.request("tools/call", answer(&first, "cancel")).await.expect("approval_required");
    client.request("tools/call", yes).await.expect("input_required");
    assert!(shop.sent().await.is_empty());

    let yes = answer(&ask().await, "accept");
    client.request("tools/call", yes.clone()).await.ok();
    client.request("tools/call", yes.clone()).await.expect("token_used");
    shop.clock.advance(10 * MINUTE);
    client.request("tools/call", yes).await.expect("protocol_error");
    assert_eq!(shop.sent().await.len(), 1);
}

#[tokio::test]
async fn a_yes_does_not_pass_to_a_changed_preview() {
    let (shop, agent) = Shop::open().await;
    let client = Client::connect(&shop.server, Some(&agent.token), can_ask(Era::Stateless)).await.unwrap();
    let arguments = agent.preview_cancel(0).await["next_step"]["arguments"].clone();
    let asked = client.call("confirm_action", arguments.clone()).await;
    agent.call("update_booking", agent.edit(0, "Changed").await).await.ok();
    let yes = resumed("confirm_action", &arguments, &asked, ticked());
    let changed = client.request("tools/call", yes).await.expect("changed_since_preview");
    client.follow(&changed["error"]["details"]["preview"]["next_step"]).await.expect("input_required");
    assert!(shop.sent().await.is_empty());
}

#[tokio::test]
async fn an_unanswered_question_holds_nothing_and_rights_are_checked_after_it() {
    let (shop, agent) = Shop::configured(|builder| builder.capacity("calls=1".parse().unwrap())).await;
    for (index, (_, client)) in every_client(&shop.server, &agent.token, can_ask).await.into_iter().take(2).enumerate()
    {
        let preview = agent.preview_cancel(index).await;
        let meanwhile = async {
            let question = client.receive().await;
            client.call("create_booking", agent.draft(index)).await.ok();
            shop.set_role(Some(booking::services::access::Role::Viewer)).await;
            client.respond(&question, ticked()).await;
        };
        tokio::join!(client.confirm(&preview), meanwhile).0.expect("permission_denied");
        shop.set_role(Some(booking::services::access::Role::Owner)).await;
    }
    assert!(shop.sent().await.is_empty());
}

#[tokio::test]
async fn a_form_is_typed_and_checked() {
    let (bench, lab) = Bench::open().await;
    let person = Person::default();
    for (_, client) in every_client(&bench.server, "key-paid", |era| person.profile(era)).await {
        for (action, content, expected) in [
            ("accept", json!({"name": "Ada", "unasked": 1}), r#"Accepted(Contact { name: "Ada", age: 30 })"#),
            ("decline", json!({}), "Declined"),
            ("cancel", json!({}), "Cancelled"),
        ] {
            person.will(action, content);
            assert_eq!(client.call("greet", json!({})).await.ok()["asked"], expected);
        }
        let question = person.question();
        assert_eq!(
            (&question["message"], &question["requestedSchema"]["required"]),
            (&json!("Who is it for?"), &json!(["name"]))
        );
        person.will("accept", json!({"name": "Far too long a name"}));
        assert_mentions(client.call("greet", json!({})).await.expect("cancelled").text(), "10 rounds");
    }
    let refusal = &lab.call("greet", json!({})).await.reply()["error"].clone();
    assert_eq!(
        (&refusal["code"], &refusal["data"]),
        (&json!(-32021), &json!({"requiredCapabilities": {"elicitation": {}}}))
    );
    let older = Client::connect(&bench.server, Some("key-paid"), Era::Session).await.unwrap();
    older.call("greet", json!({})).await.expect("capability_missing");
}

#[tokio::test]
async fn a_write_has_its_answers_before_it_begins() {
    let (bench, _) = Bench::open().await;
    let person = Person::default();
    let client = Client::connect(&bench.server, Some("key-paid"), person.profile(Era::Session)).await.unwrap();
    for (name, replayed) in [("Ada", Value::Null), ("Ada", true.into()), ("Bo", Value::Null)] {
        person.will("accept", json!({"name": name}));
        assert_eq!(client.call("register", json!({})).await.ok()["replayed"], replayed);
    }
    assert_eq!(bench.marks().await, ["Ada", "Bo"]);

    let preview = client.call("invite", json!({})).await.ok();
    assert_eq!(preview["content"]["to"], "Bo");
    person.will("accept", json!({"name": "Cy", "approve": true}));
    assert_mentions(&client.confirm(&preview).await.ok()["result"]["asked"], "Bo");
}
