//! A silent write runs once, however often it is sent.

use std::sync::Arc;

use mcp_contract::{Code, Effect, NOT_YET_DONE, RESULT_OMITTED};
use serde_json::{Value, json};

use super::{
    attempt::{Attempt, MAX_ATTEMPTS, Write},
    heartbeat,
};
use crate::{
    api::{Refusal, Result, Seen},
    base::{DAY, MINUTE, digest},
    engine::{
        Call,
        call::{
            records,
            refusal::{in_progress, look_at, outcome_unknown},
            result::deliver,
        },
    },
    store::{self, Claim, Operation, RunState},
};

const WINDOW: i64 = 10 * MINUTE;

/// What makes two calls the same.
struct CallIdentity<'a> {
    fingerprint: String,
    /// The name of the key's argument; `None` for an `idempotent` tool, which always runs.
    key_argument: Option<&'a str>,
    key: Option<String>,
}

pub async fn write_once(call: &Arc<Call>) -> Result<Value> {
    let key_argument = call.contract().guards.replay.as_ref().map(|replay| replay.key.as_str());
    let key = key_argument.and_then(|argument| call.arguments.text(argument));
    let key = key.map(|key| call.deps.digest(&["key", &call.access.caller.connection, call.tool.name(), key]));
    let same = CallIdentity { fingerprint: call.fingerprint(), key_argument, key };
    for _ in 0..MAX_ATTEMPTS {
        if let Some(replay) = same.earlier(call).await? {
            return Ok(replay);
        }
        match same.write(call).attempt().await? {
            Attempt::Ran(result) => return result.map(|result| deliver(call, result)),
            Attempt::Stopped(error) => return same.earlier(call).await?.ok_or(error),
            Attempt::Beaten => {}
        }
    }
    Err(in_progress())
}

impl CallIdentity<'_> {
    fn write(&self, call: &Arc<Call>) -> Write {
        let id = call.deps.clock.operation_id();
        let (name, key, kept_for) = match (&self.key, self.key_argument) {
            (Some(key), _) => (format!("op_{}", &key[..32]), Some(key.clone()), DAY),
            (None, Some(_)) => (id.clone(), Some(self.fingerprint.clone()), WINDOW),
            (None, None) => (id.clone(), None, 0),
        };
        let (tenant, fingerprint) = (call.access.caller.tenant.clone(), self.fingerprint.clone());
        let account = call.deps.account_for(&call.tool, &call.access.accounts);
        let claim = Claim { id, name, tenant, fingerprint, key, preview: None, account, kept_for, spending: None };
        Write { call: call.clone(), claim, confirmed: None }
    }

    /// The replay, if the same call has run. Fails if that call is running, if its outcome is unknown, or if this one may be
    /// meant as another.
    async fn earlier(&self, call: &Call) -> Result<Option<Value>> {
        let Some(key_argument) = self.key_argument else { return Ok(None) };
        let ledger = call.deps.ledger()?;
        let earlier = match &self.key {
            Some(key) => store::claims::holder(ledger, key).await?,
            None => store::claims::last_run(ledger, &self.fingerprint, WINDOW).await?,
        };
        let earlier = match earlier {
            Some(earlier) if earlier.fingerprint != self.fingerprint => {
                let message = format!("This `{key_argument}` was already used with other arguments. Nothing was done.");
                return Err(Refusal::new(Code::IdempotencyKeyReused, message, "Use a new key for a new call.").into());
            }
            Some(earlier) if earlier.state == RunState::Running => heartbeat::watch(ledger, earlier).await?,
            earlier => earlier,
        };
        let Some(earlier) = earlier else { return Ok(None) };
        match earlier.state {
            RunState::Done => self.replay(call, earlier, key_argument).await.map(Some),
            RunState::Running => Err(in_progress()),
            RunState::Overdue | RunState::Unknown => Err(outcome_unknown(call, &earlier.name, &earlier.outcome).into()),
        }
    }

    async fn replay(&self, call: &Call, first: Operation, key_argument: &str) -> Result<Value> {
        let contract = call.contract();
        let shown = serde_json::from_value::<Option<Vec<Seen>>>(first.records.clone())?.unwrap_or_default();
        let ambiguous = |doubt: &str| ambiguous(call, &first, shown.first(), key_argument, doubt);
        if !call.deps.is_own_account(first.account.as_deref(), &call.tool, &call.access.accounts) {
            let doubt = "It ran under other credentials or settings, so perhaps on other data";
            return Err(ambiguous(doubt).into());
        }
        let superseded = superseded(call, &shown).await?;
        let mut result = deliver(call, first.outcome.clone());
        // A key says that this is the very same call, and not a wish for another.
        if self.key.is_none() {
            let doubt = match (later_writes(call, &first).await?.join(", "), &superseded) {
                (tools, _) if !tools.is_empty() => Some(format!("Since then this connection has called {tools}")),
                (_, Some(_)) => Some("Since then a record in its result has changed".to_owned()),
                (_, None) => None,
            };
            if let Some(doubt) = doubt {
                let mut details = json!({"first_result": result});
                superseded.into_iter().for_each(|records| details["superseded"] = records);
                return Err(ambiguous(&doubt).details(details).into());
            }
        }

        let hint = format!(
            "Nothing ran now. This is the result of the first call, as it was then. \
            To do it again on purpose, pass a new `{key_argument}`."
        );
        if let Some(fields) = result.as_object_mut() {
            fields.shift_insert(0, contract.field("replay_hint"), hint.into());
            fields.shift_insert(1, contract.field("replayed"), true.into());
            fields.extend(superseded.map(|records| (contract.field("superseded"), records)));
        }
        // The result may have been stored by a deployment with another schema.
        if result.get(RESULT_OMITTED).is_none() && result.get(NOT_YET_DONE).is_none() {
            call.tool.check_result(&result)?;
        }
        Ok(result)
    }
}

/// The present state of those records that are no longer as they were shown, if there are any.
async fn superseded(call: &Call, shown: &[Seen]) -> Result<Option<Value>> {
    let (present, mut changed, mut gone) = (records::reload(call, shown).await?, Vec::new(), Vec::new());
    for seen in shown {
        match present.record(&seen.entity, &seen.handle) {
            Some(record) if record.is_at(&seen.version) => {}
            Some(record) => changed.push(record),
            None => gone.push(&seen.handle),
        }
    }
    let is_any = !changed.is_empty() || !gone.is_empty();
    is_any.then(|| Ok(json!({"current": call.show_all(changed)?, "gone": gone}))).transpose()
}

/// The tools with which the caller's connection has written since `first` finished.
async fn later_writes(call: &Call, first: &Operation) -> Result<Vec<String>> {
    let connection = &call.access.caller.connection;
    let mut tools = store::audit::tools_since(call.deps.ledger()?, connection, &first.id, first.updated).await?;
    // A read with an approval is in the log too.
    tools.retain(|name| !call.deps.registry.get(name).is_ok_and(|tool| tool.contract.effect == Effect::Read));
    Ok(tools)
}

/// A model follows `next_step` without a thought, so that is a read, and only the hint has the key that would run it again.
fn ambiguous(call: &Call, first: &Operation, shown: Option<&Seen>, key_argument: &str, doubt: &str) -> Refusal {
    let outcome = if first.outcome.get(NOT_YET_DONE).is_some() { "was accepted" } else { "succeeded" };
    let message = format!(
        "The first call {outcome}, and nothing ran now. {doubt}, so this could be a retry or a wish to do it again."
    );
    let hint = format!(
        "If you were retrying, stop here. Otherwise read the present state. Only if the user wants this done once more, \
        call again with `{key_argument}` set to \"again-{}\".",
        &digest::of(&[&first.id])[..8]
    );
    let record = shown.map(|seen| (&seen.entity, &seen.handle));
    let record = record.or(call.arguments.handles.first().map(|(entity, handle)| (entity, handle)));
    Refusal::new(Code::AmbiguousRepeat, message, hint).next(Some(look_at(call, record)))
}
