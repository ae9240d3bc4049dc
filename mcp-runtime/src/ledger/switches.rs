//! The kill switch.

use super::{Session, session::bind};
use crate::Result;

pub(crate) async fn is_off(session: &mut Session, server: &str, tenant: &str) -> Result<bool> {
    let sql = "SELECT tenant FROM mcp_switches WHERE server = $1 AND tenant IN ('', $2)";
    Ok(session.first(sql, bind![server, tenant], |_| Ok(())).await?.is_some())
}

/// The tenants that are switched off; `None` is the whole server.
pub(crate) async fn list(session: &mut Session, server: &str) -> Result<Vec<Option<String>>> {
    let sql = "SELECT NULLIF(tenant, '') AS tenant FROM mcp_switches WHERE server = $1 ORDER BY 1";
    session.all(sql, bind![server], |row| row.optional_text("tenant")).await
}

pub(crate) async fn turn_off(session: &mut Session, server: &str, tenant: Option<&str>) -> Result<()> {
    let sql = "INSERT INTO mcp_switches VALUES ($1, $2) ON CONFLICT DO NOTHING";
    session.execute(sql, bind![server, tenant.unwrap_or_default()]).await.map(drop)
}

pub(crate) async fn turn_on(session: &mut Session, server: &str, tenant: Option<&str>) -> Result<()> {
    let sql = "DELETE FROM mcp_switches WHERE server = $1 AND tenant = $2";
    session.execute(sql, bind![server, tenant.unwrap_or_default()]).await.map(drop)
}
