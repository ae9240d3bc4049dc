//! Claims on writes, and what came of them.

use serde::Deserialize;
use serde_json::Value;

use super::{
    Session,
    session::{Row, bind, failure},
};
use crate::{Result, values::Seen};

pub(crate) struct Operation {
    pub id: String,
    pub name: String,
    pub fingerprint: String,
    pub state: State,
    pub heartbeats: i64,
    /// The result; or the error of one that was partly done.
    pub outcome: Value,
    pub records: Vec<Seen>,
    pub updated: jiff::Timestamp,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Running,
    /// Still running, though its caller has been told that the outcome is unknown.
    Overdue,
    Done,
    Unknown,
}

pub(crate) struct Claim {
    pub id: String,
    pub name: String,
    pub fingerprint: String,
    pub claim: Option<String>,
}

fn read(row: &(dyn Row + 'static)) -> Result<Operation> {
    Ok(Operation {
        id: row.text("id")?,
        name: row.text("name")?,
        fingerprint: row.text("fingerprint")?,
        state: row.name("state")?,
        heartbeats: row.integer("heartbeats")?,
        outcome: row.json("outcome")?,
        records: row.json::<Option<_>>("records")?.unwrap_or_default(),
        updated: row.time("updated")?,
    })
}

pub(crate) async fn by_id(session: &mut Session, id: &str) -> Result<Option<Operation>> {
    session.first("SELECT * FROM mcp_operations WHERE id = $1", bind![id], read).await
}

pub(crate) async fn by_claim(session: &mut Session, claim: &str, now: i64) -> Result<Option<Operation>> {
    session.first("SELECT * FROM mcp_operations WHERE claim = $1 AND expires > $2", bind![claim, now], read).await
}

/// The latest run of a call, leaving out those that were done before `done_since`.
pub(crate) async fn latest(
    session: &mut Session,
    fingerprint: &str,
    now: i64,
    done_since: i64,
) -> Result<Option<Operation>> {
    let sql = "SELECT * FROM mcp_operations
        WHERE fingerprint = $1 AND expires > $2 AND (state <> 'done' OR updated > $3)
        ORDER BY state IN ('running', 'overdue') DESC, updated DESC LIMIT 1";
    session.first(sql, bind![fingerprint, now, done_since], read).await
}

/// Whether the claim was free.
pub(crate) async fn claim(session: &mut Session, claim: &Claim, now: i64) -> Result<bool> {
    let key = claim.claim.as_deref();
    let insert = "INSERT INTO mcp_operations (id, name, fingerprint, claim, state, updated, expires)
        VALUES ($1, $2, $3, $4, 'running', $5, $6) ON CONFLICT DO NOTHING";
    let values = bind![&claim.id, &claim.name, &claim.fingerprint, key, now, now + super::DAY];
    let expire = "DELETE FROM mcp_operations WHERE claim = $1 AND expires <= $2";
    Ok(session.execute(insert, values).await? == 1
        || (session.execute(expire, bind![key, now]).await? == 1 && session.execute(insert, values).await? == 1))
}

/// A claim does not expire under a run that is alive.
pub(crate) async fn beat(session: &mut Session, id: &str, now: i64) -> Result<()> {
    let sql = "UPDATE mcp_operations SET heartbeats = heartbeats + 1, expires = $2 WHERE id = $1 AND state <> 'done'";
    session.execute(sql, bind![id, now + super::DAY]).await.map(drop)
}

pub(crate) async fn mark_overdue(session: &mut Session, id: &str) -> Result<()> {
    session
        .execute("UPDATE mcp_operations SET state = 'overdue' WHERE id = $1 AND state = 'running'", bind![id])
        .await
        .map(drop)
}

/// Gives up on a run whose process has gone silent, unless it has been heard from since.
pub(crate) async fn abandon(session: &mut Session, silent: &Operation) -> Result<()> {
    let sql = "UPDATE mcp_operations SET state = 'unknown' WHERE id = $1 AND heartbeats = $2 AND state IN ('running', 'overdue')";
    session.execute(sql, bind![&silent.id, silent.heartbeats]).await.map(drop)
}

/// Fails if the claim is gone, as when SQLite has rolled back under a handler that ignored the error.
pub(crate) async fn finish(
    session: &mut Session,
    id: &str,
    result: &Value,
    records: &[Seen],
    now: i64,
    expires: i64,
) -> Result<()> {
    let sql = "UPDATE mcp_operations SET state = 'done', outcome = $2, records = $3, updated = $4, expires = $5 WHERE id = $1";
    let (result, records) = (result.to_string(), serde_json::to_string(records)?);
    match session.execute(sql, bind![id, &result, &records, now, expires]).await? {
        0 => Err(failure("the claim on this write is gone")),
        _ => Ok(()),
    }
}

pub(crate) async fn doubt(session: &mut Session, id: &str, error: &Value) -> Result<()> {
    let error = error.to_string();
    session
        .execute("UPDATE mcp_operations SET state = 'unknown', outcome = $2 WHERE id = $1", bind![id, &error])
        .await
        .map(drop)
}

/// Lets a new preview of the same call run, once the last run of it has ended.
pub(crate) async fn release_ended(session: &mut Session, claim: &str) -> Result<()> {
    let sql = "UPDATE mcp_operations SET claim = NULL WHERE claim = $1 AND state IN ('done', 'unknown')";
    session.execute(sql, bind![claim]).await.map(drop)
}

/// For a run after which nothing has happened.
pub(crate) async fn forget(session: &mut Session, id: &str) -> Result<()> {
    session.execute("DELETE FROM mcp_operations WHERE id = $1", bind![id]).await.map(drop)
}

pub(super) async fn purge(session: &mut Session, now: i64) -> Result<()> {
    session.execute("DELETE FROM mcp_operations WHERE expires <= $1", bind![now]).await.map(drop)
}
