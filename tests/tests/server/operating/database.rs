//! A database that is locked, full, out of reach or from the future.

use serde_json::json;
use sqlx::{AnyPool, AssertSqlSafe, Connection};

use crate::support::*;

#[tokio::test]
async fn a_locked_database_stops_writes_until_it_is_free() {
    let (shop, agent) = Shop::on_sqlite().await;
    let page = agent.preview_page("Leak").await;
    let lock = shop.pool.begin_with("BEGIN IMMEDIATE").await.unwrap();
    let refusal = agent.call("create_booking", agent.draft(0)).await.expect("unavailable");
    assert_mentions(refusal.text(), "locked");
    agent.confirm(&page).await.expect("unavailable");
    agent.call("find_bookings", json!({})).await.ok();
    lock.rollback().await.unwrap();
    assert!(shop.sent().await.is_empty() && shop.writes().await.is_empty());
    assert_eq!(agent.call("create_booking", agent.draft(0)).await.ok().get("replayed"), None);
    agent.confirm(&page).await.ok();
}

/// The limit is a setting of each connection, so this takes all that the pool can have.
async fn limit_pages(pool: &AnyPool, pages: u32) {
    let mut held = Vec::new();
    for _ in 0..pool.options().get_max_connections() {
        held.push(pool.acquire().await.unwrap());
    }
    for connection in &mut held {
        sqlx::query(AssertSqlSafe(format!("PRAGMA max_page_count = {pages}")))
            .execute(&mut **connection)
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn a_full_database_keeps_whole_writes_only_and_recovers() {
    let (shop, agent) = Shop::on_sqlite().await;
    limit_pages(&shop.pool, 1).await;
    let draft = |number| with(agent.draft(number), json!({"note": "x".repeat(500)}));
    let mut stored = 0;
    let refusal = loop {
        match agent.call("create_booking", draft(stored)).await {
            created if created.outcome() == "ok" && stored < 100 => stored += 1,
            refusal => break refusal.expect("unavailable"),
        }
    };
    assert_mentions(refusal.text(), "full");
    assert_eq!(shop.count("SELECT count(note) FROM bookings").await as usize, stored);
    assert_eq!(shop.writes().await.len(), stored);
    limit_pages(&shop.pool, 1_000_000).await;
    assert_eq!(agent.call("create_booking", draft(stored)).await.ok().get("replayed"), None);
}

#[tokio::test]
async fn an_unreachable_database_refuses_every_call_until_it_is_back() {
    let (shop, agent) = Shop::on_sqlite().await;
    let (here, away) = (shop.folder.path(), shop.folder.path().with_extension("away"));
    while shop.pool.size() > 0 {
        match shop.pool.try_acquire() {
            Some(connection) => connection.detach().close().await.unwrap(),
            None => tokio::task::yield_now().await,
        }
    }
    std::fs::rename(here, &away).unwrap();
    let refusal = agent.call("create_booking", agent.draft(0)).await;
    std::fs::rename(&away, here).unwrap();
    assert_mentions(refusal.expect("unavailable").text(), "unable to open");
    assert_eq!(agent.call("create_booking", agent.draft(0)).await.ok().get("replayed"), None);
}

#[tokio::test]
async fn a_ledger_from_a_newer_release_is_refused_untouched() {
    let folder = tempfile::TempDir::new().unwrap();
    let program = Program::at(sqlite_url(folder.path()), folder).await;
    let mut database = sqlx::SqliteConnection::connect(&program.url).await.unwrap();
    sqlx::query("UPDATE mcp_ledger SET version = 99").execute(&mut database).await.unwrap();
    database.close().await.unwrap();
    let file = || std::fs::read(program.folder.path().join("app.sqlite3")).unwrap();
    let before = file();
    for command in [&["serve"][..], &["switch", "off"]] {
        let output = program.run(command).await;
        assert_eq!(output.status.code(), Some(2));
        assert_mentions(String::from_utf8_lossy(&output.stderr), "newer release");
    }
    assert!(before == file());
    assert_eq!(std::fs::metadata(program.folder.path().join("app.sqlite3-wal")).map_or(0, |log| log.len()), 0);
}

/// A later release migrates the ledger while this one is serving from it.
#[tokio::test]
async fn a_column_that_another_process_adds_changes_no_answer() {
    let program = Program::install().await;
    let (_server, agent) = program.serve().await;
    let used = agent.preview_page("Used").await.ok();
    agent.confirm(&used).await.ok();
    agent.call("create_booking", agent.draft(0)).await.ok();
    let pool = program.pool().await;
    for column in ["first", "second"] {
        agent.confirm(&used).await.expect("token_used");
        assert_eq!(agent.call("create_booking", agent.draft(0)).await.ok()["replayed"], true);
        assert_eq!(agent.call("list_recent_changes", json!({})).await.ok()["items"].as_array().unwrap().len(), 2);
        for table in ["connections", "operations", "pending", "audit"] {
            let added = format!("ALTER TABLE mcp_{table} ADD COLUMN {column} TEXT");
            sqlx::query(AssertSqlSafe(added)).execute(&pool).await.unwrap();
        }
    }
}
