//! Who changed what. No row holds an argument, but for handles and the reason of a `separate`.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::{
    db::{Bind, DbConnection, Result, Row, bind},
    ledger::{Ledger, NO_TENANT},
};

/// One write, or one operator's action.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// When it began.
    pub at: Timestamp,
    /// `mcp`, `operator`, `elicitation` for a person's choice in their client, or `client` for the client's own answer.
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
    /// What is known of the yes or no to a two-step tool: `person_chose`, `operator_chose`, `client_accepted`,
    /// `client_declined` or `not_asked`.
    pub approval: Option<String>,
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
        approval: row.optional_text("approval")?,
    })
}

impl Ledger {
    /// Commits `transaction` together with the row that records it. A second commit under the same `id` replaces that
    /// row's outcome and handles.
    pub(super) async fn commit_audited(
        &self,
        mut transaction: DbConnection,
        id: &str,
        entry: &AuditEntry,
    ) -> Result<()> {
        let sql = "INSERT INTO mcp_audit (id, server, at, channel, tool, outcome, handles, connection, tenant, person, client, operation, reason, approval)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
            ON CONFLICT (id) DO UPDATE SET outcome = excluded.outcome, handles = excluded.handles";
        let AuditEntry { at, channel, tool, outcome, connection, tenant, person, client, operation, reason, .. } =
            entry;
        let handles = json!(entry.handles).to_string();
        let mut values = bind![id, &self.server, at.as_millisecond(), channel, tool, outcome, &handles].to_vec();
        let optional = [connection, tenant, person, client, operation, reason, &entry.approval];
        values.extend(optional.map(|text| Bind::Text(text.as_deref())));
        transaction.execute(sql, &values).await?;
        transaction.commit().await
    }

    /// One statement of an operator's, with its audit row.
    pub(super) async fn write_audited(&self, sql: &'static str, values: &[Bind<'_>], entry: &AuditEntry) -> Result<()> {
        let mut transaction = self.transaction(NO_TENANT).await?;
        transaction.execute(sql, values).await?;
        self.commit_audited(transaction, &self.clock.operation_id(), entry).await
    }

    /// The entries before the one numbered `before`, newest first, each with its number.
    pub async fn audit_log(&self, tenant: Option<&str>, before: i64, limit: i64) -> Result<Vec<(i64, AuditEntry)>> {
        // Two statements, so that each has an index in the order that it wants.
        let sql = match tenant {
            Some(_) => {
                "SELECT * FROM mcp_audit WHERE server = $1 AND sequence < $2 AND tenant = $4 ORDER BY sequence DESC LIMIT $3"
            }
            None => "SELECT * FROM mcp_audit WHERE server || '' = $1 AND sequence < $2 ORDER BY sequence DESC LIMIT $3",
        };
        let values: Vec<_> = bind![&self.server, before, limit].iter().copied().chain(tenant.map(Bind::from)).collect();
        self.all(sql, &values, |row| Ok((row.integer("sequence")?, read(row)?))).await
    }

    /// The tenant of a connection that the log knows.
    pub async fn tenant_of(&self, connection: &str) -> Result<Option<String>> {
        let sql = "SELECT tenant FROM mcp_audit WHERE connection = $1 AND server || '' = $2 LIMIT 1";
        self.first(sql, bind![connection, &self.server], |row| row.text("tenant")).await
    }

    /// The tools with which a connection changed something, or may have, after the run `id`.
    pub async fn tools_since(&self, connection: &str, id: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT tool FROM mcp_audit WHERE connection = $1 AND channel = 'mcp'
            AND outcome IN ('ok', 'partly_done', 'outcome_unknown')
            AND sequence > (SELECT sequence FROM mcp_audit WHERE id = $2)";
        self.all(sql, bind![connection, id], |row| row.text("tool")).await
    }

    /// What a connection changed or may have changed, newest first.
    pub async fn changes(&self, connection: &str, limit: i64) -> Result<Vec<AuditEntry>> {
        let sql = "SELECT * FROM mcp_audit WHERE connection = $1 AND channel = 'mcp'
            AND outcome IN ('ok', 'partly_done', 'outcome_unknown') ORDER BY sequence DESC LIMIT $2";
        self.all(sql, bind![connection, limit], read).await
    }
}
