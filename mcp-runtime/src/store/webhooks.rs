//! The outbox of the webhook. Its columns are written with the preview, so no crash can lose a message.

use super::{
    actions::{PendingAction, read},
    db::{Result, bind, select},
    ledger::Ledger,
};

/// The actions that still await approval and whose message is due, each with the number of tries so far.
pub async fn due(ledger: &Ledger, limit: i64) -> Result<Vec<(PendingAction, i64)>> {
    let sql = select!(
        pending,
        ", webhook_tries FROM mcp_pending WHERE server = $1 AND webhook_due IS NOT NULL AND webhook_due <= $2
        AND state = 'open' AND approval = 'required' AND expires + 0 > $2 ORDER BY webhook_due LIMIT $3"
    );
    let values = bind![&ledger.server, ledger.clock.millis(), limit];
    ledger.all(sql, values, |row| Ok((read(row)?, row.integer("webhook_tries")?))).await
}

/// Takes the next try, and makes the one after it due in `pause` milliseconds. False if another process took it.
pub async fn begin(ledger: &Ledger, action: &PendingAction, tries: i64, pause: i64) -> Result<bool> {
    let sql = "UPDATE mcp_pending SET webhook_tries = $2 + 1, webhook_due = $3
        WHERE id = $1 AND webhook_tries = $2 AND webhook_due IS NOT NULL";
    Ok(ledger.write(&action.tenant, sql, bind![&action.id, tries, ledger.clock.millis() + pause]).await? == 1)
}

pub async fn end(ledger: &Ledger, tenant: &str, action: &str) -> Result<()> {
    let sql = "UPDATE mcp_pending SET webhook_due = NULL WHERE id = $1";
    ledger.write(tenant, sql, bind![action]).await.map(drop)
}
