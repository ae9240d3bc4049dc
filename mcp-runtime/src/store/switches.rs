//! The kill switch. A tenant of `None` stands for the whole server.

use super::{
    audit::AuditEntry,
    db::{Result, bind},
    ledger::Ledger,
};

impl Ledger {
    pub async fn is_switched_off(&self, tenant: &str) -> Result<bool> {
        let sql = "SELECT tenant FROM mcp_switches WHERE server = $1 AND tenant IN ('', $2)";
        Ok(self.first(sql, bind![&self.server, tenant], |_| Ok(())).await?.is_some())
    }

    pub async fn switched_off(&self) -> Result<Vec<Option<String>>> {
        let sql = "SELECT NULLIF(tenant, '') AS tenant FROM mcp_switches WHERE server = $1 ORDER BY 1";
        self.all(sql, bind![&self.server], |row| row.optional_text("tenant")).await
    }

    pub async fn switch_off(&self, tenant: Option<&str>, entry: &AuditEntry) -> Result<()> {
        let sql = "INSERT INTO mcp_switches VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.write_audited(sql, bind![&self.server, tenant.unwrap_or_default()], entry).await
    }

    pub async fn switch_on(&self, tenant: Option<&str>, entry: &AuditEntry) -> Result<()> {
        let sql = "DELETE FROM mcp_switches WHERE server = $1 AND tenant = $2";
        self.write_audited(sql, bind![&self.server, tenant.unwrap_or_default()], entry).await
    }
}
