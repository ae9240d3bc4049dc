//! The tenant's kill switch. The whole server's is the operator's, and only shows here.

use serde_json::json;

use super::{page::Page, visit::Admin};

pub fn state(Admin(visit): Admin<'_>) -> Page {
    visit.show("switch.html", json!({"is_off": visit.switches.iter().any(|(is_whole, _)| !is_whole)}))
}

pub async fn turn_off(Admin(visit): Admin<'_>) -> Page {
    visit.operator().switch_off(Some(visit.tenant()), None).await?;
    visit.go_to("/switch")
}

pub async fn turn_on(Admin(visit): Admin<'_>) -> Page {
    visit.operator().switch_on(Some(visit.tenant()), None).await?;
    visit.go_to("/switch")
}
