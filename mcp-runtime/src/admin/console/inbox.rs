//! The lists of actions: those that wait, those that are approved, and those that are over.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use mcp_contract::{
    Kind,
    text::{cut, visible},
};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    connection,
    page::{self, Page, ROWS, Stop},
    visit::Visit,
};
use crate::{
    engine::{
        Viewer, is_approved, may_approve,
        review::{Hidden, Review, review},
    },
    store::{
        Connection, PendingAction, Status,
        console::{Inbox, Tray},
    },
};

/// How long a list waits to learn which of its actions are out of date, and how many it checks at once.
const PATIENCE: Duration = Duration::from_secs(2);
const AT_ONCE: usize = 8;

/// How many values a row shows, and how much of each.
const DETAILS: usize = 3;
const DETAIL_LENGTH: usize = 60;

pub async fn list(visit: &Visit<'_>) -> Page {
    let (shown, viewer, after) = (visit.fields.get("show").unwrap_or_default(), visit.viewer(), visit.fields.after()?);
    let tray = match shown {
        "" => Tray::Waiting,
        "approved" => Tray::Approved,
        "over" => Tray::Over,
        _ => return Err(Stop::not_found()),
    };
    let (inbox, ledger) = (of(&viewer), &visit.site.ledger);
    let mut actions = inbox.page(ledger, tray, after, ROWS as i64 + 1).await?;
    let next = page::cut(&mut actions, |action| tray.place(action));
    let agents = visit.connections(actions.iter().map(|action| action.connection.as_str()).collect()).await?;
    let deadline = Instant::now() + PATIENCE;
    let reviews: Vec<_> = actions.into_iter().map(|action| glance(visit, &viewer, action, deadline)).collect();
    let reviews: Vec<_> = stream::iter(reviews).buffered(AT_ONCE).collect().await;
    let rows: Vec<_> = reviews.iter().flatten().map(|it| row(visit, it, agents.get(&it.action.connection))).collect();
    let waiting = match (tray, after, &next) {
        (Tray::Waiting, None, None) => rows.iter().filter(|row| row["status"] == "awaiting_approval").count() as i64,
        _ => inbox.waiting(ledger).await?,
    };
    let can_approve = !inbox.covered.is_empty();
    visit.show(
        "inbox.html",
        json!({"actions": rows, "shown": shown, "waiting": waiting, "can_approve": can_approve, "next": next, "is_first": after.is_none()}),
    )
}

/// Which of the shared actions the viewer may really see depends on each one's records.
pub fn of(viewer: &Viewer) -> Inbox<'_> {
    let covered = || viewer.deps.registry.all(Kind::Tool).filter(|tool| tool.is_two_step() && viewer.covers(tool));
    let shared = covered().filter(|tool| viewer.may_know(tool, [None, None]) || viewer.has_records(tool));
    let caller = &viewer.access.caller;
    let (shared, covered) = (shared.map(|tool| tool.name()).collect(), covered().map(|tool| tool.name()).collect());
    Inbox { tenant: &caller.tenant, person: &caller.person, shared, covered }
}

/// The id of the action that the visitor could approve next: the first after `decided`, or else the first of all.
pub async fn next_after(visit: &Visit<'_>, decided: &PendingAction) -> Result<Option<String>, Stop> {
    let (viewer, (time, id), deadline) = (visit.viewer(), Tray::Waiting.place(decided), Instant::now() + PATIENCE);
    for after in [Some((time, id.as_str())), None] {
        for action in of(&viewer).page(&visit.site.ledger, Tray::Waiting, after, ROWS as i64).await? {
            if viewer.tool_of(&action).is_some_and(|tool| may_approve(Some(visit.person()), &action, tool))
                && let Some(Review { action, .. }) = glance(visit, &viewer, action, deadline).await
                && status(&viewer, &action) == Status::AwaitingApproval
            {
                return Ok(Some(action.id));
            }
        }
    }
    Ok(None)
}

/// `None` if the viewer may not know of it. What is over needs no check, and what is not checked in time has only its summary.
async fn glance(visit: &Visit<'_>, viewer: &Viewer, action: PendingAction, deadline: Instant) -> Option<Review> {
    let tool = viewer.tool_of(&action)?;
    let may_know = viewer.may_know(tool, [Some(&action.person), action.approver.as_ref()]);
    let plain = |action| may_know.then_some(Review { action, outline: None, target: Vec::new(), doubt: None });
    if !action.is_open(viewer.deps.clock.now()) {
        return plain(action);
    }
    match review(&visit.site.engine.gate, viewer, action, deadline).await {
        Ok(review) => Some(review),
        Err(Hidden::ForNow(action)) => plain(*action),
        Err(Hidden::Always) => None,
    }
}

/// A yes that is not enough for the tool, as after a stricter spec, counts as none.
pub fn status(viewer: &Viewer, action: &PendingAction) -> Status {
    match action.status(viewer.deps.clock.now()) {
        Status::Approved if !viewer.tool_of(action).is_some_and(|tool| is_approved(action, tool)) => {
            Status::AwaitingApproval
        }
        status => status,
    }
}

/// What a list and an action's own page both say of it.
pub fn row(visit: &Visit<'_>, Review { action, outline, .. }: &Review, agent: Option<&Connection>) -> Value {
    let PendingAction { id, person, client, connection, tool, approver, .. } = action;
    let summary = Some(action.summary.as_str()).filter(|summary| !summary.is_empty()).unwrap_or(tool);
    let lines = outline.iter().flat_map(|outline| outline.sent.iter().chain(&outline.target));
    let details = lines.filter(|line| !line.is_third_party).filter_map(|line| {
        let words = line.value.as_ref()?.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(json!({"label": line.label, "value": cut(&words, DETAIL_LENGTH)}))
    });
    json!({
        "id": id,
        "person": person,
        "client": client,
        "connection": connection,
        "agent": agent.map(|agent| json!({"label": agent.label, "path": connection::path(&agent.id), "is_paused": agent.pause.is_some()})),
        "tool": tool,
        "headline": outline.as_ref().map_or_else(|| visible(summary), |outline| outline.headline.clone()),
        "details": details.take(DETAILS).collect::<Value>(),
        "status": status(&visit.viewer(), action),
        "explanation": action.explanation(),
        "approver": approver,
        "created": visit.time(action.created),
        "expires": visit.time(action.expires),
    })
}
