//! Brings a ledger up to this release's schema.

use super::{Ledger, Session, session::bind};
use crate::{Result, ServerError};

/// Append only: a released migration is never edited.
const MIGRATIONS: &[&str] = &[include_str!("migrations/0001.sql")];

/// Returns the ledger's secret.
pub(super) async fn apply(ledger: &Ledger) -> Result<String, ServerError> {
    // A ledger that is up to date opens without the write lock.
    if let Some((version, secret)) = state(ledger, &mut ledger.session().await?).await?
        && missing(version)?.is_empty()
    {
        return Ok(secret);
    }
    let mut transaction = ledger.transaction(super::HOUSEKEEPING).await?;
    let (version, secret) = state(ledger, &mut transaction).await?.unwrap_or((0, ledger.secret.clone()));
    for migration in missing(version)? {
        // The one thing that the two spell differently: a column that counts up.
        let counter = if ledger.is_postgres() { "BIGSERIAL PRIMARY KEY" } else { "INTEGER PRIMARY KEY" };
        transaction.script(migration.replace("INTEGER PRIMARY KEY", counter)).await?;
    }
    transaction.execute("DELETE FROM mcp_ledger", &[]).await?;
    transaction.execute("INSERT INTO mcp_ledger VALUES ($1, $2)", bind![MIGRATIONS.len() as i64, &secret]).await?;
    transaction.commit().await?;
    Ok(secret)
}

async fn state(ledger: &Ledger, session: &mut Session) -> Result<Option<(i64, String)>> {
    let exists = match ledger.is_postgres() {
        true => "SELECT 1 FROM pg_tables WHERE tablename = 'mcp_ledger' AND schemaname = current_schema()",
        false => "SELECT 1 FROM sqlite_master WHERE name = 'mcp_ledger'",
    };
    if session.first(exists, &[], |_| Ok(())).await?.is_none() {
        return Ok(None);
    }
    session
        .first("SELECT version, secret FROM mcp_ledger", &[], |row| Ok((row.integer("version")?, row.text("secret")?)))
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
