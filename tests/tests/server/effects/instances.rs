//! Whose previews and replays are whose, and for how long a replay is true.

use std::{path::Path, process::Stdio};

use mcp_runtime::testing::{Client, sql::new_database};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::*;

/// Whether the call was a replay.
async fn add(notes: &Client, arguments: Value) -> bool {
    notes.call("add_note", with(json!({"text": "milk"}), arguments)).await.ok()["replayed"] == true
}

async fn listed(notes: &Client) -> Value {
    notes.call("list_notes", json!({})).await.ok()["notes"].clone()
}

/// A server with notes of its own in `folder`, on the default ledger of a user whose data folder is `data`.
fn beside(folder: &TempDir, data: &Path) -> Command {
    let mut command = notes_command(folder.path());
    command.env("XDG_DATA_HOME", data);
    command
}

#[tokio::test]
async fn one_local_user_is_one_connection_across_restarts() {
    let home = TempDir::new().unwrap();
    let (mut server, notes) = spawn(&mut notes_command(home.path())).await;
    assert!(!add(&notes, json!({})).await);
    let preview = notes.call("clear_notes", json!({})).await.ok();
    server.kill().await.unwrap();

    let (_server, notes) = spawn(&mut notes_command(home.path())).await;
    assert!(add(&notes, json!({})).await);
    assert_eq!(listed(&notes).await, json!(["milk"]));
    notes.confirm(&preview).await.ok();
    assert_eq!(listed(&notes).await, json!([]));
    #[cfg(target_os = "linux")]
    assert!(home.path().join(".local/share/mcp-runtime/notes.sqlite3").exists());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn servers_in_two_folders_share_nothing_and_each_keeps_its_own() {
    let [data, a, b] = [(); 3].map(|()| TempDir::new().unwrap());
    let ((_a, first), (mut child, second)) =
        (spawn(&mut beside(&a, data.path())).await, spawn(&mut beside(&b, data.path())).await);
    for key in [json!({}), json!({"text": "tea", "idempotency_key": "one"})] {
        assert!(!add(&first, key.clone()).await && !add(&second, key).await);
    }
    second.confirm(&first.call("clear_notes", json!({})).await.ok()).await.expect("invalid_token");
    let preview = second.call("clear_notes", json!({})).await.ok();
    first.confirm(&preview).await.expect("invalid_token");
    assert_eq!(listed(&second).await, json!(["tea", "milk"]));
    child.kill().await.unwrap();

    let (_b, second) = spawn(&mut beside(&b, data.path())).await;
    assert!(add(&second, json!({"text": "tea", "idempotency_key": "one"})).await);
    second.confirm(&preview).await.ok();
    assert_eq!([listed(&first).await, listed(&second).await], [json!(["tea", "milk"]), json!([])]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_setting_names_the_instance() {
    let [data, a, b] = [(); 3].map(|()| TempDir::new().unwrap());
    let url = new_database(data.path()).await.unwrap();
    for ledger in [None, Some(&url)] {
        for (folder, instance, is_replay) in [(&a, "work", false), (&b, "work", true), (&a, "home", false)] {
            let mut command = beside(folder, data.path());
            command.env("MCP_INSTANCE", instance).envs(ledger.map(|url| ("MCP_LEDGER", url)));
            let (_server, notes) = spawn(&mut command).await;
            assert_eq!(add(&notes, json!({})).await, is_replay, "{instance} on {ledger:?}");
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_readme_s_server_runs_in_a_folder_that_cannot_be_written() {
    let home = TempDir::new().unwrap();
    let (_server, notes) = spawn(notes_command(home.path()).current_dir("/proc")).await;
    add(&notes, json!({})).await;
    assert_eq!(listed(&notes).await, json!(["milk"]));
}

#[tokio::test]
async fn a_replay_does_not_vouch_for_what_the_connection_has_deleted() {
    let home = TempDir::new().unwrap();
    let url = new_database(home.path()).await.unwrap();
    let (_server, notes) = spawn(notes_command(home.path()).env("MCP_LEDGER", url)).await;
    let keyed = json!({"text": "tea", "idempotency_key": "one"});
    add(&notes, json!({})).await;
    add(&notes, keyed.clone()).await;
    notes.confirm(&notes.call("clear_notes", json!({})).await).await.ok();
    notes.call("add_note", json!({"text": "milk"})).await.expect("ambiguous_repeat");
    // A key says that this is the very same call.
    assert!(notes.call("add_note", keyed).await.ok().text().starts_with(r#"{"replay_hint":"Nothing ran now."#));
    assert!(!add(&notes, json!({"idempotency_key": "two"})).await && add(&notes, json!({})).await);
    assert_eq!(listed(&notes).await, json!(["milk"]));
}

#[tokio::test]
async fn an_embedded_server_honours_the_variables_or_says_that_it_does_not() {
    let shared = TempDir::new().unwrap();
    let url = new_database(shared.path()).await.unwrap();
    for is_replay in [false, true] {
        let folder = TempDir::new().unwrap();
        let mut command = lab_command(folder.path());
        command.current_dir(folder.path()).env("HOME", folder.path()).env_remove("XDG_DATA_HOME");
        command.env("EMBED_NOTES", "1").env("MCP_LEDGER", &url).env("MCP_RATE_LIMITS", "reads=1").env("MCP_HTTP", "0");
        let (child, notes) = spawn(command.stderr(Stdio::piped())).await;
        assert_eq!(add(&notes, json!({"idempotency_key": "one"})).await, is_replay);
        listed(&notes).await;
        notes.call("list_notes", json!({})).await.expect("rate_limited");
        drop(notes);
        let said = child.wait_with_output().await.unwrap().stderr;
        assert_mentions(String::from_utf8_lossy(&said), "MCP_HTTP is ignored");
    }
}
