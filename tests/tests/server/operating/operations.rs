//! Guarantees 18 and 19, rate limits, and the purge.

use std::time::Duration;

use mcp_runtime::Bucket;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn the_switch_stops_one_tenant_or_all_and_is_audited() {
    let (shop, acme) = Shop::open().await;
    let (globex, operator) = (shop.owner_of("globex").await, shop.server.operator());
    let outcomes = async || {
        let (write, read) =
            (acme.call("create_booking", acme.draft(0)).await, globex.call("find_bookings", json!({})).await);
        [write.outcome().to_owned(), read.outcome().to_owned()]
    };
    operator.switch_off(Some("acme"), Some("A loop.")).await.unwrap();
    assert_eq!(outcomes().await, ["unavailable", "ok"]);
    operator.switch_off(None, None).await.unwrap();
    operator.switch_on(Some("acme"), None).await.unwrap();
    assert_eq!(outcomes().await, ["unavailable", "unavailable"]);
    assert!(shop.writes().await.is_empty());
    operator.switch_on(None, None).await.unwrap();
    assert_eq!(outcomes().await, ["ok", "ok"]);
    let audited = operator.audit(Some("acme"), 10).await.unwrap();
    assert!(audited.iter().any(|entry| entry.tool == "switch.off" && entry.reason.as_deref() == Some("A loop.")));
}

#[tokio::test]
async fn each_write_is_audited_once_and_shown_only_to_its_connection() {
    let (shop, agent) = Shop::open().await;
    let created = agent.call("create_booking", agent.draft(0)).await.ok();
    agent.call("create_booking", agent.draft(0)).await.ok();
    agent.preview_cancel(0).await.ok();
    let page = agent.preview_page("Leak").await;
    agent.confirm(&page).await.ok();
    agent.confirm(&page).await.expect("token_used");

    let entries = json!(shop.writes().await);
    let connection = &shop.server.operator().connections(None).await.unwrap()[0].id;
    let expected = |tool: &str, handles| json!([connection, "acme", "owner", "raw-client", tool, "ok", handles]);
    let columns = ["connection", "tenant", "person", "client", "tool", "outcome", "handles"];
    let rows: Vec<_> =
        entries.as_array().unwrap().iter().map(|entry| json!(columns.map(|column| &entry[column]))).collect();
    let creation = expected("create_booking", json!([created["booking"]["handle"], agent.customer]));
    assert_eq!(rows, [creation, expected("page_technician", json!([agent.technician]))]);

    let changes = agent.call("list_recent_changes", json!({})).await.ok();
    assert_eq!([&changes["items"][0]["tool"], &changes["items"][1]["tool"]], ["page_technician", "create_booking"]);
    assert_eq!(shop.owner_of("acme").await.call("list_recent_changes", json!({})).await.ok()["items"], json!([]));
}

#[tokio::test]
async fn a_limit_counts_one_connections_calls_of_one_kind_and_says_how_long_to_wait() {
    let (shop, agent) = Shop::configured(|server| server.rate_limit(Bucket::Writes, 2)).await;
    for number in 0..2 {
        agent.call("create_booking", agent.draft(number)).await.ok();
    }
    shop.clock.advance(Duration::from_secs(15));
    let refusal = agent.call("create_booking", agent.draft(2)).await.expect("rate_limited");
    assert_eq!(refusal["error"]["details"]["retry_after_seconds"], 45);
    agent.call("find_bookings", json!({})).await.ok();
    shop.owner_of("acme").await.call("create_booking", agent.draft(3)).await.ok();
    shop.clock.advance(Duration::from_secs(45));
    agent.call("create_booking", agent.draft(2)).await.ok();
}

#[tokio::test]
async fn by_default_a_minute_holds_600_reads_120_writes_and_30_previews() {
    let (shop, agent) = Shop::open().await;
    shop.clock.advance(MINUTE);
    for (tool, limit) in [("get_booking", 600), ("update_booking", 120), ("cancel_booking", 30)] {
        for _ in 0..limit {
            agent.call(tool, json!({})).await.expect("invalid_arguments");
        }
        agent.call(tool, json!({})).await.expect("rate_limited");
    }
}

#[tokio::test]
async fn expired_rows_are_purged_with_their_arguments() {
    const QUOTING: &str = "SELECT count(*) FROM mcp_pending WHERE coalesce(arguments, summary, content) IS NOT NULL";
    const ROWS: &str = "SELECT (SELECT count(*) FROM mcp_pending) + (SELECT count(*) FROM mcp_operations)";
    let (shop, agent) = Shop::open().await;
    let preview = agent.preview_cancel(0).await.ok();
    agent.call("create_booking", agent.draft(0)).await.ok();
    let after = async |wait| {
        shop.clock.advance(wait);
        shop.server.operator().purge().await.unwrap();
        (shop.count(QUOTING).await, shop.count(ROWS).await)
    };
    assert_eq!(after(9 * MINUTE).await, (1, 2));
    assert_eq!(after(MINUTE).await, (1, 1));
    assert_eq!(shop.count("SELECT count(arguments) FROM mcp_pending").await, 0);
    agent.confirm(&preview).await.expect("token_expired");
    assert_eq!(after(30 * DAY).await, (0, 0));
    assert_eq!(shop.writes().await.len(), 1);
}
