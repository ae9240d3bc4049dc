//! Who changed what. Of a call's arguments, a row holds only handles, the reason of a `separate`, and whatever the
//! summary of a two-step tool quotes.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::{
    db::{Bind, DbConnection, Result, Row, bind, select},
    ledger::{Ledger, NO_TENANT},
};

/// One write, one operator's action, or one day's count of the same refusal.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// When it began. For a count of refusals, when the latest was.
    pub at: Timestamp,
    /// `mcp`, `operator`, `console`, `elicitation`, `card` or `page` for the user's own choice, `client` for the client's
    /// own answer, or `guard` for a count of refusals.
    pub channel: String,
    /// The connection that called, or that the action was about.
    pub connection: Option<String>,
    /// Its tenant.
    pub tenant: Option<String>,
    /// Its creator. For a decision or a switch, who made it.
    pub person: Option<String>,
    /// The name that the client gave itself.
    pub client: Option<String>,
    /// The tool, or an action such as `token.create`.
    pub tool: String,
    /// `ok`, `accepted`, `partly_done`, `outcome_unknown`, or the code with which a guard or an `own` handler refused.
    pub outcome: String,
    /// The records that it named or returned.
    pub handles: Vec<String>,
    /// The id that the handler was given.
    pub operation: Option<String>,
    /// Why a duplicate was created, or why an operator acted.
    pub reason: Option<String>,
    /// What is known of the yes or no to a two-step tool: `person_chose`, `operator_chose`, `client_accepted`,
    /// `client_declined`, `not_asked`, or `routine` if a rule of the spec allowed it.
    pub approval: Option<String>,
    /// The operator who acted, at the command line or in the console.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    /// For a two-step write, who approved it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approver: Option<String>,
    /// For a decision, the tool of the action that was decided on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action_tool: Option<String>,
    /// The summary of a two-step write, or of the action that was decided on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// For a delete without a summary of its own, the start of what the preview showed of the record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// In the channel `guard`, how many calls were refused on that day, in the server's time zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusals: Option<i64>,
}

pub(super) fn read(row: &(dyn Row + 'static)) -> Result<AuditEntry> {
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
        approval: row.optional_text("approval")?,
        actor: row.optional_text("actor")?,
        approver: row.optional_text("approver")?,
        action_tool: row.optional_text("action_tool")?,
        summary: row.optional_text("summary")?,
        target: row.optional_text("target")?,
        refusals: Some(row.integer("refusals")?).filter(|count| *count > 0),
    })
}

/// The statement for [`record`], if a condition holds. A second entry under the same id, `$1`, replaces the first one's outcome
/// and handles.
macro_rules! insert {
    ($condition:literal) => {
        concat!(
            "INSERT INTO mcp_audit (id, server, at, channel, tool, outcome, handles, connection, tenant, person, client,
                operation, reason, approval, actor, approver, action_tool, summary, target)
            SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19 WHERE ",
            $condition,
            " ON CONFLICT (id) DO UPDATE SET outcome = excluded.outcome, handles = excluded.handles"
        )
    };
}
pub(super) use insert;

/// Commits `transaction` together with the row that records it.
pub(super) async fn commit(ledger: &Ledger, mut transaction: DbConnection, id: &str, entry: &AuditEntry) -> Result<()> {
    record(ledger, &mut transaction, insert!("true"), id, entry, &[]).await?;
    transaction.commit().await
}

/// `more` are the values from `$20` on. Returns how many rows changed.
pub(super) async fn record(
    ledger: &Ledger,
    db: &mut DbConnection,
    sql: &'static str,
    id: &str,
    entry: &AuditEntry,
    more: &[Bind<'_>],
) -> Result<u64> {
    let AuditEntry { at, channel, tool, outcome, connection, tenant, person, client, operation, reason, .. } = entry;
    let handles = json!(entry.handles).to_string();
    let AuditEntry { approval, actor, approver, action_tool, summary, target, .. } = entry;
    let call = bind![id, &ledger.server, at, channel, tool, outcome, &handles, connection, tenant, person, client];
    let decision = bind![operation, reason, approval, actor, approver, action_tool, summary, target];
    db.execute(sql, &[&call[..], decision, more].concat()).await
}

/// One statement of an operator's, with its audit row.
pub(super) async fn write(ledger: &Ledger, sql: &'static str, values: &[Bind<'_>], entry: &AuditEntry) -> Result<()> {
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    transaction.execute(sql, values).await?;
    commit(ledger, transaction, &ledger.clock.operation_id(), entry).await
}

/// Adds each count of refusals to the row with its id.
pub async fn add_refusals(ledger: &Ledger, counts: &[(String, AuditEntry)]) -> Result<()> {
    let sql = "INSERT INTO mcp_audit AS old (id, server, at, channel, tool, outcome, handles, connection, tenant, person, refusals)
        VALUES ($1, $2, $3, 'guard', $4, $5, '[]', $6, $7, $8, $9)
        ON CONFLICT (id) DO UPDATE SET at = excluded.at, refusals = old.refusals + excluded.refusals";
    let mut transaction = ledger.transaction(" refusals").await?;
    for (id, AuditEntry { at, tool, outcome, connection, tenant, person, refusals, .. }) in counts {
        let values = bind![id, &ledger.server, at, tool, outcome, connection, tenant, person, refusals.unwrap_or(0)];
        transaction.execute(sql, values).await?;
    }
    transaction.commit().await
}

/// The tenant of a connection that is a token's, or that the log knows.
pub async fn tenant_of(ledger: &Ledger, connection: &str) -> Result<Option<String>> {
    let sql = "SELECT tenant FROM mcp_connections WHERE id = $1 AND server = $2
        UNION ALL SELECT tenant FROM mcp_audit WHERE connection = $1 AND server || '' = $2 LIMIT 1";
    ledger.first(sql, bind![connection, &ledger.server], |row| row.text("tenant")).await
}

/// The tools with which a connection changed something, or may have, in calls that began once `run` had finished.
pub async fn tools_since(ledger: &Ledger, connection: &str, run: &str, finished: Timestamp) -> Result<Vec<String>> {
    let sql = "SELECT DISTINCT tool FROM mcp_audit WHERE connection = $1 AND channel = 'mcp' AND at >= $3
        AND outcome IN ('ok', 'accepted', 'partly_done', 'outcome_unknown')
        AND sequence > (SELECT sequence FROM mcp_audit WHERE id = $2) ORDER BY tool";
    ledger.all(sql, bind![connection, run, finished.as_millisecond()], |row| row.text("tool")).await
}

/// What a connection changed or may have changed, newest first.
pub async fn changes(ledger: &Ledger, connection: &str, limit: i64) -> Result<Vec<AuditEntry>> {
    let sql = select!(
        audit,
        "FROM mcp_audit a WHERE connection = $1 AND channel = 'mcp'
        AND outcome IN ('ok', 'accepted', 'partly_done', 'outcome_unknown') ORDER BY at DESC, sequence DESC LIMIT $2"
    );
    ledger.all(sql, bind![connection, limit], read).await
}
