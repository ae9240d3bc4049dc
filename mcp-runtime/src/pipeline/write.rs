//! Runs a write's handler under a claim: exactly once with `shared` storage, at most once with `own`.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};

use super::{Call, contain, doubt::Doubt, heartbeat, preview, result::Rendered};
use crate::{
    Error, Result,
    contract::Storage,
    declare::erased::{AnyValue, ExecuteFn, HandleFn, PrepareFn},
    error::{Cause, Refusal},
    handler::Scope,
    ledger::{
        Fate, Member, Session, audit,
        operations::{self, Claim},
        pending,
    },
    operator::{AuditEntry, PendingAction},
};

pub(super) struct Write {
    pub call: Arc<Call>,
    pub claim: Claim,
    /// How long its result is kept, in milliseconds.
    pub kept_for: i64,
    pub kind: Kind,
}

pub(super) enum Kind {
    Silent(HandleFn),
    Confirmed { action: Box<PendingAction>, prepare: PrepareFn, execute: ExecuteFn },
}

/// Everything has been checked, and only the handler is left.
struct Staged {
    scope: Scope,
    content: AnyValue,
}

pub(super) enum Attempt {
    /// The handler ran, or may have.
    Ran(Result<Value>),
    /// A check failed, perhaps only because the same call has just run.
    Stopped(Error),
    /// Another call holds the claim.
    Beaten,
}

/// How often a call looks again after losing a claim whose holder has since let it go.
pub(super) const MAX_ATTEMPTS: usize = 8;

/// A tool with a longer time-out commits alone, since the others' answers would wait for its handler.
const LONGEST_IN_A_GROUP: Duration = Duration::from_secs(60);

impl Write {
    pub async fn attempt(self) -> Result<Attempt> {
        let call = self.call.clone();
        let attempt = if call.is_shared() { self.in_transaction().await } else { self.after_claim().await };
        call.server.announce_change(Some(&call.access.caller.tenant));
        attempt
    }

    async fn in_transaction(self) -> Result<Attempt> {
        let (call, ledger) = (&self.call, self.call.server.ledger()?);
        if !ledger.is_postgres() && call.contract().timeout() <= LONGEST_IN_A_GROUP {
            let mut member = Member::join(ledger).await?;
            let attempt = self.claim_and_run(member.session()).await;
            match if has_written(&attempt) { member.keep().await } else { member.undo().await } {
                Fate::Stands => return attempt,
                Fate::Spoiled(spoiled) => return Ok(Attempt::Ran(Err(self.own_failure(attempt).unwrap_or(spoiled)))),
                Fate::Lost => call.dialogue.start_over(),
            }
        }
        let mut transaction = self.call.transaction().await?;
        let attempt = self.claim_and_run(&mut transaction).await;
        if has_written(&attempt) {
            transaction.commit().await?;
        }
        attempt
    }

    /// Never a refusal, which may rest on what others wrote and has been rolled back.
    fn own_failure(&self, attempt: Result<Attempt>) -> Option<Error> {
        let (Err(error) | Ok(Attempt::Ran(Err(error)))) = attempt else { return None };
        let is_timeout = matches!(&*error.cause, Cause::Refusal(refusal) if refusal.code == "timeout");
        (is_timeout || self.call.doubt(&error).is_some()).then_some(error)
    }

    async fn claim_and_run(&self, transaction: &mut Session) -> Result<Attempt> {
        if !self.take_claim(transaction).await? {
            return Ok(Attempt::Beaten);
        }
        let (scope, rendered) = match self.call.in_time(self.stage_and_run(transaction)).await {
            Ok(ran) => ran,
            Err(error) => return Ok(Attempt::Ran(Err(error))),
        };
        self.record_result(transaction, &scope, &rendered).await?;
        Ok(Attempt::Ran(Ok(rendered.into_shown())))
    }

    async fn stage_and_run(&self, transaction: &mut Session) -> Result<(Scope, Rendered)> {
        let Staged { scope, content } = self.stage(transaction).await?;
        let rendered = self.run_handler(transaction, &scope, content).await?;
        Ok((scope, rendered))
    }

    async fn after_claim(self) -> Result<Attempt> {
        let call = self.call.clone();
        let deadline = tokio::time::Instant::now() + call.contract().timeout();
        let staged = match call.in_time(async { self.stage(&mut call.snapshot().await?).await }).await {
            Ok(staged) => staged,
            Err(error) => return Ok(Attempt::Stopped(error)),
        };
        let mut transaction = call.transaction().await?;
        if !self.take_claim(&mut transaction).await? {
            return Ok(Attempt::Beaten);
        }
        self.audit(&mut transaction, "outcome_unknown", &staged.scope, None).await?;
        transaction.commit().await?;

        let (id, name) = (self.claim.id.clone(), self.claim.name.clone());
        let running = call.server.spawn(self.run_and_record(staged));
        if let Ok(finished) = tokio::time::timeout_at(deadline, running).await {
            return Ok(Attempt::Ran(finished?));
        }
        let overdue = async {
            let mut transaction = call.transaction().await?;
            operations::mark_overdue(&mut transaction, &id).await?;
            transaction.commit().await
        };
        // If this fails a retry hears `in_progress`, which is true as well.
        overdue.await.ok();
        Ok(Attempt::Ran(Err(call.outcome_unknown(&name, &Value::Null).into())))
    }

    /// Outlives the call's time-out, so that a late result is recorded too.
    async fn run_and_record(self, Staged { scope, content }: Staged) -> Result<Value> {
        let (call, server) = (&self.call, &self.call.server);
        let _beating = heartbeat::start(server.clone(), self.claim.id.clone());
        let error = match contain(server, self.run_handler(&mut Session::default(), &scope, content)).await {
            Ok(rendered) => {
                self.log_unrecorded(self.record_own_result(&scope, &rendered).await);
                return Ok(rendered.into_shown());
            }
            Err(error) => error,
        };
        let doubt = call.doubt(&error);
        let mut refusal = call.refusal(error).await;
        if doubt == Some(Doubt::Unknown) && self.claim.claim.is_some() {
            refusal.forbid_retry();
        }
        self.log_unrecorded(self.record_error(&scope, &refusal, doubt).await);
        Err(refusal.into())
    }

    /// A batch holds or frees its claim by what its items did.
    async fn record_own_result(&self, scope: &Scope, rendered: &Rendered) -> Result<()> {
        let failures = || rendered.failures.iter().flatten();
        if let Some(failure) = failures().find(|failure| failure.doubt.is_some()) {
            return self.record_error(scope, &failure.refusal, failure.doubt).await;
        }
        if let Some(failure) = failures().next().filter(|_| failures().count() == rendered.failures.len()) {
            return self.record_error(scope, &failure.refusal, None).await;
        }
        let mut transaction = self.call.transaction().await?;
        self.record_result(&mut transaction, scope, rendered).await?;
        transaction.commit().await
    }

    async fn take_claim(&self, transaction: &mut Session) -> Result<bool> {
        let now = self.call.server.now().as_millisecond();
        let Kind::Confirmed { action, .. } = &self.kind else {
            return operations::claim(transaction, &self.claim, now).await;
        };
        operations::release_ended(transaction, &action.fingerprint).await?;
        Ok(operations::claim(transaction, &self.claim, now).await?
            && pending::take(transaction, action, &self.claim.id, now).await?)
    }

    async fn stage(&self, session: &mut Session) -> Result<Staged> {
        let mut scope = self.call.resolve(session).await?;
        scope.operation = self.claim.name.clone();
        let Kind::Confirmed { action, prepare, .. } = &self.kind else {
            return Ok(Staged { scope, content: Box::new(()) });
        };
        session.checkpoint().await?;
        let draft = preview::draft(&self.call, *prepare, session, &scope).await?;
        session.discard().await?;
        if draft.hash != action.plan_hash {
            return Err(Cause::Changed.into());
        }
        Ok(Staged { scope, content: draft.content })
    }

    async fn run_handler(&self, session: &mut Session, scope: &Scope, content: AnyValue) -> Result<Rendered> {
        self.call.dialogue.begin_writing();
        let frame = self.call.frame(session, scope);
        let answer = match self.kind {
            Kind::Silent(handle) => handle(frame).await?,
            Kind::Confirmed { execute, .. } => execute(frame, content).await?,
        };
        // The handler has succeeded, so no error from here on may be explained as a refusal.
        self.call.render(answer, scope).map_err(|error| match *error.cause {
            Cause::Defect(_) => error,
            _ => Error::defect("the result cannot be serialised"),
        })
    }

    async fn record_result(&self, transaction: &mut Session, scope: &Scope, rendered: &Rendered) -> Result<()> {
        let now = self.call.server.now().as_millisecond();
        operations::finish(transaction, &self.claim.id, &rendered.stored, &rendered.records, now, now + self.kept_for)
            .await?;
        let is_partial = rendered.failures.iter().any(Option::is_some);
        self.audit(transaction, if is_partial { "partly_done" } else { "ok" }, scope, Some(rendered)).await
    }

    /// Without a doubt, the claim is freed.
    async fn record_error(&self, scope: &Scope, refusal: &Refusal, doubt: Option<Doubt>) -> Result<()> {
        let mut transaction = self.call.transaction().await?;
        if doubt.is_some() {
            operations::doubt(
                &mut transaction,
                &self.claim.id,
                &json!({"code": refusal.code, "message": refusal.message}),
            )
            .await?;
        } else {
            pending::give_back(&mut transaction, &self.claim.fingerprint, &self.claim.id).await?;
            operations::forget(&mut transaction, &self.claim.id).await?;
        }
        self.audit(&mut transaction, doubt.map_or(&*refusal.code, |doubt| doubt.outcome()), scope, None).await?;
        transaction.commit().await
    }

    /// The caller still gets the true answer. The claim stands, so a retry hears `outcome_unknown`.
    fn log_unrecorded(&self, recorded: Result<()>) {
        if let Err(error) = recorded {
            tracing::error!(tool = self.call.tool.name, operation = self.claim.name, %error, "an outcome could not be recorded");
        }
    }

    async fn audit(
        &self,
        transaction: &mut Session,
        outcome: &str,
        scope: &Scope,
        rendered: Option<&Rendered>,
    ) -> Result<()> {
        let call = &self.call;
        let returned = rendered.iter().flat_map(|rendered| &rendered.records).map(|seen| &seen.handle);
        let named = call.arguments.handles.iter().map(|(_, handle)| handle);
        let mut listed = std::collections::HashSet::new();
        let handles = scope
            .subject_handles()
            .iter()
            .chain(returned)
            .chain(named)
            .filter(|handle| listed.insert(*handle))
            .cloned()
            .collect();
        let duplicate = call.contract().guards.create.as_ref().and_then(|create| create.duplicate.as_ref());
        let separate = duplicate.filter(|guard| call.arguments.values[&guard.separate] == true);
        let entry = AuditEntry {
            handles,
            operation: Some(self.claim.name.clone()),
            reason: separate
                .and_then(|guard| call.arguments.text(&guard.reason))
                .map(|reason| reason.replace('\0', "")),
            ..call.audit_entry(outcome)
        };
        audit::write(transaction, &call.server.manifest.name, &self.claim.id, &entry).await
    }
}

fn has_written(attempt: &Result<Attempt>) -> bool {
    matches!(attempt, Ok(Attempt::Ran(Ok(_))))
}

impl Call {
    pub fn audit_entry(&self, outcome: &str) -> AuditEntry {
        let caller = self.access.caller.clone();
        AuditEntry {
            at: self.now,
            channel: "mcp".to_owned(),
            connection: Some(caller.connection),
            tenant: Some(caller.tenant),
            person: Some(caller.person),
            client: self.dialogue.client.name.clone(),
            tool: self.tool.name.to_owned(),
            outcome: outcome.to_owned(),
            ..AuditEntry::default()
        }
    }

    pub fn is_shared(&self) -> bool {
        self.contract().storage == Some(Storage::Shared)
    }
}

pub(super) fn in_progress() -> Refusal {
    Refusal::new(
        "in_progress",
        "The same call is running now.",
        "Wait a few seconds, then make the same call again to learn its outcome.",
    )
    .retry()
}
