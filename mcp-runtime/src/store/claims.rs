//! Claims on writes. Before a write's handler runs, the call takes a claim: a row under a unique key. A second call
//! with the same key finds that row, and reports what became of the first instead of running again.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::{
    audit::{self, AuditEntry},
    budgets::{self, Spending},
    db::{DbConnection, Result, Row, bind, dialect::together, failure, select},
    ledger::Ledger,
};
use crate::base::{DAY, MINUTE};

/// How soon a preview expires once it has run.
const USED_PREVIEW_LIFETIME: i64 = 10 * MINUTE;

const LAST_RUN: &str = select!(
    operations,
    "FROM mcp_operations WHERE fingerprint = $1 AND expires > $2 AND (state <> 'done' OR updated > $3)
    ORDER BY state IN ('running', 'overdue') DESC, updated DESC, id DESC LIMIT 1"
);

pub struct Claim {
    /// Of this one attempt.
    pub id: String,
    /// What the handler and the audit log call the write. Every attempt with one key or token has the same name.
    pub name: String,
    pub tenant: String,
    /// A hash of the connection, the tool and the arguments.
    pub fingerprint: String,
    /// No two claims with the same key are held at once. `None` for a write that is harmless to repeat.
    pub key: Option<String>,
    /// The preview that the write uses up, if it is a confirmation.
    pub preview: Option<String>,
    pub account: String,
    /// How long its result is kept, in milliseconds.
    pub kept_for: i64,
    /// Set if it runs as routine. What it costs is not given back, unless its transaction is rolled back.
    pub spending: Option<Spending>,
}

/// A claim that is taken, in a transaction that is still open. If it is dropped, the claim is rolled back.
pub struct Claimed<'a> {
    ledger: &'a Ledger,
    claim: &'a Claim,
    /// A `shared` handler writes here.
    pub transaction: DbConnection,
}

/// How a claimed write ended.
#[derive(Clone)]
pub enum Settlement {
    /// `records` are those that the result shows.
    Done { result: String, records: String },
    /// It failed with this error, but may have had an effect. The claim stays.
    Unknown(Value),
    /// It was refused, and nothing happened. The claim is freed, and its preview can be confirmed again.
    Released,
}

/// One run of a write's handler.
pub struct Operation {
    pub id: String,
    pub name: String,
    pub fingerprint: String,
    pub account: Option<String>,
    pub state: RunState,
    pub heartbeats: i64,
    /// The result, or the error of a run whose outcome is unknown.
    pub outcome: Value,
    pub records: Value,
    pub updated: jiff::Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Running,
    /// Still running, though its caller has been told that the outcome is unknown.
    Overdue,
    Done,
    Unknown,
}

fn read(row: &(dyn Row + 'static)) -> Result<Operation> {
    Ok(Operation {
        id: row.text("id")?,
        name: row.text("name")?,
        fingerprint: row.text("fingerprint")?,
        account: row.optional_text("account")?,
        state: row.name("state")?,
        heartbeats: row.integer("heartbeats")?,
        outcome: row.json("outcome")?,
        records: row.json("records")?,
        updated: row.time("updated")?,
    })
}

/// Takes the tenant's write lock, and then the claim. `None` if another run holds the claim, or if the preview is
/// no longer open. `longest` is how long the caller may keep the transaction open.
pub async fn take<'a>(ledger: &'a Ledger, claim: &'a Claim, longest: Duration) -> Result<Option<Claimed<'a>>> {
    let mut transaction = ledger.transaction_for(&claim.tenant, longest).await?;
    let (db, key, now) = (&mut transaction, claim.key.as_deref(), ledger.clock.millis());
    if claim.preview.is_some() {
        // A new preview of the same call may run once the last run has ended.
        let sql = "UPDATE mcp_operations SET claim = NULL WHERE claim = $1 AND state IN ('done', 'unknown')";
        db.execute(sql, bind![key]).await?;
    }
    let insert = "INSERT INTO mcp_operations (id, name, fingerprint, claim, state, updated, expires, account)
        VALUES ($1, $2, $3, $4, 'running', $5, $6, $7) ON CONFLICT DO NOTHING";
    let values = bind![&claim.id, &claim.name, &claim.fingerprint, key, now, now + DAY, &claim.account];
    let expire = "DELETE FROM mcp_operations WHERE claim = $1 AND expires <= $2";
    let is_free = db.execute(insert, values).await? == 1
        || (db.execute(expire, bind![key, now]).await? == 1 && db.execute(insert, values).await? == 1);
    let mut is_taken = is_free && use_up_previews(db, claim, now).await?;
    if let Some(spending) = claim.spending.as_ref().filter(|_| is_taken) {
        is_taken = budgets::spend(db, ledger, &claim.tenant, &claim.id, spending).await?;
    }
    Ok(is_taken.then_some(Claimed { ledger, claim, transaction }))
}

/// Records how a write ended whose claim was committed by [`Claimed::start`].
pub async fn settle(ledger: &Ledger, claim: &Claim, settlement: Settlement, entry: &AuditEntry) -> Result<()> {
    let transaction = ledger.transaction(&claim.tenant).await?;
    Claimed { ledger, claim, transaction }.settle(settlement, entry).await
}

/// Frees a claim whose handler never began, in case [`Claimed::start`] committed it after all.
pub async fn withdraw(ledger: &Ledger, claim: &Claim, entry: &AuditEntry) -> Result<()> {
    let mut transaction = ledger.transaction(&claim.tenant).await?;
    match transaction.first("SELECT id FROM mcp_operations WHERE id = $1", bind![&claim.id], |_| Ok(())).await? {
        Some(()) => Claimed { ledger, claim, transaction }.settle(Settlement::Released, entry).await,
        None => Ok(()),
    }
}

/// Shows that the run's process is alive, and keeps its claim from expiring.
pub async fn heartbeat(ledger: &Ledger, id: &str) -> Result<()> {
    let sql = "UPDATE mcp_operations SET heartbeats = heartbeats + 1, expires = $2 WHERE id = $1 AND state <> 'done'";
    ledger.write(id, sql, bind![id, ledger.clock.millis() + DAY]).await.map(drop)
}

pub async fn mark_overdue(ledger: &Ledger, claim: &Claim) -> Result<()> {
    let sql = "UPDATE mcp_operations SET state = 'overdue' WHERE id = $1 AND state = 'running'";
    ledger.write(&claim.tenant, sql, bind![&claim.id]).await.map(drop)
}

/// Gives up on a run whose process has gone silent, unless it has sent a heartbeat since `silent` was read.
pub async fn abandon(ledger: &Ledger, silent: &Operation) -> Result<()> {
    let sql = "UPDATE mcp_operations SET state = 'unknown'
        WHERE id = $1 AND heartbeats = $2 AND state IN ('running', 'overdue')";
    ledger.write(&silent.id, sql, bind![&silent.id, silent.heartbeats]).await.map(drop)
}

pub async fn operation(ledger: &Ledger, id: &str) -> Result<Option<Operation>> {
    ledger.first(select!(operations, "FROM mcp_operations WHERE id = $1"), bind![id], read).await
}

/// The run that holds the claim with this key.
pub async fn holder(ledger: &Ledger, key: &str) -> Result<Option<Operation>> {
    let sql = select!(operations, "FROM mcp_operations WHERE claim = $1 AND expires > $2");
    ledger.look_up_one(sql, bind![key, ledger.clock.millis()], read).await
}

/// The latest run of a call, leaving out those that were done more than `window` milliseconds ago.
pub async fn last_run(ledger: &Ledger, fingerprint: &str, window: i64) -> Result<Option<Operation>> {
    let now = ledger.clock.millis();
    ledger.look_up_one(LAST_RUN, bind![fingerprint, now, now.saturating_sub(window)], read).await
}

impl Claimed<'_> {
    /// For `own` storage: commits the claim before the handler runs.
    pub async fn start(self, entry: &AuditEntry) -> Result<()> {
        audit::commit(self.ledger, self.transaction, &self.claim.id, entry).await
    }

    /// Commits the outcome and its audit row, together with whatever else the transaction holds.
    pub async fn settle(mut self, settlement: Settlement, entry: &AuditEntry) -> Result<()> {
        let (db, Claim { id, fingerprint, kept_for, .. }) = (&mut self.transaction, self.claim);
        if self.claim.preview.is_some() {
            let sql = "UPDATE mcp_pending SET outcome = $3,
                    arguments = CASE WHEN $4 = 1 OR arguments IS NULL THEN arguments ELSE '{}' END
                WHERE fingerprint = $1 AND operation = $2";
            let is_released = matches!(settlement, Settlement::Released);
            db.execute(sql, bind![fingerprint, id, &entry.outcome, &is_released]).await?;
        }
        match settlement {
            Settlement::Done { result, records } => {
                let now = self.ledger.clock.millis();
                if self.claim.preview.is_some() {
                    // A preview that could wait for days must not outlast the result that it points to.
                    let sql = "UPDATE mcp_pending SET expires = $3 WHERE fingerprint = $1 AND operation = $2 AND expires > $3";
                    db.execute(sql, bind![fingerprint, id, now + USED_PREVIEW_LIFETIME]).await?;
                }
                let sql = together!(
                    self.ledger.database.dialect(),
                    "UPDATE mcp_operations SET state = 'done', outcome = $20, records = $21, updated = $22, expires = $23 WHERE id = $1",
                    audit::insert!("EXISTS (SELECT id FROM mcp_operations WHERE id = $1)")
                );
                return match audit::record(
                    self.ledger,
                    db,
                    sql,
                    id,
                    entry,
                    bind![&result, &records, now, now + kept_for],
                )
                .await?
                {
                    // As when SQLite has rolled back under a handler that ignored the error.
                    0 => Err(failure("the claim on this write is gone")),
                    _ => self.transaction.commit().await,
                };
            }
            Settlement::Unknown(error) => {
                let sql = "UPDATE mcp_operations SET state = 'unknown', outcome = $2 WHERE id = $1";
                db.execute(sql, bind![id, &error.to_string()]).await?;
            }
            Settlement::Released => {
                // An abandoned run may have been followed by another run or by a rejection, so its previews die.
                let reopen = "UPDATE mcp_pending SET operation = NULL,
                        state = CASE (SELECT state FROM mcp_operations WHERE id = $2) WHEN 'unknown' THEN 'void' ELSE 'open' END
                    WHERE fingerprint = $1 AND operation = $2";
                db.execute(reopen, bind![fingerprint, id]).await?;
                db.execute("DELETE FROM mcp_operations WHERE id = $1", bind![id]).await?;
            }
        }
        audit::commit(self.ledger, self.transaction, id, entry).await
    }
}

/// Uses up the claim's preview, and every other preview of the same call. False if its own was no longer open.
async fn use_up_previews(db: &mut DbConnection, claim: &Claim, now: i64) -> Result<bool> {
    let Some(preview) = &claim.preview else { return Ok(true) };
    let own =
        "UPDATE mcp_pending SET state = 'taken', operation = $2 WHERE id = $1 AND state = 'open' AND expires > $3";
    if db.execute(own, bind![preview, &claim.id, now]).await? == 0 {
        return Ok(false);
    }
    let others = "UPDATE mcp_pending SET state = 'taken', operation = $2 WHERE fingerprint = $1 AND state = 'open'";
    db.execute(others, bind![&claim.fingerprint, &claim.id]).await.map(|_| true)
}

pub(super) async fn last_run_in(db: &mut DbConnection, call: &str, now: i64, window: i64) -> Result<Option<Operation>> {
    db.first(LAST_RUN, bind![call, now, now.saturating_sub(window)], read).await
}
