//! Asks the calling client for its yes, and records what its answer is worth.
//!
//! Some hosts answer questions by themselves when nobody attends them. So an accept or a decline counts only as the
//! client's, and a person is credited only with a choice that was made in the form.

use mcp_contract::{APPROVE, APPROVE_TITLE, Code, text::inert_markdown};
use serde_json::{Value, json};

use super::approver::Stay;
use crate::{
    api::{Asked, Capability, Error, Refusal, Result, choice, elicitation},
    base::stderr,
    engine::{Call, Outline, Tool, call::refusal::in_progress},
    store::{self, AuditEntry, Decider, Decision, PendingAction},
};

/// Whose yes this confirmation brings, or why the action still waits. If it brings no answer, the error is the question.
pub async fn answer(
    confirmation: &Call,
    action: &PendingAction,
    tool: &Tool,
    needs: Decider,
) -> Result<Result<Decider, Stay>> {
    match action.question.as_ref().and_then(|key| Some((key, choice(confirmation.dialogue.answers.get(key)?)?))) {
        Some((key, answer)) => settle(confirmation, action, needs, key, answer).await,
        None => Err(ask(confirmation, action, tool, needs).await?),
    }
}

/// Once a question has been asked, the action no longer runs on its token alone, even from a client that cannot ask.
async fn ask(confirmation: &Call, action: &PendingAction, tool: &Tool, needs: Decider) -> Result<Error> {
    let message = inert_markdown(&Outline::named(confirmation, action, tool).await?.to_string());
    let Some(key) = store::approvals::ask(confirmation.deps.ledger()?, action, needs).await? else {
        return Ok(in_progress());
    };
    // VS Code cannot submit a form that has no field.
    let mut form = json!({"type": "object", "properties": {APPROVE: {"type": "boolean", "title": APPROVE_TITLE}}});
    match needs {
        Decider::Client => form["properties"][APPROVE]["default"] = true.into(),
        // A host could fill a default in by itself.
        _ => form["required"] = json!([APPROVE]),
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
) -> Result<Result<Decider, Stay>> {
    let ledger = confirmation.deps.ledger()?;
    let decision = match (answer, needs) {
        (Asked::Accepted(form), _) if form[APPROVE] == false => Decision::Reject(needs),
        (Asked::Accepted(form), _) if form[APPROVE] == true || needs == Decider::Client => Decision::Approve(needs),
        (Asked::Accepted(_), _) => Decision::Neither,
        (Asked::Declined, Decider::Client) => Decision::Reject(needs),
        (Asked::Declined, _) => Decision::Decline,
        (Asked::Cancelled, _) => {
            let is_closed = store::approvals::dismiss(ledger, action, question).await?;
            return if is_closed { Ok(Err(Stay::Dismissed)) } else { Err(in_progress()) };
        }
    };
    let entry = audit_entry(confirmation, action, decision);
    if !store::approvals::decide(ledger, action, Some(question), decision, &entry).await? {
        return Err(in_progress());
    }
    if matches!(decision, Decision::Reject(Decider::Client)) {
        let (tool, connection) = (&action.tool, &action.connection);
        stderr::warn(&format!(
            "the client declined {tool}. If nobody attends its host, `token asking off {connection}` or --unattended stops the questions."
        ));
    }
    match decision {
        Decision::Approve(by) => Ok(Ok(by)),
        Decision::Reject(by) => Err(rejected(action, Some(by))),
        Decision::Decline => Ok(Err(Stay::Declined)),
        Decision::Neither => Ok(Err(Stay::NoChoice)),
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
        let hint = format!(
            "Do not try again unless the user asks. If they do, call {} for a new preview, and they are asked again. \
            Some hosts decline every question when nobody attends them. The server's log says what its operator can do then.",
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
