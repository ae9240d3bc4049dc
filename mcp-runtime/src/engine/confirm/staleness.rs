//! Whether an open action is out of date: whether its confirmation would no longer do what was previewed.

use std::sync::Arc;

use mcp_contract::Code;

use crate::{
    api::{Capability, Client, Refusal, Result},
    engine::{
        Access, Call, Dependencies, Tool,
        call::{draft::draft_alone, refusal},
    },
    store::PendingAction,
};

pub const CHANGED: &str = "A record was edited, or what would be sent is no longer the same.";

/// Only a process with the same data and credentials can run the action's first step.
pub fn can_tell(deps: &Dependencies, action: &PendingAction) -> bool {
    action.instance == deps.instance && action.account.as_ref().is_none_or(|account| account.starts_with(&deps.account))
}

/// Runs the first step again as the `requester`, and says why the action is out of date. An error says nothing of the action.
pub async fn of(
    deps: &Arc<Dependencies>,
    requester: &Arc<Access>,
    tool: &Arc<Tool>,
    action: &PendingAction,
) -> Result<Option<String>> {
    if requester.require_allowed(tool).is_err() {
        return Ok(Some("Its connection, or the person who asked, may no longer do this.".to_owned()));
    }
    if can_tell(deps, action) && !deps.is_own_account(action.account.as_deref(), tool, &requester.accounts) {
        return Ok(Some("The person who asked has changed or removed their account.".to_owned()));
    }
    let mut why = CHANGED.to_owned();
    // A first step may depend on whether its client can be asked, and a preview does not record that.
    for capabilities in [vec![Capability::Elicitation, Capability::Sampling, Capability::Roots], vec![]] {
        let client = Arc::new(Client { capabilities, ..Client::default() });
        let Ok(call) = Call::new(deps.clone(), requester.clone(), tool.clone(), client).repeating(action) else {
            return Ok(Some("The tool no longer takes these arguments.".to_owned()));
        };
        match draft_alone(&call).await.map_err(|error| refusal::describe(&call, error)) {
            Ok((draft, _)) if draft.is_as_previewed(&action.plan_hash) => return Ok(None),
            Ok(_) => {}
            Err(refusal) if matches!(refusal.code, Code::InputRequired | Code::CapabilityMissing) => {}
            Err(refusal) if may_pass(&refusal) => return Err(refusal.into()),
            Err(refusal) => why = refusal.message,
        }
        if tool.contract.asks.is_empty() && tool.contract.uses.is_empty() {
            break;
        }
    }
    Ok(Some(why))
}

/// Whether a first step's failure may be one of the moment, or of a credential.
pub fn may_pass(refusal: &Refusal) -> bool {
    use Code::{AccountNeeded, Internal, Timeout, Unauthenticated, UpstreamFailed, UpstreamRefused};
    refusal.retry_allowed
        || matches!(
            refusal.code,
            AccountNeeded | Internal | Timeout | Unauthenticated | UpstreamFailed | UpstreamRefused
        )
}
