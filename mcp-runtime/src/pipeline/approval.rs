//! A person's own yes to a pending action. A client that can ask them does, whatever the tool.

use serde_json::{Value, json};

use super::{
    Call, Capability,
    dialogue::{choice, elicitation},
    write::in_progress,
};
use crate::{
    Asked, Error, Result,
    error::Refusal,
    ledger::{
        audit,
        pending::{self, Approval},
    },
    operator::{AuditEntry, PendingAction},
};

pub(super) async fn require(confirmation: &Call, action: &PendingAction, is_demanded: bool) -> Result<()> {
    let dialogue = &confirmation.dialogue;
    if action.approval == Approval::Given {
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

/// Once asked, only a yes runs it, also for a client that cannot ask.
async fn ask(confirmation: &Call, action: &PendingAction) -> Result<Error> {
    let mut transaction = confirmation.transaction().await?;
    let question = pending::ask(&mut transaction, &action.id, &confirmation.server.id("approval")).await?;
    transaction.commit().await?;
    let Some(question) = question else { return Ok(in_progress().into()) };
    let mut message = action.summary.clone();
    describe(&action.content, "", &mut message);
    let form = elicitation(&message, &json!({"type": "object", "properties": {}}));
    Ok(confirmation.dialogue.put(&question, Capability::Elicitation, form))
}

/// A line for each value.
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

/// Any answer uses the question up, so its state cannot come back with another.
async fn settle(confirmation: &Call, action: &PendingAction, question: &str, choice: Asked<Value>) -> Result<()> {
    let (server, mut transaction) = (&confirmation.server, confirmation.transaction().await?);
    if !pending::close_question(&mut transaction, &action.id, question).await? {
        return Err(in_progress().into());
    }
    let (deed, outcome) = match choice {
        Asked::Accepted(_) => {
            pending::approve(&mut transaction, &action.id).await.map(|()| ("pending.approve", Ok(())))?
        }
        Asked::Declined => {
            pending::reject(&mut transaction, &action.fingerprint).await?;
            ("pending.reject", Err(Refusal::rejected().into()))
        }
        Asked::Cancelled => {
            transaction.commit().await?;
            let hint = "If the user still wants it, make the same call again, and they are asked again.";
            return Err(awaiting(action, "The person closed the question without an answer. Nothing was done.", hint));
        }
    };
    let entry = AuditEntry {
        channel: "elicitation".to_owned(),
        tool: deed.to_owned(),
        handles: vec![action.id.clone()],
        ..confirmation.audit_entry("ok")
    };
    audit::write(&mut transaction, &server.manifest.name, &server.operation_id(), &entry).await?;
    transaction.commit().await.and(outcome)
}

fn awaiting(action: &PendingAction, message: &str, hint: impl Into<String>) -> Error {
    Refusal::new("approval_required", message, hint).retry().details(json!({"pending_action": action.id})).into()
}
