//! One connection: what it may do, how a host is set up for it, and limiting, pausing and revoking it.

use std::collections::BTreeSet;

use axum::http::StatusCode;
use clap::ValueEnum;
use mcp_contract::{Effect, Kind, hosts::Host};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{
    page::{Page, Stop},
    visit::{Admin, Visit},
};
use crate::{
    api::Caller,
    base::digest,
    engine::Runner,
    store::{Connection, Limits},
};

const HOSTS: [(Host, &str, &str); 5] = [
    (Host::ClaudeCode, "Claude Code", ".mcp.json"),
    (Host::Codex, "Codex", ".codex/config.toml"),
    (Host::Cursor, "Cursor", ".cursor/mcp.json"),
    (Host::Gemini, "Gemini CLI", ".gemini/settings.json"),
    (Host::Vscode, "VS Code", ".vscode/mcp.json"),
];

pub async fn show(Admin(visit): Admin<'_>, id: &str) -> Page {
    page(visit, &find(visit, id).await?, None, None).await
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
    let (old, new) =
        (&connection.limits, Limits { toolsets: ticked("toolset", toolsets), effects, ..connection.limits.clone() });
    if version(old) != version(&new) {
        if visit.fields.get("version") != Some(&version(old)) {
            let mistake = "Someone has changed the limits since you opened that page, so nothing was saved. They are now as below.";
            return page(visit, &connection, None, Some(mistake)).await;
        }
        if is_wider(&old.effects, &new.effects) || is_wider(&old.toolsets, &new.toolsets) {
            require_equal(visit, &connection)?;
        }
        visit.operator().limit(id, new).await?;
    }
    visit.go_to(&format!("{}?saved=1", path(id)))
}

pub async fn pause(Admin(visit): Admin<'_>, id: &str) -> Page {
    if find(visit, id).await?.pause.is_none() {
        visit.operator().pause(id).await?;
    }
    visit.go_to(&path(id))
}

pub async fn resume(Admin(visit): Admin<'_>, id: &str) -> Page {
    let connection = find(visit, id).await?;
    if let Some(pause) = &connection.pause {
        if pause.by.as_deref() != Some(visit.person()) {
            require_equal(visit, &connection)?;
        }
        visit.operator().resume(id).await?;
    }
    visit.go_to(&path(id))
}

pub async fn ask_to_revoke(Admin(visit): Admin<'_>, id: &str) -> Page {
    visit.show("revoke.html", json!({"connection": about(visit, &find(visit, id).await?)}))
}

pub async fn revoke(Admin(visit): Admin<'_>, id: &str) -> Page {
    if !find(visit, id).await?.revoked {
        visit.operator().revoke(id).await?;
    }
    visit.go_to(&path(id))
}

/// Any admin can stop an agent. To give it more, they must be able to do all that it could.
fn require_equal(visit: &Visit<'_>, connection: &Connection) -> Result<(), Stop> {
    let declared = &visit.site.engine.deps.registry.manifest.permissions;
    match connection.permissions.iter().find(|it| declared.contains_key(*it) && !visit.access.has(it)) {
        Some(lacking) if connection.person != visit.person() => Err(Stop::forbidden(&format!(
            "This connection has the permission {lacking}, which you lack. So you can restrict it, and cannot give it more."
        ))),
        _ => Ok(()),
    }
}

fn is_wider<T: PartialEq>(old: &Option<Vec<T>>, new: &Option<Vec<T>>) -> bool {
    old.as_ref().is_some_and(|old| new.as_ref().is_none_or(|new| new.iter().any(|it| !old.contains(it))))
}

fn version(limits: &Limits) -> String {
    digest::of(&[&json!(limits).to_string()])
}

/// The id of a connection from outside can hold any character.
pub fn path(id: &str) -> String {
    format!("/connections/{}", utf8_percent_encode(id, &const { NON_ALPHANUMERIC.remove(b'_').remove(b'@') }))
}

async fn find(visit: &Visit<'_>, id: &str) -> Result<Connection, Stop> {
    visit.connections([id].into()).await?.remove(id).ok_or_else(Stop::not_found)
}

/// The server's toolsets and effect classes.
fn choices(visit: &Visit<'_>) -> (Vec<String>, Vec<String>) {
    let registry = &visit.site.engine.deps.registry;
    let effects: BTreeSet<_> =
        registry.all(Kind::Tool).map(|tool| tool.contract.effect).chain([Effect::Read]).collect();
    (registry.manifest.toolsets.clone(), effects.iter().map(Effect::to_string).collect())
}

pub async fn page(visit: &Visit<'_>, connection: &Connection, token: Option<&str>, mistake: Option<&str>) -> Page {
    let (engine, (toolsets, effects)) = (&visit.site.engine, choices(visit));
    let caller = Caller::new(&connection.id, &connection.tenant, &connection.person);
    let access = engine.access_of(caller, Some(connection)).await?;
    let (held, lost): (Vec<_>, Vec<_>) =
        connection.permissions.iter().partition(|permission| access.as_ref().is_some_and(|it| it.has(permission)));
    let tools = engine.deps.registry.all(Kind::Tool).filter(|tool| {
        matches!(tool.runner, Runner::Handler(_)) && access.as_ref().is_some_and(|it| it.require_allowed(tool).is_ok())
    });
    let address = address(visit);
    let page = json!({
        "connection": about(visit, connection),
        "rights": {"held": held, "lost": lost, "tools": tools.map(|tool| tool.name()).collect::<Vec<_>>()},
        "token": token,
        "hosts": address.iter().flat_map(|url| HOSTS.map(|host| set_up(host, &engine.deps.registry.manifest.name, url))).collect::<Value>(),
        "address": address,
        "toolsets": toolsets,
        "effects": effects,
        "version": version(&connection.limits),
        "is_saved": visit.fields.get("saved").is_some(),
        "mistake": mistake,
    });
    visit.show_with(mistake.map_or(StatusCode::OK, |_| StatusCode::CONFLICT), "connection.html", page)
}

/// Where agents reach the server over HTTP, if they do.
fn address(visit: &Visit<'_>) -> Option<String> {
    let site = visit.site;
    let here = site.endpoint.as_ref().map(|path| visit.origin() + path);
    site.public.as_ref().map(ToString::to_string).or(here).or(site.engine.deps.registry.manifest.url.clone())
}

fn set_up((host, name, file): (Host, &str, &str), server: &str, url: &str) -> Value {
    let configuration = host.with_token(server, url);
    // A JSON string is a TOML string too.
    let text = match configuration["mcp_servers"][server].as_object() {
        Some(entry) => {
            entry.iter().fold(format!("[mcp_servers.{server}]"), |text, (key, it)| format!("{text}\n{key} = {it}"))
        }
        None => format!("{configuration:#}"),
    };
    json!({"name": name, "file": file, "text": text})
}

pub fn about(visit: &Visit<'_>, connection: &Connection) -> Value {
    let mut about = json!(connection);
    about["path"] = path(&connection.id).into();
    about["created"] = visit.time(connection.created);
    about["last_used"] = connection.last_used.map(|time| visit.time(time)).into();
    about["expires"] = connection.expires.map(|time| visit.time(time)).into();
    about["is_expired"] = connection.expires.is_some_and(|end| end <= visit.site.engine.deps.clock.now()).into();
    about["pause"] = connection.pause.as_ref().map(|pause| visit.pause(pause)).into();
    about
}
