//! Tells apart the instances of one server that share the user's default ledger.

use super::{
    db::{Result, bind},
    ledger::{Ledger, NO_TENANT},
};

impl Ledger {
    /// Whether `instance` is the first of this server to use the ledger. The first one takes over the previews and
    /// replays that belong to no instance.
    pub async fn is_first_instance(&self, instance: &str) -> Result<bool> {
        let find = "SELECT instance FROM mcp_first_instances WHERE server = $1";
        loop {
            if let Some(first) = self.first(find, bind![&self.server], |row| row.text("instance")).await? {
                return Ok(first == instance);
            }
            let insert = "INSERT INTO mcp_first_instances VALUES ($1, $2) ON CONFLICT DO NOTHING";
            self.write(NO_TENANT, insert, bind![&self.server, instance]).await?;
        }
    }
}
