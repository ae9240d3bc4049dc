//! Secrets that the server hands out as people sign in. Only a hash of each is kept.

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    base::digest,
    store::{
        audit::{self, AuditEntry},
        db::{DbConnection, Result, bind, failure, select},
        ledger::{Ledger, NO_TENANT},
        switches::{self, Halt},
        tokens::{self, Connection},
    },
};

/// It is part of the hash, so that no secret serves another purpose.
#[derive(Clone, Copy)]
pub enum Purpose {
    Session,
    Code,
    Access,
    Refresh,
}

pub struct Ticket {
    pub hash: String,
    pub tenant: String,
    pub person: String,
    pub connection: Option<String>,
    /// The same for a code and for every token that descends from it.
    pub family: String,
    pub content: Value,
    pub is_used: bool,
    pub expires: Timestamp,
}

impl Ticket {
    pub fn new(
        purpose: Purpose,
        secret: &str,
        [tenant, person]: [&str; 2],
        content: Value,
        expires: Timestamp,
    ) -> Self {
        let (tenant, person) = (tenant.to_owned(), person.to_owned());
        let hash = purpose.hash(secret);
        Self { family: hash.clone(), hash, tenant, person, connection: None, content, is_used: false, expires }
    }
}

impl Purpose {
    pub fn hash(self, secret: &str) -> String {
        digest::of(&[["session", "code", "access", "refresh"][self as usize], secret])
    }
}

/// The connection of an access token, with the token's own permissions and expiry, and whether it is stopped.
pub async fn connection_of(ledger: &Ledger, token: &str) -> Result<Option<(Connection, Option<Halt>)>> {
    let sql = select!(
        connections,
        ", granted, ends, (SELECT COUNT(*) FROM mcp_switches s WHERE s.server = $2 AND s.tenant IN ('', c.tenant)) AS switches
        FROM mcp_connections c
        JOIN (SELECT connection, content AS granted, expires AS ends FROM mcp_tickets WHERE hash = $1) t ON t.connection = c.id
        WHERE c.server = $2 AND c.revoked = 0"
    );
    ledger
        .look_up_one(sql, bind![&Purpose::Access.hash(token), &ledger.server], |row| {
            let (granted, expires): (Value, _) = (row.json("granted")?, Some(row.time("ends")?));
            let permissions = serde_json::from_value(granted["permissions"].clone()).unwrap_or_default();
            Ok((Connection { permissions, expires, ..tokens::read(row)? }, switches::halt(row)?))
        })
        .await
}

/// It may have expired, or have been used.
pub async fn find(ledger: &Ledger, purpose: Purpose, secret: &str) -> Result<Option<Ticket>> {
    let sql = "SELECT hash, tenant, person, connection, family, content, used, expires FROM mcp_tickets WHERE hash = $1 AND server = $2";
    ledger
        .look_up_one(sql, bind![&purpose.hash(secret), &ledger.server], |row| {
            Ok(Ticket {
                hash: row.text("hash")?,
                tenant: row.text("tenant")?,
                person: row.text("person")?,
                connection: row.optional_text("connection")?,
                family: row.text("family")?,
                content: row.json("content")?,
                is_used: row.integer("used")? != 0,
                expires: row.time("expires")?,
            })
        })
        .await
}

pub async fn add(ledger: &Ledger, ticket: &Ticket) -> Result<()> {
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    insert(&mut transaction, ledger, ticket, &ticket.family, None).await?;
    transaction.commit().await
}

pub async fn remove(ledger: &Ledger, purpose: Purpose, secret: &str) -> Result<()> {
    ledger.write(NO_TENANT, "DELETE FROM mcp_tickets WHERE hash = $1", bind![&purpose.hash(secret)]).await.map(drop)
}

/// Ends one sign-in. The same person's other devices keep theirs.
pub async fn end_family(ledger: &Ledger, ticket: &Ticket, entry: &AuditEntry) -> Result<()> {
    let sql = "DELETE FROM mcp_tickets WHERE server = $1 AND tenant = $2 AND person = $3 AND family = $4";
    audit::write(ledger, sql, bind![&ledger.server, &ticket.tenant, &ticket.person, &ticket.family], entry).await
}

/// Trades a code for `fresh` tokens. A person has one connection for each client, so that its limits, its pause and the
/// memory of its writes outlast a sign-in. False if the code was used already.
pub async fn redeem(
    ledger: &Ledger,
    code: &Ticket,
    client: &str,
    new: &Connection,
    fresh: &[Ticket],
    entry: AuditEntry,
) -> Result<bool> {
    let Connection { id, tenant, person, label, permissions, created, expires, .. } = new;
    let key = format!("client {}", digest::of(&[&ledger.server, tenant, person, client]));
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    let free = "UPDATE mcp_connections SET token_hash = 'ended ' || id WHERE token_hash = $1 AND revoked <> 0";
    transaction.execute(free, bind![&key]).await?;
    let open = "INSERT INTO mcp_connections (id, server, token_hash, tenant, person, label, permissions, created, expires)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
        ON CONFLICT (token_hash) DO UPDATE SET permissions = excluded.permissions, expires = excluded.expires RETURNING id";
    let (permissions, expires) = (serde_json::json!(permissions).to_string(), expires.unwrap_or_default());
    let values = bind![id, &ledger.server, &key, tenant, person, label, &permissions, created, &expires];
    let id = transaction
        .first(open, values, |row| row.text("id"))
        .await?
        .ok_or_else(|| failure("no connection was made"))?;
    if !trade(&mut transaction, ledger, code, &id, fresh).await? {
        return Ok(false);
    }
    let entry = AuditEntry { connection: Some(id), ..entry };
    audit::commit(ledger, transaction, &ledger.clock.operation_id(), &entry).await.map(|()| true)
}

/// Trades a refresh token for `fresh` tokens. False if it was used already.
pub async fn rotate(ledger: &Ledger, spent: &Ticket, connection: &str, fresh: &[Ticket]) -> Result<bool> {
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    let is_traded = trade(&mut transaction, ledger, spent, connection, fresh).await?;
    transaction.commit().await.map(|()| is_traded)
}

async fn trade(
    db: &mut DbConnection,
    ledger: &Ledger,
    spent: &Ticket,
    connection: &str,
    fresh: &[Ticket],
) -> Result<bool> {
    let spend = "UPDATE mcp_tickets SET used = 1, connection = $2 WHERE hash = $1 AND used = 0";
    if db.execute(spend, bind![&spent.hash, connection]).await? == 0 {
        return Ok(false);
    }
    for ticket in fresh {
        insert(db, ledger, ticket, &spent.family, Some(connection)).await?;
    }
    Ok(true)
}

async fn insert(
    db: &mut DbConnection,
    ledger: &Ledger,
    ticket: &Ticket,
    family: &str,
    connection: Option<&str>,
) -> Result<()> {
    let sql = "INSERT INTO mcp_tickets VALUES ($1, $2, $3, $4, $5, $6, $7, 0, $8)";
    let Ticket { hash, tenant, person, content, expires, .. } = ticket;
    db.execute(sql, bind![hash, &ledger.server, tenant, person, connection, family, &content.to_string(), expires])
        .await
        .map(drop)
}
