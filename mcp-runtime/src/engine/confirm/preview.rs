//! The first of two steps: says what would happen, and stores it for `confirm_action`.

use std::time::Duration;

use mcp_contract::{CONFIRM_ACTION, Code};
use serde_json::{Value, json};

use super::{
    approval::{Facts, Route, Verdict, judge},
    approver, facts,
    outline::Layout,
};
use crate::{
    api::{Refusal, Render, Result, Scope, Time},
    engine::{
        Call,
        call::{
            draft::{Draft, draft_alone},
            refusal::in_progress,
            result::deliver,
            size,
        },
        write::heartbeat,
    },
    store::{self, ApprovalState, Operation, PendingAction, PreviewState, RunState},
};

/// Such actions can last for days, so the rate limit alone would let one agent fill the inbox and the disk.
const MAX_AWAITING: i64 = 200;

pub async fn preview(call: &Call) -> Result<Value> {
    let (ledger, clock, fingerprint) = (call.deps.ledger()?, &call.deps.clock, call.fingerprint());
    if call.deps.confirming.is_entered(&fingerprint) {
        return Err(in_progress());
    }
    if let Some(earlier) = store::claims::last_run(ledger, &fingerprint, i64::MAX).await? {
        repeat_warning(heartbeat::watch(ledger, earlier).await?.as_ref())?;
    }
    let (Draft { summary, headline, shown, hash, .. }, Scope { skipped, .. }) = draft_alone(call).await?;

    let caller = call.access.caller.clone();
    let facts = facts::with_client(facts::of_tool(&call.tool), call).await?;
    let mut new = store::previews::begin(ledger, &caller.tenant, &fingerprint).await?;
    let repeat = repeat_warning(new.last_run.as_ref())?;
    let Verdict { needs, route } = judge(Facts { rejected_by: new.rejected_by, ..facts });
    if needs.is_some() && new.awaiting(&caller.connection).await? >= MAX_AWAITING {
        let message = format!("{MAX_AWAITING} actions of this connection already await approval.");
        return Err(Refusal::new(Code::RateLimited, message, "Ask the user to have those decided first.")
            .retry()
            .into());
    }
    // In the summary, because that is what a client's approval prompt shows the person.
    let warning = repeat.as_ref().map_or("", |(_, warning)| warning);
    let layout = Layout { headline: headline.map(|headline| format!("{warning}{headline}")), types: shown.types };
    let action = PendingAction {
        id: clock.id("act"),
        connection: caller.connection,
        tenant: caller.tenant,
        person: caller.person,
        tool: call.tool.name().to_owned(),
        summary: format!("{warning}{}", summary.trim()),
        content: shown.json,
        layout: json!(layout),
        expires: call.now.checked_add(Duration::from_millis(call.contract().guards.lifetime_ms()))?,
        created: call.now,
        client: call.dialogue.client.name.clone(),
        approver: None,
        reason: None,
        instance: call.deps.instance.clone(),
        approval: if needs.is_some() { ApprovalState::Required } else { ApprovalState::Optional },
        needs,
        decided_by: None,
        arguments: call.arguments.values.clone(),
        answers: call.dialogue.answers.clone(),
        question: None,
        fingerprint,
        plan_hash: hash,
        state: PreviewState::Open,
    };
    let token = clock.id("cfm");
    let mut preview = on_the_wire(call, &action, &token)?;
    if let Some((outcome, _)) = repeat {
        preview["earlier_outcome"] = outcome.into();
    }
    if !skipped.is_empty() {
        preview[call.contract().field("not_found")] = skipped.into();
    }
    call.tool.check_output(&preview)?;
    size::require_fit(call, &preview)?;
    new.store(&call.digest(&[&token]), &action).await?;
    if route == Route::Approver {
        preview["next_step"]["hint"] = approver::advice(call, &action).await?.into();
    }
    Ok(deliver(call, preview))
}

/// What became of the last run of this call, and the words that lead the new summary.
fn repeat_warning(earlier: Option<&Operation>) -> Result<Option<(&'static str, String)>> {
    let Some(earlier) = earlier else { return Ok(None) };
    let at = earlier.updated.strftime("%F %R UTC");
    let unknown = format!("This began at {at} and its outcome is unknown, so it may happen twice: ");
    match earlier.state {
        RunState::Running | RunState::Overdue => Err(in_progress()),
        RunState::Done => Ok(Some(("already_ran", format!("This already ran at {at}, and would happen again: ")))),
        RunState::Unknown => Ok(Some(("outcome_unknown", unknown))),
    }
}

fn on_the_wire(call: &Call, action: &PendingAction, token: &str) -> Result<Value> {
    let hint =
        "Nothing has happened yet. Show the user the summary and content, and make this call only once they agree.";
    let arguments = json!({"confirm_token": token, "confirm_summary": action.summary});
    Ok(json!({
        "status": "PREVIEW",
        "confirm_token": token,
        "confirm_summary": action.summary,
        "content": action.content,
        "expires": call.show(&Time::from(action.expires) as &dyn Render)?,
        "next_step": {"tool": CONFIRM_ACTION, "arguments": arguments, "hint": hint},
    }))
}

/// The action whose token the confirmation presents.
pub async fn presented(confirmation: &Call) -> Result<Option<PendingAction>> {
    let token = confirmation.digest(&[confirmation.arguments.text("confirm_token").unwrap_or_default()]);
    Ok(store::previews::by_token(confirmation.deps.ledger()?, &token, &confirmation.access.caller.connection).await?)
}
