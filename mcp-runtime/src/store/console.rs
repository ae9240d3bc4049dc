//! What only the console keeps or asks for: its keys, its sessions, its address and its paged lists.

use jiff::Timestamp;
use serde::Serialize;

use super::{
    actions::{self, PendingAction},
    audit::{self, AuditEntry},
    db::{Result, Row, bind, select},
    ledger::Ledger,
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

/// The actions that one person may be shown: anybody's of the `shared` tools, and their own of the `covered` tools.
pub struct Inbox<'a> {
    pub tenant: &'a str,
    pub person: &'a str,
    pub shared: Vec<&'a str>,
    pub covered: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tray {
    Waiting,
    Approved,
    Over,
}

/// `$3` is the time. No tool's name holds a space.
macro_rules! in_inbox {
    () => {
        "FROM mcp_pending WHERE server = $1 AND tenant = $2
        AND replace(CASE WHEN person = $4 THEN $5 ELSE $6 END, ' ' || tool || ' ', '') <> CASE WHEN person = $4 THEN $5 ELSE $6 END "
    };
}

impl Inbox<'_> {
    fn tools(&self) -> [String; 2] {
        [&self.covered, &self.shared].map(|tools| format!(" {} ", tools.join(" ")))
    }

    pub async fn waiting(&self, ledger: &Ledger) -> Result<i64> {
        let sql = concat!(
            "SELECT COUNT(*) AS count ",
            in_inbox!(),
            "AND state = 'open' AND approval = 'required' AND expires > $3"
        );
        let [covered, shared] = &self.tools();
        let values = bind![&ledger.server, self.tenant, ledger.clock.millis(), self.person, covered, shared];
        Ok(ledger.first(sql, values, |row| row.integer("count")).await?.unwrap_or_default())
    }

    /// `after` is the [`place`](Tray::place) of the last one on the page before.
    pub async fn page(
        &self,
        ledger: &Ledger,
        tray: Tray,
        after: Option<(i64, &str)>,
        limit: i64,
    ) -> Result<Vec<PendingAction>> {
        macro_rules! open {
            ($approval:literal) => {
                select!(
                    pending,
                    in_inbox!(),
                    "AND state = 'open' AND approval = ",
                    $approval,
                    " AND expires > $3 AND (expires, id) > ($7, $8) ORDER BY expires, id LIMIT $9"
                )
            };
        }
        let (sql, start) = match tray {
            Tray::Waiting => (open!("'required'"), 0),
            Tray::Approved => (open!("'given'"), 0),
            Tray::Over => {
                let sql = select!(
                    pending,
                    in_inbox!(),
                    "AND needs IS NOT NULL AND needs <> 'client' AND (state <> 'open' OR expires + 0 <= $3)
                    AND (created, id) < ($7, $8) ORDER BY created DESC, id DESC LIMIT $9"
                );
                (sql, i64::MAX)
            }
        };
        let ([covered, shared], (time, id)) = (&self.tools(), after.unwrap_or((start, "")));
        let values =
            bind![&ledger.server, self.tenant, ledger.clock.millis(), self.person, covered, shared, time, id, limit];
        ledger.all(sql, values, actions::read).await
    }
}

impl Tray {
    /// What is open comes soonest to expire first, and what is over newest first.
    pub fn place(self, action: &PendingAction) -> (i64, String) {
        (if self == Self::Over { action.created } else { action.expires }.as_millisecond(), action.id.clone())
    }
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
