//! `confirm_action`: the only way that a two-step tool executes.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use serde_json::{Value, json};

use super::{
    Call, Steps, approval, heartbeat, preview,
    write::{Attempt, Kind, MAX_ATTEMPTS, Write, in_progress},
};
use crate::{
    Error, Result,
    contract::Approval::Human,
    digest,
    error::{Cause, Refusal},
    ledger::{
        DAY,
        operations::{self, Claim},
        pending::{self, State},
    },
    operator::PendingAction,
};

pub(super) async fn confirm(confirmation: &Call) -> Result<Value> {
    let server = &confirmation.server;
    for _ in 0..MAX_ATTEMPTS {
        let action = redeemable(confirmation).await?;
        let tool = server.registry.compiled(&action.tool)?;
        let Steps::Two { prepare, execute } = tool.steps else { return Err(expired(&action.tool).into()) };
        let arguments = serde_json::from_value(action.arguments.clone())?;
        let (access, client) = (confirmation.access.clone(), confirmation.dialogue.client.clone());
        let mut call = Call::new(server.clone(), access, tool, client).checking(arguments)?;
        call.dialogue.answers = action.answers.clone();
        let call = Arc::new(call);

        let (id, fingerprint) = (action.id.clone(), action.fingerprint.clone());
        let name = id.replacen("act_", "op_", 1);
        let claim = Claim {
            id: server.operation_id(),
            name,
            fingerprint: fingerprint.clone(),
            claim: Some(fingerprint.clone()),
        };
        let kind = Kind::Confirmed { action: Box::new(action), prepare, execute };
        let running = server.confirming.enter(fingerprint);
        let attempt = Write { call: call.clone(), claim, kept_for: DAY, kind }.attempt().await?;
        drop(running);

        let error = match attempt {
            Attempt::Ran(Ok(result)) => return Ok(json!({"tool": call.tool.name, "result": call.deliver(result)})),
            Attempt::Ran(Err(error)) => error,
            Attempt::Stopped(error) => redeemable(confirmation).await.map(|_| error)?,
            Attempt::Beaten => continue,
        };
        // A first step that now asks something else has changed too.
        if !matches!(*error.cause, Cause::Changed) && !call.dialogue.has_questions() {
            return Err(call.refusal(error).await.into());
        }
        let mut transaction = call.transaction().await?;
        if pending::void(&mut transaction, &id).await? {
            transaction.commit().await?;
            return Err(match preview::preview(&call, prepare).await {
                Ok(preview) => changed(preview).into(),
                Err(_) if call.dialogue.has_questions() => expired(call.tool.name).into(),
                Err(error) => call.refusal(error).await.into(),
            });
        }
    }
    Err(in_progress().into())
}

/// The pending action, if nothing in the ledger or the caller's rights stands against running it.
pub(super) async fn redeemable(confirmation: &Call) -> Result<PendingAction> {
    let (server, access) = (&confirmation.server, &confirmation.access);
    let token = digest::of(&[confirmation.arguments.text("confirm_token").unwrap_or_default()]);
    let found = pending::by_token(&mut server.ledger()?.session().await?, &token, &access.caller.connection).await?;
    let action = found.ok_or_else(|| {
        let hint = "Pass the confirm_token of a preview exactly as it came.";
        Refusal::new("invalid_token", "This connection was never given that confirm token.", hint)
    })?;
    let tool = server.registry.find(super::Kind::Tool, &action.tool)?.ok_or_else(|| expired(&action.tool))?;
    access.require_allowed(&tool)?;
    match &action.state {
        State::Taken(operation) => return Err(used(confirmation, &action, operation).await?),
        State::Rejected => return Err(Refusal::rejected().into()),
        State::Open if server.now() < action.expires && !action.arguments.is_null() => {}
        State::Open | State::Void => return Err(expired(&action.tool).into()),
    }
    if confirmation.arguments.text("confirm_summary") != Some(&action.summary) {
        let hint = "Pass the preview's confirm_summary word for word. The token is still good.";
        return Err(Refusal::new("summary_mismatch", "This is not the summary that was previewed.", hint).into());
    }
    // The tool may have been given `approval: human` since the preview.
    approval::require(confirmation, &action, tool.contract.guards.confirm == Some(Human)).await?;
    Ok(action)
}

async fn used(confirmation: &Call, action: &PendingAction, operation: &str) -> Result<Error> {
    use operations::State::{Done, Overdue, Running, Unknown};

    let server = &confirmation.server;
    let first = operations::by_id(&mut server.ledger()?.session().await?, operation).await?;
    let first = match first {
        Some(first) if first.state == Running => heartbeat::watch(server, first).await?,
        first => first,
    };
    let previewed = confirmation.standing_in_for(&action.tool)?;
    let Some(first) = first else {
        // It was refused a moment ago and has let the token go, or its record was purged.
        let is_taken = pending::is_taken_by(&mut server.ledger()?.session().await?, action, operation).await?;
        return Ok(if is_taken { previewed.outcome_unknown(operation, &Value::Null) } else { in_progress() }.into());
    };
    let (message, hint) = ("This action has already been carried out.", "It is done. Tell the user its outcome.");
    Ok(match first.state {
        Done => Refusal::new("token_used", message, hint)
            .details(json!({"tool": action.tool, "result": previewed.deliver(first.outcome)})),
        Running => in_progress(),
        Overdue | Unknown => previewed.outcome_unknown(&first.name, &first.outcome),
    }
    .into())
}

impl Call {
    /// This call as one of `tool`, to word an answer about an action whose arguments may be purged.
    fn standing_in_for(&self, tool: &str) -> Result<Self> {
        let (server, access, tool) = (self.server.clone(), self.access.clone(), self.server.registry.compiled(tool)?);
        Ok(Self::new(server, access, tool, Arc::default()))
    }
}

fn expired(tool: &str) -> Refusal {
    let hint = format!("If it is still wanted, call {tool} again for a new preview.");
    Refusal::new("token_expired", "This preview has expired or was replaced. Nothing was done.", hint)
}

fn changed(preview: Value) -> Refusal {
    let hint = "Show the user the new preview in `details`, and confirm that one only once they agree.";
    Refusal::new(
        "changed_since_preview",
        "Something has changed since the preview, so nothing was done and its token is dead.",
        hint,
    )
    .details(json!({"preview": preview}))
}

/// The fingerprints of the confirmations that this process is running, and how many of each.
#[derive(Default)]
pub(crate) struct Confirming(Mutex<HashMap<String, usize>>);

struct Entered<'a>(&'a Confirming, String);

impl Confirming {
    pub fn holds(&self, fingerprint: &str) -> bool {
        self.counts().contains_key(fingerprint)
    }

    fn enter(&self, fingerprint: String) -> Entered<'_> {
        *self.counts().entry(fingerprint.clone()).or_default() += 1;
        Entered(self, fingerprint)
    }

    fn counts(&self) -> MutexGuard<'_, HashMap<String, usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        let mut counts = self.0.counts();
        if let Some(others @ 1..) = counts.remove(&self.1).map(|count| count - 1) {
            counts.insert(self.1.clone(), others);
        }
    }
}
