//! Previews that wait for their confirmation.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    DAY, Session,
    session::{Row, bind},
};
use crate::{JsonObject, Result};

/// A previewed call of a two-step tool.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PendingAction {
    /// Names it to a person. It is not the confirm token.
    pub id: String,
    /// The connection that previewed it.
    pub connection: String,
    /// That connection's tenant.
    pub tenant: String,
    /// That connection's creator.
    pub person: String,
    /// The tool that would run.
    pub tool: String,
    /// What a person approves.
    pub summary: String,
    /// What would go out, as the caller was shown it.
    pub content: Value,
    /// When its token dies.
    pub expires: Timestamp,
    pub(crate) approval: Approval,
    #[serde(skip)]
    pub(crate) arguments: Value,
    /// To the forms of its first step.
    #[serde(skip)]
    pub(crate) answers: JsonObject,
    #[serde(skip)]
    pub(crate) question: Option<String>,
    #[serde(skip)]
    pub(crate) fingerprint: String,
    #[serde(skip)]
    pub(crate) plan_hash: String,
    #[serde(skip)]
    pub(crate) state: State,
}

impl PendingAction {
    /// Whether it cannot run until a person approves it.
    pub fn awaits_approval(&self) -> bool {
        self.approval == Approval::Required
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Approval {
    Optional,
    Required,
    Given,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Open,
    /// By this operation, through its own token or another preview of the same call.
    Taken(String),
    Void,
    Rejected,
}

fn read(row: &(dyn Row + 'static)) -> Result<PendingAction> {
    Ok(PendingAction {
        id: row.text("id")?,
        connection: row.text("connection")?,
        tenant: row.text("tenant")?,
        person: row.text("person")?,
        tool: row.text("tool")?,
        summary: row.optional_text("summary")?.unwrap_or_default(),
        content: row.json("content")?,
        expires: row.time("expires")?,
        approval: row.name("approval")?,
        arguments: row.json("arguments")?,
        answers: row.json::<Option<_>>("answers")?.unwrap_or_default(),
        question: row.optional_text("question")?,
        fingerprint: row.text("fingerprint")?,
        plan_hash: row.text("plan_hash")?,
        state: match row.optional_text("operation")? {
            Some(operation) => State::Taken(operation),
            None => row.name("state")?,
        },
    })
}

pub(crate) async fn insert(
    session: &mut Session,
    server: &str,
    token_hash: &str,
    action: &PendingAction,
) -> Result<()> {
    let sql =
        "INSERT INTO mcp_pending (id, server, token_hash, connection, tenant, person, tool, fingerprint, plan_hash,
            state, approval, arguments, summary, content, expires, answers)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'open', $10, $11, $12, $13, $14, $15)";
    let PendingAction { id, connection, tenant, person, tool, fingerprint, plan_hash, summary, .. } = action;
    let approval = if action.awaits_approval() { "required" } else { "optional" };
    let (arguments, content) = (&action.arguments.to_string(), &action.content.to_string());
    let (expires, answers) = (action.expires.as_millisecond(), &serde_json::to_string(&action.answers)?);
    let values = bind![
        id,
        server,
        token_hash,
        connection,
        tenant,
        person,
        tool,
        fingerprint,
        plan_hash,
        approval,
        arguments,
        summary,
        content,
        expires,
        answers
    ];
    session.execute(sql, values).await.map(drop)
}

pub(crate) async fn by_token(
    session: &mut Session,
    token_hash: &str,
    connection: &str,
) -> Result<Option<PendingAction>> {
    let sql = "SELECT * FROM mcp_pending WHERE token_hash = $1 AND connection = $2";
    session.first(sql, bind![token_hash, connection], read).await
}

/// Those that can still be confirmed: all of a tenant's or the server's, or the one with this id.
pub(crate) async fn open(
    session: &mut Session,
    server: &str,
    tenant: Option<&str>,
    id: Option<&str>,
    now: i64,
) -> Result<Vec<PendingAction>> {
    let sql = "SELECT * FROM mcp_pending WHERE server = $1 AND state = 'open' AND expires > $2
        AND ($3 IS NULL OR tenant = $3) AND ($4 IS NULL OR id = $4) ORDER BY expires, id";
    session.all(sql, bind![server, now, tenant, id], read).await
}

pub(crate) async fn was_rejected(session: &mut Session, fingerprint: &str) -> Result<bool> {
    let sql = "SELECT id FROM mcp_pending WHERE fingerprint = $1 AND state = 'rejected' LIMIT 1";
    Ok(session.first(sql, bind![fingerprint], |_| Ok(())).await?.is_some())
}

pub(crate) async fn is_taken_by(session: &mut Session, action: &PendingAction, operation: &str) -> Result<bool> {
    let sql = "SELECT id FROM mcp_pending WHERE id = $1 AND operation = $2";
    Ok(session.first(sql, bind![&action.id, operation], |_| Ok(())).await?.is_some())
}

/// Uses up the action and every other preview of its call. False if it was no longer open.
pub(crate) async fn take(session: &mut Session, action: &PendingAction, operation: &str, now: i64) -> Result<bool> {
    let own =
        "UPDATE mcp_pending SET state = 'taken', operation = $2 WHERE id = $1 AND state = 'open' AND expires > $3";
    if session.execute(own, bind![&action.id, operation, now]).await? == 0 {
        return Ok(false);
    }
    let others = "UPDATE mcp_pending SET state = 'taken', operation = $2 WHERE fingerprint = $1 AND state = 'open'";
    session.execute(others, bind![&action.fingerprint, operation]).await.map(|_| true)
}

/// Undoes [`take`], as a rollback would have. A run that was given up on may have been followed by
/// another or by a rejection, so its tokens die instead.
pub(crate) async fn give_back(session: &mut Session, fingerprint: &str, operation: &str) -> Result<()> {
    let sql = "UPDATE mcp_pending SET operation = NULL,
            state = CASE (SELECT state FROM mcp_operations WHERE id = $2) WHEN 'unknown' THEN 'void' ELSE 'open' END
        WHERE fingerprint = $1 AND operation = $2";
    session.execute(sql, bind![fingerprint, operation]).await.map(drop)
}

/// False if it was no longer open.
pub(crate) async fn void(session: &mut Session, id: &str) -> Result<bool> {
    Ok(session.execute("UPDATE mcp_pending SET state = 'void' WHERE id = $1 AND state = 'open'", bind![id]).await? == 1)
}

/// Returns the key of its open question, which is `question` unless it had one. `None` if it is settled.
pub(crate) async fn ask(session: &mut Session, id: &str, question: &str) -> Result<Option<String>> {
    let sql = "UPDATE mcp_pending SET approval = 'required', question = COALESCE(question, $2)
               WHERE id = $1 AND state = 'open' AND approval <> 'given' RETURNING question";
    session.first(sql, bind![id, question], |row| row.text("question")).await
}

/// False if that question was no longer open.
pub(crate) async fn close_question(session: &mut Session, id: &str, question: &str) -> Result<bool> {
    let sql = "UPDATE mcp_pending SET question = NULL WHERE id = $1 AND question = $2 AND state = 'open'";
    Ok(session.execute(sql, bind![id, question]).await? == 1)
}

pub(crate) async fn approve(session: &mut Session, id: &str) -> Result<()> {
    session.execute("UPDATE mcp_pending SET approval = 'given' WHERE id = $1", bind![id]).await.map(drop)
}

/// Rejects every open preview of the call.
pub(crate) async fn reject(session: &mut Session, fingerprint: &str) -> Result<()> {
    let sql = "UPDATE mcp_pending SET state = 'rejected' WHERE fingerprint = $1 AND state = 'open'";
    session.execute(sql, bind![fingerprint]).await.map(drop)
}

/// A rejection stays for good, without its arguments: the same call needs a yes from then on.
pub(super) async fn purge(session: &mut Session, now: i64) -> Result<()> {
    let erase = "UPDATE mcp_pending SET arguments = NULL, answers = NULL, summary = NULL, content = NULL WHERE expires <= $1 AND arguments IS NOT NULL";
    session.execute(erase, bind![now]).await?;
    session
        .execute("DELETE FROM mcp_pending WHERE expires <= $1 AND state <> 'rejected'", bind![now - DAY])
        .await
        .map(drop)
}
