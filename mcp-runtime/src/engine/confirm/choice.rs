//! The user's own yes or no, given on the approval card or the approval page. It is worth as much as a choice in a form.

use mcp_contract::Kind;

use super::{approval::judge, facts};
use crate::{
    api::Result,
    engine::Dependencies,
    store::{self, AuditEntry, Decider, Decision, PendingAction, Status},
};

/// False if the action is past deciding, or is not for its user to decide. `channel` is for the audit log.
pub async fn record(deps: &Dependencies, action: &PendingAction, is_yes: bool, channel: &str) -> Result<bool> {
    let (tool, now) = (deps.registry.find(Kind::Tool, &action.tool), deps.clock.now());
    let is_theirs = tool.is_some_and(|tool| judge(facts::of_action(action, tool)).needs == Some(Decider::Person));
    if !is_theirs || action.status(now) != Status::AwaitingApproval {
        return Ok(false);
    }
    let decision = if is_yes { Decision::Approve(Decider::Person) } else { Decision::Reject(Decider::Person) };
    let (channel, outcome, person) = (channel.to_owned(), "ok".to_owned(), Some(action.person.clone()));
    let entry =
        AuditEntry { at: now, channel, outcome, person, client: action.client.clone(), ..AuditEntry::default() };
    Ok(store::approvals::decide(deps.ledger()?, action, None, decision, &decision.record(action, entry)).await?)
}
