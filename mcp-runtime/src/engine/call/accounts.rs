//! A call to an upstream at which each person has their own account.

use mcp_contract::Code;
use serde_json::json;

use super::Call;
use crate::{
    api::{Caller, Error, Refusal, Result},
    base::digest,
    engine::Dependencies,
};

/// Before anything is previewed, claimed or sent.
pub fn require(call: &Call) -> Result<()> {
    match call.deps.registry.personal_upstream(&call.tool) {
        Some(upstream) if !call.access.accounts.contains_key(upstream) => Err(Error::account_needed(upstream)),
        _ => Ok(()),
    }
}

/// Adds the link at which the caller connects the account that a refusal asks for.
pub async fn with_link(call: &Call, refusal: Refusal) -> Refusal {
    let upstream = refusal.details.as_ref().and_then(|details| details["upstream"].as_str());
    let Some(upstream) = upstream.filter(|_| refusal.code == Code::AccountNeeded) else { return refusal };
    let Ok(Some(console)) = call.deps.console().await else { return refusal };
    let caller = &call.access.caller.holder(call.deps.registry.authority.is_some());
    let tenant = percent_encoding::utf8_percent_encode(&caller.tenant, percent_encoding::NON_ALPHANUMERIC);
    let url = format!("{console}/accounts/{upstream}?tenant={tenant}&for={}", addressee(&call.deps, caller));
    let hint = format!(
        "Give the user this link, and call again once they have connected their account: {url} . Never ask them for a key or a password."
    );
    let details = json!({"upstream": upstream, "url": url});
    Refusal { hint, ..refusal }.details(details)
}

/// Says whom a link is for. It is no credential, and does not show their name.
pub fn addressee(deps: &Dependencies, caller: &Caller) -> String {
    digest::of(&["account link", &deps.secret, &caller.tenant, &caller.person])[..24].to_owned()
}
