//! The tenant's audit log, in plain words.

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use mcp_contract::{Kind, text::visible};
use serde_json::{Value, json};

use super::{
    Site, forms,
    page::{self, Page, ROWS, Stop},
    visit::Visit,
};
use crate::{
    admin::operator::words,
    engine::Access,
    store::{self, AuditEntry, AuditFilter, Position},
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
    let shown = entries.into_iter().filter_map(|(_, entry)| redacted(visit.site, &visit.access, &filter, entry));
    let rows: Vec<_> = shown.map(row).collect();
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
    Ok(AuditFilter { tenant, since, until, person, connection, tool, outcome, record, with_refusals: true })
}

/// Everyone in a tenant sees that a tool was used. What it was used on shows only to those who may use it themselves. A tool
/// that is gone from the spec names no permission, so its entries show only to those who may use every tool.
pub fn redacted(site: &Site, reader: &Access, filter: &AuditFilter, entry: AuditEntry) -> Option<AuditEntry> {
    let tool = site.engine.deps.registry.find(Kind::Tool, entry.action_tool.as_ref().unwrap_or(&entry.tool));
    let is_of_a_tool = entry.action_tool.is_some() || entry.channel == "mcp";
    let may_use_all = || site.engine.deps.registry.all(Kind::Tool).all(|tool| reader.require_allowed(tool).is_ok());
    match !is_of_a_tool || tool.map_or_else(may_use_all, |tool| reader.require_allowed(tool).is_ok()) {
        true => Some(entry),
        // That it matches would itself tell what it was used on.
        false if filter.record.is_some() => None,
        false => Some(AuditEntry { summary: None, target: None, reason: None, handles: Vec::new(), ..entry }),
    }
}

fn row(entry: AuditEntry) -> Value {
    let link = |name, value: &str| json!({"text": visible(value), "query": forms::query([(name, value)])});
    let at = entry.at.to_zoned_datetime(TimeZone::system());
    let records = entry.handles.iter().take(RECORDS_SHOWN).map(|handle| link("record", handle));
    json!({
        "day": at.strftime("%A, %-d %B %Y").to_string(),
        "time": at.strftime("%R").to_string(),
        "exact": entry.at,
        "who": words::who(&entry),
        "person": entry.actor.as_ref().or(entry.person.as_ref()).map(|person| link("person", person)),
        "what": words::what(&entry),
        "is_ok": entry.outcome == "ok",
        "summary": entry.summary.as_deref().map(visible),
        "target": entry.target,
        "reason": entry.reason,
        "approver": entry.approver,
        "client": entry.client,
        "connection": entry.connection.as_deref().map(|connection| link("connection", connection)),
        "records": records.collect::<Vec<_>>(),
        "more_records": entry.handles.len().saturating_sub(RECORDS_SHOWN),
    })
}
