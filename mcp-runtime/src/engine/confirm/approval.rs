//! Whose yes does an action need, and has it been given? Nothing here reads the ledger or asks anybody.

#![allow(missing_docs, reason = "hidden from the documentation")]

use mcp_contract::Approval;

use crate::store::Decider;

/// All that the answer depends on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// The tool's `approval` as it is now, which may be stricter than it was at the preview.
    pub contract: Option<Approval>,
    /// Whose yes the action waits for already, since its preview or since a question was asked.
    pub waits_for: Option<Decider>,
    /// The most trusted of those who have rejected the same call.
    pub rejected_by: Option<Decider>,
    /// Whether the call fits its tool's `routine`, and the budget has room for it.
    pub is_routine: bool,
    /// Whether the client has declined the question about this very action.
    pub is_declined: bool,
    pub approved_by: Option<Decider>,
    /// Whether the tool needs a second person, and the yes may be that of the first.
    pub is_self_approved: bool,
    /// Whether the client can show a form.
    pub can_ask: bool,
    /// Whether an operator has said that nobody attends the client.
    pub is_unattended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// `None` if the confirm token is enough.
    pub needs: Option<Decider>,
    pub route: Route,
}

/// How the action gets its yes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// It has one that is enough.
    Given(Decider),
    /// A rule of the spec stands in for a yes.
    Routine,
    /// It runs on its token.
    Unasked,
    /// The client is asked, for an answer that is worth this much.
    Question(Decider),
    /// It waits for someone outside the client.
    Approver,
}

pub fn judge(facts: Facts) -> Verdict {
    if facts.is_routine && (facts.rejected_by, facts.waits_for, facts.approved_by) == (None, None, None) {
        return Verdict { needs: None, route: Route::Routine };
    }
    let by_contract = match facts.contract {
        Some(Approval::Operator) => Some(Decider::Operator),
        Some(Approval::Human) => Some(Decider::Person),
        Some(Approval::Confirm) | None => None,
    };
    // After a no, the same call needs a yes. But an operator's no does not take the matter out of the person's hands.
    let after_a_no = facts.rejected_by.min(Some(Decider::Person));
    let needs = by_contract.max(after_a_no).max(facts.waits_for);
    let is_asked = facts.can_ask && !facts.is_unattended && !facts.is_declined;
    let route = match (facts.approved_by, needs) {
        (Some(by), _) if Some(by) >= needs && !facts.is_self_approved => Route::Given(by),
        (Some(_), _) | (None, Some(Decider::Operator)) => Route::Approver,
        (None, _) if is_asked => Route::Question(needs.unwrap_or(Decider::Client)),
        (None, None) => Route::Unasked,
        (None, Some(Decider::Client)) if facts.is_unattended => Route::Unasked,
        (None, Some(_)) => Route::Approver,
    };
    Verdict { needs, route }
}
