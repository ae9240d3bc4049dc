//! Long calls, and what came of them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    db::{Result, Row, bind, select},
    ledger::Ledger,
};
use crate::base::DAY;

pub struct Task {
    pub id: String,
    pub tool: String,
    pub state: TaskState,
    pub status: Option<String>,
    /// `{result, blocks}` or `{error}`, once it is completed.
    pub outcome: Value,
    /// When its process last sent a heartbeat, by that process's real clock.
    pub heard: i64,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub expires: i64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Working,
    Completed,
    Cancelled,
    /// Its process died.
    Failed,
}

fn read(row: &(dyn Row + 'static)) -> Result<Task> {
    Ok(Task {
        id: row.text("id")?,
        tool: row.text("tool")?,
        state: row.name("state")?,
        status: row.optional_text("status")?,
        outcome: row.json("outcome")?,
        heard: row.integer("heard")?,
        created: row.time("created")?,
        updated: row.time("updated")?,
        expires: row.integer("expires")?,
    })
}

pub async fn add(ledger: &Ledger, connection: &str, tool: &str, created: Timestamp) -> Result<Task> {
    let (id, heard, now) = (ledger.clock.id("task"), Timestamp::now().as_millisecond(), created.as_millisecond());
    let sql = "INSERT INTO mcp_tasks (id, connection, tool, state, heard, created, updated, expires)
        VALUES ($1, $2, $3, 'working', $4, $5, $5, $6)";
    ledger.write(&id, sql, bind![&id, connection, tool, heard, now, now + DAY]).await?;
    let (tool, state, expires) = (tool.to_owned(), TaskState::Working, now + DAY);
    Ok(Task { id, tool, state, status: None, outcome: Value::Null, heard, created, updated: created, expires })
}

pub async fn find(ledger: &Ledger, id: &str, connection: &str) -> Result<Option<Task>> {
    let sql = select!(tasks, "FROM mcp_tasks WHERE id = $1 AND connection = $2 AND expires > $3");
    ledger.first(sql, bind![id, connection, ledger.clock.millis()], read).await
}

/// Returns whether the task should go on: false once it has been cancelled or abandoned.
pub async fn heartbeat(ledger: &Ledger, id: &str, status: Option<&str>) -> Result<bool> {
    let sql = "UPDATE mcp_tasks SET heard = $2, status = $3, updated = $4, expires = $5
        WHERE id = $1 AND state = 'working' RETURNING stop";
    let mut transaction = ledger.transaction(id).await?;
    let (heard, now) = (Timestamp::now().as_millisecond(), ledger.clock.millis());
    let stop = transaction.first(sql, bind![id, heard, status, now, now + DAY], |row| row.integer("stop")).await?;
    transaction.commit().await.map(|()| stop == Some(0))
}

pub async fn cancel(ledger: &Ledger, id: &str) -> Result<()> {
    ledger.write(id, "UPDATE mcp_tasks SET stop = 1 WHERE id = $1", bind![id]).await.map(drop)
}

/// A task that has ended stays as it is, since a client may have seen that end.
pub async fn finish(ledger: &Ledger, id: &str, state: TaskState, outcome: &Value) -> Result<()> {
    let sql = "UPDATE mcp_tasks SET state = $2, status = NULL, outcome = $3, updated = $4, expires = $5
        WHERE id = $1 AND state = 'working'";
    let (state, outcome, now) = (json!(state), outcome.to_string(), ledger.clock.millis());
    ledger.write(id, sql, bind![id, state.as_str(), &outcome, now, now + DAY]).await.map(drop)
}

/// Marks a task as failed, unless it has sent a heartbeat since `silent` was read.
pub async fn abandon(ledger: &Ledger, silent: &Task) -> Result<()> {
    let sql = "UPDATE mcp_tasks SET state = 'failed', updated = $3 WHERE id = $1 AND heard = $2 AND state = 'working'";
    ledger.write(&silent.id, sql, bind![&silent.id, silent.heard, ledger.clock.millis()]).await.map(drop)
}
