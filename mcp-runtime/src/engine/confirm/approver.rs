//! An action that waits for a yes from outside the client, and how its caller is pointed to the console.

use mcp_contract::{Code, LIST_RECENT_CHANGES};
use serde_json::json;

use super::facts;
use crate::{
    api::{Asked, Capability, Error, Refusal, Result, choice},
    engine::{Call, Dependencies, Tool},
    store::{self, Decider, PendingAction},
};

/// The key of the question that offers to open the console.
const LINK_QUESTION: &str = "console";

/// The action's page in the console, if there is one. Whoever opens it must still sign in.
pub async fn link(deps: &Dependencies, action: &PendingAction) -> Result<Option<String>> {
    let console = match deps.console_url.get() {
        Some(url) => Some(url.clone()),
        None => store::approvals::advertised_console(deps.ledger()?).await?,
    };
    Ok(console.map(|console| format!("{console}/actions/{}", action.id)))
}

/// Offers the client's person the link, once in each call: the error is that question. No answer to it approves anything.
pub async fn invite(call: &Call, action: &PendingAction, tool: &Tool) -> Result<()> {
    if call.dialogue.client.offers(Capability::Links)
        && !call.dialogue.answers.contains_key(LINK_QUESTION)
        && facts::may_approve(Some(&action.person), action, tool)
        && let Some(url) = link(&call.deps, action).await?
    {
        let message = format!("{} needs an approval. Open the console to see it and decide.", action.tool);
        // Only the older era needs the id, but rmcp writes the field in both.
        let question =
            json!({"mode": "url", "message": message, "url": url, "elicitationId": call.deps.clock.id("link")});
        return Err(call.dialogue.put(LINK_QUESTION, Capability::Links, question));
    }
    Ok(())
}

/// Whether the client has just opened the console for this confirmation.
pub fn has_opened_link(call: &Call) -> bool {
    matches!(call.dialogue.answers.get(LINK_QUESTION).and_then(choice), Some(Asked::Accepted(_)))
}

pub async fn required(call: &Call, action: &PendingAction, tool: &Tool, needs: Option<Decider>) -> Result<Error> {
    let who = match needs {
        _ if tool.contract.guards.second_person => "A person other than the user",
        Some(Decider::Operator) => "An operator",
        _ => "A person",
    };
    let hint =
        format!("Ask the user to have the pending action {} approved, then make the same call again.", action.id);
    awaiting(call, action, format!("{who} must approve this action first."), hint).await
}

pub async fn unanswered(call: &Call, action: &PendingAction, what_happened: &str) -> Result<Error> {
    let hint = format!(
        "If the user still wants it, make the same call again, and they are asked again. If nobody attends the client, \
        an operator must first approve the pending action {}.",
        action.id
    );
    awaiting(call, action, format!("{what_happened} Nothing was done."), hint).await
}

/// The hint of a preview that no client will be asked about.
pub async fn advice(call: &Call, action: &PendingAction) -> Result<String> {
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
