//! A silent write runs once, however often it is sent.

use std::sync::Arc;

use mcp_contract::Code;
use serde_json::{Value, json};

use super::{
    Call, heartbeat, records,
    refusal::{in_progress, outcome_unknown},
    result::deliver,
    write::{Attempt, MAX_ATTEMPTS, Write},
};
use crate::{
    api::{Refusal, Result, Seen},
    base::{DAY, MINUTE, digest},
    store::{Claim, Operation, RunState},
};

const WINDOW: i64 = 10 * MINUTE;

/// What makes two calls the same.
struct CallIdentity<'a> {
    fingerprint: String,
    /// The name of the key's argument; `None` for an `idempotent` tool, which always runs.
    key_argument: Option<&'a str>,
    key: Option<String>,
}

pub(super) async fn write_once(call: &Arc<Call>) -> Result<Value> {
    let key_argument = call.contract().guards.replay.as_ref().map(|replay| replay.key.as_str());
    let key = key_argument.and_then(|argument| call.arguments.text(argument));
    let key = key.map(|key| digest::of(&["key", &call.access.caller.connection, call.tool.name(), key]));
    let same = CallIdentity { fingerprint: call.fingerprint(), key_argument, key };
    for _ in 0..MAX_ATTEMPTS {
        if let Some(replay) = same.earlier_answer(call).await? {
            return Ok(replay);
        }
        match same.write(call).attempt().await? {
            Attempt::Ran(result) => return result.map(|result| deliver(call, result)),
            Attempt::Stopped(error) => return same.earlier_answer(call).await?.ok_or(error),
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
        let claim = Claim { id, name, tenant, fingerprint, key, preview: None, kept_for };
        Write { call: call.clone(), claim, previewed: None }
    }

    /// The answer, if the same call has run or is running.
    async fn earlier_answer(&self, call: &Call) -> Result<Option<Value>> {
        let Some(key_argument) = self.key_argument else { return Ok(None) };
        let ledger = call.deps.ledger()?;
        let earlier = match &self.key {
            Some(key) => ledger.holder(key).await?,
            None => ledger.last_run(&self.fingerprint, WINDOW).await?,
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
            RunState::Done => replay(call, earlier, key_argument).await.map(Some),
            RunState::Running => Err(in_progress()),
            RunState::Overdue | RunState::Unknown => Err(outcome_unknown(call, &earlier.name, &earlier.outcome).into()),
        }
    }
}

async fn replay(call: &Call, first: Operation, key_argument: &str) -> Result<Value> {
    let contract = call.contract();
    let mut result = deliver(call, first.outcome);
    result[contract.field("replayed")] = true.into();
    result[contract.field("replay_hint")] =
        format!("This call had already run, so this is its first result. To do it again on purpose, pass a new `{key_argument}`.").into();

    let shown = serde_json::from_value::<Option<Vec<Seen>>>(first.records)?.unwrap_or_default();
    let present = records::reload(call, &shown).await?;
    let (mut changed, mut gone) = (Vec::new(), Vec::new());
    for seen in &shown {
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
    call.tool.check_result(&result)?;
    Ok(result)
}
