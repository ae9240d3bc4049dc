//! An action that waits for someone outside the client: how long it lasts, who hears of it, and what its agent learns.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::http::StatusCode;
use booking::services::access::Role;
use mcp_runtime::{operator::NewToken, testing::Era};
use serde_json::{Value, json};

use crate::{
    receiver::{Receiver, SECRET},
    support::*,
    web::*,
};

const CONSOLE: &str = "https://example.com/console";

async fn latest(shop: &Shop) -> String {
    shop.server.operator().pending(None).await.unwrap().pop().unwrap().id
}

async fn fate(agent: &Agent) -> Value {
    agent.call("list_recent_changes", json!({})).await.ok()["actions"][0].clone()
}

#[tokio::test]
async fn an_action_waits_a_day_for_an_operator_or_as_long_as_the_spec_says() {
    let (shop, agent) = Shop::open().await;
    let (kept, lapsing) = (agent.preview_refund(0, "Late.").await, agent.preview_refund(1, "Late.").await);
    shop.clock.advance(DAY - MINUTE);
    shop.server.operator().purge().await.unwrap();
    for action in shop.server.operator().pending(None).await.unwrap() {
        shop.server.operator().named("sam").approve(&action.id).await.unwrap();
    }
    agent.confirm(&kept).await.ok();
    shop.clock.advance(MINUTE);
    agent.confirm(&lapsing).await.expect("token_expired");
    assert_eq!(fate(&agent).await["status"], "expired");

    let (bench, lab) = Bench::open().await;
    let arguments = json!({"how": "succeed", "word": "a"});
    let (seal, sign) = (lab.call("seal", arguments.clone()).await, lab.call("sign", arguments).await);
    bench.clock.advance(10 * MINUTE);
    lab.confirm(&sign).await.expect("token_expired");
    bench.clock.advance(3 * DAY - 11 * MINUTE);
    lab.confirm(&seal).await.expect("approval_required");
    bench.clock.advance(MINUTE);
    lab.confirm(&seal).await.expect("token_expired");
}

#[tokio::test]
async fn an_agent_learns_what_became_of_an_action_without_running_it() {
    let (shop, agent) = Shop::open().await;
    let sam = shop.server.operator().named("sam");
    let preview = agent.preview_refund(0, "Late.").await;
    assert_mentions(&preview["next_step"]["hint"], "list_recent_changes");
    let (id, summary) = (latest(&shop).await, &preview["confirm_summary"]);
    let expected =
        json!({"pending_action": id, "tool": "refund_booking", "status": "awaiting_approval", "summary": summary});
    assert_eq!(fate(&agent).await, expected);
    assert_eq!(fate(&shop.owner_of("acme").await).await, Value::Null);
    sam.approve(&id).await.unwrap();
    assert_eq!((&fate(&agent).await["status"], shop.sent().await.len()), (&json!("approved"), 0));
    agent.confirm(&preview).await.ok();
    assert_eq!(fate(&agent).await["status"], "confirmed");
    let preview = agent.preview_refund(1, "Late.").await;
    assert!(sam.because(&"x".repeat(501)).reject(&latest(&shop).await).await.is_err());
    sam.because("Offer a discount instead.").reject(&latest(&shop).await).await.unwrap();
    assert_eq!(fate(&agent).await["reason"], "Offer a discount instead.");
    assert_mentions(&agent.confirm(&preview).await.expect("rejected")["error"]["message"], "Offer a discount instead.");
}

#[tokio::test]
async fn one_connection_leaves_only_so_many_actions_waiting() {
    let (shop, agent) = Shop::configured(|builder| builder.rate_limit(mcp_runtime::Bucket::Previews, 1000)).await;
    for number in (0..200).chain([0]) {
        agent.preview_refund(0, &format!("Late by {number} minutes.")).await.ok();
    }
    agent.preview_refund(1, "Late.").await.expect("rate_limited");
    agent.preview_routine(1).await.ok();
    shop.owner_of("acme").await.preview_refund(1, "Late.").await.ok();
    shop.clock.advance(DAY);
    agent.preview_refund(1, "Late.").await.ok();
}

#[tokio::test]
async fn a_second_person_is_needed_at_the_decision_and_again_at_the_confirmation() {
    let (shop, agent) = Shop::open().await;
    let (preview, operator) = (agent.preview_refund(0, "Late.").await, shop.server.operator());
    for operator in [operator, operator.named(" "), operator.named("owner"), operator.named(" Owner")] {
        assert_mentions(operator.approve(&latest(&shop).await).await.unwrap_err(), "other than `owner`");
    }
    // As if it had been approved before the spec asked for a second person.
    shop.sql("UPDATE mcp_pending SET approval = 'given', decided_by = 'operator', approver = 'owner'").await;
    assert_mentions(agent.confirm(&preview).await.expect("approval_required").text(), "other than the user");
    operator.named("sam").approve(&latest(&shop).await).await.unwrap();
    agent.confirm(&preview).await.ok();
}

#[tokio::test]
async fn a_client_that_can_open_links_is_offered_the_console_and_its_answer_approves_nothing() {
    let (bench, _) = Bench::configured(|builder| builder.console_url(CONSOLE)).await;
    let (answer, asked) = (Arc::new(Mutex::new("decline")), Arc::new(Mutex::new(Vec::new())));
    let profile = |era: Era| {
        let (answer, asked) = (answer.clone(), asked.clone());
        era.offering(json!({"elicitation": {"url": {}}})).answering(move |question| {
            asked.lock().unwrap().push(question["params"].clone());
            json!({"action": *answer.lock().unwrap(), "content": {"approve": true}})
        })
    };
    for (round, (_, lab)) in every_client(&bench.server, "key-paid", profile).await.into_iter().enumerate() {
        let preview = lab.call("seal", json!({"how": "succeed", "word": round.to_string()})).await;
        let id = bench.server.operator().pending(None).await.unwrap().pop().unwrap().id;
        *answer.lock().unwrap() = "decline";
        let refusal = lab.confirm(&preview).await.expect("approval_required");
        let [question] = &std::mem::take(&mut *asked.lock().unwrap())[..] else { panic!("not asked once") };
        let link = json!(format!("{CONSOLE}/actions/{id}"));
        assert_eq!(
            [&question["mode"], &question["url"], &refusal["error"]["details"]["url"]],
            [&json!("url"), &link, &link]
        );
        assert_mentions(&question["elicitationId"], "link_");

        *answer.lock().unwrap() = "accept";
        let deciding = async {
            until(async || asked.lock().unwrap().pop().is_some()).await;
            tokio::time::sleep(Duration::from_millis(300)).await;
            assert_eq!(bench.runs(), round);
            bench.server.operator().approve(&id).await.unwrap();
        };
        tokio::join!(lab.confirm(&preview), deciding).0.ok();
        assert_eq!(bench.runs(), round + 1);
    }
}

#[tokio::test]
async fn a_right_that_is_lost_while_the_person_decides_stops_the_confirmation() {
    let ((shop, _), asked) = (Shop::configured(|builder| builder.console_url(CONSOLE)).await, Arc::new(Mutex::new(0)));
    let (token, count) =
        (shop.server.operator().create_token(NewToken::new("acme", "owner")).await.unwrap().token, asked.clone());
    let profile = Era::Stateless.offering(json!({"elicitation": {"url": {}}})).answering(move |_| {
        *count.lock().unwrap() += 1;
        json!({"action": "accept"})
    });
    let agent =
        Agent::new(mcp_runtime::testing::Client::connect(&shop.server, Some(&token), profile).await.unwrap(), &token)
            .await;
    // The user could not approve this one, so they are not sent to it.
    agent.confirm(&agent.preview_refund(0, "Late.").await).await.expect("approval_required");
    assert_eq!(*asked.lock().unwrap(), 0);

    // After a no, the same call needs a person's yes.
    shop.clock.advance(MINUTE);
    agent.preview_cancel(1).await.ok();
    shop.server.operator().reject(&latest(&shop).await).await.unwrap();
    let preview = agent.preview_cancel(1).await;
    let deciding = async {
        until(async || *asked.lock().unwrap() == 1).await;
        tokio::time::sleep(Duration::from_millis(300)).await;
        shop.set_role(Some(Role::Viewer)).await;
        shop.server.operator().approve(&latest(&shop).await).await.unwrap();
    };
    tokio::join!(agent.confirm(&preview), deciding).0.expect("permission_denied");
    assert!(shop.sent().await.is_empty());
}

#[tokio::test]
async fn the_webhook_holds_no_content_unless_asked_and_only_tells_of_what_awaits_approval() {
    for has_content in [false, true] {
        let receiver = Receiver::start(StatusCode::NO_CONTENT).await;
        let (shop, agent) = Shop::configured(|builder| {
            let builder = builder.console_url(CONSOLE).webhook(&receiver.url, SECRET);
            if has_content { builder.webhook_content() } else { builder }
        })
        .await;
        agent.preview_routine(1).await.ok();
        let preview = agent.preview_refund(0, "Late.").await;
        let id = latest(&shop).await;
        let mut data = json!({
            "server": "booking", "action": id, "tenant": "acme", "person": "owner", "tool": "refund_booking",
            "expires": "2025-01-07T09:00:00Z", "url": format!("{CONSOLE}/actions/{id}"),
        });
        if has_content {
            data = with(data, json!({"summary": preview["confirm_summary"], "content": preview["content"]}));
        }
        let expected = json!({"type": "approval.requested", "timestamp": "2025-01-06T09:00:00Z", "data": data});
        assert_eq!(receiver.next().await, (format!("msg_{id}"), expected));
        until(async || shop.count("SELECT COUNT(webhook_due) FROM mcp_pending").await == 0).await;
        assert!(receiver.messages.lock().unwrap().is_empty());
    }
}

#[tokio::test]
async fn the_webhook_is_sent_again_after_a_refusal_and_a_kill() {
    let (program, receiver) = (Program::install().await, Receiver::start(StatusCode::FOUND).await);
    let mut command = program.command(&["serve", "--log", "off", "--webhook-url", &receiver.url]);
    for secret in ["", "whsec_c2hvcnQ=", "not base64, and a secret too"] {
        let said = String::from_utf8(command.env("MCP_WEBHOOK_SECRET", secret).output().await.unwrap().stderr).unwrap();
        assert!(said.contains("needs MCP_WEBHOOK_SECRET") && !said.contains("c2hvcnQ"), "{said}");
    }
    command.env("MCP_WEBHOOK_SECRET", SECRET);
    let (mut server, client) = spawn(&mut command).await;
    Agent::new(client, &program.token).await.preview_refund(0, "Late.").await.ok();
    let first = receiver.next().await;
    server.kill().await.unwrap();

    *receiver.status.lock().unwrap() = StatusCode::OK;
    receiver.messages.lock().unwrap().clear();
    let _server = spawn(&mut command).await;
    assert_eq!(receiver.next().await, first);
}
