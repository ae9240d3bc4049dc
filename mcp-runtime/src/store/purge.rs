//! Removes what has expired, a few rows at a time.

use std::time::Instant;

use super::{
    db::{Result, bind},
    ledger::Ledger,
};
use crate::base::DAY;

const BATCH: i64 = 500;

/// For how many days past its expiry an action that waited for a person keeps its summary and content.
const CONTENT_DAYS: i64 = 30;

/// Each statement, and how long its rows stay after their expiry. An action on which somebody decided stays for good, without
/// its content: it says who approved, and after a rejection the same call needs a person's yes.
///
/// Where an expiry can move, the outer statement tests it too, since PostgreSQL checks only that again on a row that
/// has just changed. The `+ 0` keeps a planner from using that test to scan every expired row.
const STEPS: [(&str, i64); 10] = [
    (
        "INSERT INTO mcp_audit (id, server, at, channel, tool, outcome, handles, connection, tenant, person, action_tool, summary)
        SELECT 'expired_' || id, server, expires, 'guard', 'pending.expire', 'token_expired', '[\"' || id || '\"]', connection, tenant,
            person, tool, summary
        FROM mcp_pending p WHERE expires <= $1 AND arguments IS NOT NULL AND state = 'open' AND approval = 'required'
            AND NOT EXISTS (SELECT id FROM mcp_audit WHERE id = 'expired_' || p.id)
        ORDER BY expires LIMIT $2",
        0,
    ),
    (
        "UPDATE mcp_pending SET arguments = NULL, answers = NULL, routine = NULL,
        summary = CASE WHEN needs IN ('person', 'operator') THEN summary END,
        content = CASE WHEN needs IN ('person', 'operator') THEN content END,
        layout = CASE WHEN needs IN ('person', 'operator') THEN layout END,
        state = CASE WHEN state = 'open' AND approval = 'required' AND decided_by IS NOT NULL THEN 'rejected' ELSE state END
        WHERE expires + 0 <= $1 AND id IN
        (SELECT id FROM mcp_pending WHERE expires <= $1 AND arguments IS NOT NULL ORDER BY expires LIMIT $2)",
        0,
    ),
    (
        "UPDATE mcp_pending SET summary = NULL, content = NULL, layout = NULL, ending = NULL WHERE id IN
        (SELECT id FROM mcp_pending WHERE expires <= $1 AND arguments IS NULL AND content IS NOT NULL ORDER BY expires LIMIT $2)",
        CONTENT_DAYS * DAY,
    ),
    (
        "DELETE FROM mcp_pending WHERE id IN
        (SELECT id FROM mcp_pending WHERE expires <= $1 AND content IS NULL AND decided_by IS NULL ORDER BY expires LIMIT $2)",
        DAY,
    ),
    (
        "DELETE FROM mcp_operations WHERE expires + 0 <= $1 AND id IN
        (SELECT id FROM mcp_operations WHERE expires <= $1 ORDER BY expires LIMIT $2)",
        0,
    ),
    (
        "DELETE FROM mcp_rates WHERE ends + 0 <= $1 AND (connection, bucket) IN
        (SELECT connection, bucket FROM mcp_rates WHERE ends <= $1 ORDER BY ends LIMIT $2)",
        0,
    ),
    (
        "DELETE FROM mcp_tasks WHERE expires + 0 <= $1 AND id IN
        (SELECT id FROM mcp_tasks WHERE expires <= $1 ORDER BY expires LIMIT $2)",
        0,
    ),
    // No budget is longer.
    (
        "DELETE FROM mcp_spending WHERE at + 0 <= $1 AND (operation, measure) IN
        (SELECT operation, measure FROM mcp_spending WHERE at <= $1 ORDER BY at LIMIT $2)",
        30 * DAY,
    ),
    (
        "DELETE FROM mcp_console_sessions WHERE cookie_hash IN
        (SELECT cookie_hash FROM mcp_console_sessions WHERE expires <= $1 ORDER BY expires LIMIT $2)",
        0,
    ),
    // For a day, a token that has expired is told from one that was never valid, and a second use of a code is noticed.
    ("DELETE FROM mcp_tickets WHERE hash IN (SELECT hash FROM mcp_tickets WHERE expires <= $1 ORDER BY expires LIMIT $2)", DAY),
];

/// After each batch it rests for as long as the batch took, so that writers in other processes get the lock too.
pub async fn expired(ledger: &Ledger) -> Result<()> {
    let now = ledger.clock.millis();
    for (sql, kept_for) in STEPS {
        let mut began = Instant::now();
        while ledger.write(" purge", sql, bind![now - kept_for, BATCH]).await? == BATCH as u64 {
            tokio::time::sleep(began.elapsed()).await;
            began = Instant::now();
        }
    }
    Ok(())
}

/// Removes this server's audit entries that are more than `days` old. It looks only at the oldest rows, and takes
/// the write lock only if one of those must go.
pub async fn audit(ledger: &Ledger, days: u32) -> Result<()> {
    // As in a search of the log, the `CASE` keeps the planner on the primary key.
    let oldest = "SELECT sequence, at FROM mcp_audit
        WHERE sequence > $2 AND CASE WHEN server = $1 THEN 1 ELSE 0 END <> 0 ORDER BY sequence LIMIT $3";
    let delete = "DELETE FROM mcp_audit WHERE sequence BETWEEN $1 AND $2 AND server || '' = $3 AND at + 0 < $4";
    let (cutoff, mut after) = (ledger.clock.millis() - i64::from(days) * DAY, 0);
    loop {
        let began = Instant::now();
        let values = bind![&ledger.server, after, BATCH];
        let rows = ledger.all(oldest, values, |row| Ok((row.integer("sequence")?, row.integer("at")?)));
        let old: Vec<_> =
            rows.await?.into_iter().filter(|(_, at)| *at < cutoff).map(|(sequence, _)| sequence).collect();
        let Some((&first, &last)) = old.first().zip(old.last()) else { return Ok(()) };
        ledger.write(" purge", delete, bind![first, last, &ledger.server, cutoff]).await?;
        after = last;
        tokio::time::sleep(began.elapsed()).await;
    }
}
