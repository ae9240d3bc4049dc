//! A silent write runs once, however often it is sent.

use std::sync::Arc;

use mcp_contract::{Code, Effect, RESULT_OMITTED};
use serde_json::{Value, json};

use super::{
    attempt::{Attempt, MAX_ATTEMPTS, Write},
    heartbeat,
};
use crate::{
    api::{Refusal, Result, Seen},
    base::{DAY, MINUTE},
    engine::{
        Call,
        call::{
            records,
            refusal::{in_progress, outcome_unknown},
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

/// What the ledger knows of the same call.
enum Earlier {
    Nothing,
    Replay(Value),
    /// The run with this id is done, but the same connection has since deleted what it made, or may have.
    Deleted(String),
}

pub async fn write_once(call: &Arc<Call>) -> Result<Value> {
    let key_argument = call.contract().guards.replay.as_ref().map(|replay| replay.key.as_str());
    let key = key_argument.and_then(|argument| call.arguments.text(argument));
    let key = key.map(|key| call.deps.digest(&["key", &call.access.caller.connection, call.tool.name(), key]));
    let same = CallIdentity { fingerprint: call.fingerprint(), key_argument, key };
    for _ in 0..MAX_ATTEMPTS {
        let replaces = match same.earlier(call).await? {
            Earlier::Replay(replay) => return Ok(replay),
            Earlier::Deleted(id) => Some(id),
            Earlier::Nothing => None,
        };
        match same.write(call, replaces).attempt().await? {
            Attempt::Ran(result) => return result.map(|result| deliver(call, result)),
            Attempt::Stopped(error) => {
                let Earlier::Replay(replay) = same.earlier(call).await? else { return Err(error) };
                return Ok(replay);
            }
            Attempt::Beaten => {}
        }
    }
    Err(in_progress())
}

impl CallIdentity<'_> {
    fn write(&self, call: &Arc<Call>, replaces: Option<String>) -> Write {
        let id = call.deps.clock.operation_id();
        let (name, key, kept_for) = match (&self.key, self.key_argument) {
            (Some(key), _) => (format!("op_{}", &key[..32]), Some(key.clone()), DAY),
            (None, Some(_)) => (id.clone(), Some(self.fingerprint.clone()), WINDOW),
            (None, None) => (id.clone(), None, 0),
        };
        let (tenant, fingerprint) = (call.access.caller.tenant.clone(), self.fingerprint.clone());
        let claim = Claim { id, name, tenant, fingerprint, key, preview: None, replaces, kept_for, spending: None };
        Write { call: call.clone(), claim, confirmed: None }
    }

    /// Fails if the same call is running, or if its outcome is unknown.
    async fn earlier(&self, call: &Call) -> Result<Earlier> {
        let Some(key_argument) = self.key_argument else { return Ok(Earlier::Nothing) };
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
        let Some(earlier) = earlier else { return Ok(Earlier::Nothing) };
        match earlier.state {
            RunState::Done => self.replay(call, earlier, key_argument).await,
            RunState::Running => Err(in_progress()),
            RunState::Overdue | RunState::Unknown => Err(outcome_unknown(call, &earlier.name, &earlier.outcome).into()),
        }
    }

    async fn replay(&self, call: &Call, first: Operation, key_argument: &str) -> Result<Earlier> {
        let contract = call.contract();
        let shown = serde_json::from_value::<Option<Vec<Seen>>>(first.records)?.unwrap_or_default();
        let present = records::reload(call, &shown).await?;
        let (mut changed, mut gone) = (Vec::new(), Vec::new());
        for seen in &shown {
            match present.record(&seen.entity, &seen.handle) {
                Some(record) if record.is_at(&seen.version) => {}
                Some(record) => changed.push(record),
                None => gone.push(seen),
            }
        }
        // If the result shows no record, nothing tells whether a later delete has removed what the call made.
        let created = contract.guards.create.as_ref().map(|create| &create.entity);
        let may_be_gone = shown.is_empty() || gone.iter().any(|seen| Some(&seen.entity) == created);
        let warning = match if may_be_gone { later_delete(call, &first.id).await? } else { None } {
            // A key says that this is the very same call, and not a wish for another.
            Some(_) if self.key.is_none() => return Ok(Earlier::Deleted(first.id)),
            Some(tool) => format!(" {tool} has run since, and may have deleted what it made."),
            None => String::new(),
        };

        let mut result = deliver(call, first.outcome);
        let again = format!("To do it again on purpose, pass a new `{key_argument}`.");
        result[contract.field("replayed")] = true.into();
        result[contract.field("replay_hint")] =
            format!("This call had already run, so this is its first result.{warning} {again}").into();
        if !changed.is_empty() || !gone.is_empty() {
            let gone: Vec<_> = gone.iter().map(|seen| &seen.handle).collect();
            result[contract.field("superseded")] = json!({"current": call.show_all(changed)?, "gone": gone});
        }
        // The result may have been stored by a deployment with another schema.
        if result.get(RESULT_OMITTED).is_none() {
            call.tool.check_result(&result)?;
        }
        Ok(Earlier::Replay(result))
    }
}

/// A `delete` tool that the caller's connection has carried out since the run `id`.
async fn later_delete(call: &Call, id: &str) -> Result<Option<String>> {
    let tools = store::audit::tools_since(call.deps.ledger()?, &call.access.caller.connection, id).await?;
    let deletes = |name: &String| call.deps.registry.get(name).is_ok_and(|tool| tool.contract.effect == Effect::Delete);
    Ok(tools.into_iter().find(deletes))
}
