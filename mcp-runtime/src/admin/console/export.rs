//! The audit log as CSV, written a page at a time.

use std::io;

use axum::{body::Body, http::header, response::IntoResponse};
use futures_util::{StreamExt, stream};
use mcp_contract::text::visible;

use super::{activity, page::Page, visit::Visit};
use crate::store::{self, AuditEntry};

const PAGE: usize = 1000;

const COLUMNS: [&str; 16] = [
    "at",
    "channel",
    "person",
    "actor",
    "connection",
    "client",
    "tool",
    "action_tool",
    "outcome",
    "refusals",
    "summary",
    "target",
    "records",
    "approval",
    "approver",
    "reason",
];

pub fn csv(visit: &Visit<'_>) -> Page {
    let (site, reader, filter) = (visit.site.clone(), visit.viewer(), activity::filter(visit)?);
    // The state is where the next page begins, or `None` after the last. A failure cuts the download off.
    let pages = stream::try_unfold(Some(None), move |next| {
        let (site, reader, filter) = (site.clone(), reader.clone(), filter.clone());
        async move {
            let Some(after) = next else { return Ok(None) };
            let page = store::audit_search::page(&site.ledger, &filter, after, PAGE as i64)
                .await
                .map_err(|error| io::Error::other(error.0))?;
            let next = page.get(PAGE - 1).map(|(position, _)| Some(*position));
            let rows = page.into_iter().map(|(_, entry)| cells(activity::redacted(&reader, entry)));
            Ok(Some((lines(rows)?, next)))
        }
    });
    let headings = stream::iter([lines([COLUMNS.map(str::to_owned)])]);
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"activity.csv\""),
    ];
    Ok((headers, Body::from_stream(headings.chain(pages))).into_response())
}

fn lines(rows: impl IntoIterator<Item = [String; 16]>) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    writer.into_inner().map_err(|error| error.into_error())
}

fn cells(entry: AuditEntry) -> [String; 16] {
    let cells = [
        Some(entry.at.to_string()),
        Some(entry.channel),
        entry.person,
        entry.actor,
        entry.connection,
        entry.client,
        Some(entry.tool),
        entry.action_tool,
        Some(entry.outcome),
        entry.refusals.map(|count| count.to_string()),
        entry.summary,
        entry.target,
        Some(entry.handles.join(" ")),
        entry.approval,
        entry.approver,
        entry.reason,
    ];
    cells.map(|cell| as_text(&cell.unwrap_or_default()))
}

/// A spreadsheet runs a cell that begins like a formula, unless an apostrophe leads it. In many countries it also begins
/// a new cell at each semicolon.
fn as_text(cell: &str) -> String {
    let guard = |part: &str| {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    visible(cell).split(';').map(guard).collect::<Vec<_>>().join(";")
}
