//! The tenant's audit log, in plain words.

use std::{collections::HashMap, sync::Arc};

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use mcp_contract::{Kind, text::visible};
use serde_json::{Value, json};

use super::{
    connection, forms,
    page::{self, Page, ROWS, Stop},
    visit::Visit,
};
use crate::{
    admin::operator::words,
    engine::{Tool, Viewer},
    store::{self, AuditEntry, AuditFilter, Connection, Position},
};

const FILTERS: [&str; 7] = ["from", "to", "person", "connection", "tool", "outcome", "record"];

/// How many of an entry's records the page links to. The export has them all.
const RECORDS_SHOWN: usize = 5;

pub async fn list(visit: &Visit<'_>) -> Page {
    let after =
        visit.fields.after()?.map(|(at, sequence)| Position { at, sequence: sequence.parse().unwrap_or_default() });
    let filter = filter(visit)?;
    let mut entries = store::audit_search::page(&visit.site.ledger, &filter, after, ROWS as i64 + 1).await?;
    let next = page::cut(&mut entries, |(position, _)| (position.at, position.sequence.to_string()));
    let agents =
        visit.connections(entries.iter().filter_map(|(_, entry)| entry.connection.as_deref()).collect()).await?;
    let viewer = visit.viewer();
    let rows: Vec<_> = entries.into_iter().map(|(_, entry)| row(visit, &agents, redacted(&viewer, entry))).collect();
    let chosen = FILTERS.map(|name| (name, visit.fields.get(name)));
    let tools = visit.site.engine.deps.registry.all(Kind::Tool).map(|tool| tool.name());
    visit.show(
        "activity.html",
        json!({
            "rows": rows,
            "next": next,
            "is_first": after.is_none(),
            "chosen": Value::from_iter(chosen),
            "query": forms::query(chosen.into_iter().filter_map(|(name, value)| Some((name, value?)))),
            "tools": tools.collect::<Vec<_>>(),
            "operations": words::ACTIONS.map(|(action, _)| action),
            "zone": visit.site.engine.deps.clock.now().to_zoned_datetime(TimeZone::system()).strftime("%Z").to_string(),
        }),
    )
}

pub fn filter(visit: &Visit<'_>) -> Result<AuditFilter, Stop> {
    let midnight = |name, days_later: i64| -> Result<Option<Timestamp>, Stop> {
        let Some(text) = visit.fields.get(name) else { return Ok(None) };
        let day = text.parse::<Date>().and_then(|day| day.checked_add(jiff::Span::new().days(days_later)));
        let start = day.and_then(|day| day.to_zoned_datetime(TimeZone::system()));
        start.map(|start| Some(start.timestamp())).map_err(|_| Stop::bad_request("Write a day as 2026-03-01."))
    };
    let [person, connection, tool, outcome, record] =
        ["person", "connection", "tool", "outcome", "record"].map(|name| visit.fields.get(name).map(str::to_owned));
    let (tenant, since, until) = (Some(visit.tenant().to_owned()), midnight("from", 0)?, midnight("to", 1)?);
    // That an entry matches, or that a further page follows, would itself tell what its tool was used on.
    let viewer = visit.viewer();
    let (known, unknown): (Vec<_>, Vec<_>) = viewer
        .deps
        .registry
        .all(Kind::Tool)
        .partition(|tool| viewer.covers(tool) && viewer.may_know(tool, [None, None]));
    let among =
        (record.is_some() && !unknown.is_empty()).then(|| known.iter().map(|tool| tool.name().to_owned()).collect());
    Ok(AuditFilter { tenant, since, until, person, connection, tool, among, outcome, record, with_refusals: true })
}

/// Everyone in a tenant sees that a tool was used. What it was used on shows only to those who may use it themselves. A tool
/// that is gone from the spec names no permission, so its entries show only to those who may use every tool.
pub fn redacted(viewer: &Viewer, entry: AuditEntry) -> AuditEntry {
    let (registry, people) = (&viewer.deps.registry, [entry.person.as_ref(), entry.approver.as_ref()]);
    let is_known = |tool: &Arc<Tool>| viewer.covers(tool) && viewer.may_know(tool, people);
    let tool = registry.find(Kind::Tool, entry.action_tool.as_ref().unwrap_or(&entry.tool));
    let is_of_a_tool = entry.action_tool.is_some() || entry.channel == "mcp";
    match !is_of_a_tool || tool.map_or_else(|| registry.all(Kind::Tool).all(is_known), is_known) {
        true => entry,
        false => {
            AuditEntry { summary: None, target: None, reason: None, operation: None, handles: Vec::new(), ..entry }
        }
    }
}

fn row(visit: &Visit<'_>, agents: &HashMap<String, Connection>, entry: AuditEntry) -> Value {
    let link = |name, value: &str| json!({"text": visible(value), "page": format!("/activity?{}", forms::query([(name, value)]))});
    let agent = |id: &str| {
        let (mut link, agent) = (link("connection", id), agents.get(id));
        if let Some(label) = agent.and_then(|agent| agent.label.as_ref()) {
            link["text"] = visible(label).into();
        }
        if agent.is_some() && visit.is_admin {
            link["page"] = connection::path(id).into();
        }
        link
    };
    // A decision names its action before the records, and a confirmed write has its action's id under another prefix.
    let (action, records) = match &entry.handles[..] {
        [action, records @ ..] if entry.action_tool.is_some() => (Some(action.clone()), records),
        records => (
            entry.operation.as_ref().filter(|_| entry.approver.is_some()).map(|it| it.replacen("op_", "act_", 1)),
            records,
        ),
    };
    let at = entry.at.to_zoned_datetime(TimeZone::system());
    json!({
        "day": at.strftime("%A, %-d %B %Y").to_string(),
        "time": at.strftime("%R").to_string(),
        "exact": entry.at,
        "who": words::who(&entry),
        "person": entry.actor.as_ref().or(entry.person.as_ref()).map(|person| link("person", person)),
        "what": words::what(&entry),
        "is_ok": entry.outcome == "ok",
        "summary": entry.summary.as_deref().map(visible),
        "action": action,
        "target": entry.target,
        "reason": entry.reason,
        "approver": entry.approver,
        "client": entry.client,
        "agent": entry.connection.as_deref().map(agent),
        "records": records.iter().take(RECORDS_SHOWN).map(|handle| link("record", handle)).collect::<Vec<_>>(),
        "more_records": records.len().saturating_sub(RECORDS_SHOWN),
    })
}
