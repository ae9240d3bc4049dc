//! Long calls, and what came of them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    DAY, Session,
    session::{Row, bind},
};
use crate::Result;

pub(crate) struct Task {
    pub id: String,
    pub tool: String,
    pub state: State,
    pub status: Option<String>,
    /// `{result, blocks}` or `{error}`, once it is completed.
    pub outcome: Value,
    /// When its process last showed life, by that process's real clock.
    pub heard: i64,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub expires: i64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Working,
    Completed,
    Cancelled,
    /// Its process died.
    Failed,
}

impl Task {
    pub fn new(id: String, tool: &str, now: Timestamp, heard: i64) -> Self {
        let (tool, state, expires) = (tool.to_owned(), State::Working, now.as_millisecond() + DAY);
        Self { id, tool, state, status: None, outcome: Value::Null, heard, created: now, updated: now, expires }
    }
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

pub(crate) async fn insert(session: &mut Session, connection: &str, task: &Task) -> Result<()> {
    let sql = "INSERT INTO mcp_tasks (id, connection, tool, state, heard, created, updated, expires)
               VALUES ($1, $2, $3, 'working', $4, $5, $5, $6)";
    let values = bind![&task.id, connection, &task.tool, task.heard, task.created.as_millisecond(), task.expires];
    session.execute(sql, values).await.map(drop)
}

pub(crate) async fn by_id(session: &mut Session, id: &str, connection: &str, now: Timestamp) -> Result<Option<Task>> {
    let sql = "SELECT * FROM mcp_tasks WHERE id = $1 AND connection = $2 AND expires > $3";
    session.first(sql, bind![id, connection, now.as_millisecond()], read).await
}

/// False once it has been asked to stop, or given up.
pub(crate) async fn beat(
    session: &mut Session,
    id: &str,
    heard: i64,
    status: Option<&str>,
    now: Timestamp,
) -> Result<bool> {
    let sql = "UPDATE mcp_tasks SET heard = $2, status = $3, updated = $4, expires = $5
               WHERE id = $1 AND state = 'working' RETURNING stop";
    let now = now.as_millisecond();
    Ok(session.first(sql, bind![id, heard, status, now, now + DAY], |row| row.integer("stop")).await? == Some(0))
}

pub(crate) async fn ask_to_stop(session: &mut Session, id: &str) -> Result<()> {
    session.execute("UPDATE mcp_tasks SET stop = 1 WHERE id = $1", bind![id]).await.map(drop)
}

/// A client may have seen it end, so one that has ended stays as it is.
pub(crate) async fn finish(
    session: &mut Session,
    id: &str,
    state: State,
    outcome: &Value,
    now: Timestamp,
) -> Result<()> {
    let sql = "UPDATE mcp_tasks SET state = $2, status = NULL, outcome = $3, updated = $4, expires = $5
               WHERE id = $1 AND state = 'working'";
    let (state, outcome, now) = (json!(state), outcome.to_string(), now.as_millisecond());
    session.execute(sql, bind![id, state.as_str(), &outcome, now, now + DAY]).await.map(drop)
}

/// Unless it has been heard from since.
pub(crate) async fn abandon(session: &mut Session, silent: &Task, now: Timestamp) -> Result<()> {
    let sql = "UPDATE mcp_tasks SET state = 'failed', updated = $3 WHERE id = $1 AND heard = $2 AND state = 'working'";
    session.execute(sql, bind![&silent.id, silent.heard, now.as_millisecond()]).await.map(drop)
}

pub(super) async fn purge(session: &mut Session, now: i64) -> Result<()> {
    session.execute("DELETE FROM mcp_tasks WHERE expires <= $1", bind![now]).await.map(drop)
}
