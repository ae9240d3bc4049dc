//! Brings a ledger up to this release's schema.

use super::{
    db::{DbConnection, Result, bind},
    ledger::{Ledger, NO_TENANT},
};
use crate::base::ServerError;

/// Append only: a released migration is never edited.
const MIGRATIONS: &[&str] = &[include_str!("migrations/0001.sql")];

/// Returns the ledger's secret.
pub(super) async fn apply(ledger: &Ledger) -> Result<String, ServerError> {
    // A ledger that is up to date opens without the write lock.
    if let Some((version, secret)) = state(ledger, &mut ledger.connection().await?).await?
        && missing(version)?.is_empty()
    {
        return Ok(secret);
    }
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    let (version, secret) = state(ledger, &mut transaction).await?.unwrap_or((0, ledger.secret.clone()));
    for migration in missing(version)? {
        transaction.script(ledger.database.dialect().migration(migration)).await?;
    }
    transaction.execute("DELETE FROM mcp_ledger", &[]).await?;
    transaction.execute("INSERT INTO mcp_ledger VALUES ($1, $2)", bind![MIGRATIONS.len() as i64, &secret]).await?;
    transaction.commit().await?;
    Ok(secret)
}

async fn state(ledger: &Ledger, db: &mut DbConnection) -> Result<Option<(i64, String)>> {
    if db.first(ledger.database.dialect().find_ledger(), &[], |_| Ok(())).await?.is_none() {
        return Ok(None);
    }
    db.first("SELECT version, secret FROM mcp_ledger", &[], |row| Ok((row.integer("version")?, row.text("secret")?)))
        .await
}

fn missing(version: i64) -> Result<&'static [&'static str], ServerError> {
    usize::try_from(version).ok().and_then(|version| MIGRATIONS.get(version..)).ok_or_else(|| {
        let known = MIGRATIONS.len();
        ServerError(format!(
            "the ledger is from a newer release (schema {version}; this one knows up to {known}) and was left untouched; upgrade the server"
        ))
    })
}
