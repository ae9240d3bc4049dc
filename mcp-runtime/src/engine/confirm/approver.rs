//! An action that waits for a yes from outside a form, and how its caller is pointed to the card, the page or the console.

use std::time::Duration;

use mcp_contract::{Code, LIST_RECENT_CHANGES};
use serde_json::json;
use tokio::sync::oneshot;

use super::{
    approval::{Facts, judge},
    card, facts,
};
use crate::{
    api::{Asked, Capability, Client, Error, Refusal, Result, choice},
    base::{lock, stderr},
    engine::{Call, Dependencies, Outline, PageRequest, Tool},
    store::{self, Decider, PendingAction, Status},
};

/// How long a confirmation waits for the person who has just been shown a page. Hosts give up on a call after a minute.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The key of the question that offers to open the console.
const LINK_QUESTION: &str = "console";

/// The action's page in the console, if there is one. Whoever opens it must still sign in.
pub async fn link(deps: &Dependencies, action: &PendingAction) -> Result<Option<String>> {
    Ok(deps.console().await?.map(|console| format!("{console}/actions/{}", action.id)))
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

/// Why a confirmation ends with no yes.
#[derive(Clone, Copy, PartialEq)]
pub enum Stay {
    /// The client was not asked.
    Unasked,
    Declined,
    /// The client accepted a question in which nobody had made a choice.
    NoChoice,
    /// The question was closed.
    Dismissed,
}

/// Puts the action where somebody can decide on it, and tells the caller so.
///
/// Many agents have a shell. So what an operator could type goes into the log, and never into the error.
pub async fn refer(call: &Call, action: &PendingAction, tool: &Tool, facts: Facts, stay: Stay) -> Result<Error> {
    let (id, needs, link) = (&action.id, judge(facts).needs, link(&call.deps, action).await?);
    let is_for_user = needs == Some(Decider::Person) && facts.approved_by.is_none() && !facts.is_unattended;
    let has_seen_it = stay == Stay::Dismissed || call.dialogue.answers.contains_key(LINK_QUESTION);
    let way = if is_for_user && card::is_shown(call, tool) {
        format!(
            "Ask the user to answer the approval card beside the preview. If there is none, call {} again.",
            action.tool
        )
    } else if is_for_user && !has_seen_it && show_page(call, action, tool).await? {
        "The user's browser has an approval page for it, which they may have to load again. Ask them to answer it."
            .to_owned()
    } else if matches!(stay, Stay::NoChoice | Stay::Dismissed) {
        format!(
            "If the user still wants it, they are asked again. Otherwise an approver must approve the pending action {id}."
        )
    } else {
        if needs != Some(Decider::Operator) || facts.is_unattended {
            warn_of_waiting(action);
        }
        format!("Ask the user to have the pending action {id} approved.")
    };
    let who = match needs {
        _ if tool.contract.guards.second_person => "A person other than the user",
        Some(Decider::Operator) => "An operator",
        _ => "A person",
    };
    let message = match stay {
        Stay::Unasked => &format!("{who} must approve this action first."),
        Stay::Declined => "The client declined this action, so nothing was done.",
        Stay::NoChoice => "The client accepted the question, but no person made a choice in it. Nothing was done.",
        Stay::Dismissed => "The question was closed without an answer. Nothing was done.",
    };
    let (message, mut details) = (format!("{message}{}", not_routine(action)), json!({"pending_action": id}));
    let hint = format!("{way} Then make the same call again.{}", directions(link.as_deref()));
    if let Some(link) = link {
        details["url"] = link.into();
    }
    let refusal = match stay {
        Stay::Declined => {
            let hint = format!(
                "If the user said no, stop here. But some hosts decline with nobody asked. In that case: {hint}"
            );
            Refusal::new(Code::Rejected, message, hint)
        }
        _ => Refusal::new(Code::ApprovalRequired, message, hint).retry(),
    };
    Ok(refusal.details(details).into())
}

fn warn_of_waiting(PendingAction { id, tool, .. }: &PendingAction) {
    stderr::warn(&format!(
        "{tool} waits for an approver, since no person could be asked. `pending approve {id}` approves this one action. \
        To let such calls run with no person, give the tool a `routine` rule in the spec."
    ));
}

async fn show_page(call: &Call, action: &PendingAction, tool: &Tool) -> Result<bool> {
    let client = &call.dialogue.client;
    let Some(page) = call.deps.page.get().filter(|_| !client.is_scripted) else { return Ok(false) };
    let (outline, (is_shown, answer)) = (json!(Outline::named(call, action, tool).await?), oneshot::channel());
    page.send(PageRequest { action: action.id.clone(), expires: action.expires, outline, is_shown }).ok();
    let is_shown = answer.await.unwrap_or_default();
    *lock(&client.on_page) = is_shown.then(|| action.id.clone());
    Ok(is_shown)
}

/// The hint of a preview that waits for an approver, and for nobody in the host.
pub async fn advice(call: &Call, action: &PendingAction) -> Result<String> {
    let (id, directions) = (&action.id, directions(link(&call.deps, action).await?.as_deref()));
    Ok(format!("A person must first approve the pending action {id}, outside this conversation.{directions}"))
}

/// A sentence to follow another, if the action's tool has a `routine`.
pub fn not_routine(action: &PendingAction) -> String {
    action.not_routine.as_ref().map(|why| format!(" It is not routine, because {why}.")).unwrap_or_default()
}

fn directions(link: Option<&str>) -> String {
    let page = link.map(|link| format!(" Give the user this link, where an approver can decide: {link}"));
    format!(" {LIST_RECENT_CHANGES} shows what has become of it, and runs nothing.{}", page.unwrap_or_default())
}

/// Gives a person a short while to decide, so that the same call can go on. Returns whether they have.
pub async fn wait_for_decision(deps: &Dependencies, client: &Client, action: &str) -> Result<bool> {
    let is_waiting = |action: PendingAction| action.status(deps.clock.now()) == Status::AwaitingApproval;
    let polling = async {
        while !client.is_cancelled() {
            if !store::previews::by_id(deps.ledger()?, action).await?.is_some_and(is_waiting) {
                return Ok(true);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(false)
    };
    tokio::time::timeout(PATIENCE, polling).await.unwrap_or(Ok(false))
}
