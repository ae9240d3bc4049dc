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
        review::{self, Review, Standing},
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
    let actions: Vec<_> =
        actions.iter().filter(|action| tool_of(visit, action).is_some()).map(|it| about(visit, it)).collect();
    visit.show(
        "inbox.html",
        json!({"actions": actions, "can_approve": !covered.is_empty(), "next": next, "is_first": after.is_none()}),
    )
}

pub async fn action(visit: &Visit<'_>, id: &str) -> Page {
    let (action, tool) = find(visit, id).await?;
    let status = status(visit, &action, tool);
    let review = match status {
        Status::AwaitingApproval | Status::Approved => Some(reviewed(visit, &action, tool).await?),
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
    let review = reviewed(visit, &action, tool).await?;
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
    if reviewed(visit, &action, tool).await?.outline.is_none() {
        return Err(Stop::new(StatusCode::SERVICE_UNAVAILABLE, "Try again", "This cannot be checked now."));
    }
    visit.operator().reject(id).await?;
    visit.go_to(&format!("/actions/{id}"))
}

async fn find<'a>(visit: &'a Visit<'_>, id: &str) -> Result<(PendingAction, &'a Tool), Stop> {
    let action = store::previews::by_id(&visit.site.ledger, id).await?.ok_or_else(Stop::not_found)?;
    let tool = tool_of(visit, &action).ok_or_else(Stop::not_found)?;
    Ok((action, tool))
}

/// `None` if the visitor may not know of the action.
fn tool_of<'a>(visit: &'a Visit<'_>, action: &PendingAction) -> Option<&'a Tool> {
    let deps = &visit.site.engine.deps;
    let tool = review::covered_tool(deps, &visit.access, action)?;
    (is_trusted(visit, action, tool) || !review::is_beyond_checking(deps, tool)).then_some(tool)
}

fn is_trusted(visit: &Visit<'_>, action: &PendingAction, tool: &Tool) -> bool {
    visit.is_admin || review::is_vouched_for(&visit.site.engine.deps, visit.person(), action, tool)
}

async fn reviewed(visit: &Visit<'_>, action: &PendingAction, tool: &Tool) -> Result<Review, Stop> {
    let (engine, is_trusted) = (&visit.site.engine, is_trusted(visit, action, tool));
    review::review(&engine.deps, &engine.gate, &visit.access, action, is_trusted).await.ok_or_else(Stop::not_found)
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
