//! What anybody may see of themselves: their permissions, the agents that act for them, and their accounts.

use serde_json::{Value, json};

use crate::admin::console::{
    connection,
    page::{Page, Stop},
    visit::Visit,
};
use crate::store;

pub async fn show(visit: &Visit<'_>) -> Page {
    let (deps, mut connections) = (&visit.site.engine.deps, visit.operator().callers(Some(visit.tenant())).await?);
    let now = deps.clock.now();
    connections.retain(|it| it.person == visit.person() && !it.revoked && it.expires.is_none_or(|end| end > now));
    let held = deps.registry.manifest.permissions.iter().filter(|(name, _)| visit.access.has(name));
    let personal = deps.registry.manifest.upstreams.iter().filter(|(_, upstream)| upstream.is_personal());
    let account = |(name, _)| json!({"name": name, "is_connected": visit.access.accounts.contains_key::<String>(name)});
    let page = json!({
        "permissions": held.map(|(name, about)| json!({"name": name, "about": about})).collect::<Value>(),
        "connections": connections.iter().map(|it| connection::about(visit, it)).collect::<Value>(),
        "accounts": personal.map(account).collect::<Value>(),
        "address": visit.site.public.as_ref().map(ToString::to_string).filter(|_| visit.site.signs_in()),
    });
    visit.show("own.html", page)
}

pub async fn end(visit: &Visit<'_>) -> Page {
    let found = store::tokens::by_id(&visit.site.ledger, visit.fields.get("connection").unwrap_or_default()).await?;
    let own =
        found.filter(|it| it.tenant == visit.tenant() && it.person == visit.person()).ok_or_else(Stop::not_found)?;
    if !own.revoked {
        visit.operator().revoke(&own.id).await?;
    }
    visit.go_to("/me")
}
