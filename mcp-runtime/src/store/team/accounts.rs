//! Each person's credential at an upstream. The ledger sees it only sealed.

use jiff::Timestamp;

use crate::store::{
    audit::{self, AuditEntry},
    db::{Result, Row, bind},
    ledger::{Ledger, NO_TENANT},
};

/// Whose account it is, and where.
#[derive(Clone)]
pub struct Holder {
    pub tenant: String,
    pub person: String,
    pub upstream: String,
    /// A hash of the upstream's URL, so that no credential follows the upstream to another host.
    pub address: String,
}

pub struct Account {
    /// It is new each time that the person connects.
    pub id: String,
    pub holder: Holder,
    pub sealed: String,
    pub created: Timestamp,
}

macro_rules! accounts {
    ($rest:literal) => {
        concat!(
            "SELECT id, tenant, person, upstream, address, sealed, created FROM mcp_accounts WHERE server = $1 ",
            $rest
        )
    };
}

fn read(row: &(dyn Row + 'static)) -> Result<Account> {
    let [tenant, person, upstream, address] = ["tenant", "person", "upstream", "address"].map(|it| row.text(it));
    let holder = Holder { tenant: tenant?, person: person?, upstream: upstream?, address: address? };
    Ok(Account { id: row.text("id")?, holder, sealed: row.text("sealed")?, created: row.time("created")? })
}

pub async fn of_person(ledger: &Ledger, tenant: &str, person: &str) -> Result<Vec<Account>> {
    ledger
        .look_up(accounts!("AND tenant = $2 AND person = $3 ORDER BY id"), bind![&ledger.server, tenant, person], read)
        .await
}

/// Those whose sealed text does not begin with `start`.
pub async fn sealed_otherwise(ledger: &Ledger, start: &str) -> Result<Vec<Account>> {
    ledger.all(accounts!("AND sealed NOT LIKE $2"), bind![&ledger.server, &format!("{start}%")], read).await
}

/// False if the person was removed in the meantime.
pub async fn connect(ledger: &Ledger, account: &Account, entry: &AuditEntry) -> Result<bool> {
    let Account { id, holder: Holder { tenant, person, upstream, address }, sealed, created } = account;
    let sql = "INSERT INTO mcp_accounts SELECT $1, $2, $3, $4, $5, $6, $7, 0, $8
        WHERE NOT EXISTS (SELECT person FROM mcp_members WHERE server = $2 AND tenant = $3 AND person = $4 AND removed <> 0)
        ON CONFLICT (server, tenant, person, upstream, address)
        DO UPDATE SET id = excluded.id, sealed = excluded.sealed, refreshing = 0, created = excluded.created";
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    if transaction.execute(sql, bind![id, &ledger.server, tenant, person, upstream, address, sealed, created]).await?
        == 0
    {
        return Ok(false);
    }
    audit::commit(ledger, transaction, &ledger.clock.operation_id(), entry).await.map(|()| true)
}

pub async fn disconnect(ledger: &Ledger, id: &str, entry: &AuditEntry) -> Result<()> {
    audit::write(ledger, "DELETE FROM mcp_accounts WHERE id = $1", bind![id], entry).await
}

/// Takes the sole right to refresh the account for `lasting` milliseconds. False if another has it, or has used it.
pub async fn begin_refresh(ledger: &Ledger, account: &Account, lasting: i64) -> Result<bool> {
    let sql = "UPDATE mcp_accounts SET refreshing = $4 WHERE id = $1 AND sealed = $2 AND refreshing <= $3";
    let now = ledger.clock.millis();
    Ok(ledger.write(&account.id, sql, bind![&account.id, &account.sealed, now, now + lasting]).await? == 1)
}

/// Gives that right back, and stores the new credential if there is one.
pub async fn end_refresh(ledger: &Ledger, id: &str, sealed: Option<&str>) -> Result<()> {
    let sql = "UPDATE mcp_accounts SET refreshing = 0, sealed = COALESCE($2, sealed) WHERE id = $1";
    ledger.write(id, sql, bind![id, sealed]).await.map(drop)
}

/// Does nothing if the account has changed since it was read.
pub async fn reseal(ledger: &Ledger, account: &Account, sealed: &str) -> Result<()> {
    let sql = "UPDATE mcp_accounts SET sealed = $3 WHERE id = $1 AND sealed = $2";
    ledger.write(&account.id, sql, bind![&account.id, &account.sealed, sealed]).await.map(drop)
}
