//! The kill switch. A tenant of `None` stands for the whole server.

use super::{
    audit::{self, AuditEntry},
    db::{Result, bind},
    ledger::Ledger,
};

pub async fn is_off(ledger: &Ledger, tenant: &str) -> Result<bool> {
    let sql = "SELECT tenant FROM mcp_switches WHERE server = $1 AND tenant IN ('', $2)";
    Ok(ledger.first(sql, bind![&ledger.server, tenant], |_| Ok(())).await?.is_some())
}

pub async fn all_off(ledger: &Ledger) -> Result<Vec<Option<String>>> {
    let sql = "SELECT NULLIF(tenant, '') AS tenant FROM mcp_switches WHERE server = $1 ORDER BY 1";
    ledger.all(sql, bind![&ledger.server], |row| row.optional_text("tenant")).await
}

pub async fn turn_off(ledger: &Ledger, tenant: Option<&str>, entry: &AuditEntry) -> Result<()> {
    let sql = "INSERT INTO mcp_switches VALUES ($1, $2) ON CONFLICT DO NOTHING";
    audit::write(ledger, sql, bind![&ledger.server, tenant.unwrap_or_default()], entry).await
}

pub async fn turn_on(ledger: &Ledger, tenant: Option<&str>, entry: &AuditEntry) -> Result<()> {
    let sql = "DELETE FROM mcp_switches WHERE server = $1 AND tenant = $2";
    audit::write(ledger, sql, bind![&ledger.server, tenant.unwrap_or_default()], entry).await
}
