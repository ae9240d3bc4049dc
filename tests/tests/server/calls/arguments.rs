//! Mending, then validation against the advertised schema.

use serde_json::json;

use crate::{scripted::Front, support::*};

#[tokio::test]
async fn all_faults_come_at_once_with_the_nearest_name() {
    let (shop, agent) = Shop::open().await;
    let sent = json!({"custmer": agent.customer, "starts": "tomorrow", "price": 120, "note": "x".repeat(501)});
    let refusal = agent.call("create_booking", sent).await.expect("invalid_arguments");
    assert_eq!(fault_paths(&refusal), ["custmer", "customer", "note", "price", "starts"]);
    assert_mentions(refusal.text(), "did you mean `customer`?");
    assert_mentions(refusal.text(), "allowed: customer, starts, price");
    assert!(shop.writes().await.is_empty());
    agent.call("create_booking", with(agent.draft(0), json!({"note": "x".repeat(500)}))).await.ok();
}

#[tokio::test]
async fn each_constraint_holds_at_its_bound_and_refuses_past_it() {
    let (_bench, lab) = Bench::open().await;
    for (name, good, bad, path) in [
        ("count", json!(10), json!(11), "count"),
        ("count", json!(0), json!(-1), "count"),
        ("count", json!(1), json!(1.5), "count"),
        ("large", json!(9_007_199_254_740_991_i64), json!(9_007_199_254_740_992_i64), "large"),
        ("ratio", json!(0.25), json!(0), "ratio"),
        ("ratio", json!(0.5), json!(0.3), "ratio"),
        ("code", json!("EUR"), json!("EURO"), "code"),
        ("email", json!("a@example.com"), json!("a"), "email"),
        ("reaction", json!("+1"), json!("1"), "reaction"),
        ("reaction", json!("東京"), json!("京都"), "reaction"),
        ("tags", json!(["a", "b"]), json!(["a", "b", "c"]), "tags"),
        ("tags", json!(["a"]), json!(["a", "a"]), "tags"),
        ("scores", json!({"a": 1}), json!({"a": "one"}), "scores.a"),
        ("even", json!(2), json!(3), "even"),
        ("day", json!("2024-02-29"), json!("2025-02-29"), "day"),
        ("perPage", json!(5), json!([5]), "perPage"),
        ("either", json!(5), json!(true), "either"),
        (
            "tree",
            json!({"label": "a", "children": []}),
            json!({"label": "a", "children": [{}]}),
            "tree.children[0].label",
        ),
    ] {
        assert_eq!(lab.call("echo", json!({name: good})).await.ok()["values"][name], good);
        assert_eq!(fault_paths(&lab.call("echo", json!({name: bad})).await), [path]);
    }
}

#[tokio::test]
async fn what_clients_are_known_to_send_is_mended() {
    let (_bench, lab) = Bench::open().await;
    let sent = json!({
        "count": "3", "large": 3.0, "flag": "true", "tags": "[\"a\"]", "scores": "{\"a\": \"1\"}",
        "code": "", "at": "", "email": null, "text": "", "client_trace": "abc",
    });
    let expected = json!({"count": 3, "large": 3, "flag": true, "tags": ["a"], "scores": {"a": 1}, "text": ""});
    assert_eq!(lab.call("echo", sent).await.ok()["values"], expected);
    for lossy in [json!({"count": "3 apples"}), json!({"flag": "yes"}), json!({"flag": 1}), json!({"text": 3})] {
        lab.call("echo", lossy).await.expect("invalid_arguments");
    }
}

#[tokio::test]
async fn a_write_names_what_was_dropped_and_null_can_clear() {
    let (_shop, agent) = Shop::open().await;
    let created = agent.call("create_booking", with(agent.draft(0), json!({"note": null}))).await.ok();
    assert_eq!(created["dropped_arguments"], json!(["note"]));

    agent.call("update_booking", agent.edit(0, "ladder").await).await.ok();
    let mut assign = with(agent.edit(0, "").await, json!({"technician": agent.technician}));
    assign.as_object_mut().unwrap().remove("note");
    assert_eq!(agent.call("update_booking", assign).await.ok()["booking"]["note"], "ladder");
    let cleared = agent.call("update_booking", with(agent.edit(0, "").await, json!({"note": null}))).await.ok();
    assert_eq!((cleared["booking"].get("note"), cleared.get("dropped_arguments")), (None, None));
}

#[tokio::test]
async fn the_handler_sees_absent_null_and_the_branch_whose_schema_fits() {
    let (_bench, lab) = Bench::open().await;
    for (sent, seen) in [
        (json!({}), "cleared: None"),
        (json!({"cleared": null}), "cleared: Some(None)"),
        (json!({"anything": null}), "anything: Some(Null)"),
        (json!({"either": "abc"}), "Short(\"abc\")"),
        (json!({"either": "abcd"}), "Long(\"abcd\")"),
        (json!({"either": "12"}), "Short(\"12\")"),
        (json!({"either": 12}), "Integer(12)"),
        (json!({"reaction": "-1"}), "Minus1"),
    ] {
        assert_mentions(lab.call("echo", sent).await.ok()["seen"].as_str().unwrap(), seen);
    }
}

#[tokio::test]
async fn a_branch_that_fits_only_before_normalising_is_refused() {
    let (_bench, lab) = Bench::open().await;
    lab.call("echo", json!({"times": ["2030-01-07T10:00Z", "2030-01-07T11:00Z"]})).await.ok();
    let refusal = lab.call("echo", json!({"times": ["2030-01-07T10:00Z", "2030-01-07T11:00+01:00"]})).await;
    assert_eq!(fault_paths(&refusal), ["times"]);
}

const UNIONS: &str = "
spec: 1
server: unions
tools:
  pay:
    effect: read
    input:
      limit: {optional: true, anyOf: [integer, {enum: [none]}, {enum: [usual, most]}]}
      by:
        optional: true
        tag: kind
        anyOf:
          - {properties: {kind: {type: string, const: cash}}}
          - {properties: {kind: {type: string, const: card}, number: string, month: integer, year: integer}}
      to:
        optional: true
        anyOf:
          - {properties: {at: {enum: [home, work]}}}
          - {properties: {at: {enum: [shop]}, name: string, till: integer}}
          - {properties: {at: {enum: [locker]}, size: {enum: [small, large]}}}
      when: {type: string, format: time, optional: true}
";

#[tokio::test]
async fn a_fault_in_a_union_leads_to_the_branch_that_was_meant() {
    let front = Front::with(UNIONS).await;
    let (_server, client) = spawn(&mut front.command(&["mock"])).await;
    for (sent, paths, message) in [
        (json!({"by": {"kind": "card"}}), &["by.month", "by.number", "by.year"][..], "this is required"),
        (json!({"by": {"kind": "cart"}}), &["by.kind"], "(did you mean `card`?); allowed: cash, card"),
        (json!({"by": "card"}), &["by"], "`by`: the value is not of type \"object\"."),
        (json!({"to": {"at": "shop"}}), &["to.name", "to.till"], "this is required"),
        (json!({"to": {"at": "locker", "size": "big"}}), &["to.size"], "allowed: small, large"),
        (json!({"when": "10:30:00"}), &["when"], "such as 10:30:00Z"),
        (json!({"limit": "all"}), &["limit"], "\"integer\", and is an unknown value; allowed: none, usual, most"),
    ] {
        let refusal = client.call("pay", sent).await.expect("invalid_arguments");
        assert_eq!(fault_paths(&refusal), paths);
        assert_mentions(refusal.text(), message);
    }
}
