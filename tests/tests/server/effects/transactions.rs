//! `shared` writes that arrive together on SQLite succeed and fail alone, and no handler runs twice.

use futures_util::future::join_all;
use mcp_runtime::{Bucket, testing::Client};
use serde_json::json;
use sqlx::{ConnectOptions, sqlite::SqliteConnectOptions};
use tempfile::TempDir;

use crate::support::*;

/// Two ways for a handler's statement to end the whole transaction.
const SPOILERS: &str = "
    CREATE TABLE parents (id INTEGER PRIMARY KEY);
    CREATE TABLE children (parent REFERENCES parents DEFERRABLE INITIALLY DEFERRED);
    CREATE TRIGGER orphan AFTER INSERT ON marks WHEN new.word LIKE '% orphan' BEGIN INSERT INTO children VALUES (1); END;
    CREATE TRIGGER undo AFTER INSERT ON marks WHEN new.word LIKE '% roll back%' BEGIN SELECT RAISE(ROLLBACK, 'no'); END";

async fn open() -> (Bench, Client) {
    let folder = TempDir::new().unwrap();
    let url = sqlite_url(folder.path());
    let (bench, client) = Bench::at(&url, folder, |builder| builder.rate_limit(Bucket::Writes, u32::MAX)).await;
    sqlx::raw_sql(SPOILERS).execute(&bench.lab.pool).await.unwrap();
    (bench, client)
}

/// Sends one odd write amid good ones, each of which is sent twice. Returns how often a handler ran again.
async fn round(bench: &Bench, client: &Client, round: usize, [how, word, outcome]: [&str; 3]) -> usize {
    let runs = bench.runs();
    let mut calls: Vec<_> = (0..8).map(|number| ("succeed", format!("{round} {}", number / 2), "ok")).collect();
    calls.insert(round % 9, (how, format!("{round} {word}"), outcome));
    let answers = calls.iter().map(|(how, word, _)| client.call("shared_write", json!({"how": how, "word": word})));
    let (mut acknowledged, mut overdue) = (Vec::new(), 0);
    for ((_, word, outcome), answer) in calls.iter().zip(join_all(answers).await) {
        // The lab's time-out is short enough for a busy machine to reach.
        overdue += usize::from(answer.outcome() == "timeout");
        // The second of a pair may find that other writes have come between.
        assert!([outcome, "timeout", "ambiguous_repeat"].contains(&answer.outcome()), "{word}: {answer:?}");
        acknowledged.extend((answer.outcome() == "ok" && answer["replayed"] != true).then(|| word.clone()));
    }
    let mut marks = bench.marks().await;
    assert_eq!(bench.server.operator().audit(None, u32::MAX).await.unwrap().len(), marks.len());
    marks.retain(|word| word.starts_with(&format!("{round} ")));
    marks.sort();
    assert_eq!(marks, acknowledged);
    (bench.runs() - runs).saturating_sub(5 + overdue)
}

#[tokio::test]
async fn a_write_that_fails_is_undone_alone() {
    let (bench, client) = open().await;
    let odd = [["refuse", "odd", "refused"], ["panic", "odd", "internal"], ["fail", "odd", "internal"]];
    for number in 0..12 {
        assert_eq!(round(&bench, &client, number, odd[number % 3]).await, 0, "a handler ran again");
    }
}

#[tokio::test]
async fn a_write_that_spoils_the_transaction_fails_alone() {
    for [word, outcome] in
        [["orphan", "unavailable"], ["roll back", "internal"], ["roll back and go on", "unavailable"]]
    {
        let (bench, client) = open().await;
        for number in 0..9 {
            assert_eq!(round(&bench, &client, number, ["succeed", word, outcome]).await, 0, "a handler ran again");
        }
    }
}

#[tokio::test]
async fn no_write_is_answered_before_it_is_committed() {
    let (bench, client) = open().await;
    let write = async |number: usize| {
        let (word, how) = (number.to_string(), if number % 4 == 3 { "wait" } else { "succeed" });
        let answer = client.call("shared_write", json!({"how": how, "word": word})).await;
        assert_eq!(bench.marks().await.contains(&word), answer.outcome() == "ok", "{answer:?}");
        answer.outcome().to_owned()
    };
    let outcomes = join_all((0..12).map(write)).await;
    assert!(outcomes.contains(&"ok".to_owned()) && outcomes[3] == "timeout", "{outcomes:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn writes_of_every_kind_take_turns() {
    let (bench, client) = open().await;
    let write = async |number: usize| {
        let (tool, word) = (["shared_write", "own_write", "shared_write", "send"][number % 4], number.to_string());
        let answer = client.call(tool, json!({"how": "succeed", "word": word})).await;
        let answer = if answer.is_preview() { client.confirm(&answer).await } else { answer };
        assert!(["ok", "timeout", "outcome_unknown"].contains(&answer.outcome()), "{answer:?}");
        tool == "shared_write" && answer.outcome() == "ok"
    };
    let written = join_all((0..24).map(write)).await.into_iter().filter(|is_written| *is_written).count();
    assert!(written > 0);
    assert_eq!(bench.marks().await.len(), written);
    assert!(bench.runs() <= 24, "a handler ran again");
}

#[tokio::test]
async fn a_refusal_never_names_a_record_that_was_rolled_back() {
    let folder = TempDir::new().unwrap();
    let url = sqlite_url(folder.path());
    let (shop, agent) = Shop::at(&url, folder, |builder| builder.rate_limit(Bucket::Writes, u32::MAX)).await;
    shop.sql(
        "CREATE TABLE parents (id INTEGER PRIMARY KEY);
        CREATE TABLE children (parent REFERENCES parents DEFERRABLE INITIALLY DEFERRED);
        CREATE TRIGGER orphan AFTER INSERT ON bookings BEGIN INSERT INTO children VALUES (1); END",
    )
    .await;
    for round in 0..20 {
        let create = |key: usize| with(agent.draft(round), json!({"idempotency_key": format!("{round} {key}")}));
        for answer in join_all((0..4).map(|key| agent.call("create_booking", create(key)))).await {
            answer.expect("unavailable");
        }
    }
    shop.sql("DROP TRIGGER orphan").await;
    agent.call("create_booking", agent.draft(0)).await.ok();
}

#[tokio::test]
async fn a_busy_server_leaves_the_lock_free_now_and_then() {
    let (bench, client) = open().await;
    let writer = async |number: usize| {
        for word in 0.. {
            client.call("shared_write", json!({"how": "wait", "word": format!("{number} {word}")})).await;
        }
    };
    let outsider = async {
        until(async || bench.runs() > 0).await;
        let options = sqlite_url(bench.folder.path()).parse::<SqliteConnectOptions>().unwrap();
        let mut database = options.busy_timeout(MINUTE / 6).connect().await.unwrap();
        sqlx::query("INSERT INTO marks VALUES ('outsider')").execute(&mut database).await.unwrap();
    };
    tokio::select! {
        _ = join_all((0..3).map(writer)) => unreachable!(),
        () = outsider => assert_eq!(bench.marks().await, ["outsider"]),
    }
}
