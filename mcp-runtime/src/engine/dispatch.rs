//! Sends a valid call down the path that its contract sets. The handler has no say in that.

use std::sync::Arc;

use mcp_contract::Effect;
use serde_json::Value;

use super::{
    Call, Runner,
    call::{accounts, refusal, size},
    confirm::{card, history, preview, redeem},
    read, search,
    write::replay,
};
use crate::api::Refusal;

pub async fn run(call: Arc<Call>) -> Result<Value, Refusal> {
    let lease = &call.access.lease;
    let outcome = call.deps.errors.contain(async {
        accounts::require(&call)?;
        // Boxed, or every read would pay for moving the largest of these futures.
        match (&call.tool.runner, &call.contract().text) {
            (Runner::ConfirmAction, _) => Box::pin(redeem::confirm(&call)).await,
            (Runner::ListRecentChanges, _) => Box::pin(call.by_deadline(history::recent_changes(&call))).await,
            (Runner::SearchTools, _) => Box::pin(call.by_deadline(search::search(&call))).await,
            (Runner::Card, _) => Box::pin(call.by_deadline(card::answer(&call))).await,
            (Runner::Caller, _) => Err(search::misuse(&call)),
            _ if call.tool.is_two_step() => Box::pin(lease.bound(call.by_deadline(preview::preview(&call)))).await,
            (_, Some(text)) => Box::pin(read::written(&call, text)).await,
            _ if call.contract().effect == Effect::Read => lease.bound(read::read(&call)).await,
            _ => Box::pin(call.by_deadline(replay::write_once(&call))).await.map(|it| size::fit_write(&call, it)),
        }
    });
    match outcome.await {
        Ok(value) => Ok(value),
        Err(error) => {
            let refusal = Box::pin(async { accounts::with_link(&call, refusal::explain(&call, error).await).await });
            Err(size::fit_error(&call, refusal.await))
        }
    }
}
