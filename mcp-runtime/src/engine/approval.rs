//! Whose yes a pending action needs, and what a client's answer is worth.
//!
//! Some hosts answer questions by themselves when nobody attends them. So an accept or a decline counts only as the
//! client's, and a person is credited only with a choice that was made in the form.

use mcp_contract::{Approval, Code};
use serde_json::{Value, json};

use super::{Call, Outline, Tool, approver, refusal::in_progress};
use crate::{
    api::{APPROVE, APPROVE_TITLE, Asked, Capability, Error, Refusal, Result, choice, elicitation},
    store::{ApprovalState, AuditEntry, Decider, Decision, PendingAction},
};

/// Whose yes a new preview of `tool` needs. After a no, the same call needs a yes, but an operator's no does not take the
/// matter out of the person's hands.
pub(super) fn needed(tool: &Tool, rejected_by: Option<Decider>) -> Option<Decider> {
    let by_contract = match tool.contract.guards.confirm {
        Some(Approval::Operator) => Some(Decider::Operator),
        Some(Approval::Human) => Some(Decider::Person),
        Some(Approval::Confirm) | None => None,
    };
    by_contract.max(rejected_by.min(Some(Decider::Person)))
}

/// How a pending action gets its yes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    /// Its token is enough.
    Unasked,
    /// The client is asked, for an answer that is worth this much.
    Question(Decider),
    Operator,
}

pub(super) async fn route(call: &Call, needs: Option<Decider>) -> Result<Route> {
    let can_ask = call.dialogue.client.offers(Capability::Elicitation);
    if needs == Some(Decider::Operator) || !can_ask && needs != Some(Decider::Client) {
        return Ok(needs.map_or(Route::Unasked, |_| Route::Operator));
    }
    let is_unattended = is_unattended(call).await?;
    Ok(match needs {
        None | Some(Decider::Client) if is_unattended => Route::Unasked,
        _ if is_unattended || !can_ask => Route::Operator,
        _ => Route::Question(needs.unwrap_or(Decider::Client)),
    })
}

pub(super) async fn is_unattended(call: &Call) -> Result<bool> {
    Ok(call.deps.is_unattended || call.deps.ledger()?.is_unattended(&call.access.caller.connection).await?)
}

/// Whether the action has a yes that is enough for its tool as that is now.
pub fn is_approved(action: &PendingAction, tool: &Tool) -> bool {
    action.approval == ApprovalState::Given
        && action.decided_by >= action.needs.max(needed(tool, None))
        && may_approve(action.approver.as_deref(), action, tool)
}

/// Where a tool needs a second person, an approver without a name could be the first.
pub fn may_approve(approver: Option<&str>, action: &PendingAction, tool: &Tool) -> bool {
    let fold = |name: &str| name.trim().to_lowercase();
    !tool.contract.guards.second_person || approver.is_some_and(|approver| fold(approver) != fold(&action.person))
}

/// Returns the `approval` of the action's audit entry.
pub(super) async fn require(confirmation: &Call, action: &PendingAction, tool: &Tool) -> Result<Option<&'static str>> {
    // The tool may have been given a stricter `approval` since the preview.
    let needs = action.needs.max(needed(tool, None));
    if action.approval == ApprovalState::Given {
        return match is_approved(action, tool) {
            true => Ok(action.decided_by.map(|by| Decision::Approve(by).approval())),
            false => Err(approver::required(confirmation, action, tool, needs).await?),
        };
    }
    let answer = action.question.as_ref().and_then(|key| Some((key, choice(confirmation.dialogue.answers.get(key)?)?)));
    match (route(confirmation, needs).await?, answer) {
        (Route::Question(needs), Some((key, answer))) => {
            settle(confirmation, action, needs, key, answer).await.map(Some)
        }
        (Route::Question(needs), None) => Err(ask(confirmation, action, tool, needs).await?),
        (Route::Operator, _) => Err(approver::invite(confirmation, action, tool, needs).await?),
        (Route::Unasked, _) => Ok(Some("not_asked")),
    }
}

/// Once a question has been asked, the action no longer runs on its token alone, even from a client that cannot ask.
async fn ask(confirmation: &Call, action: &PendingAction, tool: &Tool, needs: Decider) -> Result<Error> {
    let message = Outline::named(confirmation, action, tool).await?.to_string();
    let Some(key) = confirmation.deps.ledger()?.ask(action, needs).await? else { return Ok(in_progress()) };
    let mut form = json!({"type": "object", "properties": {}});
    if needs == Decider::Person {
        // It has no default, which a host could fill in by itself.
        form["properties"][APPROVE] = json!({"type": "boolean", "title": APPROVE_TITLE});
        form["required"] = json!([APPROVE]);
    }
    Ok(confirmation.dialogue.put(&key, Capability::Elicitation, elicitation(&message, &form)))
}

/// Any answer closes the question, so the same request state cannot come back with another answer.
async fn settle(
    confirmation: &Call,
    action: &PendingAction,
    needs: Decider,
    question: &str,
    answer: Asked<Value>,
) -> Result<&'static str> {
    let ledger = confirmation.deps.ledger()?;
    let decision = match answer {
        Asked::Accepted(_) if needs == Decider::Client => Decision::Approve(Decider::Client),
        Asked::Accepted(form) => match form[APPROVE].as_bool() {
            Some(true) => Decision::Approve(Decider::Person),
            Some(false) => Decision::Reject(Decider::Person),
            None => Decision::Neither,
        },
        Asked::Declined => Decision::Reject(Decider::Client),
        Asked::Cancelled if ledger.dismiss(action, question).await? => {
            return Err(approver::unanswered(confirmation, action, "The question was closed without an answer.").await?);
        }
        Asked::Cancelled => return Err(in_progress()),
    };
    if !ledger.decide(action, Some(question), decision, &audit_entry(confirmation, action, decision)).await? {
        return Err(in_progress());
    }
    match decision {
        Decision::Approve(_) => Ok(decision.approval()),
        Decision::Reject(by) => Err(rejected(action, Some(by))),
        Decision::Neither => {
            let what_happened = "The client accepted the question, but no person made a choice in it.";
            Err(approver::unanswered(confirmation, action, what_happened).await?)
        }
    }
}

fn audit_entry(confirmation: &Call, action: &PendingAction, decision: Decision) -> AuditEntry {
    let is_person = matches!(decision, Decision::Approve(Decider::Person) | Decision::Reject(Decider::Person));
    let outcome = if matches!(decision, Decision::Neither) { Code::ApprovalRequired.as_str() } else { "ok" };
    let entry = confirmation.audit_entry(outcome);
    AuditEntry {
        channel: if is_person { "elicitation" } else { "client" }.to_owned(),
        person: entry.person.clone().filter(|_| is_person),
        tool: decision.action().to_owned(),
        handles: vec![action.id.clone()],
        approval: Some(decision.approval().to_owned()),
        action_tool: Some(action.tool.clone()),
        summary: Some(action.summary.clone()),
        ..entry
    }
}

pub(super) fn rejected(action: &PendingAction, by: Option<Decider>) -> Error {
    let refusal = if by == Some(Decider::Client) {
        let way_on = match action.needs {
            Some(Decider::Client) => &format!(
                "an operator can turn the asking off, with `token asking off {}` or MCP_UNATTENDED=1",
                action.connection
            ),
            _ => "an operator can approve a new preview, with `pending approve`, before you confirm it",
        };
        let hint = format!(
            "Do not try again unless the user asks. If they do, call {} for a new preview, and they are asked again. \
            Some hosts decline every question when nobody attends them. Tell the user that there {way_on}.",
            action.tool
        );
        Refusal::new(Code::Rejected, "The client declined this action, so nothing was done.", hint)
    } else if let Some(reason) = &action.reason {
        let message = format!("A person rejected this action, and gave this reason: {reason}");
        let hint = "Tell the user the reason. Do not try it again unless they ask.";
        Refusal::new(Code::Rejected, message, hint).details(json!({"reason": reason}))
    } else {
        Refusal::new(Code::Rejected, "A person rejected this action.", "Do not try it again unless the user asks.")
    };
    refusal.into()
}
