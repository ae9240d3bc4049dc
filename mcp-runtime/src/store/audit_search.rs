//! Reads the audit log a page at a time. Within a tenant, a page takes as long in a long log as in a short one.

use jiff::Timestamp;

use super::{
    audit::{AuditEntry, read},
    db::{ReadRow, Result, Sql, bind, select},
    ledger::Ledger,
};

/// Which entries to read. What is `None` matches all.
#[derive(Clone, Default)]
pub struct AuditFilter {
    pub tenant: Option<String>,
    pub since: Option<Timestamp>,
    /// The first moment that is left out.
    pub until: Option<Timestamp>,
    /// Who acted: the operator if the entry names one, and otherwise the connection's person.
    pub person: Option<String>,
    pub connection: Option<String>,
    /// A tool or an operator's action. With refusals, a tool also matches the decisions on its actions.
    pub tool: Option<String>,
    /// Only entries about these tools, and those about no tool.
    pub among: Option<Vec<String>>,
    /// `ok`, `accepted`, `partly_done`, `outcome_unknown` or `refused`.
    pub outcome: Option<String>,
    /// A handle. It needs a `tenant`.
    pub record: Option<String>,
    pub with_refusals: bool,
}

/// An entry's place in the log.
#[derive(Clone, Copy)]
pub struct Position {
    pub at: i64,
    pub sequence: i64,
}

macro_rules! outcome {
    () => {
        "(CASE WHEN a.outcome IN ('ok', 'accepted', 'partly_done', 'outcome_unknown') THEN a.outcome ELSE 'refused' END)"
    };
}

/// A statement's own conditions choose its index, and one `CASE` then applies every filter. No index serves a `CASE`,
/// and PostgreSQL expects nearly every row to pass it. If it expected few, it would scan and sort the whole log instead
/// of walking the index until the page is full.
///
/// The parameters are the server, tenant, person, connection, tool, outcome and record ($1 to $7), the channel to leave
/// out ($8), the earliest time ($9), the position to begin before ($10 and $11), the limit ($12), and the
/// tools to keep, between spaces ($13).
macro_rules! search {
    ($tables:literal, [$($conditions:expr),*], $order:expr) => {
        select!(
            audit, "FROM ", $tables, " WHERE ", $($conditions,)*
            " AND CASE WHEN a.server = $1 AND a.at BETWEEN $9 AND $10 AND ($2 IS NULL OR a.tenant = $2)
                AND ($3 IS NULL OR COALESCE(a.actor, a.person) = $3) AND ($4 IS NULL OR a.connection = $4)
                AND ($5 IS NULL OR a.tool = $5 OR a.action_tool = $5 AND $8 = '') AND ($6 IS NULL OR ", outcome!(), " = $6)
                AND ($7 IS NULL OR a.tenant IS NOT NULL) AND a.channel <> $8
                AND ($13 IS NULL OR a.channel <> 'mcp' AND a.action_tool IS NULL
                    OR replace($13, ' ' || COALESCE(a.action_tool, a.tool) || ' ', '') <> $13) THEN 1 ELSE 0 END <> 0
            ORDER BY ", $order, " LIMIT $12"
        )
    };
    ($($conditions:expr),*) => {
        search!(
            "mcp_audit a",
            [$($conditions),*, " AND a.at >= $9 AND a.at <= $10 AND (a.at, a.sequence) < ($10, $11)"],
            "a.at DESC, a.sequence DESC"
        )
    };
}

const WHOLE_SERVER: Sql = search!("mcp_audit a", ["a.sequence < $11"], "a.sequence DESC");
const BY_TIME: Sql = search!("a.server = $1 AND a.tenant = $2");
const BY_CONNECTION: Sql = search!("a.connection = $4");
const BY_PERSON: Sql = search!("a.server = $1 AND a.tenant = $2 AND COALESCE(a.actor, a.person) = $3");
const BY_TOOL: Sql = search!("a.server = $1 AND a.tenant = $2 AND COALESCE(a.action_tool, a.tool) = $5");
const BY_DECISION: Sql =
    search!("a.server = $1 AND a.tenant = $2 AND substr(a.tool, 1, 8) = 'pending.' AND a.tool = $5");
const BY_OUTCOME: Sql = search!("a.server = $1 AND a.tenant = $2 AND a.outcome <> 'ok' AND ", outcome!(), " = $6");
const BY_RECORD: Sql = search!(
    "mcp_audit_records r CROSS JOIN mcp_audit a",
    ["r.tenant = $2 AND r.handle = substr($7, 1, 200) AND r.at >= $9 AND r.at <= $10 AND (r.at, r.sequence) < ($10, $11)
        AND a.sequence = r.sequence"],
    "r.at DESC, r.sequence DESC"
);

impl AuditFilter {
    /// The filter that usually matches fewest entries leads.
    fn statement(&self) -> Sql {
        match self {
            Self { tenant: None, .. } => WHOLE_SERVER,
            Self { record: Some(_), .. } => BY_RECORD,
            Self { outcome: Some(outcome), .. } if outcome != "ok" => BY_OUTCOME,
            Self { connection: Some(_), .. } => BY_CONNECTION,
            Self { person: Some(_), .. } => BY_PERSON,
            Self { tool: Some(tool), .. } if tool.starts_with("pending.") => BY_DECISION,
            Self { tool: Some(_), .. } => BY_TOOL,
            Self { .. } => BY_TIME,
        }
    }
}

/// The entries that follow `after`, newest first.
pub async fn page(
    ledger: &Ledger,
    filter: &AuditFilter,
    after: Option<Position>,
    limit: i64,
) -> Result<Vec<(Position, AuditEntry)>> {
    let AuditFilter { tenant, person, connection, tool, outcome, record, .. } = filter;
    let since = filter.since.map_or(i64::MIN, Timestamp::as_millisecond);
    let until = filter.until.map_or(i64::MAX, Timestamp::as_millisecond);
    // A tenant's log is in the order of time, and the whole server's in the order of writing.
    let Position { at, sequence } = match tenant {
        Some(_) => after.unwrap_or(Position { at: until, sequence: 0 }),
        None => Position { at: until - 1, sequence: after.map_or(i64::MAX, |after| after.sequence) },
    };
    let left_out = if filter.with_refusals { "" } else { "guard" };
    let (server, among) = (&ledger.server, &filter.among.as_ref().map(|tools| format!(" {} ", tools.join(" "))));
    let values =
        bind![server, tenant, person, connection, tool, outcome, record, left_out, since, at, sequence, limit, among];
    let placed: ReadRow<_> =
        |row| Ok((Position { at: row.integer("at")?, sequence: row.integer("sequence")? }, read(row)?));
    ledger.all(filter.statement(), values, placed).await
}
