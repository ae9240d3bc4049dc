//! Logs, metrics and exported spans.

use std::sync::{Arc, Mutex};

use axum::{body::Bytes, http::Uri};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{support::*, web::*};

#[cfg(unix)]
#[tokio::test]
async fn each_call_is_logged_counted_and_exported_without_its_arguments() {
    const TRACE: &str = "74726163652d6f662d636c69656e7421";
    let (collector, endpoint) = listener().await;
    let exported = Arc::new(Mutex::new(String::new()));
    let kept = exported.clone();
    let collect = async move |uri: Uri, body: Bytes| {
        *kept.lock().unwrap() += &format!("{uri} {}", String::from_utf8_lossy(&body))
    };
    tokio::spawn(async { axum::serve(collector, axum::Router::new().fallback(collect)).await });

    let folder = TempDir::new().unwrap();
    let mut command = lab_command(folder.path());
    command.args(["--log", "trace", "--log-format", "json", "--metrics", "--http", "0"]);
    command.env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint).env("NO_PROXY", "*").env("OTEL_LOG_LEVEL", "off");
    let (child, site, log) = Site::spawn(&mut command, "key-paid").await;
    let traceparent = format!("00-{TRACE}-00f067aa0ba902b7-01");
    let mut failing =
        stateless("tools/call", json!({"name": "slow_write", "arguments": {"how": "fail", "word": "hunter2"}}));
    failing["params"]["_meta"]["traceparent"] = traceparent.as_str().into();
    for request in [
        site.post(&failing),
        site.call("echo", json!({"text": "hunter2"})).header("traceparent", &traceparent),
        site.call("echo", json!({"hunter2": 1})).header("traceparent", "hunter2"),
    ] {
        assert_eq!(status(request).await, 200);
    }
    let metrics = site.get("/metrics").send().await.unwrap().text().await.unwrap();
    assert_mentions(&metrics, "mcp_call_duration_seconds_count{tool=\"echo\",outcome=\"invalid_arguments\"} 1\n");
    terminate(&child);

    let log = log.await.unwrap();
    let lines = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|line| line["duration_ms"].is_number());
    let calls: Value = lines
        .map(|line| json!([line["span"]["tool"], line["outcome"], line["span"]["tenant"], line["span"]["trace_id"]]))
        .collect();
    let expected = json!([
        ["slow_write", "internal", "paid", TRACE],
        ["echo", "ok", "paid", TRACE],
        ["echo", "invalid_arguments", "paid", null]
    ]);
    assert_eq!(calls, expected);
    let exported = exported.lock().unwrap();
    // The trace's id, as bytes, spells the third.
    let parts = ["/v1/traces", "/v1/metrics", "trace-of-client!", "mcp.server.operation.duration", "invalid_arguments"];
    let conventions =
        ["tools/call slow_write", "mcp.method.name", "gen_ai.tool.name", "execute_tool", "tool_error", "2026-07-28"];
    for part in parts.into_iter().chain(conventions) {
        assert_mentions(&*exported, part);
    }
    for told in [&log, &metrics, &*exported] {
        assert!(!told.contains("hunter2") && !told.contains("key-paid"), "{told}");
    }
}
