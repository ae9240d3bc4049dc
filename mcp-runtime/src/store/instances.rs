//! Tells apart the instances of one server that share the user's default ledger.

use super::{
    db::{Result, bind},
    ledger::{Ledger, NO_TENANT},
};

/// Whether `instance` is the first of this server to use the ledger. The first one takes over the previews and
/// replays that belong to no instance.
pub async fn is_first(ledger: &Ledger, instance: &str) -> Result<bool> {
    let find = "SELECT instance FROM mcp_first_instances WHERE server = $1";
    loop {
        if let Some(first) = ledger.first(find, bind![&ledger.server], |row| row.text("instance")).await? {
            return Ok(first == instance);
        }
        let insert = "INSERT INTO mcp_first_instances VALUES ($1, $2) ON CONFLICT DO NOTHING";
        ledger.write(NO_TENANT, insert, bind![&ledger.server, instance]).await?;
    }
}
