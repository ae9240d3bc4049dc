//! The claim protocol alone. Two ledgers on one database stand for two processes, and each test sets the order of
//! their steps, so nothing here depends on timing.

use std::{pin::pin, sync::Arc};

use futures_util::FutureExt;
use mcp_runtime::{
    Backend,
    operator::{AuditEntry, PendingAction},
    private::{
        self, Claim, Clock, Decider, Decision, IfMissing, Ledger, RunState, Settlement, approvals, claims, previews,
    },
    testing::{Client, sql::new_database},
};
use serde_json::json;
use sqlx::Any;
use tempfile::TempDir;

use crate::support::*;

struct Pair {
    a: Ledger,
    b: Ledger,
    bench: Bench,
    client: Client,
}

impl Pair {
    async fn open() -> Self {
        let folder = TempDir::new().unwrap();
        let url = new_database(folder.path()).await.unwrap();
        let (bench, client) = Bench::at(&url, folder, |builder| builder).await;
        let open = async || {
            let time = bench.clock.clone();
            let clock = Clock { time: Arc::new(move || time.now()), ..Clock::default() };
            private::open(Any::erase(mcp_runtime::connect(&url).await.unwrap()), "lab", clock, IfMissing::Refuse)
                .await
                .unwrap()
        };
        Self { a: open().await, b: open().await, bench, client }
    }

    /// Two previews of one call, as different answers to a form can make. A mere retry would be the same preview.
    async fn previews(&self) -> [PendingAction; 2] {
        for _ in 0..2 {
            self.client.call("send", json!({"how": "succeed"})).await.ok();
            sqlx::raw_sql(r#"UPDATE mcp_pending SET answers = '{"form": 1}'"#)
                .execute(&self.bench.lab.pool)
                .await
                .unwrap();
        }
        previews::open(&self.a, None, None).await.unwrap().try_into().unwrap()
    }

    async fn state(&self, id: &str) -> Option<RunState> {
        claims::operation(&self.b, id).await.unwrap().map(|run| run.state)
    }
}

/// One attempt at the write with the key `key`.
fn attempt(id: &str) -> Claim {
    let [id, name, tenant, fingerprint, key] = [id, "op", "paid", "call", "key"].map(str::to_owned);
    Claim {
        id,
        name,
        tenant,
        fingerprint,
        key: Some(key),
        preview: None,
        account: String::new(),
        kept_for: MINUTE.as_millis() as i64,
        spending: None,
    }
}

fn confirming(id: &str, preview: &PendingAction) -> Claim {
    Claim::confirming(id.to_owned(), String::new(), preview)
}

fn done() -> Settlement {
    Settlement::Done { result: "{}".to_owned(), records: "[]".to_owned() }
}

/// Takes the claim and commits it, as an `own` write does before its handler runs.
async fn start(ledger: &Ledger, claim: &Claim) -> bool {
    let Some(claimed) = claims::take(ledger, claim, MINUTE).await.unwrap() else { return false };
    claimed.start(&AuditEntry::default()).await.unwrap();
    true
}

async fn settle(ledger: &Ledger, claim: &Claim, settlement: Settlement) {
    claims::settle(ledger, claim, settlement, &AuditEntry::default()).await.unwrap();
}

#[tokio::test]
async fn a_rival_of_an_open_transaction_wins_only_if_that_is_rolled_back() {
    for commits in [true, false] {
        let (pair, first, second) = (Pair::open().await, attempt("1"), attempt("2"));
        let claimed = claims::take(&pair.a, &first, MINUTE).await.unwrap().unwrap();
        let mut rival = pin!(start(&pair.b, &second));
        assert_eq!(rival.as_mut().now_or_never(), None);
        assert_eq!(pair.state("1").await, None, "an open claim is not seen");
        if commits {
            claimed.settle(done(), &AuditEntry::default()).await.unwrap();
        } else {
            drop(claimed);
        }
        assert_eq!(rival.await, !commits);
        assert_eq!(claims::holder(&pair.a, "key").await.unwrap().unwrap().id, if commits { "1" } else { "2" });
    }
}

#[tokio::test]
async fn only_a_release_frees_a_committed_claim() {
    let unknown = Settlement::Unknown(json!({}));
    for (settlement, state) in
        [(done(), Some(RunState::Done)), (unknown, Some(RunState::Unknown)), (Settlement::Released, None)]
    {
        let pair = Pair::open().await;
        assert!(start(&pair.a, &attempt("1")).await && !start(&pair.b, &attempt("2")).await);
        settle(&pair.a, &attempt("1"), settlement).await;
        assert_eq!(pair.state("1").await, state);
        assert_eq!(start(&pair.b, &attempt("3")).await, state.is_none());
    }
}

#[tokio::test]
async fn a_claim_expires_only_after_its_result_or_its_last_heartbeat() {
    let pair = Pair::open().await;
    start(&pair.a, &attempt("1")).await;
    pair.bench.clock.advance(DAY - MINUTE);
    claims::heartbeat(&pair.a, "1").await.unwrap();
    pair.bench.clock.advance(DAY - MINUTE);
    assert!(!start(&pair.b, &attempt("2")).await);
    settle(&pair.a, &attempt("1"), done()).await;
    pair.bench.clock.advance(MINUTE / 2);
    assert!(!start(&pair.b, &attempt("2")).await);
    pair.bench.clock.advance(MINUTE / 2);
    assert!(start(&pair.b, &attempt("2")).await);
}

#[tokio::test]
async fn a_run_is_abandoned_only_if_it_has_been_silent_since_it_was_read() {
    let pair = Pair::open().await;
    start(&pair.a, &attempt("1")).await;
    let read = async || claims::operation(&pair.b, "1").await.unwrap().unwrap();
    let before_heartbeat = read().await;
    claims::heartbeat(&pair.a, "1").await.unwrap();
    claims::abandon(&pair.b, &before_heartbeat).await.unwrap();
    assert_eq!(pair.state("1").await, Some(RunState::Running));

    let silent = read().await;
    claims::abandon(&pair.b, &silent).await.unwrap();
    assert_eq!(pair.state("1").await, Some(RunState::Unknown));
    assert!(!start(&pair.b, &attempt("2")).await, "giving up on a run does not free its claim");

    settle(&pair.a, &attempt("1"), done()).await;
    claims::abandon(&pair.b, &silent).await.unwrap();
    claims::mark_overdue(&pair.a, &attempt("1")).await.unwrap();
    assert_eq!(pair.state("1").await, Some(RunState::Done), "a late result stands");
}

#[tokio::test]
async fn one_confirmation_uses_up_every_preview_of_its_call_and_a_release_gives_them_back() {
    let pair = Pair::open().await;
    let [one, other] = pair.previews().await;
    assert!(start(&pair.a, &confirming("1", &one)).await && !start(&pair.b, &confirming("2", &other)).await);
    settle(&pair.a, &confirming("1", &one), Settlement::Released).await;
    assert!(start(&pair.b, &confirming("3", &other)).await);
    settle(&pair.b, &confirming("3", &other), done()).await;
    for preview in [&one, &other] {
        assert!(!start(&pair.a, &confirming("4", preview)).await);
    }
    assert_eq!(pair.state("4").await, None);
}

#[tokio::test]
async fn a_rejection_and_a_confirmation_never_both_succeed() {
    for rejects_first in [true, false] {
        let pair = Pair::open().await;
        let ([one, other], entry) = (pair.previews().await, AuditEntry::default());
        let reject = async || {
            approvals::decide(&pair.b, &other, None, Decision::Reject(Decider::Operator), &entry).await.unwrap()
        };
        let rejected_before = rejects_first && reject().await;
        let ran = start(&pair.a, &confirming("1", &one)).await;
        assert_eq!((rejected_before || reject().await, ran), (rejects_first, !rejects_first));
    }
}

#[tokio::test]
async fn a_release_after_the_run_was_abandoned_revives_no_preview() {
    let pair = Pair::open().await;
    let [one, other] = pair.previews().await;
    start(&pair.a, &confirming("1", &one)).await;
    claims::abandon(&pair.b, &claims::operation(&pair.b, "1").await.unwrap().unwrap()).await.unwrap();
    settle(&pair.a, &confirming("1", &one), Settlement::Released).await;
    assert!(!start(&pair.b, &confirming("2", &one)).await && !start(&pair.b, &confirming("3", &other)).await);
}
