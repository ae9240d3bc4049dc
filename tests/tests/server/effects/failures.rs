//! What a failing, slow or abandoned handler leaves behind, under each kind of storage.

use std::time::Duration;

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_failed_read_is_answered_and_the_server_goes_on() {
    let (bench, lab) = Bench::open().await;
    for (how, code) in [
        ("panic", "internal"),
        ("fail", "internal"),
        ("break_schema", "internal"),
        ("unlisted_error", "internal"),
        ("wait", "timeout"),
    ] {
        let refusal = lab.call("read", json!({"how": how, "word": "hunter2"})).await.expect(code);
        assert!(!refusal.reply().to_string().contains("hunter2"));
        assert_eq!(refusal["error"]["details"]["correlation_id"].is_string(), code == "internal");
        lab.call("read", json!({"how": "succeed"})).await.ok();
    }
    assert!(bench.marks().await.is_empty(), "a read left a write behind");
}

#[tokio::test]
async fn a_failed_shared_write_is_rolled_back_and_can_be_retried() {
    let (bench, lab) = Bench::open().await;
    for (how, code) in [("panic", "internal"), ("refuse", "refused"), ("wait", "timeout")] {
        lab.call("shared_write", json!({"how": how, "word": how})).await.expect(code);
    }
    assert!(bench.marks().await.is_empty() && bench.audited().await.is_empty());
    bench.lab.gate.add_permits(1);
    lab.call("shared_write", json!({"how": "wait", "word": "wait"})).await.ok();
    assert_eq!(bench.marks().await, ["wait"]);
}

#[tokio::test]
async fn a_result_that_breaks_its_schema_does_not_undo_or_hide_a_finished_write() {
    let (bench, lab) = Bench::open().await;
    for tool in ["shared_write", "slow_write"] {
        let arguments = json!({"how": "break_schema", "word": "odd"});
        assert_mentions(&lab.call(tool, arguments.clone()).await.ok()["result_omitted"], "It succeeded");
        assert_eq!(lab.call(tool, arguments).await.ok()["replayed"], true);
    }
    assert_eq!((bench.marks().await, bench.audited().await), (vec!["odd".to_owned()], vec!["ok".to_owned(); 2]));
}

#[tokio::test]
async fn only_a_declared_error_frees_an_own_claim() {
    let (bench, lab) = Bench::open().await;
    for (how, first, second, runs) in [
        ("refuse", "refused", "refused", 2),
        ("refuse_partly", "refused", "outcome_unknown", 1),
        ("panic", "internal", "outcome_unknown", 1),
        ("fail", "internal", "outcome_unknown", 1),
        ("unavailable", "unavailable", "outcome_unknown", 1),
        ("unlisted_error", "internal", "outcome_unknown", 1),
    ] {
        let before = bench.runs();
        assert_eq!(lab.call("slow_write", json!({"how": how})).await.expect(first)["error"]["retry_allowed"], false);
        bench.clock.advance(60 * MINUTE);
        lab.call("slow_write", json!({"how": how})).await.expect(second);
        assert_eq!(bench.runs() - before, runs, "{how}");
    }
    lab.call("slow_write", json!({"how": "fail", "idempotency_key": "again"})).await.expect("internal");
    bench.clock.advance(DAY);
    lab.call("slow_write", json!({"how": "fail"})).await.expect("internal");
}

#[tokio::test]
async fn a_slow_own_write_runs_on_and_its_late_result_is_recorded() {
    let (bench, lab) = Bench::open().await;
    let refusal = lab.call("own_write", json!({"how": "wait"})).await.expect("outcome_unknown");
    lab.call("own_write", json!({"how": "wait"})).await.expect("outcome_unknown");
    let changes = lab.follow(&refusal["error"]["next_step"]).await.ok();
    assert_eq!(changes["items"][0]["operation"], bench.lab.runs.lock().unwrap()[0]);
    bench.lab.gate.add_permits(1);
    until(async || bench.audited().await == ["ok"]).await;
    assert_eq!(lab.call("own_write", json!({"how": "wait"})).await.ok()["replayed"], true);
    assert_eq!(bench.runs(), 1);
}

#[tokio::test]
async fn attempts_with_one_key_share_an_operation_id() {
    let (bench, lab) = Bench::open().await;
    for key in ["a", "a", "b"] {
        lab.call("own_write", json!({"how": "refuse", "idempotency_key": key})).await;
    }
    until(async || bench.runs() == 3).await;
    let ids = bench.lab.runs.lock().unwrap();
    assert!(ids[0] == ids[1] && ids[1] != ids[2], "{ids:?}");
}

#[tokio::test]
async fn a_write_outlives_a_cancellation_and_a_disconnect() {
    let (bench, lab) = Bench::open().await;
    tokio::select! {
        early = lab.call("slow_write", json!({"how": "wait"})) => panic!("{early:?}"),
        () = until(async || bench.runs() == 1) => {}
    }
    lab.notify("notifications/cancelled", json!({"requestId": 2})).await;
    drop(lab);
    tokio::time::sleep(Duration::from_millis(100)).await;
    assert_eq!(bench.audited().await, ["outcome_unknown"]);
    bench.lab.gate.add_permits(1);
    until(async || bench.audited().await == ["ok"]).await;
}

#[tokio::test]
async fn an_own_batch_keeps_its_claim_by_what_its_items_did() {
    let (bench, lab) = Bench::open().await;
    let shout = async |items: &[&str]| lab.call("shout_items", json!({"items": items})).await;
    let rename = |id: &str, name: &str| bench.lab.items.lock().unwrap().insert(id.into(), name.into());

    assert_eq!(shout(&["it_2"]).await.ok()["count"], 0);
    rename("it_2", "two");
    assert_eq!(shout(&["it_2"]).await.ok()["count"], 1);

    assert_eq!(shout(&["it_1", "it_2"]).await.ok()["count"], 1);
    assert_eq!(shout(&["it_2", "it_1"]).await.ok()["replayed"], true);

    rename("it_1", "");
    assert_eq!(shout(&["it_1", "it_3"]).await.ok()["items"][0]["error"]["retry_allowed"], false);
    bench.clock.advance(60 * MINUTE);
    shout(&["it_1", "it_3"]).await.expect("outcome_unknown");
    assert_eq!(bench.audited().await, ["outcome_unknown", "partly_done", "ok", "already_loud"]);
}

#[tokio::test]
async fn a_run_that_was_given_up_on_does_not_revive_its_token() {
    let (bench, lab) = Bench::open().await;
    let preview = lab.call("send", json!({"how": "wait_and_refuse"})).await.ok();
    let give_up = async {
        until(async || bench.runs() == 1).await;
        sqlx::query("UPDATE mcp_operations SET state = 'unknown'").execute(&bench.lab.pool).await.unwrap();
        bench.lab.gate.add_permits(1);
    };
    tokio::join!(lab.confirm(&preview), give_up).0.expect("refused");
    lab.confirm(&preview).await.expect("token_expired");
}
