//! A write is a success only if it is known to have happened.

use serde_json::{Value, json};

use crate::{scripted::*, support::*};

const TOOLS: &str = "entities:
  Lamp: {prefix: lamp, id: {id: integer}, fields: {watts: integer, room: {type: string, optional: true}}, http: {load: 'GET /lamps/{id}', revision: ETag}}
tools:
  get_lamp: {effect: read, target: Lamp, http: 'GET /lamps/{lamp}'}
  set_lamp: {effect: silent_write, updates: Lamp, input: {watts: integer}, http: 'PATCH /lamps/{lamp}'}
  drop_lamp: {effect: delete, target: Lamp, http: 'DELETE /lamps/{lamp}'}
  add_lamp: {effect: silent_write, creates: Lamp, input: {n: integer}, http: POST /lamps}
  order_lamp: {effect: silent_write, creates: Lamp, input: {n: integer}, http: {call: POST /orders, result: lampID}}
  ring: {effect: silent_write, input: {n: integer}, http: POST /bell}
  queue: {effect: silent_write, input: {n: integer}, output: {job: {type: integer, optional: true}}, http: POST /queue}
  rewire:
    effect: silent_write
    timeout: 2s
    input: {n: integer}
    output: {state: string}
    http: {call: POST /wires, wait: {call: 'GET /jobs/{job.id}', state: state, done: [over], failed: [lost]}}
  repaint: {effect: silent_write, input: {n: {type: integer, optional: true}}, http: {call: POST /paint, wait: {}}}
  reboot: {effect: silent_write, input: {id: integer}, http: {call: 'POST /vms/{id}', wait: {call: 'GET /jobs/{id}', state: state, done: [over]}}}
  build_lamp: {effect: silent_write, creates: Lamp, http: {call: POST /lamps, wait: {}}}
";

fn lamp(etag: &str) -> Reply {
    reply(200, &[&format!("etag: {etag}")], json!({"id": 1, "watts": 40, "room": "hall"}))
}

#[tokio::test]
async fn a_status_alone_does_not_make_a_success() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    let page = || reply(200, &["content-type: text/html"], "\n<form>Sign in</form>");
    let cases = [
        ("ring", vec![page()], "outcome_unknown"),
        ("ring", vec![reply(303, &["location: /login"], ""), page()], "outcome_unknown"),
        ("ring", vec![reply(303, &["location: /login"], ""), reply(401, &[], "")], "outcome_unknown"),
        ("ring", vec![ok(json!({"success": false}))], "outcome_unknown"),
        ("ring", vec![ok(json!({"errors": ["No."]}))], "outcome_unknown"),
        ("ring", vec![reply(408, &[], "")], "outcome_unknown"),
        ("ring", vec![reply(499, &[], "")], "outcome_unknown"),
        ("ring", vec![reply(403, &["retry-after: 9"], "")], "rate_limited"),
        ("queue", vec![ok(json!({"message": "Please sign in."}))], "outcome_unknown"),
        ("queue", vec![ok(json!({"job": null, "error": "full"}))], "outcome_unknown"),
        ("add_lamp", vec![ok(json!({"status": "busy"}))], "outcome_unknown"),
        ("ring", vec![ok(json!({"jsonrpc": "2.0", "id": 1, "error": {"code": 7}}))], "outcome_unknown"),
        ("add_lamp", vec![ok(json!({"id": 1, "success": false, "error": "taken"}))], "outcome_unknown"),
        ("ring", vec![ok(json!({"success": true, "error": "none"}))], "ok"),
        ("ring", vec![reply(201, &[], json!({"build": 5, "success": false}))], "ok"),
        // Flask and Express call any text HTML.
        ("ring", vec![reply(200, &["content-type: text/html"], "OK")], "ok"),
        ("ring", vec![ok(json!({"errors": []}))], "ok"),
        ("queue", vec![reply(204, &[], "")], "ok"),
    ];
    for (n, (tool, replies, outcome)) in cases.iter().enumerate() {
        front.api.will(replies.clone());
        client.call(tool, json!({"n": n})).await.expect(outcome);
    }
    assert_eq!(front.audited().await, cases.map(|(.., outcome)| outcome));
}

#[tokio::test]
async fn what_is_accepted_is_not_yet_done() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    front.api.otherwise(
        |seen| if seen.line.starts_with("GET") { lamp("\"a\"") } else { reply(202, &[], json!({"job": 7})) },
    );
    let version = client.call("get_lamp", json!({"lamp": "lamp_1"})).await.ok()["lamp"]["version"].clone();
    let set = client.call("set_lamp", json!({"lamp": "lamp_1", "version": version, "watts": 60})).await.ok();
    let dropped = client.confirm(&client.call("drop_lamp", json!({"lamp": "lamp_1"})).await).await.ok();
    for result in [&*set, &dropped["result"]] {
        assert!(result.as_object().unwrap().keys().eq(["not_yet_done"]), "{result}");
    }
    let queued = client.call("queue", json!({"n": 1})).await.ok();
    assert!(queued.text().starts_with(r#"{"not_yet_done":"#) && queued["job"] == 7);
    let replay = client.call("queue", json!({"n": 1})).await.ok();
    for (tool, answer) in [("set_lamp", &set), ("queue", &queued), ("queue", &replay)] {
        let tools = client.tools().await;
        assert!(jsonschema::is_valid(&tools.iter().find(|it| it["name"] == tool).unwrap()["outputSchema"], answer));
    }
    assert_eq!(front.audited().await, ["accepted"; 3]);
    assert_eq!(client.call("list_recent_changes", json!({})).await.ok()["items"][0]["outcome"], "accepted");
}

#[tokio::test]
async fn a_binding_waits_for_its_job() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    let (begun, state) = (|| reply(202, &[], json!({"job": {"id": 7}})), |state| ok(json!({"state": state})));
    front.api.will([begun(), state("busy"), state("over")]);
    assert_eq!(*client.call("rewire", json!({"n": 1})).await.ok(), json!({"state": "over"}));
    assert_eq!(front.api.lines(), ["POST /wires", "GET /jobs/7", "GET /jobs/7"]);

    front.api.will([begun(), state("lost")]);
    assert_mentions(client.call("rewire", json!({"n": 2})).await.expect("upstream_refused").text(), "lost");
    front.api.will([begun()]);
    front.api.otherwise(move |_| state("busy"));
    assert!(client.call("rewire", json!({"n": 3})).await.ok()["not_yet_done"].is_string());

    front.api.will([reply(202, &["location: /paint/1"], ""), reply(202, &[], ""), reply(200, &[], "")]);
    assert_eq!(*client.call("repaint", json!({})).await.ok(), json!({}));
    assert_eq!(front.audited().await, ["ok", "partly_done", "accepted", "ok"]);
}

#[tokio::test]
async fn a_weak_etag_is_a_conflict_only_if_the_record_has_changed() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    front.api.otherwise(|_| lamp("W/\"a\""));
    let version = client.call("get_lamp", json!({"lamp": "lamp_1"})).await.ok()["lamp"]["version"].clone();
    for (watts, present, outcome, writes) in [(1, "W/\"a\"", "ok", 2), (2, "W/\"b\"", "conflict", 1)] {
        front.api.will([lamp("W/\"a\""), reply(412, &[], ""), lamp(present)]);
        client.call("set_lamp", json!({"lamp": "lamp_1", "version": version, "watts": watts})).await.expect(outcome);
        let sent: Vec<_> = front.api.seen().into_iter().filter(|seen| seen.line.starts_with("PATCH")).collect();
        let conditions: Vec<_> = sent.iter().map(|seen| seen.header("if-match")).collect();
        assert_eq!(conditions, [Some("W/\"a\""), None][..writes]);
    }
}

#[tokio::test]
async fn a_create_that_is_answered_with_only_an_id_shows_the_record() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    front.api.otherwise(|_| lamp("\"a\""));
    let answers = [
        ("add_lamp", ok(json!({"id": 1}))),
        ("add_lamp", reply(201, &["location: /lamps/1"], "")),
        ("add_lamp", reply(201, &["location: /lamps/1", "content-type: text/plain"], "Created")),
        ("order_lamp", ok(json!({"lampID": "1"}))),
    ];
    for (n, (tool, answer)) in answers.into_iter().enumerate() {
        front.api.will([answer]);
        let made: Value = client.call(tool, json!({"n": n})).await.ok()["lamp"].clone();
        assert_eq!((&made["handle"], &made["room"]), (&json!("lamp_1"), &json!("hall")), "{n}");
    }
}

#[tokio::test]
async fn a_job_is_not_taken_for_the_record_and_its_failure_is_no_success() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    let begun = || reply(202, &["location: /jobs/1"], json!({"id": 1}));
    front.api.will([begun(), ok(json!({"id": 1}))]);
    assert!(client.call("build_lamp", json!({})).await.ok()["result_omitted"].is_string());
    front.api.will([begun(), ok(json!({"state": "over"}))]);
    client.call("reboot", json!({"id": 3})).await.ok();
    assert_eq!(front.api.lines(), ["POST /lamps", "GET /jobs/1", "POST /vms/3", "GET /jobs/1"]);
    front.api.will([begun(), ok(json!({"ok": false, "error": "No paint."}))]);
    client.call("repaint", json!({})).await.expect("upstream_refused");
}

#[tokio::test]
async fn an_update_that_is_answered_strangely_and_changes_nothing_is_no_success() {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let (_server, client) = front.serve().await;
    front.api.otherwise(
        |seen| if seen.line.starts_with("GET") { lamp("\"a\"") } else { ok(json!({"message": "Sign in."})) },
    );
    let version = client.call("get_lamp", json!({"lamp": "lamp_1"})).await.ok()["lamp"]["version"].clone();
    client.call("set_lamp", json!({"lamp": "lamp_1", "version": version, "watts": 60})).await.expect("outcome_unknown");
}
