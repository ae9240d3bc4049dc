//! `confirm_action`: the only way that a two-step tool executes.

use std::{sync::Arc, time::Duration};

use mcp_contract::{Code, Effect, Kind};
use serde_json::{Value, json};

use super::{
    approval::{Route, judge},
    approver::{self, Stay},
    facts, preview, question, routine, staleness,
};
use crate::{
    api::{Cause, Error, Refusal, Result},
    engine::{
        Call, Outline, Tool,
        call::{
            refusal::{self, in_progress, outcome_unknown},
            result::deliver,
            size,
        },
        write::{Attempt, Confirmation, MAX_ATTEMPTS, Write, heartbeat},
    },
    store::{self, Claim, Decider, Decision, End, PendingAction, PreviewState, RunState},
};

/// How long an agent that must wait for a yes may be kept, to learn whether the action is still worth one.
const CHECKING_TIME: Duration = Duration::from_secs(5);

/// A pending action that nothing in the ledger or the caller's rights stands against.
pub struct Redeemable {
    action: PendingAction,
    pub tool: Arc<Tool>,
    /// `Given`, `Routine` or `Unasked`.
    route: Route,
}

pub async fn confirm(confirmation: &Call) -> Result<Value> {
    let deps = &confirmation.deps;
    for _ in 0..MAX_ATTEMPTS {
        let Redeemable { action, tool, route } = redeemable(confirmation).await?;
        let call = Arc::new(call_of(confirmation, tool).repeating(&action)?);
        let confirmed = Some(Confirmation {
            plan_hash: action.plan_hash.clone(),
            approval: match route {
                Route::Given(by) => Decision::Approve(by).approval(),
                Route::Routine => "routine",
                _ => "not_asked",
            },
            // A choice that was made in this very call is not yet in `action`.
            approver: action
                .approver
                .clone()
                .or_else(|| (route == Route::Given(Decider::Person)).then(|| action.person.clone())),
            summary: action.summary.clone(),
            target: deleted_record(&call, &action).await?,
        });

        let spending = action.routine.clone().filter(|_| route == Route::Routine);
        let account = deps.account_for(&call.tool, &call.access.accounts);
        let claim = Claim { spending, ..Claim::confirming(deps.clock.operation_id(), account, &action) };
        let running = deps.confirming.enter(&action.fingerprint);
        let write = Write { call: call.clone(), claim, confirmed };
        let attempt = call.by_deadline(write.attempt()).await?;
        drop(running);

        let error = match attempt {
            Attempt::Ran(Ok(result)) => {
                return Ok(json!({"tool": call.tool.name(), "result": size::fit_write(&call, deliver(&call, result))}));
            }
            Attempt::Ran(Err(error)) => error,
            Attempt::Stopped(error) => redeemable(confirmation).await.map(|_| error)?,
            Attempt::Beaten => continue,
        };
        // Both of these arise before the handler. A first step that now asks something else has changed too.
        if !matches!(*error.cause, Cause::Changed) && !call.dialogue.has_questions() {
            let refusal = refusal::explain(&call, error).await;
            if let Some(end) = end_of(&call, &refusal).filter(|_| matches!(route, Route::Given(_))) {
                store::previews::end(deps.ledger()?, &action, end, &refusal.message).await.ok();
            }
            return Err(refusal.into());
        }
        if store::previews::end(deps.ledger()?, &action, End::OutOfDate, staleness::CHANGED).await? {
            return Err(preview_again(&call).await);
        }
    }
    Err(in_progress())
}

/// A yes does not outlast a final refusal. Whoever gave it is told that nothing was done, and may act on that.
fn end_of(call: &Call, refusal: &Refusal) -> Option<End> {
    match refusal.code {
        _ if refusal.retry_allowed => None,
        Code::Declared(_) | Code::UpstreamRefused | Code::Duplicate if call.dialogue.has_begun_writing() => {
            Some(End::Refused)
        }
        _ => (!staleness::may_pass(refusal)).then_some(End::OutOfDate),
    }
}

async fn preview_again(call: &Call) -> Error {
    match preview::preview(call).await {
        Ok(preview) => changed(preview),
        Err(_) if call.dialogue.has_questions() => expired(call.tool.name(), None),
        Err(error) => refusal::explain(call, error).await.into(),
    }
}

/// Nobody should wait for a yes that could not be used.
async fn require_current(confirmation: &Call, action: &PendingAction, tool: &Arc<Tool>) -> Result<()> {
    let checking = staleness::of(&confirmation.deps, &confirmation.access, tool, action);
    let Ok(Ok(Some(why))) = tokio::time::timeout(CHECKING_TIME, checking).await else { return Ok(()) };
    if !store::previews::end(confirmation.deps.ledger()?, action, End::OutOfDate, &why).await? {
        return Err(in_progress());
    }
    Err(preview_again(&call_of(confirmation, tool.clone()).repeating(action)?).await)
}

/// Once a record is gone, its handle says nothing to whoever reads the log.
async fn deleted_record(call: &Call, action: &PendingAction) -> Result<Option<String>> {
    if call.contract().effect != Effect::Delete {
        return Ok(None);
    }
    Ok(Outline::named(call, action, &call.tool).await?.target_in_short())
}

pub async fn redeemable(confirmation: &Call) -> Result<Redeemable> {
    let (deps, access) = (&confirmation.deps, &confirmation.access);
    let action = preview::presented(confirmation).await?.ok_or_else(|| {
        let hint = "Pass the confirm_token of a preview exactly as it came.";
        Refusal::new(Code::InvalidToken, "This connection was never given that confirm token.", hint)
    })?;
    let tool = deps.registry.find(Kind::Tool, &action.tool).ok_or_else(|| expired(&action.tool, None))?.clone();
    access.require_allowed(&tool)?;
    match &action.state {
        PreviewState::Taken(operation) => return Err(used(&call_of(confirmation, tool), &action, operation).await?),
        PreviewState::Rejected => return Err(question::rejected(&action, action.decided_by)),
        PreviewState::Open if !deps.is_own_account(action.account.as_deref(), &tool, &access.accounts) => {
            return Err(of_another_account(&action.tool));
        }
        PreviewState::Open
            if deps.clock.now() < action.expires && !action.arguments.is_null() && tool.is_two_step() => {}
        PreviewState::Open | PreviewState::Void | PreviewState::Refused => {
            return Err(expired(&action.tool, action.ending.as_deref()));
        }
    }
    if confirmation.arguments.text("confirm_summary") != Some(&action.summary) {
        let hint = "Pass the preview's confirm_summary word for word. The token is still good.";
        return Err(Refusal::new(Code::SummaryMismatch, "This is not the summary that was previewed.", hint).into());
    }
    let action = routine::recheck(confirmation, action, &tool).await?;
    let route = require_yes(confirmation, &action, &tool).await?;
    Ok(Redeemable { action, tool, route })
}

async fn require_yes(confirmation: &Call, action: &PendingAction, tool: &Arc<Tool>) -> Result<Route> {
    let facts = facts::with_client(facts::of_action(action, tool), confirmation).await?;
    let route = judge(facts).route;
    if route == Route::Approver {
        require_current(confirmation, action, tool).await?;
    }
    let stay = match route {
        Route::Question(needs) => match question::answer(confirmation, action, tool, needs).await? {
            Ok(by) => return Ok(Route::Given(by)),
            Err(stay) => stay,
        },
        Route::Approver if facts.is_declined => Stay::Declined,
        Route::Approver => {
            let has_someone_to_invite = facts.approved_by.is_none() && !facts.is_unattended;
            if has_someone_to_invite {
                approver::invite(confirmation, action, tool).await?;
            }
            Stay::Unasked
        }
        route => return Ok(route),
    };
    Err(approver::refer(confirmation, action, tool, facts, stay).await?)
}

/// A call of the previewed tool by the same caller, with no arguments yet.
fn call_of(confirmation: &Call, tool: Arc<Tool>) -> Call {
    Call::new(confirmation.deps.clone(), confirmation.access.clone(), tool, confirmation.dialogue.client.clone())
}

/// Says what became of the `operation` that used up the action.
async fn used(previewed: &Call, action: &PendingAction, operation: &str) -> Result<Error> {
    let ledger = previewed.deps.ledger()?;
    let first = match store::claims::operation(ledger, operation).await? {
        Some(first) if first.state == RunState::Running => heartbeat::watch(ledger, first).await?,
        first => first,
    };
    let Some(first) = first else {
        if action.outcome.as_deref() == Some("ok") {
            let message = "Nothing ran now. This token was used before, and its action was done.";
            return Ok(Refusal::new(Code::TokenUsed, message, "Tell the user.")
                .details(json!({"tool": action.tool}))
                .into());
        }
        // Either its record was purged, or it was refused a moment ago and has given the token back.
        let is_taken = store::previews::is_taken_by(ledger, action, operation).await?;
        return Ok(if is_taken { outcome_unknown(previewed, operation, &Value::Null).into() } else { in_progress() });
    };
    let (message, hint) = ("Nothing ran now. This token was used before.", "Tell the user the outcome in `details`.");
    Ok(match first.state {
        RunState::Done => {
            let result = size::fit_write(previewed, deliver(previewed, first.outcome));
            let details = json!({"tool": action.tool, "result": result});
            Refusal::new(Code::TokenUsed, message, hint).details(details).into()
        }
        RunState::Running => in_progress(),
        RunState::Overdue | RunState::Unknown => outcome_unknown(previewed, &first.name, &first.outcome).into(),
    })
}

fn of_another_account(tool: &str) -> Error {
    let message =
        "This was previewed under other credentials or settings, which may lead to other data. Nothing was done.";
    Refusal::new(Code::InvalidToken, message, format!("If it is still wanted, call {tool} again for a new preview."))
        .into()
}

fn expired(tool: &str, ending: Option<&str>) -> Error {
    let hint = format!("If it is still wanted, call {tool} again for a new preview.");
    let usual = "This preview has expired or was replaced. Nothing was done.".to_owned();
    let message = ending.map_or(usual, |why| format!("This action is over, and was not done. {why}"));
    Refusal::new(Code::TokenExpired, message, hint).into()
}

fn changed(preview: Value) -> Error {
    let message = "Something has changed since the preview, so nothing was done and its token is dead.";
    let hint = "Show the user the new preview in `details`, and confirm that one only once they agree.";
    Refusal::new(Code::ChangedSincePreview, message, hint).details(json!({"preview": preview})).into()
}
