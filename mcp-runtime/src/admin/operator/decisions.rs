//! An operator's yes or no to a pending action.

use mcp_contract::{Kind, text::visible};

use super::{Operator, shown};
use crate::{
    base::ServerError,
    engine::may_approve,
    store::{self, AuditEntry, Decider, Decision, PendingAction},
};

/// A reason is read by a model, in every answer about its action.
pub(crate) const MAX_REASON_LENGTH: usize = 500;

impl Operator<'_> {
    /// The previews that can still be confirmed, oldest first. Hidden characters in them are spelt out.
    pub async fn pending(self, tenant: Option<&str>) -> Result<Vec<PendingAction>, ServerError> {
        let open = store::previews::open(self.engine.deps.ledger()?, tenant, None).await?;
        Ok(open.into_iter().map(shown::action).collect())
    }

    /// An operator's yes to this one preview, which is enough for any `approval`. Its connection must still confirm it.
    ///
    /// If the tool has `self_approval: false`, the operator must be [`named`](Self::named), and not be who asked.
    pub async fn approve(self, action: &str) -> Result<(), ServerError> {
        let action = self.open_action(action).await?;
        let tool = self.engine.deps.registry.find(Kind::Tool, &action.tool);
        if tool.is_some_and(|tool| !may_approve(self.name, &action, tool)) {
            let (tool, person) = (&action.tool, visible(&action.person));
            return Err(ServerError(format!("{tool} needs a named approver other than `{person}`, who asked for it")));
        }
        self.decide(&action, Decision::Approve(Decider::Operator)).await
    }

    /// An operator's no. From now on the same call needs a person's yes, however often it is previewed.
    pub async fn reject(self, action: &str) -> Result<(), ServerError> {
        self.decide(&self.open_action(action).await?, Decision::Reject(Decider::Operator)).await
    }

    async fn open_action(self, id: &str) -> Result<PendingAction, ServerError> {
        store::previews::by_id(self.engine.deps.ledger()?, id).await?.ok_or_else(gone)
    }

    async fn decide(self, action: &PendingAction, decision: Decision) -> Result<(), ServerError> {
        if self.reason.is_some_and(|reason| reason.chars().count() > MAX_REASON_LENGTH) {
            return Err(ServerError(format!("a reason is at most {MAX_REASON_LENGTH} characters")));
        }
        let (ledger, entry) = (self.engine.deps.ledger()?, self.entry("pending"));
        let entry = decision.record(action, AuditEntry { person: entry.actor.clone(), ..entry });
        let decided = self.announcing(&entry, store::approvals::decide(ledger, action, None, decision, &entry)).await?;
        decided.then_some(()).ok_or_else(gone)
    }
}

pub(crate) fn gone() -> ServerError {
    ServerError("no such action is pending; `pending list` shows the ids of those that are".to_owned())
}
