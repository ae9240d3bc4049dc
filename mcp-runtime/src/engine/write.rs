//! Runs a write's handler under a claim: exactly once with `shared` storage, and at most once with `own`.

use std::{collections::HashSet, sync::Arc};

use serde_json::{Value, json};
use tracing::Instrument;

use super::{
    Call, heartbeat, preview, records,
    refusal::{self, SideEffect},
    result::{self, Rendered},
};
use crate::{
    api::{AnyValue, Cause, Error, Refusal, Result, Scope},
    store::{AuditEntry, Claim, DbConnection, Settlement, StoreError},
};

/// How often a call tries again after losing a claim whose holder has since freed it.
pub const MAX_ATTEMPTS: usize = 8;

pub struct Write {
    pub call: Arc<Call>,
    pub claim: Claim,
    /// For a confirmation, the hash of the plan that was previewed.
    pub previewed: Option<String>,
}

pub enum Attempt {
    /// The handler ran, or may have. The call must not try again.
    Ran(Result<Value>),
    /// A check failed before the claim was taken, perhaps only because the same call has just run.
    Stopped(Error),
    /// Another call holds the claim.
    Beaten,
}

/// Everything has been checked, and only the handler is left.
struct Staged {
    scope: Scope,
    content: AnyValue,
}

impl Write {
    pub async fn attempt(self) -> Result<Attempt> {
        let call = self.call.clone();
        let attempt = if call.is_shared() { self.in_transaction().await } else { self.after_claim().await };
        call.deps.changes.announce(Some(&call.access.caller.tenant));
        attempt
    }

    /// The claim, the checks, the handler's writes, the result and the audit row commit together or not at all.
    async fn in_transaction(self) -> Result<Attempt> {
        let Some(mut claimed) = self.call.deps.ledger()?.claim(&self.claim).await? else { return Ok(Attempt::Beaten) };
        let ran = self.call.in_time(async {
            let Staged { scope, content } = self.stage(&mut claimed.transaction).await?;
            Ok((self.run_handler(&mut claimed.transaction, &scope, content).await?, scope))
        });
        let (rendered, scope) = match ran.await {
            Ok(ran) => ran,
            Err(error) => return Ok(Attempt::Ran(Err(error))),
        };
        let (settlement, entry) = self.done(&scope, &rendered);
        claimed.settle(settlement, &entry).await?;
        Ok(Attempt::Ran(Ok(rendered.into_shown())))
    }

    /// The claim is committed first. If the process then dies, it stays, and a retry hears `outcome_unknown`.
    async fn after_claim(self) -> Result<Attempt> {
        let (call, write) = (self.call.clone(), Arc::new(self));
        let (ledger, deadline) = (call.deps.ledger()?, tokio::time::Instant::now() + call.contract().timeout());
        let staged = match call.in_time(async { write.stage(&mut call.snapshot().await?).await }).await {
            Ok(staged) => staged,
            Err(error) => return Ok(Attempt::Stopped(error)),
        };
        let Some(claimed) = ledger.claim(&write.claim).await? else { return Ok(Attempt::Beaten) };
        claimed.start(&write.audit_entry("outcome_unknown", &staged.scope, None)).await?;

        let running = call.deps.writes.spawn(write.clone().run_and_record(staged).in_current_span());
        if let Ok(finished) = tokio::time::timeout_at(deadline, running).await {
            return Ok(Attempt::Ran(finished?));
        }
        // If this fails a retry hears `in_progress`, which is true as well.
        ledger.mark_overdue(&write.claim).await.ok();
        Ok(Attempt::Ran(Err(refusal::outcome_unknown(&call, &write.claim.name, &Value::Null).into())))
    }

    /// Outlives the call's time-out, so that a late result is recorded too.
    async fn run_and_record(self: Arc<Self>, Staged { scope, content }: Staged) -> Result<Value> {
        let (call, ledger) = (&self.call, self.call.deps.ledger()?);
        let _beating = heartbeat::start(ledger.clone(), self.claim.id.clone());
        let ran = call.deps.errors.contain(self.run_handler(&mut DbConnection::default(), &scope, content)).await;
        let ((settlement, entry), answer) = match ran {
            Ok(rendered) => (self.own_result(&scope, &rendered), Ok(rendered.into_shown())),
            Err(error) => {
                let side_effect = refusal::side_effect(call, &error);
                let mut refusal = refusal::explain(call, error).await;
                if side_effect == SideEffect::Unknown && self.claim.key.is_some() {
                    refusal::forbid_retry(&mut refusal);
                }
                (self.failed(&scope, &refusal, side_effect), Err(refusal.into()))
            }
        };
        // The caller still gets the true answer. The claim stays, so a retry hears `outcome_unknown`.
        if let Err(StoreError(reason)) = ledger.settle(&self.claim, settlement, &entry).await {
            tracing::error!(
                tool = call.tool.name(),
                operation = self.claim.name,
                reason,
                "an outcome could not be recorded"
            );
        }
        answer
    }

    async fn stage(&self, db: &mut DbConnection) -> Result<Staged> {
        let mut scope = records::resolve(&self.call, db).await?;
        scope.operation = self.claim.name.clone();
        let Some(previewed) = &self.previewed else { return Ok(Staged { scope, content: Box::new(()) }) };
        db.checkpoint().await?;
        let draft = preview::draft(&self.call, db, &scope).await?;
        db.discard().await?;
        if draft.hash != *previewed {
            return Err(Cause::Changed.into());
        }
        Ok(Staged { scope, content: draft.content })
    }

    async fn run_handler(&self, db: &mut DbConnection, scope: &Scope, content: AnyValue) -> Result<Rendered> {
        self.call.dialogue.begin_writing();
        let answer = self.call.tool.handler()?.run(self.call.frame(db, scope), content).await?;
        // The handler has succeeded, so no error from here on may be explained as a refusal.
        result::render(&self.call, answer, scope).map_err(|error| match *error.cause {
            Cause::Defect(_) => error,
            _ => Error::defect("the result cannot be serialised"),
        })
    }

    /// A batch keeps its claim if any item may have had an effect, and frees it if every item was refused.
    fn own_result(&self, scope: &Scope, rendered: &Rendered) -> (Settlement, AuditEntry) {
        let failures = || rendered.failures.iter().flatten();
        let all_refused = || failures().next().filter(|_| failures().count() == rendered.failures.len());
        match failures().find(|failure| failure.side_effect != SideEffect::None).or_else(all_refused) {
            Some(failure) => self.failed(scope, &failure.refusal, failure.side_effect),
            None => self.done(scope, rendered),
        }
    }

    fn done(&self, scope: &Scope, rendered: &Rendered) -> (Settlement, AuditEntry) {
        let outcome = if rendered.failures.iter().any(Option::is_some) { "partly_done" } else { "ok" };
        let (result, records) = (rendered.stored.to_string(), json!(rendered.records).to_string());
        (Settlement::Done { result, records }, self.audit_entry(outcome, scope, Some(rendered)))
    }

    fn failed(&self, scope: &Scope, refusal: &Refusal, side_effect: SideEffect) -> (Settlement, AuditEntry) {
        let unknown = || Settlement::Unknown(json!({"code": refusal.code, "message": refusal.message}));
        let (settlement, outcome) = match side_effect {
            SideEffect::None => (Settlement::Released, refusal.code.as_str()),
            SideEffect::Partial => (unknown(), "partly_done"),
            SideEffect::Unknown => (unknown(), "outcome_unknown"),
        };
        (settlement, self.audit_entry(outcome, scope, None))
    }

    fn audit_entry(&self, outcome: &str, scope: &Scope, rendered: Option<&Rendered>) -> AuditEntry {
        let (call, arguments) = (&self.call, &self.call.arguments);
        let returned = rendered.iter().flat_map(|rendered| &rendered.records).map(|seen| &seen.handle);
        let (named, mut listed) = (arguments.handles.iter().map(|(_, handle)| handle), HashSet::new());
        let handles = scope.subject_handles().iter().chain(returned).chain(named);
        let separate = call.contract().guards.duplicate().filter(|guard| arguments.values[&guard.separate] == true);
        AuditEntry {
            handles: handles.filter(|handle| listed.insert(*handle)).cloned().collect(),
            operation: Some(self.claim.name.clone()),
            reason: separate.and_then(|guard| arguments.text(&guard.reason)).map(|reason| reason.replace('\0', "")),
            ..call.audit_entry(outcome)
        }
    }
}
