//! The first of two steps: says what would happen, and stores it for `confirm_action`.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{Call, Capability, heartbeat, write::in_progress};
use crate::{
    Result, Time, contract,
    declare::erased::{AnyValue, PrepareFn, Prepared},
    digest,
    handler::Scope,
    ledger::{
        Session,
        operations::{self, Operation, State},
        pending::{self, Approval},
    },
    operator::PendingAction,
    values::Render,
};

const LIFETIME: SignedDuration = SignedDuration::from_mins(10);

/// How much of its arguments a summary made by the runtime quotes. `content` holds them all.
const QUOTED_LENGTH: usize = 300;

pub(super) struct Draft {
    summary: String,
    shown: Value,
    /// Of the summary, the whole content and the versions of the records acted on.
    pub hash: String,
    pub content: AnyValue,
}

pub(super) async fn preview(call: &Call, prepare: PrepareFn) -> Result<Value> {
    let (server, fingerprint) = (&call.server, call.fingerprint());
    let (ledger, now) = (server.ledger()?, call.now.as_millisecond());
    // Under `shared` storage a running confirmation is an uncommitted row, which no query sees.
    if server.confirming.holds(&fingerprint) {
        return Err(in_progress().into());
    }
    let earlier = operations::latest(&mut ledger.session().await?, &fingerprint, now, 0).await?;
    if let Some(earlier) = earlier {
        repeat_warning(heartbeat::watch(server, earlier).await?.as_ref())?;
    }
    let drafted = call.in_time(async {
        let mut session = call.snapshot().await?;
        let scope = call.resolve(&mut session).await?;
        draft(call, prepare, &mut session, &scope).await
    });
    let Draft { summary, shown, hash, .. } = drafted.await?;

    let mut transaction = call.transaction().await?;
    let repeat = repeat_warning(operations::latest(&mut transaction, &fingerprint, now, 0).await?.as_ref())?;
    let needs_person = call.contract().guards.confirm == Some(contract::Approval::Human)
        || pending::was_rejected(&mut transaction, &fingerprint).await?;
    let caller = call.access.caller.clone();
    let action = PendingAction {
        id: server.id("act"),
        connection: caller.connection,
        tenant: caller.tenant,
        person: caller.person,
        tool: call.tool.name.to_owned(),
        // In the summary, because that is what a client's approval prompt shows the person.
        summary: repeat.iter().map(|(_, warning)| warning.as_str()).chain([summary.trim()]).collect(),
        content: shown,
        expires: call.now.checked_add(LIFETIME)?,
        approval: if needs_person { Approval::Required } else { Approval::Optional },
        arguments: call.arguments.values.clone(),
        answers: call.dialogue.answers.clone(),
        question: None,
        fingerprint,
        plan_hash: hash,
        state: pending::State::Open,
    };
    let token = server.id("cfm");
    let mut preview = on_the_wire(call, &action, &token)?;
    if let Some((outcome, _)) = repeat {
        preview["earlier_outcome"] = outcome.into();
    }
    call.tool.uphold_output(&preview)?;
    pending::insert(&mut transaction, &server.manifest.name, &digest::of(&[&token]), &action).await?;
    transaction.commit().await?;
    Ok(call.deliver(preview))
}

pub(super) async fn draft(call: &Call, prepare: PrepareFn, session: &mut Session, scope: &Scope) -> Result<Draft> {
    let Prepared { content, plan } = prepare(call.frame(session, scope)).await?;
    let (summary, shown, pinned) = match plan {
        Some(plan) => (plan.summary, call.show(&*plan.preview)?, json!([plan.whole, plan.preview.to_json()?])),
        None => {
            let (summary, shown) = describe_call(call, scope)?;
            (summary, shown, Value::Null)
        }
    };
    let versions: Vec<_> = scope.subject_records().iter().map(|record| [&record.handle, &record.version]).collect();
    let hash = digest::of(&[&summary, &digest::canonical(pinned), &json!(versions).to_string()]);
    // PostgreSQL stores no NUL.
    Ok(Draft { summary: summary.replace('\0', ""), shown, hash, content })
}

/// The summary and content of a tool that has no first step of its own.
fn describe_call(call: &Call, scope: &Scope) -> Result<(String, Value)> {
    let guards = &call.contract().guards;
    let title = call.contract().tool.title.clone().unwrap_or_else(|| call.tool.name.to_owned());
    let target = guards.target.iter().flat_map(|target| [Some(&target.handle), target.version.as_ref()]).flatten();
    let implied: Vec<_> = target.chain(guards.batch.iter().map(|batch| &batch.handles)).map(String::as_str).collect();
    let arguments = call.arguments.without(&implied);

    let mut summary = format!("{title} {}", scope.subject_handles().join(", ")).trim_end().to_owned();
    if !arguments.is_empty() {
        let quoted = digest::canonical(arguments.clone().into());
        let cut: String = quoted.chars().take(QUOTED_LENGTH).collect();
        summary += &format!(" with {cut}{}", if cut.len() < quoted.len() { "…" } else { "" });
    }
    let mut targets = call.show_all(scope.subject_records())?;
    if targets.is_empty() {
        targets = scope.subject_handles().iter().map(|handle| handle.as_str().into()).collect();
    }
    let target = if guards.batch.is_some() { Some(targets.into()) } else { targets.pop() };
    Ok((summary, json!({"title": title, "target": target, "arguments": arguments})))
}

/// What became of the last run of this call, and the words that lead the new summary.
fn repeat_warning(earlier: Option<&Operation>) -> Result<Option<(&'static str, String)>> {
    let Some(earlier) = earlier else { return Ok(None) };
    let at = earlier.updated.strftime("%F %R UTC");
    match earlier.state {
        State::Running | State::Overdue => Err(in_progress().into()),
        State::Done => Ok(Some(("already_ran", format!("This already ran at {at}, and would happen again: ")))),
        State::Unknown => Ok(Some((
            "outcome_unknown",
            format!("This began at {at} and its outcome is unknown, so it may happen twice: "),
        ))),
    }
}

fn on_the_wire(call: &Call, action: &PendingAction, token: &str) -> Result<Value> {
    let hint = if action.awaits_approval() && !call.dialogue.client.offers(Capability::Elicitation) {
        format!(
            "Nothing has happened yet. A person must first approve the pending action {}, outside this conversation.",
            action.id
        )
    } else {
        "Nothing has happened yet. Show the user the summary and content, and make this call only once they agree."
            .to_owned()
    };
    let arguments = json!({"confirm_token": token, "confirm_summary": action.summary});
    Ok(json!({
        "status": "PREVIEW",
        "confirm_token": token,
        "confirm_summary": action.summary,
        "content": action.content,
        "expires": call.show(&Time::from(action.expires) as &dyn Render)?,
        "next_step": {"tool": "confirm_action", "arguments": arguments, "hint": hint},
    }))
}
