//! `mcp_` tokens, of which only a hash is kept.

use std::collections::BTreeSet;

use jiff::Timestamp;
use mcp_contract::Effect;
use serde::Serialize;
use serde_json::json;

use super::{
    audit::{self, AuditEntry},
    db::{Result, Row, bind, select},
    ledger::{Ledger, NO_TENANT},
    switches::{self, Halt, Pause},
};
use crate::base::MINUTE;

/// What the ledger knows of one token. The secret itself is not kept.
#[derive(Clone, Debug, Serialize)]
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
    /// Whether it has been revoked.
    pub revoked: bool,
    /// When it stops working, if it ever does.
    pub expires: Option<Timestamp>,
    /// When it was last presented, to within a minute.
    pub last_used: Option<Timestamp>,
    /// Set while it is paused.
    pub pause: Option<Pause>,
    /// Whether its credential is an OAuth token or a key of the app's, which the server cannot limit or revoke.
    pub outside: bool,
}

/// The toolsets and effect classes that a connection may use. By default, all.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Limits {
    pub(crate) toolsets: Option<Vec<String>>,
    pub(crate) effects: Option<Vec<Effect>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) search: bool,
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

    /// Its list holds only pinned tools, and it finds the others by search, as with `search: true` in the spec.
    #[must_use]
    pub fn search(self) -> Self {
        Self { search: true, ..self }
    }

    fn columns(&self) -> [Option<String>; 2] {
        [json!(self.toolsets), json!(self.effects)].map(|list| (!list.is_null()).then(|| list.to_string()))
    }
}

pub(super) fn read(row: &(dyn Row + 'static)) -> Result<Connection> {
    let time = |column| row.time(column).map(|time| Some(time).filter(|time| *time != Timestamp::UNIX_EPOCH));
    Ok(Connection {
        id: row.text("id")?,
        tenant: row.text("tenant")?,
        person: row.text("person")?,
        label: row.optional_text("label")?,
        permissions: row.json("permissions")?,
        limits: Limits {
            toolsets: row.json("toolsets")?,
            effects: row.json("effects")?,
            search: row.integer("search")? != 0,
        },
        created: row.time("created")?,
        revoked: row.integer("revoked")? != 0,
        expires: time("expires")?,
        last_used: time("last_used")?,
        pause: row.json("pause")?,
        outside: row.integer("outside")? != 0,
    })
}

pub async fn add(ledger: &Ledger, token_hash: &str, connection: &Connection, entry: &AuditEntry) -> Result<()> {
    let sql = "INSERT INTO mcp_connections (id, server, token_hash, tenant, person, permissions, created, label, toolsets, effects, search, expires)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)";
    let Connection { id, tenant, person, label, created, limits, .. } = connection;
    let (permissions, [toolsets, effects]) = (&json!(connection.permissions).to_string(), limits.columns());
    let (server, search, expires) = (&ledger.server, &limits.search, &connection.expires.unwrap_or_default());
    let (names, rest) =
        (bind![id, server, token_hash, tenant, person], bind![permissions, created, label, &toolsets, &effects]);
    let values = &[&names[..], rest, bind![search, expires]].concat();
    audit::write(ledger, sql, values, entry).await
}

/// The connection of a token that is not revoked, and whether it is stopped. Every call needs
/// both, so they come in one query.
pub async fn by_hash(ledger: &Ledger, token_hash: &str) -> Result<Option<(Connection, Option<Halt>)>> {
    let sql = select!(
        connections,
        ", (SELECT COUNT(*) FROM mcp_switches s WHERE s.server = $2 AND s.tenant IN ('', c.tenant)) AS switches
        FROM mcp_connections c WHERE c.token_hash = $1 AND c.server = $2 AND c.revoked = 0"
    );
    ledger.look_up_one(sql, bind![token_hash, &ledger.server], |row| Ok((read(row)?, switches::halt(row)?))).await
}

pub async fn by_id(ledger: &Ledger, id: &str) -> Result<Option<Connection>> {
    let sql = select!(connections, "FROM mcp_connections WHERE id = $1 AND server = $2");
    ledger.first(sql, bind![id, &ledger.server], read).await
}

pub async fn all(ledger: &Ledger, tenant: Option<&str>) -> Result<Vec<Connection>> {
    let sql = select!(
        connections,
        "FROM mcp_connections WHERE server = $1 AND ($2 IS NULL OR tenant = $2) ORDER BY created, id"
    );
    ledger.all(sql, bind![&ledger.server, tenant], read).await
}

pub async fn set_limits(ledger: &Ledger, id: &str, limits: &Limits, entry: &AuditEntry) -> Result<()> {
    let sql = "UPDATE mcp_connections SET toolsets = $2, effects = $3, search = $4 WHERE id = $1";
    let [toolsets, effects] = limits.columns();
    audit::write(ledger, sql, bind![id, &toolsets, &effects, &limits.search], entry).await
}

/// Its open actions end with it, since nobody could confirm them.
pub async fn revoke(ledger: &Ledger, id: &str, entry: &AuditEntry) -> Result<()> {
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    let sql = "UPDATE mcp_connections SET revoked = $2 WHERE id = $1";
    transaction.execute(sql, bind![id, ledger.clock.millis().max(1)]).await?;
    let sql = "UPDATE mcp_pending SET state = 'void', ending = 'Its connection was revoked.', arguments = '{}'
        WHERE connection = $1 AND needs IS NOT NULL AND state = 'open' AND expires + 0 > $2";
    transaction.execute(sql, bind![id, ledger.clock.millis()]).await?;
    audit::commit(ledger, transaction, &ledger.clock.operation_id(), entry).await
}

/// The connections that were revoked in the last ten minutes, which allows for another machine's clock.
pub async fn recently_revoked(ledger: &Ledger) -> Result<Vec<String>> {
    let sql = "SELECT id FROM mcp_connections WHERE server = $1 AND revoked > $2";
    ledger.all(sql, bind![&ledger.server, (ledger.clock.millis() - 10 * MINUTE).max(0)], |row| row.text("id")).await
}

/// Saves each connection's `last_used`. One from outside is added if it is new, with the permissions that it last had.
pub async fn note_uses(ledger: &Ledger, used: &[Connection]) -> Result<()> {
    let add = "INSERT INTO mcp_connections (id, server, token_hash, tenant, person, label, permissions, created, outside)
        VALUES ($1, $2, 'outside ' || $1, $3, $4, $5, $6, $7, 1) ON CONFLICT (id) DO UPDATE SET permissions = excluded.permissions";
    let update = "UPDATE mcp_connections SET last_used = $2 WHERE id = $1 AND last_used < $2";
    let mut transaction = ledger.transaction(" uses").await?;
    for Connection { id, tenant, person, label, permissions, created, last_used, outside, .. } in used {
        if *outside {
            let permissions = json!(permissions).to_string();
            transaction.execute(add, bind![id, &ledger.server, tenant, person, label, &permissions, created]).await?;
        }
        transaction.execute(update, bind![id, &last_used.unwrap_or_default()]).await?;
    }
    transaction.commit().await
}

/// The one tenant of a server that can serve only one: that of its oldest token, or else the `first` to ask.
pub async fn sole_tenant(ledger: &Ledger, first: &str) -> Result<String> {
    let find = "SELECT tenant FROM mcp_sole_tenants WHERE server = $1";
    loop {
        if let Some(tenant) = ledger.first(find, bind![&ledger.server], |row| row.text("tenant")).await? {
            return Ok(tenant);
        }
        let insert = "INSERT INTO mcp_sole_tenants VALUES ($1, COALESCE(
            (SELECT tenant FROM mcp_connections WHERE server = $1 AND revoked = 0 ORDER BY outside, created, id LIMIT 1), $2))
            ON CONFLICT DO NOTHING";
        ledger.write(NO_TENANT, insert, bind![&ledger.server, first]).await?;
    }
}
