//! Runs a write's handler under a claim: exactly once with `shared` storage, at most once with `own`.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Call, contain, heartbeat, preview, result::Rendered};
use crate::{
    Error, Result,
    contract::Storage,
    declare::erased::{AnyValue, ExecuteFn, HandleFn, PrepareFn},
    error::{Cause, Refusal},
    handler::Scope,
    ledger::{
        Session, audit,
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

impl Write {
    pub async fn attempt(self) -> Result<Attempt> {
        if self.call.is_shared() { self.in_transaction().await } else { self.after_claim().await }
    }

    async fn in_transaction(self) -> Result<Attempt> {
        let mut transaction = self.call.server.ledger()?.transaction().await?;
        if !self.take_claim(&mut transaction).await? {
            return Ok(Attempt::Beaten);
        }
        let (scope, rendered) = match self.call.in_time(self.stage_and_run(&mut transaction)).await {
            Ok(ran) => ran,
            Err(error) => return Ok(Attempt::Ran(Err(error))),
        };
        self.record_result(&mut transaction, &scope, &rendered).await?;
        transaction.commit().await?;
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
        let ledger = call.server.ledger()?;
        let mut transaction = ledger.transaction().await?;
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
            let mut transaction = ledger.transaction().await?;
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
        let mut no_database = Session::default();
        let work = async {
            match contain(server, self.run_handler(&mut no_database, &scope, content)).await {
                Ok(rendered) => {
                    let recorded = async {
                        let mut transaction = server.ledger()?.transaction().await?;
                        self.record_result(&mut transaction, &scope, &rendered).await?;
                        transaction.commit().await
                    };
                    self.log_unrecorded(recorded.await);
                    Ok(rendered.into_shown())
                }
                Err(error) => {
                    let (nothing_happened, partly_done) = (call.means_nothing_happened(&error), error.partly_done);
                    let mut refusal = call.refusal(error).await;
                    if !nothing_happened && !partly_done && self.claim.claim.is_some() {
                        refusal.retry_allowed = false;
                        refusal.hint = UNKNOWN_HINT.to_owned();
                    }
                    let outcome = match (nothing_happened, partly_done) {
                        (true, _) => None,
                        (_, true) => Some("partly_done"),
                        _ => Some("outcome_unknown"),
                    };
                    self.log_unrecorded(self.record_error(&scope, &refusal, outcome).await);
                    Err(refusal.into())
                }
            }
        };
        heartbeat::during(server, &self.claim.id, work).await
    }

    async fn take_claim(&self, transaction: &mut Session) -> Result<bool> {
        let now = self.call.server.now().as_millisecond();
        let Kind::Confirmed { action, .. } = &self.kind else {
            return operations::claim(transaction, &self.claim, now).await;
        };
        operations::release_ended(transaction, &action.fingerprint).await?;
        Ok(operations::claim(transaction, &self.claim, now).await?
            && pending::take(transaction, action, &self.claim.id).await?)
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
        let frame = self.call.frame(session, scope);
        let answer = match self.kind {
            Kind::Silent(handle) => handle(frame).await?,
            Kind::Confirmed { execute, .. } => execute(frame, content).await?,
        };
        self.call.render(answer, scope)
    }

    async fn record_result(&self, transaction: &mut Session, scope: &Scope, rendered: &Rendered) -> Result<()> {
        let now = self.call.server.now().as_millisecond();
        operations::finish(transaction, &self.claim.id, &rendered.stored, &rendered.records, now, now + self.kept_for)
            .await?;
        self.audit(transaction, if rendered.partly_done { "partly_done" } else { "ok" }, scope, Some(rendered)).await
    }

    /// `doubt` is the audited outcome of a run that may have had an effect. Without it the claim is freed.
    async fn record_error(&self, scope: &Scope, refusal: &Refusal, doubt: Option<&str>) -> Result<()> {
        let mut transaction = self.call.server.ledger()?.transaction().await?;
        if doubt.is_some() {
            operations::doubt(
                &mut transaction,
                &self.claim.id,
                &json!({"code": refusal.code, "message": refusal.message}),
            )
            .await?;
        } else {
            operations::forget(&mut transaction, &self.claim.id).await?;
            pending::give_back(&mut transaction, &self.claim.fingerprint, &self.claim.id).await?;
        }
        self.audit(&mut transaction, doubt.unwrap_or(&refusal.code), scope, None).await?;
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
        let caller = call.access.caller.clone();
        let entry = AuditEntry {
            at: call.now,
            channel: "mcp".to_owned(),
            connection: Some(caller.connection),
            tenant: Some(caller.tenant),
            person: Some(caller.person),
            client: call.client.clone(),
            tool: call.tool.name.to_owned(),
            outcome: outcome.to_owned(),
            handles,
            operation: Some(self.claim.name.clone()),
            reason: separate.and_then(|guard| call.arguments.text(&guard.reason)).map(str::to_owned),
        };
        audit::write(transaction, &call.server.manifest.name, &self.claim.id, &entry).await
    }
}

const UNKNOWN_HINT: &str = "It may or may not have happened, and the same call will not run again. Look up the records \
    concerned, or ask the user. Only if it did not happen, repeat it with a new idempotency key or a new preview.";

impl Call {
    pub fn is_shared(&self) -> bool {
        self.contract().storage == Some(Storage::Shared)
    }

    fn means_nothing_happened(&self, error: &Error) -> bool {
        !error.partly_done
            && match &*error.cause {
                Cause::Refusal(refusal) => refusal.code != "unavailable",
                Cause::Declared(declared) => declared.to_json().is_ok_and(|error| {
                    error["code"].as_str().is_some_and(|code| self.contract().errors.contains_key(code))
                }),
                Cause::NotFound { .. } | Cause::Duplicate(_) | Cause::Conflict | Cause::Changed => true,
                Cause::Unexpected(_) | Cause::Database(_) | Cause::Defect(_) => false,
            }
    }

    /// `first_error` is null unless the run ended in one.
    pub fn outcome_unknown(&self, operation: &str, first_error: &Value) -> Refusal {
        let handles: Vec<_> = self.arguments.handles.iter().map(|(_, handle)| handle).collect();
        let mut details = json!({"tool": self.tool.name, "operation": operation, "handles": handles});
        if !first_error.is_null() {
            details["first_error"] = first_error.clone();
        }
        Refusal::new(
            "outcome_unknown",
            format!("This call of {} began, and its outcome is not known.", self.tool.name),
            UNKNOWN_HINT,
        )
        .next(Some(self.suggest("list_recent_changes", Default::default())))
        .details(details)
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
