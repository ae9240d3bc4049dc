//! Fifty calls at once, over two processes on one database.

use futures_util::future::join_all;
use mcp_runtime::testing::Answer;
use serde_json::{Value, json};
use tokio::process::Child;

use crate::support::*;

struct Race {
    program: Program,
    servers: [(Child, Agent); 2],
}

impl Race {
    async fn new() -> Self {
        let program = Program::install().await;
        Self { servers: [program.serve().await, program.serve().await], program }
    }

    fn agent(&self) -> &Agent {
        &self.servers[0].1
    }

    async fn run(&self, tool: &str, arguments: impl Fn(usize) -> Value) -> Vec<Answer> {
        join_all((0..50).map(|number| self.servers[number % 2].1.call(tool, arguments(number)))).await
    }

    async fn writes(&self) -> usize {
        self.program.json(&["audit"]).await.as_array().unwrap().iter().filter(|entry| entry["channel"] == "mcp").count()
    }

    async fn sent(&self) -> usize {
        self.program.json(&["outbox"]).await.as_array().unwrap().len()
    }
}

/// One ran, and each of the others was told one of `others`.
#[track_caller]
fn assert_one_ran(answers: &[Answer], others: &[&str]) {
    let outcome =
        |answer: &Answer| if answer["replayed"] == true { "replayed".to_owned() } else { answer.outcome().to_owned() };
    assert_eq!(answers.iter().filter(|answer| outcome(answer) == "ok").count(), 1, "{answers:#?}");
    for answer in answers.iter().filter(|answer| outcome(answer) != "ok") {
        assert!(others.contains(&&*outcome(answer)), "{answer:?}");
    }
}

#[tokio::test]
async fn identical_creates_make_one_booking() {
    let race = Race::new().await;
    assert_one_ran(&race.run("create_booking", |_| race.agent().draft(0)).await, &["replayed"]);
    let keyed = |number: usize| with(race.agent().draft(1), json!({"idempotency_key": number.to_string()}));
    assert_one_ran(&race.run("create_booking", keyed).await, &["duplicate"]);
    assert_eq!(race.agent().call("find_bookings", json!({})).await["items"].as_array().unwrap().len(), 5);
    assert_eq!(race.writes().await, 2);
}

#[tokio::test]
async fn identical_updates_change_it_once_and_rival_ones_conflict() {
    let race = Race::new().await;
    let edit = race.agent().edit(0, "same").await;
    assert_one_ran(&race.run("update_booking", |_| edit.clone()).await, &["replayed"]);
    let edit = race.agent().edit(0, "").await;
    assert_one_ran(
        &race.run("update_booking", |number| with(edit.clone(), json!({"note": number.to_string()}))).await,
        &["conflict"],
    );
    assert_eq!(race.writes().await, 2);
}

#[tokio::test]
async fn identical_confirmations_send_once() {
    let race = Race::new().await;
    for preview in [race.agent().preview_cancel(0).await, race.agent().preview_page("Leak").await] {
        let answers = race.run("confirm_action", |_| preview["next_step"]["arguments"].clone()).await;
        assert_one_ran(&answers, &["token_used", "in_progress"]);
    }
    assert_eq!((race.sent().await, race.writes().await), (2, 2));
}

#[tokio::test]
async fn two_tokens_for_one_page_ring_once() {
    let race = Race::new().await;
    for round in 1..=5 {
        let message = format!("Leak {round}");
        let previews = [race.agent().preview_page(&message).await, race.agent().preview_page(&message).await];
        let answers = race.run("confirm_action", |number| previews[number % 2]["next_step"]["arguments"].clone()).await;
        assert_one_ran(&answers, &["token_used", "in_progress"]);
        assert_eq!(race.sent().await, round);
    }
}

#[tokio::test]
async fn unrelated_calls_all_succeed() {
    let race = Race::new().await;
    race.run("create_booking", |number| race.agent().draft(number))
        .await
        .into_iter()
        .for_each(|answer| drop(answer.ok()));
    let page = |number: usize| json!({"technician": race.agent().technician, "message": number.to_string()});
    let previews = race.run("page_technician", page).await;
    let confirmed = race.run("confirm_action", |number| previews[number]["next_step"]["arguments"].clone()).await;
    confirmed.into_iter().for_each(|answer| drop(answer.ok()));
    assert_eq!((race.writes().await, race.sent().await), (100, 50));
}
