//! Guarantees 8 to 11: replays, duplicates, versions and counted batches.

use booking::services::access::Role;
use serde_json::json;

use crate::support::*;

const BOOKINGS: &str = "SELECT count(*) FROM bookings WHERE tenant = 'acme'";

#[tokio::test]
async fn the_same_call_in_other_words_is_a_replay() {
    let (shop, agent) = Shop::open().await;
    let first = agent.call("create_booking", agent.draft(0)).await.ok();
    let reworded = json!({"price": "120 EUR", "separate": "false", "starts": "2100-01-07 10:00 Europe/Berlin", "customer": agent.customer});
    let replay = agent.call("create_booking", reworded).await.ok();
    assert_eq!(
        (first.get("replayed"), &replay["replayed"], &replay["booking"]),
        (None, &json!(true), &first["booking"])
    );
    assert_mentions(&replay["replay_hint"], "new `idempotency_key`");
    assert_eq!((shop.count(BOOKINGS).await, shop.writes().await.len()), (4, 1));
}

#[tokio::test]
async fn a_replay_lasts_ten_minutes_and_is_one_connections() {
    let (shop, agent) = Shop::open().await;
    agent.call("create_booking", agent.draft(0)).await.ok();
    shop.owner_of("acme").await.call("create_booking", agent.draft(0)).await.expect("duplicate");
    shop.clock.advance(9 * MINUTE);
    agent.call("create_booking", agent.draft(0)).await.ok();
    shop.clock.advance(MINUTE);
    agent.call("create_booking", agent.draft(0)).await.expect("duplicate");
}

#[tokio::test]
async fn a_key_lasts_a_day_and_is_bound_to_its_arguments() {
    let (shop, agent) = Shop::open().await;
    let assign = |key: &str, index: usize| json!({"technician": agent.technician, "bookings": [agent.bookings[index]], "idempotency_key": key});
    let is_replay = async |arguments| agent.call("assign_bookings", arguments).await.ok()["replayed"] == true;
    assert!(!is_replay(assign("a", 0)).await);
    assert!(!is_replay(assign("b", 0)).await);
    shop.clock.advance(DAY - MINUTE);
    assert!(is_replay(assign("a", 0)).await);
    agent.call("assign_bookings", assign("a", 1)).await.expect("idempotency_key_reused");
    agent.call("create_booking", with(agent.draft(0), json!({"idempotency_key": "a"}))).await.ok();
    shop.clock.advance(MINUTE);
    assert!(!is_replay(assign("a", 1)).await);
    assert_eq!(shop.writes().await.len(), 4);
}

#[tokio::test]
async fn a_replay_is_authorised_first_and_comes_before_the_version_check() {
    let (shop, agent) = Shop::open().await;
    let edit = agent.edit(0, "ladder").await;
    agent.call("update_booking", edit.clone()).await.ok();
    assert_eq!(agent.call("update_booking", edit.clone()).await.ok()["replayed"], true);
    shop.set_role(Some(Role::Viewer)).await;
    agent.call("update_booking", edit).await.expect("permission_denied");
}

#[tokio::test]
async fn a_refusal_is_not_stored() {
    let (_shop, agent) = Shop::open().await;
    let by_filter = json!({"technician": agent.technician, "status": "draft", "expected_count": 4});
    agent.call("assign_bookings", by_filter.clone()).await.expect("count_mismatch");
    agent.call("create_booking", agent.draft(0)).await.ok();
    assert_eq!(agent.call("assign_bookings", by_filter).await.ok().get("replayed"), None);
}

#[tokio::test]
async fn a_replay_says_when_the_record_has_changed_or_gone() {
    let (_shop, agent) = Shop::open().await;
    let edit = with(agent.edit(0, "first").await, json!({"idempotency_key": "one"}));
    agent.call("update_booking", edit.clone()).await.ok();
    assert_eq!(agent.call("update_booking", edit.clone()).await.get("superseded"), None);

    agent.call("update_booking", agent.edit(0, "second").await).await.ok();
    let replay = agent.call("update_booking", edit.clone()).await.ok();
    assert_eq!(
        (&replay["booking"]["note"], &replay["superseded"]["current"][0]["note"]),
        (&json!("first"), &json!("second"))
    );

    agent.confirm(&agent.call("delete_booking", json!({"booking": agent.bookings[0]})).await).await.ok();
    assert_eq!(agent.call("update_booking", edit).await.ok()["superseded"]["gone"], json!([agent.bookings[0]]));
}

#[tokio::test]
async fn a_repeat_after_a_colleague_s_edit_is_neither_replayed_nor_run() {
    let (shop, agent) = Shop::open().await;
    let edit = agent.edit(0, "mine").await;
    agent.call("update_booking", edit.clone()).await.ok();
    let colleague = shop.owner_of("acme").await;
    colleague.call("update_booking", colleague.edit(0, "theirs").await).await.ok();
    let refusal = agent.call("update_booking", edit).await.expect("ambiguous_repeat");
    assert!(refusal.text().starts_with("Error: The first call succeeded, and nothing ran now."));
    assert_eq!(agent.follow(&refusal["error"]["next_step"]).await.ok()["booking"]["note"], "theirs");
}

#[tokio::test]
async fn a_version_does_not_fit_another_record_that_has_taken_over_its_id() {
    let (shop, agent) = Shop::open().await;
    let stale = agent.edit(0, "for the old one").await;
    shop.sql("UPDATE bookings SET note = 'Another booking, at the same revision.'").await;
    agent.call("update_booking", stale).await.expect("conflict");
}

#[tokio::test]
async fn an_idempotent_write_always_runs() {
    let (bench, lab) = Bench::open().await;
    for runs in 1..=2 {
        assert_eq!(lab.call("touch", json!({"how": "succeed"})).await.ok()["runs"], runs);
    }
    assert_eq!(bench.audited().await, ["ok", "ok"]);
}

#[tokio::test]
async fn a_duplicate_names_the_record_and_a_second_needs_an_audited_reason() {
    let (shop, agent) = Shop::open().await;
    let first = agent.call("create_booking", agent.draft(0)).await.ok();
    let again = with(agent.draft(0), json!({"starts": "2100-01-07T09:00Z", "price": "99.00 EUR"}));
    let refusal = agent.call("create_booking", again.clone()).await.expect("duplicate");
    assert_eq!(refusal["error"]["details"]["handle"], first["booking"]["handle"]);
    assert_eq!(refusal["error"]["next_step"]["tool"], "update_booking");

    let separate = with(again, json!({"separate": true}));
    assert_eq!(fault_paths(&agent.call("create_booking", separate.clone()).await), ["separate_reason"]);
    assert_eq!(shop.count(BOOKINGS).await, 4);
    agent.call("create_booking", with(separate, json!({"separate_reason": "Two crews."}))).await.ok();
    assert_eq!((shop.count(BOOKINGS).await, shop.writes().await[1].reason.as_deref()), (5, Some("Two crews.")));
    agent.follow(&refusal["error"]["next_step"]).await.ok();
}

#[tokio::test]
async fn a_stale_version_gives_the_present_state_and_changes_nothing() {
    let (shop, agent) = Shop::open().await;
    let colleague = shop.owner_of("acme").await;
    let mine = agent.edit(0, "mine").await;
    colleague.call("update_booking", colleague.edit(0, "theirs").await).await.ok();
    let refusal = agent.call("update_booking", mine).await.expect("conflict");
    assert_eq!(refusal["error"]["details"]["current"], agent.booking(0).await);
    assert_eq!(agent.booking(0).await["note"], "theirs");
    agent.call("update_booking", agent.edit(0, "mine").await).await.ok();
}

#[tokio::test]
async fn a_revision_tells_there_and_back_from_no_change() {
    let (_shop, agent) = Shop::open().await;
    agent.call("update_booking", agent.edit(0, "a").await).await.ok();
    let stale = agent.edit(0, "c").await;
    for note in ["b", "a"] {
        agent.call("update_booking", agent.edit(0, note).await).await.ok();
    }
    agent.call("update_booking", stale).await.expect("conflict");
}

#[tokio::test]
async fn a_batch_by_filter_is_counted() {
    let (shop, agent) = Shop::open().await;
    let assign = async |more| agent.call("assign_bookings", with(json!({"technician": agent.technician}), more)).await;
    let refusal = assign(json!({"status": "draft", "expected_count": 2})).await.expect("count_mismatch");
    assert_eq!(refusal["error"]["details"]["matches"].as_array().unwrap().len(), 3);
    assert_eq!(fault_paths(&assign(json!({"status": "draft"})).await), ["expected_count"]);
    assert_eq!(fault_paths(&assign(json!({"status": "draft", "bookings": agent.bookings})).await), ["status"]);
    assert_eq!(fault_paths(&assign(json!({})).await), ["bookings"]);
    assert_eq!(shop.count("SELECT count(technician) FROM bookings").await, 0);
    assert_eq!(assign(json!({"status": "draft", "expected_count": 3})).await.ok()["count"], 3);
    assert_eq!(shop.count("SELECT count(technician) FROM bookings").await, 3);
}

#[tokio::test]
async fn a_shared_batch_is_all_or_nothing() {
    let (shop, agent) = Shop::open().await;
    agent.confirm(&agent.preview_cancel(2).await).await.ok();
    let assign = |bookings| json!({"technician": agent.technician, "bookings": bookings});
    agent.call("assign_bookings", assign(&agent.bookings[..])).await.expect("already_cancelled");
    assert_eq!(shop.count("SELECT count(technician) FROM bookings").await, 0);
    agent.call("assign_bookings", assign(&agent.bookings[..2])).await.ok();
}

#[tokio::test]
async fn an_own_batch_reports_each_item() {
    let (bench, lab) = Bench::open().await;
    let done = lab.call("shout_items", json!({"items": ["it_1", "it_2"]})).await.ok();
    assert_eq!((&done["count"], &done["items"][0]["id"]["name"]), (&json!(1), &json!("ONE")));
    assert_eq!(done["items"][1]["error"]["message"], "TWO is in capitals already.");
    assert_eq!(bench.audited().await, ["partly_done"]);
}
