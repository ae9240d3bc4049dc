//! Whether a call is routine: at its preview, and again at its confirmation.

use mcp_contract::routine::Routine;
use serde_json::{Value, json};

use super::{approval::judge, facts};
use crate::{
    api::{Result, Scope},
    base::digest,
    engine::{Call, Tool, call::refusal::in_progress},
    store::{self, ApprovalState, PendingAction, Spending},
};

/// What the call would spend, or why it is not routine. `None` if its tool has no rule.
pub async fn assess(call: &Call, scope: &Scope, content: &Value) -> Result<Option<Result<Spending, String>>> {
    let Some(rule) = &call.contract().guards.routine else { return Ok(None) };
    let mut target = call.show_all(scope.subject_records())?;
    // A record that was not loaded has no field that could fit.
    target.resize(scope.subject_handles().len().max(target.len()), Value::Null);
    let costs = match rule.assess(&json!({"arguments": call.arguments.values, "preview": content, "target": target})) {
        Ok(costs) => costs,
        Err(why) => return Ok(Some(Err(why))),
    };
    let per_ms = rule.budget.as_ref().map_or(0, |budget| budget.per_ms);
    let spending = Spending { tool: call.tool.name().to_owned(), rule: hash(rule), per_ms, costs };
    let excess = store::budgets::excess(call.deps.ledger()?, &call.access.caller.tenant, &spending).await?;
    Ok(Some(excess.map_or(Ok(spending), Err)))
}

/// Since the preview, the spec may have changed, and other calls may have used the budget up. The values that the rule
/// looked at have not changed, or the confirmation is refused for that.
pub async fn recheck(confirmation: &Call, mut action: PendingAction, tool: &Tool) -> Result<PendingAction> {
    let ledger = confirmation.deps.ledger()?;
    let Some(spending) = action.routine.take().filter(|_| action.approval == ApprovalState::Optional) else {
        return Ok(action);
    };
    let why = match &tool.contract.guards.routine {
        Some(rule) if hash(rule) == spending.rule => store::budgets::excess(ledger, &action.tenant, &spending).await?,
        _ => Some("the rule has changed since the preview".to_owned()),
    };
    let Some(why) = why else { return Ok(PendingAction { routine: Some(spending), ..action }) };
    let Some(needs) = judge(facts::of_tool(tool)).needs else { return Ok(action) };
    if !store::approvals::end_routine(ledger, &action, needs, &why).await? {
        return Err(in_progress());
    }
    Ok(PendingAction { approval: ApprovalState::Required, needs: Some(needs), not_routine: Some(why), ..action })
}

fn hash(rule: &Routine) -> String {
    digest::of(&[&digest::canonical(json!(rule))])
}
