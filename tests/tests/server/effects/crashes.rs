//! Kills the real server in the middle of writes, restarts it, and retries what went unanswered.
//!
//! `CRASHES` sets how often (50), and `CRASH_SEED` the workload and the moments.

use std::{collections::BTreeMap, time::Duration};

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::*;

const WORKERS: usize = 3;

/// A retry of an `own` write waits two seconds for a heartbeat, so several servers are killed side by side.
const SERVERS: u64 = 5;

/// A write, with a word that its effect carries.
struct Write {
    word: String,
    kind: Kind,
    tool: &'static str,
    arguments: Value,
    outcome: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Create,
    Email,
    /// The one under `own` storage.
    Page,
}

/// Writes until the server dies.
async fn work(agent: &Agent, name: String, mut random: fastrand::Rng) -> Vec<Write> {
    let mut writes = Vec::new();
    let mut send = async |word: &str, kind, tool, arguments: Value| {
        let answer = agent.call(tool, arguments.clone()).await;
        assert!(["ok", "no_reply"].contains(&answer.outcome()), "{answer:?}");
        writes.push(Write { word: word.to_owned(), kind, tool, arguments, outcome: answer.outcome().to_owned() });
        Some(answer).filter(|answer| answer.outcome() == "ok")
    };
    for step in 0.. {
        let word = format!("[{name}.{step}]");
        let (kind, preview) = if random.bool() {
            (Kind::Page, agent.preview_page(&word).await)
        } else {
            // With `separate`, only the replay guard stands between a retry and a second booking.
            let more = json!({"note": word, "separate": true, "separate_reason": word, "idempotency_key": word});
            let Some(created) = send(&word, Kind::Create, "create_booking", with(agent.draft(0), more)).await else {
                break;
            };
            (
                Kind::Email,
                agent.call("cancel_booking", json!({"booking": created["booking"]["handle"], "reason": word})).await,
            )
        };
        assert!(["ok", "no_reply"].contains(&preview.outcome()), "{preview:?}");
        if !preview.is_preview()
            || send(&word, kind, "confirm_action", preview["next_step"]["arguments"].clone()).await.is_none()
        {
            break;
        }
    }
    writes
}

#[tokio::test(flavor = "multi_thread")]
async fn no_write_is_lost_or_doubled() {
    let setting = |name, default: u64| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(setting("CRASH_SEED", 1));
    let runs = (0..SERVERS).map(|_| crash(setting("CRASHES", 50).div_ceil(SERVERS), random.fork()));
    assert!(join_all(runs).await.iter().sum::<usize>() > 0, "no crash met a write");
}

/// Returns how many writes went unanswered.
async fn crash(rounds: u64, mut random: fastrand::Rng) -> usize {
    let program = Program::install().await;
    let (mut writes, mut retried) = (Vec::new(), BTreeMap::<_, usize>::new());
    let (mut server, mut agent) = program.serve().await;
    for round in 0..rounds {
        let workers: Vec<_> =
            (0..WORKERS).map(|worker| work(&agent, format!("{round}.{worker}"), random.fork())).collect();
        let kill = async {
            tokio::time::sleep(Duration::from_micros(random.u64(..250_000))).await;
            server.kill().await.unwrap();
        };
        let mut sent: Vec<_> = tokio::join!(join_all(workers), kill).0.into_iter().flatten().collect();
        (server, agent) = program.serve().await;
        let retries = sent.iter_mut().filter(|write| write.outcome == "no_reply").map(async |write| {
            let answer = agent.call(write.tool, write.arguments.clone()).await;
            write.outcome = if answer["replayed"] == true { "replayed" } else { answer.outcome() }.to_owned();
            (write.kind, write.outcome.clone())
        });
        join_all(retries).await.into_iter().for_each(|outcome| *retried.entry(outcome).or_default() += 1);
        writes.extend(sent);
    }
    println!("{} writes; the retries came to {retried:?}", writes.len());

    let pool: sqlx::AnyPool = mcp_runtime::connect(&program.url).await.unwrap();
    let mut effects = BTreeMap::<_, usize>::new();
    for (kind, sql) in [
        (Kind::Create, "SELECT note FROM bookings WHERE note IS NOT NULL"),
        (Kind::Email, "SELECT body FROM outbox WHERE kind = 'email'"),
        (Kind::Page, "SELECT body FROM outbox WHERE kind = 'page'"),
    ] {
        let words: Vec<String> = sqlx::query_scalar(sql).fetch_all(&pool).await.unwrap();
        words
            .iter()
            .for_each(|text| *effects.entry((kind, text[text.find('[').unwrap()..].to_owned())).or_default() += 1);
    }
    for write in &writes {
        let happened = effects.remove(&(write.kind, write.word.clone())).unwrap_or_default();
        let allowed = match (write.kind, &*write.outcome) {
            (_, "ok" | "replayed" | "token_used") => 1..=1,
            (Kind::Page, "outcome_unknown") => 0..=1,
            (kind, outcome) => panic!("{kind:?} {} was answered {outcome}", write.word),
        };
        assert!(
            allowed.contains(&happened),
            "{:?} {} was {} and happened {happened} times",
            write.kind,
            write.word,
            write.outcome
        );
    }
    assert!(effects.is_empty(), "nobody asked for {effects:?}");

    let audit = program.json(&["audit"]).await;
    let audited = |tool: &str, outcome: &str| {
        audit.as_array().unwrap().iter().filter(|entry| entry["tool"] == tool && entry["outcome"] == outcome).count()
    };
    for (kind, tool) in
        [(Kind::Create, "create_booking"), (Kind::Email, "cancel_booking"), (Kind::Page, "page_technician")]
    {
        let (unknown, done): (Vec<_>, Vec<_>) =
            writes.iter().filter(|write| write.kind == kind).partition(|write| write.outcome == "outcome_unknown");
        assert_eq!((audited(tool, "ok"), audited(tool, "outcome_unknown")), (done.len(), unknown.len()), "{tool}");
    }
    retried.values().sum()
}
