//! Asks the calling client for its yes, and records what its answer is worth.
//!
//! Some hosts answer questions by themselves when nobody attends them. So an accept or a decline counts only as the
//! client's, and a person is credited only with a choice that was made in the form.

use mcp_contract::Code;
use serde_json::{Value, json};

use super::approver;
use crate::{
    api::{APPROVE, APPROVE_TITLE, Asked, Capability, Error, Refusal, Result, choice, elicitation},
    engine::{Call, Outline, Tool, call::refusal::in_progress},
    store::{self, AuditEntry, Decider, Decision, PendingAction},
};

/// Returns whose yes this confirmation brings. If it brings no answer, the error is the question.
pub async fn answer(confirmation: &Call, action: &PendingAction, tool: &Tool, needs: Decider) -> Result<Decider> {
    match action.question.as_ref().and_then(|key| Some((key, choice(confirmation.dialogue.answers.get(key)?)?))) {
        Some((key, answer)) => settle(confirmation, action, needs, key, answer).await,
        None => Err(ask(confirmation, action, tool, needs).await?),
    }
}

/// Once a question has been asked, the action no longer runs on its token alone, even from a client that cannot ask.
async fn ask(confirmation: &Call, action: &PendingAction, tool: &Tool, needs: Decider) -> Result<Error> {
    let message = Outline::named(confirmation, action, tool).await?.to_string();
    let Some(key) = store::approvals::ask(confirmation.deps.ledger()?, action, needs).await? else {
        return Ok(in_progress());
    };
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
) -> Result<Decider> {
    let ledger = confirmation.deps.ledger()?;
    let decision = match answer {
        Asked::Accepted(_) if needs == Decider::Client => Decision::Approve(Decider::Client),
        Asked::Accepted(form) => match form[APPROVE].as_bool() {
            Some(true) => Decision::Approve(Decider::Person),
            Some(false) => Decision::Reject(Decider::Person),
            None => Decision::Neither,
        },
        Asked::Declined => Decision::Reject(Decider::Client),
        Asked::Cancelled if store::approvals::dismiss(ledger, action, question).await? => {
            return Err(approver::unanswered(confirmation, action, "The question was closed without an answer.").await?);
        }
        Asked::Cancelled => return Err(in_progress()),
    };
    let entry = audit_entry(confirmation, action, decision);
    if !store::approvals::decide(ledger, action, Some(question), decision, &entry).await? {
        return Err(in_progress());
    }
    match decision {
        Decision::Approve(by) => Ok(by),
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
    let channel = if is_person { "elicitation" } else { "client" }.to_owned();
    decision.record(action, AuditEntry { channel, person: entry.person.clone().filter(|_| is_person), ..entry })
}

pub fn rejected(action: &PendingAction, by: Option<Decider>) -> Error {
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
