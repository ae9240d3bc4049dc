//! A person's own yes to a pending action. If the client can ask the person, it always does.

use mcp_contract::Code;
use serde_json::{Value, json};

use super::{Call, refusal::in_progress};
use crate::{
    api::{Asked, Capability, Error, Refusal, Result, choice, elicitation},
    store::{ApprovalState, AuditEntry, Decision, PendingAction},
};

pub(super) async fn require(confirmation: &Call, action: &PendingAction, is_demanded: bool) -> Result<()> {
    let dialogue = &confirmation.dialogue;
    if action.approval == ApprovalState::Given {
        return Ok(());
    }
    if let Some(question) = &action.question
        && let Some(choice) = dialogue.answers.get(question).and_then(choice)
    {
        return settle(confirmation, action, question, choice).await;
    }
    if dialogue.client.offers(Capability::Elicitation) {
        return Err(ask(confirmation, action).await?);
    }
    if is_demanded || action.awaits_approval() {
        let hint =
            format!("Ask the user to have the pending action {} approved, then make the same call again.", action.id);
        return Err(awaiting(action, "A person must approve this action first.", hint));
    }
    Ok(())
}

/// Once the person has been asked, only their yes runs the action, even from a client that cannot ask.
async fn ask(confirmation: &Call, action: &PendingAction) -> Result<Error> {
    let Some(question) = confirmation.deps.ledger()?.ask(action).await? else { return Ok(in_progress()) };
    let mut message = action.summary.clone();
    describe(&action.content, "", &mut message);
    let form = elicitation(&message, &json!({"type": "object", "properties": {}}));
    Ok(confirmation.dialogue.put(&question, Capability::Elicitation, form))
}

/// Appends a line for each value in `content`.
fn describe(content: &Value, path: &str, message: &mut String) {
    let within = |name: &dyn std::fmt::Display| format!("{path}{}{name}", if path.is_empty() { "" } else { "." });
    match content {
        Value::Null => {}
        Value::Object(fields) => fields.iter().for_each(|(name, field)| describe(field, &within(name), message)),
        Value::Array(items) => items.iter().zip(1..).for_each(|(item, at)| describe(item, &within(&at), message)),
        // Indented, so that a text's own lines cannot pass for further values.
        Value::String(text) => *message += &format!("\n{path}: {}", text.replace('\r', "").replace('\n', "\n    ")),
        other => *message += &format!("\n{path}: {other}"),
    }
}

/// Any answer closes the question, so the same request state cannot come back with another answer.
async fn settle(confirmation: &Call, action: &PendingAction, question: &str, choice: Asked<Value>) -> Result<()> {
    let ledger = confirmation.deps.ledger()?;
    let (decision, outcome) = match choice {
        Asked::Accepted(_) => (Decision::Approve, Ok(())),
        Asked::Declined => (Decision::Reject, Err(Refusal::rejected().into())),
        Asked::Cancelled if ledger.dismiss(action, question).await? => {
            let hint = "If the user still wants it, make the same call again, and they are asked again.";
            return Err(awaiting(action, "The person closed the question without an answer. Nothing was done.", hint));
        }
        Asked::Cancelled => return Err(in_progress()),
    };
    let entry = AuditEntry {
        channel: "elicitation".to_owned(),
        tool: decision.action().to_owned(),
        handles: vec![action.id.clone()],
        ..confirmation.audit_entry("ok")
    };
    if ledger.decide(action, Some(question), decision, &entry).await? { outcome } else { Err(in_progress()) }
}

fn awaiting(action: &PendingAction, message: &str, hint: impl Into<String>) -> Error {
    Refusal::new(Code::ApprovalRequired, message, hint).retry().details(json!({"pending_action": action.id})).into()
}
