//! What only the console keeps or asks for: its keys, its sessions, its address and its paged lists.

use jiff::Timestamp;
use serde::Serialize;

use super::{
    audit::{self, AuditEntry},
    db::{Result, Row, bind, select},
    ledger::Ledger,
    previews::{self, PendingAction},
    tokens::{self, Connection},
};

const SCOPE: &str = " console";

/// What the ledger knows of a credential for the console. The secret itself is not kept.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ConsoleKey {
    /// Names it to an operator.
    pub id: String,
    /// The one tenant that it shows.
    pub tenant: String,
    /// Who signs in with it.
    pub person: String,
    /// Whether it may run the tenant's kill switch and tokens.
    pub admin: bool,
    /// When it was made.
    pub created: Timestamp,
    /// When it stops working.
    pub expires: Timestamp,
    /// Whether it has been revoked.
    pub revoked: bool,
}

fn read(row: &(dyn Row + 'static)) -> Result<ConsoleKey> {
    Ok(ConsoleKey {
        id: row.text("id")?,
        tenant: row.text("tenant")?,
        person: row.text("person")?,
        admin: row.integer("admin")? != 0,
        created: row.time("created")?,
        expires: row.time("expires")?,
        revoked: row.integer("revoked")? != 0,
    })
}

pub async fn add_key(ledger: &Ledger, key_hash: &str, key: &ConsoleKey, entry: &AuditEntry) -> Result<()> {
    let sql = "INSERT INTO mcp_console_keys VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0)";
    let ConsoleKey { id, tenant, person, admin, created, expires, .. } = key;
    let values = bind![id, &ledger.server, key_hash, tenant, person, admin, created, expires];
    audit::write(ledger, sql, values, entry).await
}

pub async fn keys(ledger: &Ledger, tenant: Option<&str>) -> Result<Vec<ConsoleKey>> {
    let sql = select!(
        console_keys,
        "FROM mcp_console_keys k WHERE server = $1 AND ($2 IS NULL OR tenant = $2) ORDER BY created, id"
    );
    ledger.all(sql, bind![&ledger.server, tenant], read).await
}

pub async fn revoke_key(ledger: &Ledger, id: &str, entry: &AuditEntry) -> Result<()> {
    audit::write(ledger, "UPDATE mcp_console_keys SET revoked = 1 WHERE id = $1", bind![id], entry).await
}

/// The key with this hash, if it still works.
pub async fn key(ledger: &Ledger, key_hash: &str) -> Result<Option<ConsoleKey>> {
    let sql = select!(
        console_keys,
        "FROM mcp_console_keys k WHERE key_hash = $1 AND server = $2 AND revoked = 0 AND expires > $3"
    );
    ledger.first(sql, bind![key_hash, &ledger.server, ledger.clock.millis()], read).await
}

/// The session lasts for `lifetime` milliseconds, and no longer than its key.
pub async fn begin_session(ledger: &Ledger, cookie_hash: &str, key: &ConsoleKey, lifetime: i64) -> Result<()> {
    let values = bind![cookie_hash, &key.id, ledger.clock.millis() + lifetime];
    ledger.write(SCOPE, "INSERT INTO mcp_console_sessions VALUES ($1, $2, $3)", values).await.map(drop)
}

/// The key with which a session began, if both still work.
pub async fn session(ledger: &Ledger, cookie_hash: &str) -> Result<Option<ConsoleKey>> {
    let sql = select!(
        console_keys,
        "FROM mcp_console_sessions s JOIN mcp_console_keys k ON k.id = s.console_key
        WHERE s.cookie_hash = $1 AND k.server = $2 AND k.revoked = 0 AND k.expires > $3 AND s.expires > $3"
    );
    ledger.first(sql, bind![cookie_hash, &ledger.server, ledger.clock.millis()], read).await
}

pub async fn end_session(ledger: &Ledger, cookie_hash: &str) -> Result<()> {
    ledger.write(SCOPE, "DELETE FROM mcp_console_sessions WHERE cookie_hash = $1", bind![cookie_hash]).await.map(drop)
}

/// Says that for the next `lifetime` milliseconds a console answers at `url`, and its own `key` works.
pub async fn advertise(ledger: &Ledger, url: &str, key: &str, lifetime: i64) -> Result<()> {
    let sql = "INSERT INTO mcp_consoles VALUES ($1, $2, $3)
        ON CONFLICT (server) DO UPDATE SET url = excluded.url, expires = excluded.expires";
    let (mut transaction, expires) = (ledger.transaction(SCOPE).await?, ledger.clock.millis() + lifetime);
    transaction.execute(sql, bind![&ledger.server, url, expires]).await?;
    transaction.execute("UPDATE mcp_console_keys SET expires = $2 WHERE id = $1", bind![key, expires]).await?;
    transaction.commit().await
}

/// A tenant's actions of these `tools` that await approval, soonest to expire first. `after` is the expiry and the
/// id of the last one on the page before.
pub async fn inbox(
    ledger: &Ledger,
    tenant: &str,
    tools: &[&str],
    after: (i64, &str),
    limit: i64,
) -> Result<Vec<PendingAction>> {
    // No tool's name holds a space.
    let sql = select!(
        pending,
        "FROM mcp_pending WHERE server = $1 AND tenant = $2 AND state = 'open' AND approval = 'required'
        AND expires > $3 AND (expires, id) > ($4, $5) AND replace($6, ' ' || tool || ' ', '') <> $6
        ORDER BY expires, id LIMIT $7"
    );
    let tools = format!(" {} ", tools.join(" "));
    let values = bind![&ledger.server, tenant, ledger.clock.millis(), after.0, after.1, &tools, limit];
    ledger.all(sql, values, previews::read).await
}

/// A tenant's connections, newest first. `after` is the time and the id of the last one on the page before.
pub async fn connections_page(
    ledger: &Ledger,
    tenant: &str,
    after: (i64, &str),
    limit: i64,
) -> Result<Vec<Connection>> {
    let sql = select!(
        connections,
        "FROM mcp_connections WHERE server = $1 AND tenant = $2 AND (created, id) < ($3, $4)
        ORDER BY created DESC, id DESC LIMIT $5"
    );
    ledger.all(sql, bind![&ledger.server, tenant, after.0, after.1, limit], tokens::read).await
}
