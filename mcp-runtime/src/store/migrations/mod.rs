//! Brings a ledger up to this release's schema.

use std::{sync::Arc, time::Duration};

use super::{
    db::{Database, DbConnection, IfMissing, Result, bind, dialect::SQLITE},
    ledger::{Ledger, NO_TENANT},
};
use crate::base::{Clock, ServerError};

/// Append only: a released migration is never edited.
const MIGRATIONS: &[Migration] = &[
    Migration { common: include_str!("0001.sql"), sqlite: "", postgres: "" },
    Migration { common: include_str!("0002.sql"), sqlite: "", postgres: "" },
    Migration {
        common: include_str!("0003.sql"),
        sqlite: include_str!("0003.sqlite.sql"),
        postgres: include_str!("0003.postgres.sql"),
    },
    Migration { common: include_str!("0004.sql"), sqlite: "", postgres: "" },
    Migration { common: include_str!("0005.sql"), sqlite: "", postgres: "" },
    Migration { common: include_str!("0006.sql"), sqlite: "", postgres: "" },
    Migration { common: include_str!("0007.sql"), sqlite: "", postgres: "" },
];

/// The statements for both databases, and those that follow them on one.
struct Migration {
    common: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

/// Indexing a large audit log takes far longer than any other statement.
const LONGEST: Duration = Duration::from_secs(60 * 60);

/// Brings the database up to this release's schema. Several servers can share one, each under its own name.
pub async fn open(
    database: Arc<dyn Database>,
    server: &str,
    clock: Clock,
    if_missing: IfMissing,
) -> Result<Ledger, ServerError> {
    let mut ledger = Ledger::unmigrated(database, server, clock);
    let found = state(&ledger, &mut ledger.connection().await?).await?;
    ledger.secret = match found {
        // A ledger that is up to date opens without the write lock.
        Some((version, secret)) if missing(version)?.is_empty() => secret,
        None if if_missing == IfMissing::Refuse => {
            let reason = "no server has ever used this database; check its path or URL, or start the server once";
            return Err(ServerError(reason.to_owned()));
        }
        _ => migrate(&ledger).await?,
    };
    if !ledger.serves_replicas() {
        // A database in memory has no file.
        let sql = "SELECT file FROM pragma_database_list WHERE name = 'main' AND file <> ''";
        ledger.first(sql, &[], |row| row.text("file")).await?.into_iter().for_each(|path| ledger.database.is_at(path));
    }
    Ok(ledger)
}

/// Returns the ledger's secret.
async fn migrate(ledger: &Ledger) -> Result<String, ServerError> {
    let mut transaction = ledger.transaction_for(NO_TENANT, LONGEST).await?;
    let (version, secret) = state(ledger, &mut transaction).await?.unwrap_or((0, ledger.secret.clone()));
    let dialect = ledger.database.dialect();
    for migration in missing(version)? {
        let own = if dialect.is_remote { migration.postgres } else { migration.sqlite };
        transaction.script(migration.common.replace(SQLITE.serial_key, dialect.serial_key) + own).await?;
    }
    transaction.execute("DELETE FROM mcp_ledger", &[]).await?;
    transaction.execute("INSERT INTO mcp_ledger VALUES ($1, $2)", bind![MIGRATIONS.len() as i64, &secret]).await?;
    Ok(transaction.commit().await.map(|()| secret)?)
}

/// The schema's version and the secret. `None` if no server has ever opened this database.
async fn state(ledger: &Ledger, db: &mut DbConnection) -> Result<Option<(i64, String)>> {
    if db.first(ledger.database.dialect().find_ledger, &[], |_| Ok(())).await?.is_none() {
        return Ok(None);
    }
    db.first("SELECT version, secret FROM mcp_ledger", &[], |row| Ok((row.integer("version")?, row.text("secret")?)))
        .await
}

fn missing(version: i64) -> Result<&'static [Migration], ServerError> {
    usize::try_from(version).ok().and_then(|version| MIGRATIONS.get(version..)).ok_or_else(|| {
        let known = MIGRATIONS.len();
        ServerError(format!(
            "the ledger is from a newer release (schema {version}; this one knows up to {known}) and was left untouched; upgrade the server"
        ))
    })
}
