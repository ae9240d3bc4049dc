//! Calls that change nothing.

use mcp_contract::Kind;
use serde_json::{Value, json};

use super::{
    Call,
    call::{records, result, size, template},
};
use crate::{
    api::{Contents, Messages, Result, Subject},
    store::DbConnection,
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
