//! `list_recent_changes`: what this connection changed, from the audit log.

use serde_json::{Value, json};

use super::Call;
use crate::{Result, Time, ledger::audit, operator::AuditEntry};

pub(super) async fn list(call: &Call) -> Result<Value> {
    let limit = call.arguments.get("limit").and_then(Value::as_i64).unwrap_or_default();
    let changes =
        audit::changes(&mut call.server.ledger()?.session().await?, &call.access.caller.connection, limit).await?;
    let show = |change: AuditEntry| {
        let AuditEntry { at, tool, outcome, handles, operation, .. } = change;
        Ok(
            json!({"at": call.show(&Time::from(at))?, "tool": tool, "outcome": outcome, "handles": handles, "operation": operation}),
        )
    };
    let result = json!({"items": changes.into_iter().map(show).collect::<Result<Value>>()?});
    call.tool.uphold_output(&result).map(|()| result)
}
