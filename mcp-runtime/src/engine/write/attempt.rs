//! Runs a write's handler under a claim: exactly once with `shared` storage, and at most once with `own`.

use std::{collections::HashSet, sync::Arc, time::Duration};

use mcp_contract::{Code, Effect, RESULT_OMITTED};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};
use tracing::Instrument;

use super::{heartbeat, recording};
use crate::{
    api::{AnyValue, Cause, Error, Refusal, Result, Scope},
    engine::{
        Call,
        call::{
            GRACE,
            draft::draft,
            records,
            refusal::{self, SideEffect},
            result::{self, Rendered},
        },
        read,
    },
    store::{self, AuditEntry, Claim, DbConnection, Settlement},
};

/// How often a call tries again after losing a claim whose holder has since freed it.
pub const MAX_ATTEMPTS: usize = 8;

/// The end of a call's time is kept for telling the ledger that its handler is overdue.
const OVERDUE_NOTICE: Duration = Duration::from_secs(1);

/// How long to keep trying to withdraw a claim. If that fails, a retry hears `outcome_unknown`, which does no harm.
const WITHDRAWAL_PATIENCE: Duration = Duration::from_secs(60);

pub struct Write {
    pub call: Arc<Call>,
    pub claim: Claim,
    /// Set for the second of two steps.
    pub confirmed: Option<Confirmation>,
}

/// The hash of the plan that was previewed, and what the audit log keeps of the preview and its yes.
pub struct Confirmation {
    pub plan_hash: String,
    pub approval: &'static str,
    pub approver: Option<String>,
    pub summary: String,
    pub target: Option<String>,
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

/// An `own` write whose claim is being committed. If that fails or is cut short, the claim may stand although no handler
/// will run, so dropping this withdraws it.
struct Starting(Option<Arc<Write>>);

impl Drop for Starting {
    fn drop(&mut self) {
        let Some(write) = self.0.take() else { return };
        let deps = write.call.deps.clone();
        let Some(ledger) = deps.ledger.clone() else { return };
        recording::keep_trying(&deps, WITHDRAWAL_PATIENCE, move || {
            let (write, ledger) = (write.clone(), ledger.clone());
            let entry = write.audit_entry(Code::Unavailable.as_str(), &Scope::default(), None);
            async move { store::claims::withdraw(&ledger, &write.claim, &entry).await }
        });
    }
}

impl Write {
    pub async fn attempt(self) -> Result<Attempt> {
        match self.call.contract().effect {
            Effect::Read => self.run_read().await,
            _ if self.call.is_shared() => self.in_transaction().await,
            _ => self.after_claim().await,
        }
    }

    /// A read with an approval takes a claim too, so that one yes sends its arguments once. Its result is not kept.
    async fn run_read(self) -> Result<Attempt> {
        let (call, ledger) = (&self.call, self.call.deps.ledger()?);
        let scope = match call.in_time(async { self.stage(&mut call.snapshot().await?).await }).await {
            Ok(staged) => staged.scope,
            Err(error) => return Ok(Attempt::Stopped(error)),
        };
        let Some(claimed) = store::claims::take(ledger, &self.claim, GRACE).await? else { return Ok(Attempt::Beaten) };
        claimed.start(&self.audit_entry("outcome_unknown", &scope, None)).await?;
        let _beating = heartbeat::start(ledger.clone(), self.claim.id.clone());
        call.dialogue.begin_writing();
        let answer = call.access.lease.bound(read::read(call)).await.map_err(|error| refusal::describe(call, error));
        let result = json!({RESULT_OMITTED: "A read's result is not kept. Call the tool again for a new preview."});
        let (settlement, outcome) = match &answer {
            Ok(_) => (Settlement::Done { result: result.to_string(), records: "[]".to_owned() }, "ok"),
            Err(refusal) => (Settlement::Released, refusal.code.as_str()),
        };
        store::claims::settle(ledger, &self.claim, settlement, &self.audit_entry(outcome, &scope, None)).await?;
        Ok(Attempt::Ran(answer.map_err(Error::from)))
    }

    /// The claim, the checks, the handler's writes, the result and the audit row commit together or not at all.
    async fn in_transaction(self) -> Result<Attempt> {
        // A filter may match any number of records, so it is first counted without the write lock.
        if records::filter_in_use(&self.call).is_some()
            && let Err(error) = self.call.in_time(records::resolve_alone(&self.call)).await
        {
            return Ok(Attempt::Stopped(error));
        }
        let claimed =
            store::claims::take(self.call.deps.ledger()?, &self.claim, self.call.contract().timeout() + GRACE).await?;
        let Some(mut claimed) = claimed else { return Ok(Attempt::Beaten) };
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
        self.announce();
        Ok(Attempt::Ran(Ok(rendered.into_shown())))
    }

    /// The claim is committed first. If the process then dies, it stays, and a retry hears `outcome_unknown`.
    async fn after_claim(self) -> Result<Attempt> {
        let (call, write) = (self.call.clone(), Arc::new(self));
        // A request to an upstream ends in time by itself, and its outcome is worth a moment's wait for the ledger.
        let slack = if call.contract().is_bound() { OVERDUE_NOTICE } else { Duration::ZERO };
        let (ledger, deadline) = (call.deps.ledger()?, Instant::now() + call.contract().timeout() + slack);
        let staged = match call.in_time(async { write.stage(&mut call.snapshot().await?).await }).await {
            Ok(staged) => staged,
            Err(error) => return Ok(Attempt::Stopped(error)),
        };
        let Some(claimed) = store::claims::take(ledger, &write.claim, GRACE).await? else { return Ok(Attempt::Beaten) };
        let mut starting = Starting(Some(write.clone()));
        claimed.start(&write.audit_entry("outcome_unknown", &staged.scope, None)).await?;
        starting.0 = None;

        let running = call.deps.writes.spawn(write.clone().run_and_record(staged).in_current_span());
        if let Ok(finished) = timeout_at(deadline.min(call.deadline - 2 * OVERDUE_NOTICE), running).await {
            return Ok(Attempt::Ran(finished?));
        }
        // If this fails a retry hears `in_progress`, which is true as well.
        timeout(OVERDUE_NOTICE, store::claims::mark_overdue(ledger, &write.claim)).await.ok();
        Ok(Attempt::Ran(Err(refusal::outcome_unknown(&call, &write.claim.name, &Value::Null).into())))
    }

    /// Outlives the call's time-out, so that a late result is recorded too.
    async fn run_and_record(self: Arc<Self>, Staged { scope, content }: Staged) -> Result<Value> {
        let (call, ledger) = (&self.call, self.call.deps.ledger()?);
        let beating = heartbeat::start(ledger.clone(), self.claim.id.clone());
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
        if !matches!(settlement, Settlement::Released) {
            self.announce();
        }
        // The caller gets the true answer even if this fails. Until it succeeds, a retry hears `in_progress`.
        let outcome = Arc::new((self.clone(), ledger.clone(), entry, beating));
        let settle = move || {
            let (outcome, settlement) = (outcome.clone(), settlement.clone());
            async move {
                let (write, ledger, entry, _) = &*outcome;
                store::claims::settle(ledger, &write.claim, settlement, entry).await
            }
        };
        recording::record(&call.deps, settle).await;
        answer
    }

    /// Tells watchers that the tenant's data may have changed.
    fn announce(&self) {
        self.call.deps.changes.announce(Some(&self.call.access.caller.tenant));
    }

    async fn stage(&self, db: &mut DbConnection) -> Result<Staged> {
        // It may have waited in a queue while its credential was stopped.
        self.call.access.lease.require_alive()?;
        let mut scope = records::resolve(&self.call, db).await?;
        scope.operation = self.claim.name.clone();
        let Some(confirmed) = &self.confirmed else { return Ok(Staged { scope, content: Box::new(()) }) };
        db.checkpoint().await?;
        let draft = draft(&self.call, db, &scope).await?;
        db.discard().await?;
        if !draft.is_as_previewed(&confirmed.plan_hash) {
            return Err(Cause::Changed.into());
        }
        Ok(Staged { scope, content: draft.content })
    }

    async fn run_handler(&self, db: &mut DbConnection, scope: &Scope, content: AnyValue) -> Result<Rendered> {
        self.call.dialogue.begin_writing();
        let answer = self.call.tool.handler()?.run(self.call.frame(db, scope), content).await?;
        result::render(&self.call, answer, scope)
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
        let outcome = match rendered.failures.iter().any(Option::is_some) {
            true => "partly_done",
            false if rendered.is_pending => "accepted",
            false => "ok",
        };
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
        let named = arguments.handles.iter().filter(|(_, handle)| !scope.skipped.contains(handle));
        let (named, mut listed) = (named.map(|(entity, handle)| scope.own_handle(entity, handle)), HashSet::new());
        let handles = scope.subject_handles().iter().chain(returned).map(String::as_str).chain(named);
        let separate = call.contract().guards.separate().filter(|(separate, _)| arguments.values[separate] == true);
        let confirmed = self.confirmed.as_ref();
        AuditEntry {
            handles: handles.filter(|handle| listed.insert(*handle)).map(str::to_owned).collect(),
            operation: Some(self.claim.name.clone()),
            reason: separate
                .and_then(|(_, reason)| arguments.text(reason))
                .map(|reason| call.dialogue.veil().hide(reason).into()),
            approval: confirmed.map(|it| it.approval.to_owned()),
            approver: confirmed.and_then(|it| it.approver.clone()),
            summary: confirmed.map(|it| it.summary.clone()),
            target: confirmed.and_then(|it| it.target.clone()),
            ..call.audit_entry(outcome)
        }
    }
}
