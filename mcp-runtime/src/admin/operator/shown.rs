//! What an operator reads holds text that a model or a client chose. Its hidden characters are spelt out.

use mcp_contract::text::{visible, visible_lines};
use serde_json::Value;

use crate::store::{AuditEntry, PendingAction};

pub fn action(action: PendingAction) -> PendingAction {
    let [tenant, person] = [&action.tenant, &action.person].map(|text| visible(text));
    let [client, approver] = [&action.client, &action.approver].map(|text| text.as_deref().map(visible));
    let (summary, content) = (visible_lines(&action.summary), value(action.content));
    PendingAction { summary, content, tenant, person, client, approver, ..action }
}

pub(crate) fn entry(mut entry: AuditEntry) -> AuditEntry {
    let AuditEntry { connection, tenant, person, client, reason, actor, approver, summary, target, handles, .. } =
        &mut entry;
    let optional = [connection, tenant, person, client, reason, actor, approver, summary, target];
    optional.into_iter().flatten().chain(handles).for_each(|text| *text = visible(text));
    entry
}

fn value(content: Value) -> Value {
    match content {
        Value::String(text) => visible_lines(&text).into(),
        Value::Array(items) => items.into_iter().map(value).collect(),
        // Backslashes are doubled, so that no key becomes equal to another and hides it.
        Value::Object(fields) => {
            fields.into_iter().map(|(name, field)| (visible(&name.replace('\\', r"\\")), value(field))).collect()
        }
        other => other,
    }
}
