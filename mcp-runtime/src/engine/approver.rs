//! An action that waits for a yes from outside the client, and how its caller is pointed to the console.

use std::time::Duration;

use mcp_contract::{Code, LIST_RECENT_CHANGES};
use serde_json::json;

use super::{Call, Dependencies, Tool, approval, confirm};
use crate::{
    api::{Asked, Capability, Error, Refusal, Result, choice},
    store::{Decider, PendingAction, Status},
};

/// The key of the question that offers to open the console.
const LINK_QUESTION: &str = "console";

/// How long a confirmation waits for the person who has just opened the console. Hosts give up on a call after a minute.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The action's page in the console, if there is one. Whoever opens it must still sign in.
pub async fn link(deps: &Dependencies, action: &PendingAction) -> Result<Option<String>> {
    let console = match deps.console_url.get() {
        Some(url) => Some(url.clone()),
        None => deps.ledger()?.advertised_console().await?,
    };
    Ok(console.map(|console| format!("{console}/actions/{}", action.id)))
}

/// Offers the client's person the link, once in each call. Whatever the client answers, that approves nothing.
pub(super) async fn invite(call: &Call, action: &PendingAction, tool: &Tool, needs: Option<Decider>) -> Result<Error> {
    if call.dialogue.client.offers(Capability::Links)
        && !call.dialogue.answers.contains_key(LINK_QUESTION)
        && approval::may_approve(Some(&action.person), action, tool)
        && !approval::is_unattended(call).await?
        && let Some(url) = link(&call.deps, action).await?
    {
        let message = format!("{} needs an approval. Open the console to see it and decide.", action.tool);
        // Only the older era needs the id, but rmcp writes the field in both.
        let question =
            json!({"mode": "url", "message": message, "url": url, "elicitationId": call.deps.clock.id("link")});
        return Ok(call.dialogue.put(LINK_QUESTION, Capability::Links, question));
    }
    required(call, action, tool, needs).await
}

/// Whether the client has just opened the console for this confirmation.
pub(super) fn has_opened_link(call: &Call) -> bool {
    matches!(call.dialogue.answers.get(LINK_QUESTION).and_then(choice), Some(Asked::Accepted(_)))
}

/// Gives the person a short while to decide, so that the same call can go on.
pub(super) async fn wait_for_decision(confirmation: &Call) -> Result<()> {
    let is_waiting = |action: PendingAction| action.status(confirmation.deps.clock.now()) == Status::AwaitingApproval;
    let polling = async {
        while !confirmation.dialogue.client.is_cancelled()
            && confirm::previewed(confirmation).await?.is_some_and(is_waiting)
        {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    };
    tokio::time::timeout(PATIENCE, confirmation.access.lease.bound(polling)).await.unwrap_or(Ok(()))
}

pub(super) async fn required(
    call: &Call,
    action: &PendingAction,
    tool: &Tool,
    needs: Option<Decider>,
) -> Result<Error> {
    let who = match needs {
        _ if tool.contract.guards.second_person => "A person other than the user",
        Some(Decider::Operator) => "An operator",
        _ => "A person",
    };
    let hint =
        format!("Ask the user to have the pending action {} approved, then make the same call again.", action.id);
    awaiting(call, action, format!("{who} must approve this action first."), hint).await
}

pub(super) async fn unanswered(call: &Call, action: &PendingAction, what_happened: &str) -> Result<Error> {
    let hint = format!(
        "If the user still wants it, make the same call again, and they are asked again. If nobody attends the client, \
        an operator must first approve the pending action {}.",
        action.id
    );
    awaiting(call, action, format!("{what_happened} Nothing was done."), hint).await
}

/// The hint of a preview that no client will be asked about.
pub(super) async fn advice(call: &Call, action: &PendingAction) -> Result<String> {
    let link = link(&call.deps, action).await?;
    Ok(format!(
        "Nothing has happened yet. A person must first approve the pending action {}, outside this conversation.{}",
        action.id,
        directions(link.as_deref())
    ))
}

async fn awaiting(call: &Call, action: &PendingAction, message: String, hint: String) -> Result<Error> {
    let (link, mut details) = (link(&call.deps, action).await?, json!({"pending_action": action.id}));
    let hint = hint + &directions(link.as_deref());
    if let Some(link) = link {
        details["url"] = link.into();
    }
    Ok(Refusal::new(Code::ApprovalRequired, message, hint).retry().details(details).into())
}

fn directions(link: Option<&str>) -> String {
    let page = link.map(|link| format!(" Give the user this link, where an approver can decide: {link}"));
    format!(" {LIST_RECENT_CHANGES} shows what has become of it, and runs nothing.{}", page.unwrap_or_default())
}
