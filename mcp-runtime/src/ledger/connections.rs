//! `mcp_` tokens, of which only a hash is kept.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Session,
    session::{Row, bind},
};
use crate::{Effect, Result};

/// One token, without the token.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Connection {
    /// Names it in the audit log and to an operator.
    pub id: String,
    /// The one tenant that it reaches.
    pub tenant: String,
    /// Who made it. It never has more rights than they have now.
    pub person: String,
    /// What it is for.
    pub label: Option<String>,
    /// The most that it may do.
    pub permissions: BTreeSet<String>,
    /// What it is further limited to.
    #[serde(flatten)]
    pub limits: Limits,
    /// When it was made.
    pub created: Timestamp,
    /// Whether it is dead.
    pub revoked: bool,
}

/// The toolsets and effect classes that a connection may use. By default, all.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Limits {
    pub(crate) toolsets: Option<Vec<String>>,
    pub(crate) effects: Option<Vec<Effect>>,
}

impl Limits {
    /// Only these toolsets. A tool that names none is in `default`.
    #[must_use]
    pub fn toolsets(self, toolsets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { toolsets: Some(toolsets.into_iter().map(Into::into).collect()), ..self }
    }

    /// Only these effect classes.
    #[must_use]
    pub fn effects(self, effects: impl IntoIterator<Item = Effect>) -> Self {
        Self { effects: Some(effects.into_iter().collect()), ..self }
    }
}

fn read(row: &(dyn Row + 'static)) -> Result<Connection> {
    Ok(Connection {
        id: row.text("id")?,
        tenant: row.text("tenant")?,
        person: row.text("person")?,
        label: row.optional_text("label")?,
        permissions: row.json("permissions")?,
        limits: Limits { toolsets: row.json("toolsets")?, effects: row.json("effects")? },
        created: row.time("created")?,
        revoked: row.integer("revoked")? != 0,
    })
}

pub(crate) async fn insert(
    session: &mut Session,
    server: &str,
    token_hash: &str,
    connection: &Connection,
) -> Result<()> {
    let sql = "INSERT INTO mcp_connections (id, server, token_hash, tenant, person, label, permissions, created)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
    let Connection { id, tenant, person, label, created, limits, .. } = connection;
    let permissions = &serde_json::to_string(&connection.permissions)?;
    session
        .execute(
            sql,
            bind![id, server, token_hash, tenant, person, label.as_deref(), permissions, created.as_millisecond()],
        )
        .await?;
    set_limits(session, id, limits).await
}

/// With whether the server is switched off for it, since every call needs both.
pub(crate) async fn by_token(
    session: &mut Session,
    server: &str,
    token_hash: &str,
) -> Result<Option<(Connection, bool)>> {
    let sql = "SELECT c.*, (SELECT COUNT(*) FROM mcp_switches s WHERE s.server = $2 AND s.tenant IN ('', c.tenant)) AS switches
        FROM mcp_connections c WHERE c.token_hash = $1 AND c.server = $2 AND c.revoked = 0";
    session.first(sql, bind![token_hash, server], |row| Ok((read(row)?, row.integer("switches")? > 0))).await
}

pub(crate) async fn by_id(session: &mut Session, server: &str, id: &str) -> Result<Option<Connection>> {
    session.first("SELECT * FROM mcp_connections WHERE id = $1 AND server = $2", bind![id, server], read).await
}

pub(crate) async fn list(session: &mut Session, server: &str, tenant: Option<&str>) -> Result<Vec<Connection>> {
    let sql = "SELECT * FROM mcp_connections WHERE server = $1 AND ($2 IS NULL OR tenant = $2) ORDER BY created, id";
    session.all(sql, bind![server, tenant], read).await
}

pub(crate) async fn set_limits(session: &mut Session, id: &str, limits: &Limits) -> Result<()> {
    let toolsets = limits.toolsets.as_ref().map(serde_json::to_string).transpose()?;
    let effects = limits.effects.as_ref().map(serde_json::to_string).transpose()?;
    let sql = "UPDATE mcp_connections SET toolsets = $2, effects = $3 WHERE id = $1";
    session.execute(sql, bind![id, toolsets.as_deref(), effects.as_deref()]).await.map(drop)
}

pub(crate) async fn revoke(session: &mut Session, id: &str) -> Result<()> {
    session.execute("UPDATE mcp_connections SET revoked = 1 WHERE id = $1", bind![id]).await.map(drop)
}
