//! Whatever one caller holds, it holds only a share, and only while its credential lives.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use mcp_runtime::{
    Bucket,
    testing::{Client, Era},
};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::{hog::*, support::*, web::*};

#[tokio::test]
async fn streams_leave_room_for_others_and_end_with_their_credential() {
    let served = Served::start("connections=64,watch_seconds=600").await;
    for stop in [&["switch", "off", "--tenant", "acme"][..], &["token", "revoke", &served.program.token]] {
        for era in Era::ALL {
            let hog = if stop[0] == "switch" { served.hogs(1).await.remove(0) } else { served.hog.clone() };
            let streams =
                if *era == Era::Session { get_streams(&hog, 64).await } else { listen_streams(&hog, 64).await };
            assert!(!streams.is_empty());
            served.assert_others_are_served().await;
            assert_eq!(status(hog.call("find_bookings", json!({}))).await, 200, "its own calls still get in");
            served.program.json(stop).await;
            timeout(PATIENCE, all_end(streams)).await.expect("the streams outlive their credential");
            served.program.json(&["switch", "on", "--tenant", "acme"]).await;
            let revive = sqlx::query("UPDATE mcp_connections SET revoked = 0");
            revive.execute(&served.program.pool().await).await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_stream_ends_when_its_person_loses_their_role() {
    let served = Served::start("watch_seconds=1").await;
    let streams = get_streams(&served.hog, 16).await;
    assert_eq!(streams.len(), 16);
    served.program.json(&["role", "acme", "owner", "none"]).await;
    timeout(PATIENCE, all_end(streams)).await.expect("the streams outlive the role");
}

#[tokio::test]
async fn uploads_that_stall_keep_nobody_out() {
    let served = Served::start("").await;
    for (lengths, sent) in [(&[200_000, 200_000, 106_000][..], 1), (&[200_000; 20], 70_000)] {
        let _stalled = stalled_uploads(&served.hog, lengths, sent).await;
        // One round trip, so that the server has read them.
        status(served.hog.get("/readyz")).await;
        served.assert_others_are_served().await;
    }
}

#[tokio::test]
async fn connections_that_send_nothing_give_way() {
    let served = Served::start("connections=16,client_seconds=600").await;
    let _idle = join_all((0..16).map(|_| tokio::net::TcpStream::connect(served.hog.address()))).await;
    served.assert_others_are_served().await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_session_keeps_little_of_its_greeting() {
    let served = Served::start("").await;
    for greeting in fat_greetings() {
        assert_eq!(sessions(&served.hog, 24, &greeting).await.len(), 24);
    }
    assert!(peak_memory(&served.child) < 128, "{} MiB", peak_memory(&served.child));
}

#[tokio::test]
async fn many_tokens_of_one_tenant_hold_a_share_of_the_sessions_until_they_are_stopped() {
    let served = Served::start("sessions=64").await;
    let (greeting, hogs, mut begun) = (initialize("2025-11-25"), served.hogs(16).await, Vec::new());
    for hog in &hogs {
        begun.extend(sessions(hog, 4, &greeting).await.into_iter().map(|id| (hog, id)));
    }
    served.assert_others_are_served().await;
    let ping = json!({"jsonrpc": "2.0", "id": 2, "method": "ping"});
    let pings = join_all(begun.iter().map(|(site, id)| status(site.post(&ping).header("mcp-session-id", id)))).await;
    assert_eq!(pings.into_iter().filter(|status| *status == 200).count(), 8);

    // Where there is only one place, it shows when that place is freed.
    let served = Served::start("sessions=1").await;
    let begins = async |site| sessions(site, 1, &greeting).await.len() == 1;
    assert!(begins(&served.hog).await && !begins(&served.victim).await);
    for token in served.program.json(&["token", "list", "--tenant", "acme"]).await.as_array().unwrap() {
        served.program.json(&["token", "revoke", token["id"].as_str().unwrap()]).await;
    }
    until(async || begins(&served.victim).await).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_miscounted_batch_loads_only_enough_to_know() {
    let program = Program::install().await;
    add_many_bookings(&program).await;
    let (child, agent) = program.serve().await;
    let refusal = agent.call("assign_bookings", miscounted(&agent.technician)).await.expect("count_mismatch");
    assert_mentions(refusal.text(), "at least 101, not 3");
    assert_eq!(refusal["error"]["details"]["count_is_lower_bound"], true);
    assert!(peak_memory(&child) < 128, "{} MiB", peak_memory(&child));
}

#[tokio::test]
async fn a_miscounted_batch_takes_no_write_lock() {
    let (shop, agent) = Shop::on_sqlite().await;
    let _lock = shop.pool.begin_with("BEGIN IMMEDIATE").await.unwrap();
    let wrong = with(miscounted(&agent.technician), json!({"expected_count": 2}));
    assert_mentions(agent.call("assign_bookings", wrong).await.expect("count_mismatch").text(), "matches 3, not 2");
}

#[tokio::test]
async fn long_reads_leave_connections_for_everything_else() {
    let (bench, _) = Bench::open().await;
    let polling = Era::Stateless.offering(json!({"extensions": {"io.modelcontextprotocol/tasks": {}}}));
    let hog = Client::connect(&bench.server, Some("key-paid"), polling).await.unwrap();
    let mut tasks = Vec::new();
    for _ in 0..20 {
        let begun = hog.call("crunch", json!({"wait": true})).await.ok();
        tasks.push(json!({"taskId": begun.reply()["result"]["taskId"]}));
    }
    let other = Client::connect(&bench.server, Some("key-other"), Era::Stateless).await.unwrap();
    for client in [&other, &hog] {
        client.call("echo", json!({})).await.ok();
        client.call("list_items", json!({})).await.ok();
    }
    other.call("crunch", json!({})).await.ok();
    other.call("slow_write", json!({"how": "succeed"})).await.ok();
    for task in &tasks {
        hog.request("tasks/cancel", task.clone()).await.ok();
    }
    for task in tasks {
        until(async || hog.request("tasks/get", task.clone()).await.reply()["result"]["status"] == "cancelled").await;
    }
}

#[tokio::test]
async fn a_read_that_takes_no_context_holds_no_connection() {
    let (bench, lab) = Bench::open().await;
    let mut held = Vec::new();
    while bench.lab.pool.options().get_max_connections() > held.len() as u32 + 1 {
        held.push(bench.lab.pool.acquire().await.unwrap());
    }
    // `ponder` waits in its handler, and the one connection that is left identifies each of these calls.
    let meanwhile = async {
        until(async || bench.runs() == 4).await;
        bench.lab.gate.add_permits(4);
    };
    let answers = tokio::join!(join_all((0..4).map(|_| lab.call("ponder", json!({})))), meanwhile).0;
    assert!(answers.iter().all(|answer| answer.outcome() == "ok"));
}

#[tokio::test]
async fn watchers_look_again_only_after_a_change_and_within_the_limit_on_reads() {
    const EACH: Duration = Duration::from_millis(200);
    let (bench, writer) = Bench::configured(|builder| {
        builder.rate_limit(Bucket::Reads, 300).capacity("watch_seconds=600".parse().unwrap())
    })
    .await;
    bench.lab.items.lock().unwrap().extend((0..60).map(|number| (format!("it_{number}"), String::new())));
    let mut watchers = Vec::new();
    for _ in 0..4 {
        let watcher = Client::connect(&bench.server, Some("key-paid"), Era::Session).await.unwrap();
        for number in 0..60 {
            watcher.request("resources/subscribe", json!({"uri": format!("lab://items/it_{number}")})).await.ok();
        }
        watchers.push(watcher);
    }
    bench.lab.loads.lock().unwrap().clear();
    let looks = || bench.lab.loads.lock().unwrap().len();

    for tool in ["own_write", "shared_write"] {
        assert_ne!(writer.call(tool, json!({"how": "refuse"})).await["error"], Value::Null);
    }
    sleep(5 * EACH).await;
    assert_eq!(looks(), 0);

    let began = Instant::now();
    writer.call("slow_write", json!({"how": "succeed"})).await.ok();
    until(async || looks() >= 128).await;
    sleep(5 * EACH).await;
    assert!(looks() <= 129 + began.elapsed().div_duration_f32(EACH) as usize, "{} looks", looks());
}
