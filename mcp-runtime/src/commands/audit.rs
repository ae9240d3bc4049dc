//! `audit`.

use clap::Args;
use jiff::{
    Span, Timestamp,
    civil::{Date, DateTime},
    tz::TimeZone,
};

use super::{
    Tenant, open,
    output::{Format, local_time, print, write_out},
};
use crate::{
    admin::operator::{Operator, words},
    base::{ServerError, stderr::say},
    serve::{Builder, LedgerPlace, Purpose},
    store::{AuditEntry, AuditFilter},
};

const TABLE_ROWS: u32 = 50;

#[derive(Debug, Args)]
pub struct Audit {
    #[command(flatten)]
    ledger: LedgerPlace,
    #[command(flatten)]
    only: Tenant,
    /// From this time on: `yesterday`, 2026-03-01, 2026-03-01T14:00, or a while ago such as 2h or 7d
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Up to this time, written as for --since; a day counts whole
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Only this tool, or an action such as token.create
    #[arg(long)]
    tool: Option<String>,
    /// Only what this person or their agents did
    #[arg(long)]
    person: Option<String>,
    /// Only this connection
    #[arg(long, value_name = "ID")]
    connection: Option<String>,
    /// With the daily counts of calls that a guard refused, which a table always has
    #[arg(long)]
    refusals: bool,
    /// The most entries to print [default: 50 in a table, and all as JSON]
    #[arg(long)]
    limit: Option<u32>,
    #[command(flatten)]
    format: Format,
}

impl Audit {
    pub(super) async fn run(self, builder: Builder) -> Result<(), ServerError> {
        let Self { ledger, only: Tenant { tenant }, since, until, tool, person, connection, refusals, limit, format } =
            self;
        let server = open(builder, ledger, Purpose::Operating).await?;
        let (operator, now) = (server.operator(), server.0.engine.deps.clock.now());
        let [since, until] = [since, until].map(|text| text.map(|text| period(&text, now)).transpose());
        let (since, until) = (since?.map(|[start, _]| start), until?.map(|[_, end]| end));
        let with_refusals = refusals || format.is_table();
        let filter =
            AuditFilter { tenant, since, until, tool, person, connection, with_refusals, ..Default::default() };
        if !format.is_table() {
            return print_array(operator, &filter, limit.map_or(i64::MAX, i64::from)).await;
        }
        let page = operator.audit_page(&filter, None, limit.unwrap_or(TABLE_ROWS).into()).await?;
        let entries: Vec<_> = page.into_iter().map(|(_, entry)| entry).collect();
        format.print(&entries, (["WHEN", "TENANT", "WHO", "WHAT"], "No entry matches."), row)?;
        if limit.is_none() && entries.len() == TABLE_ROWS as usize {
            say(&format!("These are the latest {TABLE_ROWS}; --limit shows more."));
        }
        Ok(())
    }
}

fn row(entry: &AuditEntry) -> [String; 4] {
    let handles = Some(entry.handles.join(", ")).filter(|handles| !handles.is_empty());
    let subject = entry.summary.clone().or(handles).map(|subject| format!(": {subject}"));
    let notes = [&entry.target, &entry.reason].into_iter().flatten().map(|note| format!(" ({note})"));
    let what = [words::what(entry)].into_iter().chain(subject).chain(notes).collect();
    [local_time(entry.at), entry.tenant.clone().unwrap_or_default(), words::who(entry), what]
}

/// The start and the end of a day in this machine's time zone, or one moment twice.
fn period(text: &str, now: Timestamp) -> Result<[Timestamp; 2], ServerError> {
    let (text, now) = (text.trim(), now.to_zoned_datetime(TimeZone::system()));
    let moment = |time: DateTime| Some(time.to_zoned_datetime(TimeZone::system()).ok()?.timestamp());
    let day = |date: Date| Some([moment(date.into())?, moment(date.tomorrow().ok()?.into())?]);
    let period = match text {
        "today" => day(now.date()),
        "yesterday" => now.date().yesterday().ok().and_then(day),
        _ if let Ok(time) = text.parse::<Timestamp>() => Some([time; 2]),
        _ if let Ok(span) = text.parse::<Span>() => now.checked_sub(span.abs()).ok().map(|time| [time.timestamp(); 2]),
        // Either parser takes the other's text too.
        _ if text.contains([' ', 'T', 't']) => text.parse().ok().and_then(moment).map(|time| [time; 2]),
        _ => text.parse().ok().and_then(day),
    };
    period.ok_or_else(|| {
        ServerError(format!("{text:?} is not a time; write yesterday, 2026-03-01, 2026-03-01T14:00 or 2h"))
    })
}

/// Prints one JSON array, a page of entries at a time, so that a log of any length takes little memory.
async fn print_array(operator: Operator<'_>, filter: &AuditFilter, mut limit: i64) -> Result<(), ServerError> {
    const PAGE: i64 = 1000;
    let (mut after, mut separator) = (None, "[");
    loop {
        let (page, mut text) = (operator.audit_page(filter, after, limit.min(PAGE)).await?, String::new());
        for (position, entry) in &page {
            let lines = serde_json::to_string_pretty(entry).unwrap_or_default().replace('\n', "\n  ");
            text += &format!("{separator}\n  {lines}");
            (after, limit, separator) = (Some(*position), limit - 1, ",");
        }
        if page.len() < PAGE as usize {
            return print(&format!("{text}{}", if separator == "[" { "[]" } else { "\n]" }));
        }
        write_out(&text)?;
    }
}
