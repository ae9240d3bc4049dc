//! Gathers what [`judge`](super::approval::judge) needs to know of a tool, an action and a client.

use super::approval::Facts;
use crate::{
    api::{Capability, Result},
    engine::{Call, Tool},
    store::{self, ApprovalState, PendingAction},
};

pub fn of_tool(tool: &Tool) -> Facts {
    Facts { contract: tool.contract.guards.confirm, ..Facts::default() }
}

pub fn of_action(action: &PendingAction, tool: &Tool) -> Facts {
    Facts {
        waits_for: action.needs,
        is_routine: action.routine.is_some(),
        is_declined: action.is_declined(),
        approved_by: action.decided_by.filter(|_| action.approval == ApprovalState::Given),
        is_self_approved: !may_approve(action.approver.as_deref(), action, tool),
        ..of_tool(tool)
    }
}

pub async fn with_client(facts: Facts, call: &Call) -> Result<Facts> {
    let is_unattended = is_unattended(call).await?;
    Ok(Facts { can_ask: call.dialogue.client.offers(Capability::Elicitation), is_unattended, ..facts })
}

pub async fn is_unattended(call: &Call) -> Result<bool> {
    let (deps, connection) = (&call.deps, &call.access.caller.connection);
    Ok(deps.is_unattended || store::approvals::is_unattended(deps.ledger()?, connection).await?)
}

/// Whether the action has a yes that is enough for its tool as that is now.
#[cfg(feature = "console")]
pub fn is_approved(action: &PendingAction, tool: &Tool) -> bool {
    use super::approval::{Route, judge};
    matches!(judge(of_action(action, tool)).route, Route::Given(_))
}

/// Where a tool needs a second person, an approver without a name could be the first.
pub fn may_approve(approver: Option<&str>, action: &PendingAction, tool: &Tool) -> bool {
    let fold = |name: &str| name.trim().to_lowercase();
    !tool.contract.guards.second_person || approver.is_some_and(|approver| fold(approver) != fold(&action.person))
}
