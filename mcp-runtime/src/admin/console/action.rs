//! One action's page, and a person's yes or no.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::json;
use tokio::time::Instant;

use super::{
    inbox,
    page::{Page, Stop},
    visit::Visit,
};
use crate::{
    admin::operator::{decisions::MAX_REASON_LENGTH, words},
    engine::{
        may_approve,
        review::{Doubt, Hidden, Review, review},
    },
    store::{self, PendingAction, Status},
};

/// How long a page waits for loaders and the first step: at first, and once the person has asked for longer.
const PATIENCE: [Duration; 2] = [Duration::from_secs(4), Duration::from_secs(45)];

pub async fn show(visit: &Visit<'_>, id: &str) -> Page {
    page(visit, &reviewed(visit, id).await?, StatusCode::OK).await
}

/// An action never changes, so its id stands for what the page showed. The records may have changed since.
pub async fn approve(visit: &Visit<'_>, id: &str) -> Page {
    let review = reviewed(visit, id).await?;
    if !is_another_s(visit, &review.action) {
        return Err(Stop::forbidden("You asked for this action, so someone else must approve it."));
    }
    if inbox::status(&visit.viewer(), &review.action) == Status::AwaitingApproval {
        if matches!(review.doubt, Some(Doubt::Failed(_) | Doubt::Refused(_))) {
            return page(visit, &review, StatusCode::SERVICE_UNAVAILABLE).await;
        }
        return decided(visit, id, Status::Approved, visit.operator().approve(id).await.map_err(Stop::from)).await;
    }
    decided(visit, id, Status::Approved, Ok(())).await
}

/// A yes can be taken back until the agent confirms.
pub async fn reject(visit: &Visit<'_>, id: &str) -> Page {
    let is_open = reviewed(visit, id).await?.action.is_open(visit.site.engine.deps.clock.now());
    let outcome = if is_open { visit.operator().reject(id).await.map_err(Stop::from) } else { Ok(()) };
    decided(visit, id, Status::Rejected, outcome).await
}

/// Goes on to the next action if this one is now as the visitor `wanted`, also after a double click. Otherwise shows how it is.
async fn decided(visit: &Visit<'_>, id: &str, wanted: Status, outcome: Result<(), Stop>) -> Page {
    let action = find(visit, id).await?;
    let (status, is_theirs) =
        (inbox::status(&visit.viewer(), &action), action.approver.as_deref() == Some(visit.person()));
    // An agent that was waiting may have confirmed it already.
    let has_run =
        wanted == Status::Approved && matches!(status, Status::Confirmed | Status::OutcomeUnknown | Status::Refused);
    if is_theirs && status == wanted {
        return match inbox::next_after(visit, &action).await? {
            Some(next) => visit.go_to(&format!("/actions/{next}?after={id}")),
            None => visit.go_to(&format!("/actions/{id}")),
        };
    }
    match outcome {
        _ if is_theirs && has_run => visit.go_to(&format!("/actions/{id}")),
        Err(stop) if action.is_open(visit.site.engine.deps.clock.now()) => Err(stop),
        _ => page(visit, &reviewed(visit, id).await?, StatusCode::CONFLICT).await,
    }
}

async fn find(visit: &Visit<'_>, id: &str) -> Result<PendingAction, Stop> {
    store::previews::by_id(&visit.site.ledger, id).await?.ok_or_else(Stop::not_found)
}

async fn reviewed(visit: &Visit<'_>, id: &str) -> Result<Review, Stop> {
    let deadline = Instant::now() + PATIENCE[usize::from(visit.fields.get("wait").is_some())];
    review(&visit.site.engine.gate, &visit.viewer(), find(visit, id).await?, deadline).await.map_err(|hidden| {
        match hidden {
            Hidden::Always => Stop::not_found(),
            Hidden::ForNow(_) => {
                let message =
                    "The service is slow or has failed, so your access to this action's records cannot be checked now.";
                let link = format!("{}/actions/{id}?wait=1", visit.site.path);
                Stop::new(StatusCode::SERVICE_UNAVAILABLE, "Try again", message)
                    .with_link("Try again, and wait longer", link)
            }
        }
    })
}

fn is_another_s(visit: &Visit<'_>, action: &PendingAction) -> bool {
    visit.viewer().tool_of(action).is_some_and(|tool| may_approve(Some(visit.person()), action, tool))
}

/// With any `status` but OK, it says that the person's answer changed nothing.
async fn page(visit: &Visit<'_>, review: &Review, status: StatusCode) -> Page {
    let (action, viewer, ledger) = (&review.action, visit.viewer(), &visit.site.ledger);
    let agents = visit.connections([action.connection.as_str()].into()).await?;
    let before = match visit.fields.get("after") {
        Some(id) => store::previews::by_id(ledger, id).await?,
        None => None,
    };
    let before = before.filter(|it| it.approver.as_deref() == Some(visit.person()) && viewer.tool_of(it).is_some());
    let before = before.map(|action| Review { action, outline: None, target: Vec::new(), doubt: None });
    let content =
        review.outline.as_ref().filter(|_| !action.content.is_null()).map(|_| format!("{:#}", action.content));
    let page = json!({
        "action": inbox::row(visit, review, agents.get(&action.connection)),
        "before": before.map(|before| inbox::row(visit, &before, None)),
        "waiting": inbox::of(&viewer).waiting(ledger).await?,
        "outline": review.outline.as_ref().filter(|_| content.is_some()),
        "content": content,
        "is_erased": action.content.is_null(),
        "target": review.target,
        "doubt": review.doubt,
        "failed_try": action.outcome.as_deref().map(words::why),
        "is_own": !is_another_s(visit, action),
        "is_unheeded": status != StatusCode::OK,
        "is_patient": visit.fields.get("wait").is_some(),
        "reason_length": MAX_REASON_LENGTH,
    });
    visit.show_with(status, "action.html", page)
}
