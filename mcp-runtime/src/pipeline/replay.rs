//! A silent write runs once, however often it is sent.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    Call, heartbeat,
    write::{Attempt, Kind, MAX_ATTEMPTS, Write, in_progress},
};
use crate::{
    Result,
    declare::erased::HandleFn,
    digest,
    error::Refusal,
    ledger::{
        DAY, MINUTE,
        operations::{self, Claim, Operation, State},
    },
};

const WINDOW: i64 = 10 * MINUTE;

/// What makes two calls the same.
struct Sameness<'a> {
    fingerprint: String,
    /// The name of the key's argument; `None` for an `idempotent` tool, which always runs.
    key_argument: Option<&'a str>,
    key: Option<String>,
}

pub(super) async fn write_once(call: &Arc<Call>, handle: HandleFn) -> Result<Value> {
    let key_argument = call.contract().guards.replay.as_ref().map(|replay| replay.key.as_str());
    let key = key_argument.and_then(|argument| call.arguments.text(argument));
    let key = key.map(|key| digest::of(&["key", &call.access.caller.connection, call.tool.name, key]));
    let same = Sameness { fingerprint: call.fingerprint(), key_argument, key };
    for _ in 0..MAX_ATTEMPTS {
        if let Some(replay) = same.precedent(call).await? {
            return Ok(replay);
        }
        match same.write(call, handle).attempt().await? {
            Attempt::Ran(result) => return result.map(|result| call.deliver(result)),
            Attempt::Stopped(error) => return same.precedent(call).await?.ok_or(error),
            Attempt::Beaten => {}
        }
    }
    Err(in_progress().into())
}

impl Sameness<'_> {
    fn write(&self, call: &Arc<Call>, handle: HandleFn) -> Write {
        let id = call.server.operation_id();
        let (name, claim, kept_for) = match (&self.key, self.key_argument) {
            (Some(key), _) => (format!("op_{}", &key[..32]), Some(key.clone()), DAY),
            (None, Some(_)) => (id.clone(), Some(self.fingerprint.clone()), WINDOW),
            (None, None) => (id.clone(), None, 0),
        };
        let claim = Claim { id, name, fingerprint: self.fingerprint.clone(), claim };
        Write { call: call.clone(), claim, kept_for, kind: Kind::Silent(handle) }
    }

    /// The answer, if the same call has run or is running.
    async fn precedent(&self, call: &Call) -> Result<Option<Value>> {
        let Some(key_argument) = self.key_argument else { return Ok(None) };
        let now = call.server.now().as_millisecond();
        let mut session = call.server.ledger()?.session().await?;
        let earlier = match &self.key {
            Some(key) => operations::by_claim(&mut session, key, now).await?,
            None => operations::latest(&mut session, &self.fingerprint, now, now - WINDOW).await?,
        };
        drop(session);
        let earlier = match earlier {
            Some(earlier) if earlier.fingerprint != self.fingerprint => {
                let message = format!("This `{key_argument}` was already used with other arguments. Nothing was done.");
                return Err(Refusal::new("idempotency_key_reused", message, "Use a new key for a new call.").into());
            }
            Some(earlier) if earlier.state == State::Running => heartbeat::watch(&call.server, earlier).await?,
            earlier => earlier,
        };
        let Some(earlier) = earlier else { return Ok(None) };
        match earlier.state {
            State::Done => replay(call, earlier, key_argument).await.map(Some),
            State::Running => Err(in_progress().into()),
            State::Overdue | State::Unknown => Err(call.outcome_unknown(&earlier.name, &earlier.outcome).into()),
        }
    }
}

async fn replay(call: &Call, first: Operation, key_argument: &str) -> Result<Value> {
    let contract = call.contract();
    let mut result = call.deliver(first.outcome);
    result[contract.field("replayed")] = true.into();
    result[contract.field("replay_hint")] =
        format!("This call had already run, so this is its first result. To do it again on purpose, pass a new `{key_argument}`.").into();

    let present = call.reload(&first.records).await?;
    let (mut changed, mut gone) = (Vec::new(), Vec::new());
    for seen in &first.records {
        match present.record(&seen.entity, &seen.handle) {
            Some(record) if record.version == seen.version => {}
            Some(record) => changed.push(record),
            None => gone.push(&seen.handle),
        }
    }
    if !changed.is_empty() || !gone.is_empty() {
        result[contract.field("superseded")] = json!({"current": call.show_all(changed)?, "gone": gone});
    }
    // The result may have been stored by a deployment with another schema.
    call.tool.uphold_result(&result)?;
    Ok(result)
}
