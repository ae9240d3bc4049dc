//! What awaits approval, and a person's yes or no.

use axum::http::StatusCode;
use mcp_contract::{Kind, text::visible};
use serde_json::{Value, json};

use super::{
    page::{self, Page, ROWS, Stop},
    visit::Visit,
};
use crate::{
    admin::operator::decisions::MAX_REASON_LENGTH,
    engine::{
        Tool, is_approved, may_approve,
        review::{self, Standing},
    },
    store::{self, PendingAction, Status},
};

pub async fn list(visit: &Visit<'_>) -> Page {
    let tools = visit.site.engine.deps.registry.all(Kind::Tool).filter(|tool| tool.is_two_step());
    let covered: Vec<_> =
        tools.filter(|tool| visit.access.require_allowed(tool).is_ok()).map(|tool| tool.name()).collect();
    let after = visit.fields.after()?;
    let mut actions =
        store::console::inbox(&visit.site.ledger, visit.tenant(), &covered, after.unwrap_or_default(), ROWS as i64 + 1)
            .await?;
    let next = page::cut(&mut actions, |action| (action.expires.as_millisecond(), action.id.clone()));
    let actions: Vec<_> = actions.iter().map(|action| about(visit, action)).collect();
    visit.show(
        "inbox.html",
        json!({"actions": actions, "can_approve": !covered.is_empty(), "next": next, "is_first": after.is_none()}),
    )
}

pub async fn action(visit: &Visit<'_>, id: &str) -> Page {
    let (action, tool) = find(visit, id).await?;
    let status = status(visit, &action, tool);
    let review = match status {
        Status::AwaitingApproval | Status::Approved => Some(
            review::review(&visit.site.engine.deps, &visit.site.engine.gate, &visit.access, &action)
                .await
                .ok_or_else(Stop::not_found)?,
        ),
        _ => None,
    };
    let page = json!({
        "action": about(visit, &action),
        "status": status,
        "content": format!("{:#}", action.content),
        "review": review,
        "is_own": !may_approve(Some(visit.person()), &action, tool),
        "reason_length": MAX_REASON_LENGTH,
    });
    visit.show("action.html", page)
}

/// An action never changes, so its id stands for what the page showed. The records may have changed since.
pub async fn approve(visit: &Visit<'_>, id: &str) -> Page {
    let (action, tool) = find(visit, id).await?;
    if !may_approve(Some(visit.person()), &action, tool) {
        return Err(Stop::forbidden("You asked for this action, so someone else must approve it."));
    }
    if status(visit, &action, tool) != Status::AwaitingApproval {
        return Err(decided_already());
    }
    let review = review::review(&visit.site.engine.deps, &visit.site.engine.gate, &visit.access, &action)
        .await
        .ok_or_else(Stop::not_found)?;
    if let Standing::Failed(why) = &review.standing {
        return Err(Stop::new(StatusCode::SERVICE_UNAVAILABLE, "Try again", &format!("Nothing was approved. {why}")));
    }
    if let Standing::Changed(why) = review.standing {
        store::previews::void(&visit.site.ledger, &action).await?;
        let message = format!("{why} Nothing was approved. If it is still wanted, the agent must ask again.");
        return Err(Stop::new(StatusCode::CONFLICT, "This has changed since it was asked for", &message));
    }
    visit.operator().approve(id).await?;
    visit.go_to(&format!("/actions/{id}"))
}

/// A yes can be taken back until the agent confirms.
pub async fn reject(visit: &Visit<'_>, id: &str) -> Page {
    let (action, tool) = find(visit, id).await?;
    if !matches!(status(visit, &action, tool), Status::AwaitingApproval | Status::Approved) {
        return Err(decided_already());
    }
    review::review(&visit.site.engine.deps, &visit.site.engine.gate, &visit.access, &action)
        .await
        .ok_or_else(Stop::not_found)?;
    visit.operator().reject(id).await?;
    visit.go_to(&format!("/actions/{id}"))
}

async fn find<'a>(visit: &'a Visit<'_>, id: &str) -> Result<(PendingAction, &'a Tool), Stop> {
    let action = store::previews::by_id(&visit.site.ledger, id).await?.ok_or_else(Stop::not_found)?;
    let tool = review::covered_tool(&visit.site.engine.deps, &visit.access, &action).ok_or_else(Stop::not_found)?;
    Ok((action, tool))
}

/// A yes that is not enough for the tool, as after a stricter spec, counts as none.
fn status(visit: &Visit<'_>, action: &PendingAction, tool: &Tool) -> Status {
    match action.status(visit.site.engine.deps.clock.now()) {
        Status::Approved if !is_approved(action, tool) => Status::AwaitingApproval,
        status => status,
    }
}

fn decided_already() -> Stop {
    Stop::new(StatusCode::CONFLICT, "Too late", "This action has expired, or someone has decided on it already.")
}

fn about(visit: &Visit<'_>, action: &PendingAction) -> Value {
    let PendingAction { id, person, client, connection, tool, summary, approver, reason, .. } = action;
    json!({
        "id": id, "person": person, "client": client, "connection": connection, "tool": tool, "summary": visible(summary),
        "approver": approver, "reason": reason,
        "created": visit.time(action.created), "expires": visit.time(action.expires),
    })
}
