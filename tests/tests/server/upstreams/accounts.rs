//! What a bound server on the default ledger keeps, when it is started in another way.

#![cfg(target_os = "linux")]

use mcp_runtime::testing::Era;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::{person::alone, scripted::*, support::*};

const TOOLS: &str = "tools:
  charge: {effect: silent_write, input: {cents: integer}, http: POST /charges}
  void: {effect: delete, approval: confirm, http: DELETE /charges}
";

async fn open() -> Front {
    let front = Front::with(&(HEAD.replace("API_URL: string", "PATH: string, API_URL: string") + TOOLS)).await;
    front.api.otherwise(|_| ok(json!({})));
    front
}

fn command(front: &Front, arguments: &[&str]) -> Command {
    let mut command = front.command(&["--specs", front.folder.path().join("specs").to_str().unwrap()]);
    command.args(arguments).env_remove("MCP_LEDGER").env("XDG_DATA_HOME", front.folder.path()).env("PATH", "/bin");
    command
}

#[tokio::test]
async fn a_key_outlives_a_new_secret_path_or_folder_but_not_a_new_address() {
    let (front, other, elsewhere) = (open().await, open().await, TempDir::new().unwrap());
    let charge = async |command: &mut Command| {
        let (_server, client) = spawn(command).await;
        let answer = client.call("charge", json!({"cents": 7, "idempotency_key": "order-1"})).await;
        if answer["replayed"] == true { "replayed".to_owned() } else { answer.outcome().to_owned() }
    };
    let serve = || command(&front, &["serve"]);
    assert_eq!(charge(&mut serve()).await, "ok");
    assert_eq!(charge(serve().env("PATH", "/opt/bin")).await, "replayed");
    assert_eq!(charge(serve().current_dir(&elsewhere)).await, "replayed");
    assert_eq!(charge(serve().env("API_URL", format!("{}/", front.api.origin))).await, "replayed");
    assert_eq!(charge(serve().env("API_TOKEN", "a-rotated-secret")).await, "ambiguous_repeat");
    assert_eq!(charge(serve().env("API_URL", &other.api.origin)).await, "ok");
    assert_eq!((front.api.seen().len(), other.api.seen().len()), (1, 1));
}

#[tokio::test]
async fn a_rejection_outlives_a_new_secret_and_a_preview_does_not() {
    let front = open().await;
    let (_server, first) = spawn(&mut command(&front, &["serve"])).await;
    let preview = first.call("void", json!({})).await.ok();
    let (_server, rotated) =
        spawn_as(command(&front, &["serve"]).env("API_TOKEN", "a-rotated-secret"), alone(Era::Session)).await;
    rotated.confirm(&preview).await.expect("invalid_token");

    let listed = command(&front, &["serve", "pending", "list"]).output().await.unwrap();
    let id = serde_json::from_slice::<Value>(&listed.stdout).unwrap()[0]["id"].as_str().unwrap().to_owned();
    assert!(command(&front, &["serve", "pending", "reject", &id]).output().await.unwrap().status.success());
    rotated.confirm(&rotated.call("void", json!({})).await).await.expect("approval_required");
    assert!(front.api.seen().is_empty());
}

#[tokio::test]
async fn two_projects_share_no_preview_whatever_their_ledger() {
    let (work, home) = (open().await, open().await);
    // The address is in each spec, where no variable shows it.
    for front in [&work, &home] {
        let spec = front.folder.path().join("specs/spec.yaml");
        let text = std::fs::read_to_string(&spec).unwrap().replace("{API_URL}", &front.api.origin);
        std::fs::write(spec, text).unwrap();
    }
    for ledger in [None, Some(work.folder.path().join("named.sqlite3"))] {
        let start = async |front: &Front| {
            let mut command = command(front, &["serve"]);
            command.current_dir("/").env("API_URL", "same").env("XDG_DATA_HOME", work.folder.path());
            spawn_as(command.envs(ledger.iter().map(|it| ("MCP_LEDGER", it))), alone(Era::Session)).await
        };
        let ((_a, at_work), (_b, at_home)) = (start(&work).await, start(&home).await);
        let preview = at_work.call("void", json!({})).await.ok();
        at_home.confirm(&preview).await.expect("invalid_token");
        at_work.confirm(&preview).await.ok();
        assert_eq!((work.api.seen().len(), home.api.seen().len()), (1, 0));
    }
}

#[tokio::test]
async fn the_kill_switch_reaches_a_server_that_a_host_started() {
    let front = open().await;
    let switched = command(&front, &["serve", "switch", "off"]).output().await.unwrap();
    assert_mentions(String::from_utf8_lossy(&switched.stderr), "mcp-runtime/api.sqlite3");
    let config = command(&front, &["config", "claude-desktop"]).output().await.unwrap().stdout;
    let config = serde_json::from_slice::<Value>(&config).unwrap()["mcpServers"]["api"].take();

    let (mut host, home) = (Command::new(config["command"].as_str().unwrap()), TempDir::new().unwrap());
    host.args(config["args"].as_array().unwrap().iter().filter_map(Value::as_str)).env_clear();
    host.envs(config["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    host.env("HOME", home.path()).env("API_URL", &front.api.origin);
    assert_mentions(String::from_utf8_lossy(&host.output().await.unwrap().stderr), "API_TOKEN is not set");
    let (_server, client) = spawn(host.env("API_TOKEN", SECRET).env("PATH", "/bin")).await;
    client.call("charge", json!({"cents": 1})).await.expect("unavailable");
    assert!(front.api.seen().is_empty());
}
