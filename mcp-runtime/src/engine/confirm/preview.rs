//! The first of two steps: says what would happen, and stores it for `confirm_action`.

use std::{collections::BTreeSet, time::Duration};

use jiff::tz::TimeZone;
use mcp_contract::{CONFIRM_ACTION, Code};
use serde_json::{Value, json};

use super::{
    approval::{Facts, Route, Verdict, judge},
    approver, card, facts,
    outline::Layout,
    routine,
};
use crate::{
    api::{Gap, Refusal, Render, Result, Scope, Step, Time},
    base::digest,
    engine::{
        Call,
        call::{
            draft::{Draft, draft_alone},
            refusal::in_progress,
            result::deliver,
            size, texts,
        },
        write::heartbeat,
    },
    store::{
        self, ApprovalState, Decider, Operation, PendingAction, PreviewState, RunState, Status,
        previews::{NewPreview, Rejection},
    },
};

/// Such actions can last for days, so the rate limit alone would let one agent fill the inbox and the disk.
const MAX_AWAITING: i64 = 200;

const ADVICE: &str = "Show the user the summary and content, and make this call only once they agree.";
const REJECTED: &str = "the same call was rejected before";

pub async fn preview(call: &Call) -> Result<Value> {
    let (ledger, clock, fingerprint) = (call.deps.ledger()?, &call.deps.clock, call.fingerprint());
    if call.deps.confirming.is_entered(&fingerprint) {
        return Err(in_progress());
    }
    if let Some(earlier) = store::claims::last_run(ledger, &fingerprint, i64::MAX).await? {
        repeat_warning(heartbeat::watch(ledger, earlier).await?.as_ref())?;
    }
    let (Draft { summary, headline, arguments, mut shown, hash, .. }, scope) = draft_alone(call).await?;
    texts::explain_cuts(call, &mut shown);
    let fit = routine::assess(call, &scope, &shown.json).await?;

    let caller = call.access.caller.clone();
    let facts = facts::with_client(facts::of_tool(&call.tool), call).await?;
    let mut new = store::previews::begin(ledger, &caller.tenant, &fingerprint).await?;
    let repeat = repeat_warning(new.last_run.as_ref())?;
    let is_routine = matches!(fit, Some(Ok(_)));
    let Verdict { needs, route } = judge(Facts { rejected_by: new.rejected_by, is_routine, ..facts });
    let fit = fit.map(|fit| fit.and_then(|it| (route == Route::Routine).then_some(it).ok_or(REJECTED.to_owned())));
    // In the summary, because that is what a client's approval prompt shows the person.
    let warning = repeat.as_ref().map_or("", |(_, warning)| warning);
    let headline = headline.map(|headline| format!("{warning}{headline}"));
    let layout = Layout { headline, types: shown.types, arguments, rejected: new.rejection.as_ref().map(in_words) };
    let fresh = PendingAction {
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
        account: Some(call.deps.account_for(&call.tool, &call.access.accounts)),
        approval: if needs.is_some() { ApprovalState::Required } else { ApprovalState::Optional },
        needs,
        decided_by: None,
        arguments: call.arguments.values.clone(),
        answers: call.dialogue.answers.clone(),
        question: None,
        fingerprint,
        plan_hash: hash,
        not_routine: fit.clone().and_then(Result::err),
        routine: fit.and_then(Result::ok),
        state: PreviewState::Open,
        records: records(call, &scope),
        outcome: None,
        ending: None,
    };
    let earlier = earlier(call, &mut new, &fresh).await?;
    let (is_retry, action) = (earlier.is_some(), earlier.unwrap_or(fresh));
    let token = token(call, &action);
    let mut preview = on_the_wire(call, &action, &token)?;
    if let Some((outcome, _)) = repeat {
        preview["earlier_outcome"] = outcome.into();
    }
    if !scope.skipped.is_empty() {
        preview[call.contract().field("not_found")] = scope.skipped.into();
    }
    if !shown.gaps.is_empty() {
        shown.gaps.iter_mut().for_each(|gap| gap.place.insert(0, Step::Field("content".to_owned())));
        preview[call.contract().field("left_out")] = Gap::list(&shown.gaps);
    }
    call.tool.check_output(&preview)?;
    size::require_fit(call, &preview)?;
    match is_retry {
        true => new.renew(&action).await?,
        false => new.store(&call.deps.digest(&[&token]), &action).await?,
    }
    let is_for_user = route == Route::Approver && needs == Some(Decider::Person) && !facts.is_unattended;
    let advice = match route {
        _ if action.status(call.now) == Status::Approved => "It has been approved already, so this call runs it.",
        Route::Routine => "This is routine, so nobody is asked. Make this call only if it is what the user wants.",
        _ if is_for_user && card::is_shown(call, &call.tool) => {
            card::attach(call, &action).await?;
            "The user is shown an approval card. Make this call once they have approved."
        }
        _ if is_for_user && call.deps.page.get().is_some() && !call.dialogue.client.is_scripted => {
            "This call opens an approval page in the user's browser, and runs the action once they approve."
        }
        Route::Approver => &approver::advice(call, &action).await?,
        _ => ADVICE,
    };
    preview["next_step"]["hint"] =
        format!("Nothing has happened yet.{} {advice}", approver::not_routine(&action)).into();
    Ok(deliver(call, preview))
}

/// It follows from the action, so that a retry can be given it again. The ledger keeps only its hash.
fn token(call: &Call, action: &PendingAction) -> String {
    format!("cfm_{}", &digest::of(&["confirm", &call.deps.secret, &action.id])[..32])
}

/// A retry is the same action, if it would do the same. Otherwise this makes room for the `fresh` one.
async fn earlier(call: &Call, new: &mut NewPreview<'_>, fresh: &PendingAction) -> Result<Option<PendingAction>> {
    for (open, token_hash) in std::mem::take(&mut new.open).into_iter().filter(|(it, _)| it.answers == fresh.answers) {
        let is_same =
            (&open.plan_hash, &open.summary, &open.account) == (&fresh.plan_hash, &fresh.summary, &fresh.account);
        let is_usable = call.deps.digest(&[&token(call, &open)]) == token_hash && !open.is_declined();
        if is_same
            && is_usable
            && (open.needs.is_some(), json!(open.routine)) == (fresh.needs.is_some(), json!(fresh.routine))
        {
            // Asking again does not make a yes last longer.
            let expires = if open.approval == ApprovalState::Given { open.expires } else { fresh.expires };
            return Ok(Some(PendingAction { expires, ..open }));
        }
        if open.needs.is_some() && (!is_same || open.is_declined()) {
            new.replace(&open).await?;
        }
    }
    if fresh.needs.is_some() && new.awaiting(&fresh.connection).await? >= MAX_AWAITING {
        let message = format!("{MAX_AWAITING} actions of this connection already await approval.");
        return Err(Refusal::new(Code::RateLimited, message, "Ask the user to have those decided first.")
            .retry()
            .into());
    }
    Ok(None)
}

/// Those that were loaded, and those that are only named since their entity has no loader.
fn records(call: &Call, scope: &Scope) -> Vec<(String, String)> {
    let loaded = scope.records.iter().flat_map(|(entity, all)| all.keys().map(|it| (entity.clone(), it.clone())));
    let named = call.arguments.handles.iter().filter(|(entity, _)| !call.deps.registry.loaders.contains_key(entity));
    BTreeSet::from_iter(loaded.chain(named.cloned())).into_iter().collect()
}

fn in_words(Rejection { asked, person, reason, .. }: &Rejection) -> String {
    let (who, day) = (person.as_deref().unwrap_or("Someone"), asked.to_zoned_datetime(TimeZone::system()));
    let reason = reason.as_ref().map(|reason| format!(" Their reason: {reason}")).unwrap_or_default();
    format!("{who} rejected the same call, which was asked for on {}.{reason}", day.strftime("%-d %B %Y"))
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
    let arguments = json!({"confirm_token": token, "confirm_summary": action.summary});
    Ok(json!({
        "status": "PREVIEW",
        "confirm_token": token,
        "confirm_summary": action.summary,
        "content": action.content,
        "expires": call.show(&Time::from(action.expires) as &dyn Render)?,
        "next_step": {"tool": CONFIRM_ACTION, "arguments": arguments, "hint": ADVICE},
    }))
}

/// The action whose token the confirmation presents.
pub async fn presented(confirmation: &Call) -> Result<Option<PendingAction>> {
    let token = confirmation.deps.digest(&[confirmation.arguments.text("confirm_token").unwrap_or_default()]);
    Ok(store::previews::by_token(confirmation.deps.ledger()?, &token, &confirmation.access.caller.connection).await?)
}
