//! The tenant's `mcp_` tokens.

use std::collections::BTreeSet;

use clap::ValueEnum;
use mcp_contract::{Effect, Kind};
use serde_json::{Value, json};

use super::{
    page::{self, Page, ROWS, Stop},
    visit::{Admin, Visit},
};
use crate::{
    admin::operator::NewToken,
    store::{self, Connection, Limits},
};

const MAX_LABEL_LENGTH: usize = 100;

pub async fn list(Admin(visit): Admin<'_>) -> Page {
    let after = visit.fields.after()?;
    let start = after.unwrap_or((i64::MAX, ""));
    let mut connections =
        store::console::connections_page(&visit.site.ledger, visit.tenant(), start, ROWS as i64 + 1).await?;
    let next = page::cut(&mut connections, |connection| (connection.created.as_millisecond(), connection.id.clone()));
    let declared = visit.site.engine.deps.registry.manifest.permissions.iter();
    let held =
        declared.filter(|(name, _)| visit.access.has(name)).map(|(name, about)| json!({"name": name, "about": about}));
    let page = json!({
        "connections": connections.iter().map(|connection| about(visit, connection)).collect::<Vec<_>>(),
        "next": next,
        "is_first": after.is_none(),
        "takes_tokens": visit.site.engine.deps.registry.authority.is_some(),
        "permissions": held.collect::<Vec<_>>(),
        "label_length": MAX_LABEL_LENGTH,
    });
    visit.show("connections.html", page)
}

pub async fn one(Admin(visit): Admin<'_>, id: &str) -> Page {
    show(visit, &find(visit, id).await?, None)
}

/// Only for the admin's own use. With a token of someone else's, they could ask as that person and approve as themselves.
pub async fn create(Admin(visit): Admin<'_>) -> Page {
    let label = visit.fields.get("label").filter(|label| label.chars().count() <= MAX_LABEL_LENGTH);
    let label = label.ok_or_else(|| Stop::bad_request("Say in a few words what the connection is for."))?;
    if visit.fields.get("permission").is_none() {
        return Err(Stop::bad_request("Choose at least one permission."));
    }
    let new = NewToken::new(visit.tenant(), visit.person()).label(label).permissions(visit.fields.all("permission"));
    let issued = visit.operator().create_token(new).await?;
    show(visit, &issued.connection, Some(&issued.token))
}

/// With every box of a kind ticked there is no limit, so tools that are added later work too.
pub async fn limit(Admin(visit): Admin<'_>, id: &str) -> Page {
    let (connection, (toolsets, effects)) = (find(visit, id).await?, choices(visit));
    let ticked = |name, choices: Vec<String>| {
        let ticked: Vec<_> =
            choices.iter().filter(|choice| visit.fields.all(name).any(|it| it == *choice)).cloned().collect();
        (ticked.len() < choices.len()).then_some(ticked)
    };
    let effects =
        ticked("effect", effects).map(|names| names.iter().flat_map(|name| Effect::from_str(name, false)).collect());
    visit
        .operator()
        .limit(&connection.id, Limits { toolsets: ticked("toolset", toolsets), effects, ..connection.limits.clone() })
        .await?;
    visit.go_to(&format!("/connections/{id}?saved=1"))
}

pub async fn revoke(Admin(visit): Admin<'_>, id: &str) -> Page {
    visit.operator().revoke(&find(visit, id).await?.id).await?;
    visit.go_to(&format!("/connections/{id}"))
}

async fn find(visit: &Visit<'_>, id: &str) -> Result<Connection, Stop> {
    let connection = store::tokens::by_id(&visit.site.ledger, id).await?;
    connection.filter(|connection| connection.tenant == visit.tenant()).ok_or_else(Stop::not_found)
}

/// The server's toolsets and effect classes.
fn choices(visit: &Visit<'_>) -> (Vec<String>, Vec<String>) {
    let engine = &visit.site.engine;
    let effects: BTreeSet<_> =
        engine.deps.registry.all(Kind::Tool).map(|tool| tool.contract.effect).chain([Effect::Read]).collect();
    (engine.deps.registry.manifest.toolsets.clone(), effects.iter().map(Effect::to_string).collect())
}

fn show(visit: &Visit<'_>, connection: &Connection, token: Option<&str>) -> Page {
    let ((toolsets, effects), is_saved) = (choices(visit), visit.fields.get("saved").is_some());
    let connection = about(visit, connection);
    let page = json!({"connection": connection, "token": token, "toolsets": toolsets, "effects": effects, "is_saved": is_saved});
    visit.show("connection.html", page)
}

fn about(visit: &Visit<'_>, connection: &Connection) -> Value {
    let mut about = json!(connection);
    about["created"] = visit.time(connection.created);
    about["last_used"] = connection.last_used.map(|time| visit.time(time)).into();
    about["expires"] = connection.expires.map(|time| visit.time(time)).into();
    about
}
