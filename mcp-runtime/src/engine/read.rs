//! Calls that change nothing.

use mcp_contract::Kind;
use serde_json::{Value, json};

use super::{Call, records, result, template};
use crate::{
    api::{Contents, Messages, Result, Time},
    store::{AuditEntry, DbConnection},
};

pub async fn read(call: &Call) -> Result<Value> {
    let rendered = call.in_time(async {
        let handler = call.tool.handler()?;
        let (mut db, scope) = if handler.uses_database() {
            let mut db = call.snapshot().await?;
            let scope = records::resolve(call, &mut db).await?;
            (db, scope)
        } else {
            (DbConnection::default(), records::resolve_alone(call).await?)
        };
        let answer = handler.run(call.frame(&mut db, &scope), Box::new(())).await?;
        result::render(call, answer, &scope)
    });
    Ok(result::deliver(call, rendered.await?.into_shown()))
}

/// A resource or prompt whose text is in its contract. Handles in the arguments are looked up, as for a handler.
pub async fn written(call: &Call, text: &str) -> Result<Value> {
    call.in_time(records::resolve_alone(call)).await?;
    let text = template::text(text, &call.arguments.values);
    Ok(match call.contract().kind() {
        Kind::Prompt => json!(Messages::new().user(text)),
        _ => json!(Contents::from(text)),
    })
}

/// `list_recent_changes`: what this connection changed, from the audit log.
pub async fn recent_changes(call: &Call) -> Result<Value> {
    let limit = call.arguments.get("limit").and_then(Value::as_i64).unwrap_or_default();
    let changes = call.deps.ledger()?.changes(&call.access.caller.connection, limit).await?;
    let show = |AuditEntry { at, tool, outcome, handles, operation, .. }| {
        let at = call.show(&Time::from(at))?;
        Ok(json!({"at": at, "tool": tool, "outcome": outcome, "handles": handles, "operation": operation}))
    };
    let result = json!({"items": changes.into_iter().map(show).collect::<Result<Value>>()?});
    call.tool.check_output(&result).map(|()| result)
}
