//! Faults that pass with no restart, and need no PostgreSQL. `outages.rs` has the rest.

use std::process::Stdio;

use futures_util::future::join_all;
use serde_json::json;
use tempfile::TempDir;

use crate::{hog::PATIENCE, support::*, web::*};

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_stderr_that_is_unread_or_full_holds_up_no_call() {
    for stderr in [Stdio::piped(), std::fs::File::create("/dev/full").unwrap().into()] {
        let (folder, site) = (TempDir::new().unwrap(), Site::at(listener().await.1 + "/mcp", Some("key-paid")));
        let mut command = lab_command(folder.path());
        let mut child = command.args(["--http", site.address()]).stderr(stderr).kill_on_drop(true).spawn().unwrap();
        until(async || site.get("/healthz").send().await.is_ok()).await;
        // A pipe holds 64 kB, which is a few hundred lines.
        for _ in 0..100 {
            let calls = (0..8).map(|_| status(site.call("echo", json!({})).timeout(PATIENCE)));
            assert_eq!(join_all(calls).await, [200; 8]);
        }
        terminate(&child);
        assert!(tokio::time::timeout(PATIENCE, child.wait()).await.unwrap().unwrap().success());
    }
}

#[tokio::test]
async fn an_outcome_that_could_not_be_recorded_is_recorded_later() {
    let (bench, lab) = Bench::open().await;
    let run = async |sql| sqlx::raw_sql(sql).execute(&bench.lab.pool).await.unwrap();
    let meanwhile = async {
        until(async || bench.runs() == 1).await;
        run("ALTER TABLE mcp_audit RENAME TO away").await;
        bench.lab.gate.add_permits(1);
    };
    tokio::join!(lab.call("slow_write", json!({"how": "wait"})), meanwhile).0.ok();
    lab.call("slow_write", json!({"how": "wait"})).await.expect("in_progress");
    run("ALTER TABLE away RENAME TO mcp_audit").await;
    until(async || bench.audited().await == ["ok"]).await;
    assert_eq!(lab.call("slow_write", json!({"how": "wait"})).await.ok()["replayed"], true);
    assert_eq!(bench.runs(), 1);
}

#[tokio::test]
async fn a_purge_goes_on_until_nothing_expired_is_left() {
    let (shop, _) = Shop::open().await;
    shop.sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1700)
        INSERT INTO mcp_operations (id, name, fingerprint, state, updated, expires)
        SELECT 'op_' || i, '', '', 'done', 0, CASE WHEN i > 1600 THEN 9000000000000 ELSE i END FROM n",
    )
    .await;
    shop.server.operator().purge().await.unwrap();
    until(async || shop.count("SELECT count(*) FROM mcp_operations").await == 100).await;
}
