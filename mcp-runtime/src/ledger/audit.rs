//! Who changed what. No row holds an argument, but for handles and the reason of a `separate`.

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Session,
    session::{Row, bind},
};
use crate::Result;

/// One write, or one operator's action.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// When it began.
    pub at: Timestamp,
    /// `mcp`, `operator`, or `elicitation` for a person's answer in their client.
    pub channel: String,
    /// The connection that called, or that the action was about.
    pub connection: Option<String>,
    /// Its tenant.
    pub tenant: Option<String>,
    /// Its creator.
    pub person: Option<String>,
    /// The name that the client gave itself.
    pub client: Option<String>,
    /// The tool, or an action such as `token.create`.
    pub tool: String,
    /// `ok`, `partly_done`, `outcome_unknown`, or the code with which an `own` handler refused.
    pub outcome: String,
    /// The records that it named or returned.
    pub handles: Vec<String>,
    /// The id that the handler was given.
    pub operation: Option<String>,
    /// Why a duplicate was created, or a switch turned.
    pub reason: Option<String>,
}

fn read(row: &(dyn Row + 'static)) -> Result<AuditEntry> {
    Ok(AuditEntry {
        at: row.time("at")?,
        channel: row.text("channel")?,
        connection: row.optional_text("connection")?,
        tenant: row.optional_text("tenant")?,
        person: row.optional_text("person")?,
        client: row.optional_text("client")?,
        tool: row.text("tool")?,
        outcome: row.text("outcome")?,
        handles: row.json("handles")?,
        operation: row.optional_text("operation")?,
        reason: row.optional_text("reason")?,
    })
}

/// Writing the same `id` again settles that row's outcome and handles.
pub(crate) async fn write(session: &mut Session, server: &str, id: &str, entry: &AuditEntry) -> Result<()> {
    let sql = "INSERT INTO mcp_audit (id, server, at, channel, connection, tenant, person, client, tool, outcome, handles, operation, reason)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
        ON CONFLICT (id) DO UPDATE SET outcome = excluded.outcome, handles = excluded.handles";
    let AuditEntry { at, channel, tool, outcome, .. } = entry;
    let [connection, tenant, person, client, operation, reason] =
        [&entry.connection, &entry.tenant, &entry.person, &entry.client, &entry.operation, &entry.reason]
            .map(Option::as_deref);
    let handles = &serde_json::to_string(&entry.handles)?;
    let values = bind![
        id,
        server,
        at.as_millisecond(),
        channel,
        connection,
        tenant,
        person,
        client,
        tool,
        outcome,
        handles,
        operation,
        reason
    ];
    session.execute(sql, values).await.map(drop)
}

/// Newest first.
pub(crate) async fn list(
    session: &mut Session,
    server: &str,
    tenant: Option<&str>,
    limit: i64,
) -> Result<Vec<AuditEntry>> {
    let sql =
        "SELECT * FROM mcp_audit WHERE server = $1 AND ($2 IS NULL OR tenant = $2) ORDER BY sequence DESC LIMIT $3";
    session.all(sql, bind![server, tenant, limit], read).await
}

/// What a connection changed or may have changed, newest first.
pub(crate) async fn changes(session: &mut Session, connection: &str, limit: i64) -> Result<Vec<AuditEntry>> {
    let sql = "SELECT * FROM mcp_audit WHERE connection = $1 AND channel = 'mcp'
        AND outcome IN ('ok', 'partly_done', 'outcome_unknown') ORDER BY sequence DESC LIMIT $2";
    session.all(sql, bind![connection, limit], read).await
}
