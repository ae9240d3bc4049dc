//! A write that has begun is finished, recorded and answered, however the server is told to stop.

use std::process::Stdio;

use mcp_runtime::testing::Era;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use crate::{support::*, web::*};

/// It takes longer than rmcp would wait.
fn lingering() -> Value {
    json!({"how": "linger"})
}

async fn outcome(folder: &TempDir) -> Value {
    let audit = lab_command(folder.path()).arg("audit").output().await.unwrap().stdout;
    serde_json::from_slice::<Value>(&audit).unwrap()[0]["outcome"].clone()
}

#[tokio::test]
async fn at_the_end_of_input() {
    let folder = TempDir::new().unwrap();
    let mut child = lab_command(folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let call = stateless("tools/call", json!({"name": "slow_write", "arguments": lingering()}));
    child.stdin.take().unwrap().write_all(call.to_string().as_bytes()).await.unwrap();
    let output = child.wait_with_output().await.unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["result"]["structuredContent"]["runs"], 1);
    assert!(output.status.success() && outcome(&folder).await == "ok");
}

#[tokio::test]
async fn on_sigterm_on_stdio() {
    let folder = TempDir::new().unwrap();
    let (mut child, lab) = spawn(&mut lab_command(folder.path())).await;
    let stop = async {
        until(async || outcome(&folder).await == "outcome_unknown").await;
        terminate(&child);
    };
    tokio::join!(lab.call("slow_write", lingering()), stop).0.ok();
    assert!(child.wait().await.unwrap().success() && outcome(&folder).await == "ok");
}

#[tokio::test]
async fn on_sigterm_over_http() {
    let folder = TempDir::new().unwrap();
    let (mut child, site, _) = Site::spawn(lab_command(folder.path()).args(["--http", "0"]), "key-paid").await;
    let lab = site.client(Era::Session).await;
    let stop = async {
        until(async || outcome(&folder).await == "outcome_unknown").await;
        terminate(&child);
        until(async || !site.get("/readyz").send().await.is_ok_and(|response| response.status() == 200)).await;
    };
    tokio::join!(lab.call("slow_write", lingering()), stop).0.ok();
    assert!(child.wait().await.unwrap().success() && outcome(&folder).await == "ok");
}
