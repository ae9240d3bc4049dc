//! Opens people's accounts as a server starts.

use std::{collections::BTreeMap, sync::Arc};

use mcp_contract::Manifest;

use super::env;
use crate::{
    JsonObject,
    accounts::{Accounts, KEY_VARIABLE, Vault},
    base::{Clock, ServerError, stderr},
    store::Ledger,
};

/// `values` are those of the spec's `env`, and `given` the variables that the builder was given.
pub async fn open(
    manifest: &Manifest,
    values: &JsonObject,
    given: &BTreeMap<String, String>,
    ledger: &Ledger,
    clock: &Clock,
) -> Result<Arc<Accounts>, ServerError> {
    let vault = Vault::new(&env::text(KEY_VARIABLE, given).unwrap_or_default())?;
    let accounts = Accounts::new(manifest, values, vault, ledger.clone(), clock.clone())?;
    let unreadable = accounts.reseal().await?;
    if unreadable > 0 {
        stderr::warn(&format!(
            "{unreadable} of the stored accounts are under a key that {KEY_VARIABLE} lacks. Add that key after a comma, \
            or their people must connect them again"
        ));
    }
    Ok(Arc::new(accounts))
}
