//! The first of two steps: says what would happen, and stores it for `confirm_action`.

use std::time::Duration;

use mcp_contract::{CONFIRM_ACTION, Code, text::visible_lines};
use serde_json::{Value, json};

use super::{
    Call,
    approval::{self, Route},
    approver, heartbeat,
    outline::Layout,
    records,
    refusal::in_progress,
    result::deliver,
    size,
};
use crate::{
    api::{AnyPlan, AnyValue, Prepared, Refusal, Render, Result, Scope, Shown, Time},
    base::digest,
    store::{ApprovalState, DbConnection, Operation, PendingAction, PreviewState, RunState},
};

/// Such actions can last for days, so the rate limit alone would let one agent fill the inbox and the disk.
const MAX_AWAITING: i64 = 200;

/// How much of its arguments a summary made by the runtime quotes. `content` holds them all.
const QUOTED_LENGTH: usize = 300;

pub(super) struct Draft {
    summary: String,
    /// Set where the runtime has described the call: the summary without the arguments.
    headline: Option<String>,
    shown: Shown,
    /// A hash of the summary, the whole content and the versions of the records acted on.
    pub hash: String,
    pub content: AnyValue,
}

pub(super) async fn preview(call: &Call) -> Result<Value> {
    let (ledger, clock, fingerprint) = (call.deps.ledger()?, &call.deps.clock, call.fingerprint());
    if call.deps.confirming.is_entered(&fingerprint) {
        return Err(in_progress());
    }
    if let Some(earlier) = ledger.last_run(&fingerprint, i64::MAX).await? {
        repeat_warning(heartbeat::watch(ledger, earlier).await?.as_ref())?;
    }
    let (Draft { summary, headline, shown, hash, .. }, Scope { skipped, .. }) = draft_alone(call).await?;

    let caller = call.access.caller.clone();
    let mut new = ledger.new_preview(&caller.tenant, &fingerprint).await?;
    let repeat = repeat_warning(new.last_run.as_ref())?;
    let needs = approval::needed(&call.tool, new.rejected_by);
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
    if needs.is_some() && approval::route(call, needs).await? == Route::Operator {
        preview["next_step"]["hint"] = approver::advice(call, &action).await?.into();
    }
    Ok(deliver(call, preview))
}

/// Runs the first step in a transaction that is never committed.
pub(super) async fn draft_alone(call: &Call) -> Result<(Draft, Scope)> {
    let drafted = call.in_time(async {
        let mut db = call.snapshot().await?;
        let scope = records::resolve(call, &mut db).await?;
        Ok((draft(call, &mut db, &scope).await?, scope))
    });
    drafted.await
}

pub(super) async fn draft(call: &Call, db: &mut DbConnection, scope: &Scope) -> Result<Draft> {
    let Prepared { content, plan } = call.tool.handler()?.prepare(call.frame(db, scope)).await?;
    let (summary, headline, shown, pinned) = match plan {
        Some(AnyPlan { summary, whole, preview }) => {
            (summary, None, call.show_typed(|| preview.to_json())?, json!([whole, preview.to_json()?]))
        }
        None => {
            let request = call.tool.handler()?.request(call.frame(db, scope))?;
            let (summary, shown) = describe_call(call, scope, request.clone())?;
            (summary, Some(headline(call, scope)), shown, request.unwrap_or_default())
        }
    };
    let versions: Vec<_> = scope.subject_records().iter().map(|record| [&record.handle, &record.version]).collect();
    let hash = digest::of(&[&summary, &digest::canonical(pinned), &json!(versions).to_string()]);
    // A host shows the summary as an argument of `confirm_action`.
    Ok(Draft { summary: visible_lines(&summary), headline, shown, hash, content })
}

/// The summary and content of a tool that has no first step of its own. A `request` stands in place of the arguments.
fn describe_call(call: &Call, scope: &Scope, request: Option<Value>) -> Result<(String, Shown)> {
    let guards = &call.contract().guards;
    let title = title(call);
    let target = guards.target.iter().flat_map(|target| [Some(&target.handle), target.version.as_ref()]).flatten();
    let implied: Vec<_> = target.chain(guards.batch.iter().map(|batch| &batch.handles)).map(String::as_str).collect();
    let arguments = call.arguments.without(&implied);

    let mut summary = format!("{title} {}", scope.subject_handles().join(", ")).trim_end().to_owned();
    if !arguments.is_empty() {
        let quoted = digest::canonical(arguments.clone().into());
        let cut: String = quoted.chars().take(QUOTED_LENGTH).collect();
        summary += &format!(" with {cut}{}", if cut.len() < quoted.len() { "…" } else { "" });
    }
    let (key, sent) = request.map_or(("arguments", arguments.into()), |request| ("request", request));
    let content = call.show_typed(|| {
        let records = scope.subject_records().into_iter().map(|record| record.presented.to_json());
        let mut targets = records.collect::<Result<Vec<_>, _>>()?;
        if targets.is_empty() {
            targets = scope.subject_handles().iter().map(|handle| handle.as_str().into()).collect();
        }
        let target = if guards.batch.is_some() { Some(targets.into()) } else { targets.pop() };
        Ok(json!({"title": title, "target": target, key: sent}))
    });
    Ok((summary, content?))
}

fn headline(call: &Call, scope: &Scope) -> String {
    let (title, handles) = (title(call).replace(['_', '-'], " "), scope.subject_handles());
    let (initial, rest) = title.split_at(title.ceil_char_boundary(1));
    let is_batch = call.contract().guards.batch.is_some();
    let subject = if is_batch { format!("({} in all)", handles.len()) } else { handles.concat() };
    format!("{}{rest} {subject}", initial.to_uppercase()).trim_end().to_owned()
}

fn title(call: &Call) -> &str {
    call.contract().tool.title.as_deref().unwrap_or(call.tool.name())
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
