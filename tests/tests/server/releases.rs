//! A ledger that a released `booking` wrote opens whole in today's. `tests/releases/run` builds that program.

use std::collections::BTreeMap;

use mcp_runtime::testing::{Answer, sql};
use serde_json::{Value, json};
use sqlx::AnyPool;
use tempfile::TempDir;

use crate::support::*;

/// What the operator's commands print.
async fn listings(program: &Program) -> Value {
    let mut printed = json!({});
    for command in [&["token", "list"][..], &["switch", "status"], &["pending", "list"], &["audit"], &["outbox"]] {
        printed[command[0]] = program.json(command).await;
    }
    printed
}

/// Every row of the ledger's tables, but for the version, which a migration raises.
async fn stored(pool: &AnyPool) -> Value {
    let mut tables = BTreeMap::new();
    for query in [
        "SELECT secret FROM mcp_ledger",
        "SELECT * FROM mcp_connections ORDER BY id",
        "SELECT * FROM mcp_switches ORDER BY tenant",
        "SELECT * FROM mcp_operations ORDER BY id",
        "SELECT * FROM mcp_pending ORDER BY id",
        "SELECT * FROM mcp_audit ORDER BY sequence",
    ] {
        let rows = sql::rows(pool, query)().await.unwrap();
        assert!(!rows.is_empty(), "{query}");
        tables.insert(query, rows);
    }
    json!(tables)
}

/// A later release may add fields and columns, but must keep those that were there.
#[track_caller]
fn assert_kept(before: &Value, after: &Value, at: &str) {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            for (key, value) in before {
                assert!(after.contains_key(key), "{at}/{key} is gone");
                assert_kept(value, &after[key], &format!("{at}/{key}"));
            }
        }
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
            before.iter().zip(after).for_each(|(before, after)| assert_kept(before, after, at));
        }
        _ => assert_eq!(before, after, "{at}"),
    }
}

async fn token(program: &Program, flags: &[&str]) -> String {
    let output = program.run(&[&["token", "create", "--person", "owner"], flags].concat()).await;
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

async fn call_as(program: &Program, token: &str, tool: &str, arguments: Value) -> Answer {
    let (_server, client) = spawn(program.command(&["serve"]).env("MCP_TOKEN", token)).await;
    client.call(tool, arguments).await
}

#[tokio::test]
#[ignore = "tests/releases/run builds the released program, and runs this"]
async fn a_released_ledger_opens_whole() {
    let folder = TempDir::new().unwrap();
    let url = sql::new_database(folder.path()).await.unwrap();
    let released = std::env::var("MCP_TEST_RELEASED_BOOKING").unwrap();
    let released = Program::built_as(released, url, folder).await;

    let reader = token(&released, &["--tenant", "acme", "--effects", "read", "--label", "Reports"]).await;
    let narrow = token(&released, &["--tenant", "acme", "--toolsets", "default", "--permissions", "operations"]).await;
    let (revoked, stopped) =
        (token(&released, &["--tenant", "acme"]).await, token(&released, &["--tenant", "globex"]).await);
    released.json(&["token", "revoke", &revoked]).await;
    released.json(&["switch", "off", "--tenant", "globex", "--reason", "Unpaid"]).await;

    let (mut server, agent) = released.serve().await;
    let keyed = with(agent.draft(0), json!({"idempotency_key": "first"}));
    let created = agent.call("create_booking", keyed.clone()).await.ok();
    agent.call("create_booking", agent.draft(1)).await.ok();
    let cursor = agent.call("find_bookings", json!({"limit": 1})).await.ok()["next_cursor"].clone();
    let rejected = agent.preview_page("Rejected").await.ok();
    released.json(&["pending", "reject", released.json(&["pending", "list"]).await[0]["id"].as_str().unwrap()]).await;
    let used = agent.preview_page("Used").await.ok();
    agent.confirm(&used).await.ok();
    let open = agent.preview_cancel(0).await.ok();
    let changes = agent.call("list_recent_changes", json!({})).await.ok()["items"].as_array().unwrap().len();
    server.kill().await.unwrap();

    let pool: AnyPool = mcp_runtime::connect(&released.url).await.unwrap();
    let (printed, rows) = (listings(&released).await, stored(&pool).await);
    pool.close().await;
    let today = Program { path: BOOKING.into(), ..released };
    assert_kept(&printed, &listings(&today).await, "");
    assert_kept(&rows, &stored(&mcp_runtime::connect(&today.url).await.unwrap()).await, "");

    let indexed = "SELECT COUNT(*) FROM mcp_audit_records WHERE handle = $1";
    let indexed = sqlx::query_scalar::<_, i64>(indexed).bind(created["booking"]["handle"].as_str());
    assert_eq!(
        indexed.fetch_one(&today.pool().await).await.unwrap(),
        1,
        "the console finds old entries by their record"
    );

    let (_server, agent) = today.serve().await;
    assert_eq!(agent.call("list_recent_changes", json!({})).await.ok()["items"].as_array().unwrap().len(), changes);
    agent.call("find_bookings", json!({"limit": 1, "cursor": cursor})).await.ok();
    let replay = agent.call("create_booking", keyed).await.ok();
    assert_eq!((&replay["replayed"], &replay["booking"]), (&json!(true), &created["booking"]));
    assert_eq!(replay.get("superseded"), None, "a record's version is still worked out in the same way");
    assert_eq!(agent.call("create_booking", agent.draft(1)).await.ok()["replayed"], true);

    agent.confirm(&used).await.expect("token_used");
    agent.confirm(&rejected).await.expect("rejected");
    agent.confirm(&agent.preview_page("Rejected").await).await.expect("approval_required");
    agent.confirm(&open).await.ok();
    assert_eq!(today.json(&["outbox"]).await.as_array().unwrap().len(), 2);

    let page = json!({"technician": agent.technician, "message": "Hello"});
    call_as(&today, &reader, "find_bookings", json!({})).await.ok();
    call_as(&today, &reader, "create_booking", agent.draft(2)).await.expect("tool_disabled");
    call_as(&today, &narrow, "find_bookings", json!({})).await.expect("permission_denied");
    call_as(&today, &narrow, "page_technician", page).await.expect("tool_disabled");
    call_as(&today, &stopped, "find_bookings", json!({})).await.expect("unavailable");
    let refused = today.command(&["serve"]).env("MCP_TOKEN", revoked).output().await.unwrap();
    assert_mentions(String::from_utf8_lossy(&refused.stderr), "revoked");
}
