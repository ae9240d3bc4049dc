//! Real processes: stdout, the log, the operator's commands, and one local user.

use std::process::Stdio;

use serde_json::json;
use tempfile::TempDir;

use crate::support::*;

/// Makes calls that print, fail and panic, and returns the log.
async fn log_of_lab(flags: &[&str]) -> String {
    let folder = TempDir::new().unwrap();
    let (child, lab) = spawn(lab_command(folder.path()).args(flags).stderr(Stdio::piped())).await;
    // The client hangs up on any line that is not JSON.
    lab.call("slow_write", json!({"how": "print", "word": "hunter2"})).await.ok();
    let failed = lab.call("slow_write", json!({"how": "fail", "word": "hunter2"})).await.expect("internal");
    lab.call("slow_write", json!({"how": "panic", "word": "hunter2"})).await.expect("internal");
    drop(lab);
    let output = child.wait_with_output().await.unwrap();
    assert!(output.status.success());
    let log = String::from_utf8(output.stderr).unwrap();
    assert_mentions(&log, failed["error"]["details"]["correlation_id"].as_str().unwrap());
    log
}

#[cfg(unix)]
#[tokio::test]
async fn stdout_is_only_protocol_and_the_log_quotes_no_argument() {
    let log = log_of_lab(&["--log", "trace"]).await;
    for part in ["a stray line", "std::io::error::Error", "panic", "tests/src/lib.rs:"] {
        assert_mentions(&log, part);
    }
    assert!(!log.contains("hunter2"), "{log}");
    assert_mentions(log_of_lab(&["--log-error-messages"]).await, "panicked on hunter2");
}

#[tokio::test]
async fn a_server_without_its_token_or_database_says_so() {
    let program = Program::install().await;
    for (variable, value, message) in [
        ("MCP_TOKEN", "", "needs a token in MCP_TOKEN"),
        ("MCP_TOKEN", "mcp_wrong", "not valid"),
        ("DATABASE_URL", "sqlite:///no/such/folder/app.db", "cannot open the database"),
        ("MCP_RATE_LIMITS", "reads", "write reads=N"),
    ] {
        let output = program.command(&["serve"]).env(variable, value).output().await.unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        assert_mentions(String::from_utf8_lossy(&output.stderr), message);
    }
    assert!(program.run(&["serve"]).await.status.success());
}

#[tokio::test]
async fn the_operators_commands_bite_in_a_running_server() {
    let program = Program::install().await;
    let (_server, agent) = program.serve().await;
    let after = async |command: &[&str]| {
        program.json(command).await;
        agent.preview_cancel(0).await
    };
    after(&["switch", "off", "--tenant", "acme"]).await.expect("unavailable");
    assert_eq!(program.json(&["switch", "status"]).await, json!({"server_off": false, "tenants_off": ["acme"]}));
    program.json(&["switch", "on", "--tenant", "acme"]).await;
    after(&["role", "acme", "owner", "viewer"]).await.expect("permission_denied");
    let rejected = after(&["role", "acme", "owner", "owner"]).await.ok();

    let pending = async || program.json(&["pending", "list"]).await[0]["id"].as_str().unwrap().to_owned();
    let approved = after(&["pending", "reject", &pending().await]).await.ok();
    agent.confirm(&rejected).await.expect("rejected");
    program.json(&["pending", "approve", &pending().await]).await;
    agent.confirm(&approved).await.ok();
    assert_eq!(program.json(&["outbox"]).await.as_array().unwrap().len(), 1);
    assert_eq!(program.json(&["audit", "--limit", "1"]).await[0]["tool"], "cancel_booking");

    let id = program.json(&["token", "list", "--tenant", "acme"]).await[0]["id"].as_str().unwrap().to_owned();
    after(&["token", "limit", &id, "--effects", "read"]).await.expect("tool_disabled");
    after(&["token", "revoke", &id]).await.expect("permission_denied");

    let made =
        program.run(&["token", "create", "--tenant", "acme", "--person", "owner", "--toolsets", "operations"]).await;
    let token = String::from_utf8(made.stdout).unwrap();
    let (_server, client) = spawn(program.command(&["serve"]).env("MCP_TOKEN", token)).await;
    assert_eq!(client.tools().await.len(), 4);
}

#[tokio::test]
async fn settings_are_checked_at_start_typed_and_never_printed() {
    let folder = TempDir::new().unwrap();
    let mut command = lab_command(folder.path());
    let refused =
        command.env("LAB_KEY", " ").env("LAB_BENCHES", "hunter2").env("LAB_MODE", "hunter2").output().await.unwrap();
    let complaint = String::from_utf8(refused.stderr).unwrap();
    for part in [
        "LAB_KEY is not set: Opens nothing.",
        "LAB_BENCHES: its value is not of type",
        "LAB_MODE: its value is not one of",
    ] {
        assert_mentions(&complaint, part);
    }
    assert!(refused.status.code() == Some(2) && !complaint.contains("hunter2"));

    let shown =
        lab_command(folder.path()).env("SHOW_ENV", "1").env("LAB_MODE", "wild\r").output().await.unwrap().stdout;
    let expected = "Env { lab_key: Secret(..), lab_benches: 2, lab_mode: Some(Wild) }, a key of 7 bytes\n";
    assert_eq!(String::from_utf8(shown).unwrap(), expected);
}

#[tokio::test]
async fn the_switch_says_what_is_off_and_doubts_an_unknown_tenant() {
    let program = Program::install().await;
    let said = async |arguments: &[&str]| String::from_utf8(program.run(arguments).await.stderr).unwrap();
    assert_eq!(said(&["switch", "off", "--tenant", "acme"]).await, "Switched off now: \"acme\".\n");
    assert_mentions(said(&["switch", "off", "--tenant", "acmee"]).await, "check its spelling");
    assert_eq!(said(&["switch", "on"]).await, "Switched off now: \"acme\", \"acmee\".\n");
}

#[tokio::test]
async fn main_inside_a_runtime_names_the_remedy() {
    let folder = tempfile::TempDir::new().unwrap();
    let output = lab_command(folder.path()).env("CALL_MAIN", "1").arg("audit").output().await.unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_mentions(String::from_utf8_lossy(&output.stderr), "`.run().await`");
}

#[tokio::test]
async fn an_operator_s_command_refuses_a_misspelt_database_and_makes_none() {
    let folder = TempDir::new().unwrap();
    let program = Program::at(sqlite_url(folder.path()), folder).await;
    let misspelt = program.folder.path().join("ap.sqlite3");
    for command in [&["audit"][..], &["switch", "off"], &["token", "list"], &["pending", "list"]] {
        for (command, reason) in [
            (program.command(command).env("DATABASE_URL", format!("sqlite://{}", misspelt.display())), "must exist"),
            (notes_command(program.folder.path()).args(command).env("MCP_LEDGER", &misspelt), "no ledger at"),
        ] {
            let output = command.output().await.unwrap();
            assert_eq!((output.status.code(), output.stdout.len(), misspelt.exists()), (Some(2), 0, false));
            assert_mentions(String::from_utf8_lossy(&output.stderr), reason);
        }
    }
    // A database that exists, but is another program's.
    let url = mcp_runtime::testing::sql::new_database(&program.folder.path().join("")).await.unwrap();
    let other = url.replace("app.sqlite3", "other.sqlite3");
    booking::App::open(&other).await.unwrap();
    let output = program.command(&["audit"]).env("DATABASE_URL", other).output().await.unwrap();
    assert_mentions(String::from_utf8_lossy(&output.stderr), "no server has ever used this database");
}
