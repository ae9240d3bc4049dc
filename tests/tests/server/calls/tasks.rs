//! Long work.

use std::process::Stdio;

use mcp_runtime::testing::{Answer, Client, Era, Profile};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{person::ticked, support::*};

fn polling() -> Profile {
    let offers = json!({"elicitation": {}, "extensions": {"io.modelcontextprotocol/tasks": {}}});
    Era::Stateless.offering(offers).answering(|_| ticked())
}

fn task_of(answer: Answer) -> Value {
    let result = &answer.reply()["result"];
    assert_eq!([&result["resultType"], &result["status"]], ["task", "working"], "{answer:?}");
    json!({"taskId": result["taskId"]})
}

async fn get(client: &Client, task: &Value) -> Value {
    client.request("tasks/get", task.clone()).await.reply()["result"].clone()
}

async fn ended(client: &Client, task: &Value) -> Value {
    until(async || get(client, task).await["status"] != "working").await;
    get(client, task).await
}

#[tokio::test]
async fn a_task_outlasts_a_client_s_time_out_and_is_its_connection_s_on_any_replica() {
    let (bench, _) = Bench::open().await;
    let replica =
        bench.clock.drive(lab_tools::server(bench.lab.clone())).root(bench.folder.path()).start().await.unwrap();
    let connect = async |server, token| Client::connect(server, Some(token), polling()).await.unwrap();
    let (elsewhere, stranger) = (connect(&replica, "key-paid").await, connect(&bench.server, "key-other").await);
    for tool in ["crunch", "grind", "blast"] {
        let first = connect(&bench.server, "key-paid").await;
        let answer = first.call(tool, json!({"wait": true})).await;
        let task = task_of(if answer.is_preview() { first.confirm(&answer).await } else { answer });
        drop(first);
        bench.clock.advance(2 * MINUTE);
        until(async || get(&elsewhere, &task).await["statusMessage"] == "Toiling (2 of 3)").await;
        for method in ["tasks/get", "tasks/cancel"] {
            assert_eq!(stranger.request(method, task.clone()).await.reply()["error"]["code"], -32602);
        }
        bench.lab.gate.add_permits(1);
        let done = ended(&elsewhere, &task).await;
        assert_eq!((&done["status"], &done["result"]["isError"]), (&json!("completed"), &json!(false)), "{done}");
        assert_mentions(&done["result"]["structuredContent"], &format!("\"runs\":{}", bench.runs()));
        bench.clock.advance(DAY);
        elsewhere.request("tasks/get", task).await.expect("protocol_error");
    }
    assert_eq!(bench.audited().await, ["ok"; 3], "two writes and an approval");
}

#[tokio::test]
async fn a_cancelled_task_stops_and_frees_its_place_and_its_claim() {
    let (bench, plain) = Bench::configured(|builder| builder.capacity("tasks=1".parse().unwrap())).await;
    let lab = Client::connect(&bench.server, Some("key-paid"), polling()).await.unwrap();
    for tool in ["crunch", "grind", "grind"] {
        let mut task = Value::Null;
        until(async || {
            task = lab.call(tool, json!({"wait": true})).await.reply()["result"]["taskId"].clone();
            task.is_string()
        })
        .await;
        let task = json!({"taskId": task});
        lab.call("crunch", json!({})).await.expect("unavailable");
        lab.request("tasks/cancel", task.clone()).await.ok();
        assert_eq!(ended(&lab, &task).await["status"], "cancelled");
    }
    assert!(
        plain.call("grind", json!({})).await.ok()["runs"].is_number(),
        "a client without tasks gets an ordinary call"
    );
    lab.call("grind", json!({"wait": "perhaps"})).await.expect("invalid_arguments");
}

#[tokio::test]
async fn after_a_restart_a_task_has_failed_and_its_write_does_not_run_again() {
    let folder = TempDir::new().unwrap();
    let start = async || {
        let mut command = lab_command(folder.path());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        (Client::over(child.stdout.take().unwrap(), child.stdin.take().unwrap(), polling()).await.unwrap(), child)
    };
    let (lab, mut child) = start().await;
    let [finished, cut] = [false, true].map(|wait| json!({"wait": wait}));
    let (finished, running) =
        (task_of(lab.call("grind", finished).await), task_of(lab.call("grind", cut.clone()).await));
    until(async || get(&lab, &running).await["statusMessage"].is_string()).await;
    ended(&lab, &finished).await;
    child.kill().await.unwrap();

    let (lab, _child) = start().await;
    assert_eq!(get(&lab, &finished).await["status"], "completed");
    let failed = ended(&lab, &running).await;
    assert_eq!([&failed["status"], &failed["error"]["data"]["error"]["code"]], ["failed", "outcome_unknown"]);
    let again = ended(&lab, &task_of(lab.call("grind", cut).await)).await;
    assert_eq!(again["result"]["structuredContent"]["error"]["code"], "outcome_unknown");
}
