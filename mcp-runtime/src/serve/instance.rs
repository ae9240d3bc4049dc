//! Which instance of a server this process is. Instances share no previews or replays.

use std::path::Path;

use mcp_contract::Manifest;

use crate::{
    base::{ServerError, digest},
    store::{self, Ledger},
};

/// The name of an instance that was given none, on the user's default ledger. Every server of one name finds that
/// ledger, whatever data it serves, so the name is a hash of what can point a program at other data: its working folder,
/// its root and the spec's `env`.
pub async fn unnamed(ledger: &Ledger, manifest: &Manifest, root: Option<&Path>) -> Result<String, ServerError> {
    let folders = [Some(Path::new(".")), root].map(|folder| Some(folder?.canonicalize().ok()?.into_os_string()));
    let values = folders.into_iter().chain(manifest.env.keys().map(std::env::var_os));
    let values: Vec<_> = values.map(|value| value.unwrap_or_default().to_string_lossy().into_owned()).collect();
    // The ledger's secret keeps the name from giving away a short secret in `env`.
    let parts: Vec<_> = [&ledger.secret].into_iter().chain(&values).map(String::as_str).collect();
    let name = &digest::of(&parts)[..16];
    Ok(if store::instances::is_first(ledger, name).await? { String::new() } else { name.to_owned() })
}
