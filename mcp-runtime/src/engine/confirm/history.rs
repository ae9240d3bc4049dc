//! `list_recent_changes`: what a connection changed, from the audit log, and what became of its actions.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use mcp_contract::{CONFIRM_ACTION, Effect, Kind};
use serde_json::{Value, json};

use super::staleness;
use crate::{
    api::{Result, Time},
    engine::{Call, call::size},
    store::{self, AuditEntry, End, PendingAction},
};

/// How long it looks for open actions that are out of date, and at how many at once.
const PATIENCE: Duration = Duration::from_secs(2);
const AT_ONCE: usize = 4;

pub async fn recent_changes(call: &Call) -> Result<Value> {
    let limit = call.arguments.get("limit").and_then(Value::as_i64).unwrap_or_default();
    let mut changes = store::audit::changes(call.deps.ledger()?, &call.access.caller.connection, limit).await?;
    // A read with an approval is in the log too.
    changes.retain(|entry| !call.deps.registry.get(&entry.tool).is_ok_and(|tool| tool.contract.effect == Effect::Read));
    let show = |AuditEntry { at, tool, outcome, handles, operation, .. }| {
        let at = call.show(&Time::from(at))?;
        Ok(json!({"at": at, "tool": tool, "outcome": outcome, "handles": handles, "operation": operation}))
    };
    let mut result = json!({"items": changes.into_iter().map(show).collect::<Result<Value>>()?});
    if call.deps.registry.get(CONFIRM_ACTION).is_ok() {
        let actions = actions(call, limit).await?;
        if !actions.is_empty() {
            result["actions"] = actions.iter().map(|action| fate(call, action)).collect();
        }
    }
    size::require_fit(call, &result)?;
    call.tool.check_output(&result).map(|()| result)
}

async fn actions(call: &Call, limit: i64) -> Result<Vec<PendingAction>> {
    let (deps, ledger) = (&call.deps, call.deps.ledger()?);
    let latest = || store::previews::for_approvers(ledger, &call.access.caller.connection, limit);
    let end_if_stale = async |action: PendingAction| {
        let tool = deps.registry.find(Kind::Tool, &action.tool).filter(|tool| call.may_use(tool.name()))?;
        let why = staleness::of(deps, &call.access, tool, &action).await.ok()??;
        store::previews::end(ledger, &action, End::OutOfDate, &why).await.ok()
    };
    let mut open = latest().await?;
    open.retain(|action| action.is_open(call.now) && staleness::can_tell(deps, action));
    let checks: Vec<_> = open.into_iter().map(end_if_stale).collect();
    tokio::time::timeout(PATIENCE, stream::iter(checks).buffer_unordered(AT_ONCE).count()).await.ok();
    Ok(latest().await?)
}

fn fate(call: &Call, action: &PendingAction) -> Value {
    let mut fate = json!({"pending_action": action.id, "tool": action.tool, "status": action.status(call.now)});
    if !action.summary.is_empty() && call.may_use(&action.tool) {
        fate["summary"] = action.summary.as_str().into();
    }
    if let Some(reason) = action.explanation() {
        fate["reason"] = reason.into();
    }
    fate
}
