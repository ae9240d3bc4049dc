//! Calls that change nothing.

use mcp_contract::{CONFIRM_ACTION, Effect, Kind};
use serde_json::{Value, json};

use super::{
    Call,
    call::{records, result, size, template},
};
use crate::{
    api::{Contents, Messages, Result, Subject, Time},
    store::{self, AuditEntry, DbConnection, PendingAction, Status},
};

pub async fn read(call: &Call) -> Result<Value> {
    let read = call.in_time(async {
        let handler = call.tool.handler()?;
        let (mut db, mut scope) = if handler.uses_database() {
            let mut db = call.snapshot().await?;
            let scope = records::resolve(call, &mut db).await?;
            (db, scope)
        } else {
            (DbConnection::default(), records::resolve_alone(call).await?)
        };
        // Only the handler can make the cursor of a shorter page, so a page that is too large is read again.
        loop {
            let answer = handler.run(call.frame(&mut db, &scope), Box::new(())).await?;
            let result = result::deliver(call, result::render(call, answer, &scope)?.into_shown());
            let Some((size, most)) = size::excess(call, &result) else { return Ok(result) };
            let shown = result[call.contract().field("items")].as_array().map(Vec::len);
            let ratio = size as f64 / most as f64;
            let is_shrunk =
                if let Subject::Page(page) = &mut scope.subject { page.shrink(shown, ratio) } else { false };
            if !is_shrunk {
                return Err(size::too_large(call, &result, (size, most)));
            }
        }
    });
    read.await
}

/// A resource or prompt whose text is in its contract. Handles in the arguments are looked up, as for a handler.
pub async fn written(call: &Call, text: &str) -> Result<Value> {
    call.in_time(records::resolve_alone(call)).await?;
    let text = template::text(text, &call.arguments.values.clone().into());
    Ok(match call.contract().kind() {
        Kind::Prompt => json!(Messages::new().user(text)),
        _ => json!(Contents::from(text)),
    })
}

/// `list_recent_changes`: what this connection changed, from the audit log.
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
        let actions =
            store::previews::for_approvers(call.deps.ledger()?, &call.access.caller.connection, limit).await?;
        if !actions.is_empty() {
            result["actions"] = actions.iter().map(|action| fate(call, action)).collect();
        }
    }
    size::require_fit(call, &result)?;
    call.tool.check_output(&result).map(|()| result)
}

fn fate(call: &Call, action: &PendingAction) -> Value {
    let status = action.status(call.now);
    let mut fate = json!({"pending_action": action.id, "tool": action.tool, "status": status});
    if !action.summary.is_empty() && call.may_use(&action.tool) {
        fate["summary"] = action.summary.as_str().into();
    }
    if let Some(reason) = action.reason.as_deref().filter(|_| status == Status::Rejected) {
        fate["reason"] = reason.into();
    }
    fate
}
