//! Two steps: a preview, and its confirmation.

use booking::services::access::Role;
use mcp_runtime::testing::{Client, Era};
use serde_json::json;

use crate::{person::alone, support::*};

#[tokio::test]
async fn only_the_confirmation_sends_and_it_sends_what_was_shown() {
    let (shop, agent) = Shop::open().await;
    let preview = agent.preview_cancel(0).await.ok();
    assert_eq!(preview["expires"]["relative"], "in 10 minutes");
    assert_eq!((shop.sent().await.len(), &agent.booking(0).await["status"]), (0, &json!("draft")));

    let done = agent.follow(&preview["next_step"]).await.ok();
    assert_eq!((&done["tool"], &done["result"]["booking"]["status"]), (&json!("cancel_booking"), &json!("cancelled")));
    let sent = shop.sent().await;
    assert_eq!(sent.len(), 1);
    assert_eq!(
        preview["content"],
        json!({"to": "Bakery on the Square", "subject": sent[0].subject, "body": sent[0].body})
    );
}

#[tokio::test]
async fn a_tool_that_sends_nothing_is_previewed_by_its_target() {
    let (_shop, agent) = Shop::open().await;
    let preview = agent.call("delete_booking", json!({"booking": agent.bookings[0]})).await.ok();
    assert_eq!(preview["content"]["target"], agent.booking(0).await);
    assert_eq!(agent.confirm(&preview).await.ok()["result"], json!({"deleted": agent.bookings[0]}));
    agent.call("get_booking", json!({"booking": agent.bookings[0]})).await.expect("not_found");

    let (_bench, lab) = Bench::open().await;
    lab.confirm(&lab.call("drop_label", json!({"label": "octo/site#12"})).await).await.ok();
    lab.confirm(&lab.call("drop_label", json!({"label": "other"})).await).await.expect("not_found");
}

#[tokio::test]
async fn a_used_token_carries_the_first_outcome() {
    let (shop, agent) = Shop::open().await;
    for preview in [agent.preview_cancel(0).await, agent.preview_page("Leak").await] {
        let done = agent.confirm(&preview).await.ok();
        let again = agent.confirm(&preview).await.expect("token_used");
        assert_eq!((&again["error"]["details"], &again["error"]["retry_allowed"]), (&*done, &json!(false)));
    }
    assert_eq!(shop.sent().await.len(), 2);
}

#[tokio::test]
async fn a_token_is_one_connections_and_needs_its_exact_summary() {
    let (shop, agent) = Shop::open().await;
    let preview = agent.preview_cancel(0).await.ok();
    shop.owner_of("acme").await.confirm(&preview).await.expect("invalid_token");
    agent
        .call("confirm_action", with(preview["next_step"]["arguments"].clone(), json!({"confirm_token": "cfm_guess"})))
        .await
        .expect("invalid_token");
    agent
        .call(
            "confirm_action",
            with(preview["next_step"]["arguments"].clone(), json!({"confirm_summary": "Say hello"})),
        )
        .await
        .expect("summary_mismatch");
    assert!(shop.sent().await.is_empty());
    agent.confirm(&preview).await.ok();
}

#[tokio::test]
async fn a_token_lasts_ten_minutes() {
    let (shop, agent) = Shop::open().await;
    let (first, second) = (agent.preview_cancel(0).await, agent.preview_cancel(1).await);
    shop.clock.advance(9 * MINUTE);
    agent.confirm(&first).await.ok();
    shop.clock.advance(MINUTE);
    agent.confirm(&second).await.expect("token_expired");
    assert_eq!(shop.sent().await.len(), 1);
}

#[tokio::test]
async fn permissions_and_the_switch_are_checked_again() {
    let (shop, agent) = Shop::open().await;
    let (preview, operator) = (agent.preview_cancel(0).await, shop.server.operator());
    operator.limit(&agent.token, mcp_runtime::operator::Limits::default().toolsets(["operations"])).await.unwrap();
    agent.confirm(&preview).await.expect("tool_disabled");
    operator.limit(&agent.token, Default::default()).await.unwrap();
    shop.set_role(Some(Role::Viewer)).await;
    agent.confirm(&preview).await.expect("permission_denied");
    shop.set_role(Some(Role::Owner)).await;
    operator.switch_off(None, None).await.unwrap();
    agent.confirm(&preview).await.expect("unavailable");
    operator.switch_on(None, None).await.unwrap();
    assert!(shop.sent().await.is_empty());
    agent.confirm(&preview).await.ok();
}

#[tokio::test]
async fn any_change_between_the_steps_kills_the_token_and_gives_a_new_preview() {
    for change in [
        "UPDATE bookings SET revision = revision + 1",
        "UPDATE customers SET name = 'Renamed'",
        "UPDATE customers SET email = 'unseen@example.com'",
    ] {
        let (shop, agent) = Shop::open().await;
        let preview = agent.preview_cancel(0).await;
        shop.sql(change).await;
        let refusal = agent.confirm(&preview).await.expect("changed_since_preview");
        agent.confirm(&preview).await.expect("token_expired");
        assert!(shop.sent().await.is_empty());
        agent.follow(&refusal["error"]["details"]["preview"]["next_step"]).await.ok();
    }
}

#[tokio::test]
async fn under_own_storage_too_a_change_runs_nothing() {
    let (bench, lab) = Bench::open().await;
    let preview = lab.call("send", json!({"how": "succeed"})).await;
    *bench.lab.address.lock().unwrap() = "elsewhere".into();
    let refusal = lab.confirm(&preview).await.expect("changed_since_preview");
    assert_eq!(bench.runs(), 0);
    lab.follow(&refusal["error"]["details"]["preview"]["next_step"]).await.ok();
}

#[tokio::test]
async fn one_confirmation_voids_other_previews_and_a_new_one_says_it_ran() {
    let (shop, agent) = Shop::open().await;
    let (first, second) = (agent.preview_page("Leak").await, agent.preview_page("Leak").await);
    agent.confirm(&first).await.ok();
    agent.confirm(&second).await.expect("token_used");
    let third = agent.preview_page("Leak").await.ok();
    assert_eq!((shop.sent().await.len(), &third["earlier_outcome"]), (1, &json!("already_ran")));
    assert_mentions(&third["confirm_summary"], "already ran");
    agent.confirm(&third).await.ok();
    assert_eq!(shop.sent().await.len(), 2);
}

#[tokio::test]
async fn while_it_runs_a_preview_or_a_retry_is_in_progress() {
    let (bench, lab) = Bench::open().await;
    let preview = lab.call("send", json!({"how": "wait"})).await;
    let meanwhile = async {
        until(async || bench.runs() == 1).await;
        lab.call("send", json!({"how": "wait"})).await.expect("in_progress");
        lab.confirm(&preview).await.expect("in_progress");
        bench.lab.gate.add_permits(1);
    };
    tokio::join!(lab.confirm(&preview), meanwhile).0.ok();
    assert_eq!(bench.runs(), 1);
}

#[tokio::test]
async fn a_declared_error_leaves_the_token_good() {
    let (shop, agent) = Shop::open().await;
    let preview = agent.preview_page("Leak").await;
    shop.sql("INSERT INTO pager_outages SELECT pager FROM technicians").await;
    assert_eq!(agent.confirm(&preview).await.expect("pager_unavailable")["error"]["retry_allowed"], true);
    shop.sql("DELETE FROM pager_outages").await;
    agent.confirm(&preview).await.ok();
    assert_eq!(shop.sent().await.len(), 1);
}

#[tokio::test]
async fn after_a_failure_the_outcome_is_unknown_until_a_new_preview() {
    let (bench, lab) = Bench::open().await;
    let preview = lab.call("send", json!({"how": "panic"})).await;
    lab.confirm(&preview).await.expect("internal");
    lab.confirm(&preview).await.expect("outcome_unknown");
    let again = lab.call("send", json!({"how": "panic"})).await.ok();
    assert_eq!((bench.runs(), &again["earlier_outcome"]), (1, &json!("outcome_unknown")));
    lab.confirm(&again).await;
    assert_eq!(bench.runs(), 2);
}

#[tokio::test]
async fn a_yes_holds_for_a_retry_and_for_no_other_call_and_first_steps_leave_no_write() {
    let (bench, _) = Bench::open().await;
    let lab = Client::connect(&bench.server, Some("key-paid"), alone(Era::Session)).await.unwrap();
    let first = lab.call("sign", json!({"how": "succeed"})).await.ok();
    let refusal = lab.confirm(&first).await.expect("approval_required");
    bench.server.operator().approve(refusal["error"]["details"]["pending_action"].as_str().unwrap()).await.unwrap();
    lab.confirm(&lab.call("sign", json!({"how": "succeed", "word": "b"})).await).await.expect("approval_required");
    bench.clock.advance(MINUTE);
    let retry = lab.call("sign", json!({"how": "succeed"})).await.ok();
    assert_eq!(
        [&retry["confirm_token"], &retry["expires"]["utc"]],
        [&first["confirm_token"], &first["expires"]["utc"]]
    );
    assert!(bench.marks().await.is_empty());
    lab.confirm(&first).await.ok();
    assert_eq!(bench.marks().await, ["signed"]);
}

#[tokio::test]
async fn after_a_rejection_the_same_call_needs_a_yes() {
    let (shop, agent) = Shop::open().await;
    let (preview, operator) = (agent.preview_routine(0).await, shop.server.operator());
    operator.reject(&operator.pending(None).await.unwrap()[0].id).await.unwrap();
    agent.confirm(&preview).await.expect("rejected");
    let again = agent.preview_routine(0).await.ok();
    agent.confirm(&again).await.expect("approval_required");
    assert!(shop.sent().await.is_empty());
    operator.named("sam").approve(&operator.pending(None).await.unwrap()[0].id).await.unwrap();
    agent.confirm(&again).await.ok();
}
