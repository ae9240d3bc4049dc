//! The tenant's kill switch. The whole server's is the operator's, and only shows here.

use serde_json::json;

use super::{page::Page, visit::Admin};
use crate::store;

pub async fn state(Admin(visit): Admin<'_>) -> Page {
    let off = store::switches::all_off(&visit.site.ledger).await?;
    let is_off = off.iter().flatten().any(|tenant| tenant == visit.tenant());
    visit.show("switch.html", json!({"is_off": is_off, "is_server_off": off.contains(&None)}))
}

pub async fn turn_off(Admin(visit): Admin<'_>) -> Page {
    visit.operator().switch_off(Some(visit.tenant()), None).await?;
    visit.go_to("/switch")
}

pub async fn turn_on(Admin(visit): Admin<'_>) -> Page {
    visit.operator().switch_on(Some(visit.tenant()), None).await?;
    visit.go_to("/switch")
}
