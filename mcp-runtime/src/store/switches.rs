//! The kill switch, and the pause of one connection. A tenant of `None` stands for the whole server.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    audit::{self, AuditEntry},
    db::{Result, Row, bind},
    ledger::Ledger,
};

/// Who stopped a connection or a tenant's agents.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pause {
    /// Their name, if they gave one.
    pub by: Option<String>,
    /// When they did.
    pub since: Timestamp,
    /// Why they did.
    pub reason: Option<String>,
}

/// Why a connection's calls are refused for now.
#[derive(Clone, Copy, PartialEq)]
pub enum Halt {
    SwitchedOff,
    Paused,
}

impl Pause {
    fn column(entry: &AuditEntry) -> String {
        json!(Self { by: entry.actor.clone(), since: entry.at, reason: entry.reason.clone() }).to_string()
    }
}

/// From a row that has the columns `switches` and `pause`.
pub(super) fn halt(row: &(dyn Row + 'static)) -> Result<Option<Halt>> {
    let paused = row.optional_text("pause")?.map(|_| Halt::Paused);
    Ok((row.integer("switches")? > 0).then_some(Halt::SwitchedOff).or(paused))
}

pub async fn is_off(ledger: &Ledger, tenant: &str) -> Result<bool> {
    let sql = "SELECT tenant FROM mcp_switches WHERE server = $1 AND tenant IN ('', $2)";
    Ok(ledger.look_up_one(sql, bind![&ledger.server, tenant], |_| Ok(())).await?.is_some())
}

/// For a connection that has no token of the ledger's: whether it is stopped, and when it was last noted.
pub async fn of_outsider(ledger: &Ledger, tenant: &str, connection: &str) -> Result<(Option<Halt>, Timestamp)> {
    let sql = "SELECT switches, pause, COALESCE(last_used, 0) AS last_used
        FROM (SELECT COUNT(*) AS switches FROM mcp_switches WHERE server = $1 AND tenant IN ('', $2)) s
        LEFT JOIN mcp_connections ON id = $3";
    let found = ledger
        .look_up_one(sql, bind![&ledger.server, tenant, connection], |row| Ok((halt(row)?, row.time("last_used")?)))
        .await;
    Ok(found?.unwrap_or((Some(Halt::SwitchedOff), Timestamp::UNIX_EPOCH)))
}

pub async fn all_off(ledger: &Ledger) -> Result<Vec<Option<String>>> {
    let sql = "SELECT NULLIF(tenant, '') AS tenant FROM mcp_switches WHERE server = $1 ORDER BY 1";
    ledger.all(sql, bind![&ledger.server], |row| row.optional_text("tenant")).await
}

/// The switches that stop a tenant: whether each is the whole server's, and who turned it if that is known.
#[cfg(feature = "console")]
pub async fn stopping(ledger: &Ledger, tenant: &str) -> Result<Vec<(bool, Option<Pause>)>> {
    let sql = "SELECT tenant, pause FROM mcp_switches WHERE server = $1 AND tenant IN ('', $2) ORDER BY tenant";
    ledger.all(sql, bind![&ledger.server, tenant], |row| Ok((row.text("tenant")?.is_empty(), row.json("pause")?))).await
}

pub async fn turn_off(ledger: &Ledger, tenant: Option<&str>, entry: &AuditEntry) -> Result<()> {
    let sql = "INSERT INTO mcp_switches VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    audit::write(ledger, sql, bind![&ledger.server, tenant.unwrap_or_default(), &Pause::column(entry)], entry).await
}

pub async fn turn_on(ledger: &Ledger, tenant: Option<&str>, entry: &AuditEntry) -> Result<()> {
    let sql = "DELETE FROM mcp_switches WHERE server = $1 AND tenant = $2";
    audit::write(ledger, sql, bind![&ledger.server, tenant.unwrap_or_default()], entry).await
}

pub async fn pause(ledger: &Ledger, connection: &str, entry: &AuditEntry) -> Result<()> {
    let sql = "UPDATE mcp_connections SET pause = COALESCE(pause, $2) WHERE id = $1";
    audit::write(ledger, sql, bind![connection, &Pause::column(entry)], entry).await
}

pub async fn resume(ledger: &Ledger, connection: &str, entry: &AuditEntry) -> Result<()> {
    audit::write(ledger, "UPDATE mcp_connections SET pause = NULL WHERE id = $1", bind![connection], entry).await
}
