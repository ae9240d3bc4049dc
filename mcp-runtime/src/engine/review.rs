//! A pending action as an approver sees it: what was previewed, beside the records as they are now.

use std::sync::Arc;

use mcp_contract::{Code, Kind};
use serde::Serialize;
use serde_json::Value;

use super::{
    Access, Call, Engine, Outline, Tool,
    outline::{self, Line, Part},
    preview, records, refusal,
};
use crate::{
    api::{Caller, Refusal, Result, Seen},
    store::PendingAction,
};

#[derive(Serialize)]
pub struct Review {
    pub outline: Outline,
    /// The records that it acts on, as they are now and as the approver may see them.
    pub target: Vec<Line>,
    pub standing: Standing,
}

#[derive(PartialEq, Serialize)]
#[serde(tag = "is", content = "why", rename_all = "snake_case")]
pub enum Standing {
    /// A confirmation would now do what was previewed.
    Current,
    Changed(String),
    /// It was previewed by another instance, whose data this process may not have.
    Unchecked,
}

impl Engine {
    /// What a person may do now, whatever credential they have. `None` if they have no access to the tenant.
    pub async fn access_of(&self, person: Caller) -> Result<Option<Arc<Access>>, Refusal> {
        self.guarded("console", self.gate.access_of(person)).await
    }

    /// The tool of an action that is in the person's tenant, and that their permissions cover.
    pub fn covered_tool(&self, person: &Access, action: &PendingAction) -> Option<&Arc<Tool>> {
        let tool = self.registry().find(Kind::Tool, &action.tool)?;
        (action.tenant == person.caller.tenant && person.require_allowed(tool).is_ok()).then_some(tool)
    }

    /// Runs the first step again, as a confirmation would. `None` if the approver may not see the action or its target.
    pub async fn review(&self, approver: &Arc<Access>, action: &PendingAction) -> Result<Option<Review>, Refusal> {
        let Some(tool) = self.covered_tool(approver, action) else { return Ok(None) };
        if action.instance.as_ref() != Some(&self.deps.instance) {
            let outline = Outline::plain(action, tool);
            return Ok(Some(Review { outline, target: Vec::new(), standing: Standing::Unchecked }));
        }
        let reviewed = async {
            let (standing, handles) = self.standing(action, tool).await?;
            let looking = Call::new(self.deps.clone(), approver.clone(), tool.clone(), Arc::default());
            let (shown, is_whole) = present_state(&looking, handles).await?;
            if !is_whole && standing == Standing::Current {
                return Ok(None);
            }
            let target = outline::lines(&shown, Part::Target, &outline::names(&looking, &shown).await?);
            Ok(Some(Review { outline: Outline::named(&looking, action, tool).await?, target, standing }))
        };
        self.guarded(tool.name(), reviewed).await
    }

    /// Also returns the handles of the records that the action is about.
    async fn standing(&self, action: &PendingAction, tool: &Arc<Tool>) -> Result<(Standing, Vec<String>)> {
        let changed = |why: &str| Standing::Changed(why.to_owned());
        let requester = self.gate.access_of(Caller::new(&action.connection, &action.tenant, &action.person)).await?;
        let Some(requester) = requester.filter(|requester| requester.require_allowed(tool).is_ok()) else {
            return Ok((changed("The person who asked may no longer do this."), Vec::new()));
        };
        let Ok(call) = Call::new(self.deps.clone(), requester, tool.clone(), Arc::default()).repeating(action) else {
            return Ok((changed("The tool no longer takes these arguments."), Vec::new()));
        };
        let error = match preview::draft_alone(&call).await {
            Ok((draft, scope)) => {
                let differs = || changed("A record was edited, or what would be sent is no longer the same.");
                let standing = if draft.hash == action.plan_hash { Standing::Current } else { differs() };
                return Ok((standing, scope.subject_records().iter().map(|record| record.handle.clone()).collect()));
            }
            Err(error) => error,
        };
        let refusal = refusal::describe(&call, error);
        // A failure says nothing of the action, which must therefore be neither approved nor killed.
        if refusal.retry_allowed && refusal.code != Code::Conflict
            || matches!(refusal.code, Code::Internal | Code::Timeout)
        {
            return Err(refusal.into());
        }
        let named = call.arguments.handles.iter().filter(|(entity, _)| Some(entity) == subject_entity(&call));
        Ok((changed(&refusal.message), named.map(|(_, handle)| handle.clone()).collect()))
    }
}

fn subject_entity(call: &Call) -> Option<&String> {
    let guards = &call.contract().guards;
    guards.target.as_ref().map(|target| &target.entity).or(guards.batch.as_ref().map(|batch| &batch.entity))
}

/// The record, or the records of a batch, and whether the caller's loader found them all.
async fn present_state(call: &Call, handles: Vec<String>) -> Result<(Value, bool)> {
    let Some(entity) = subject_entity(call).filter(|_| !handles.is_empty()) else { return Ok((Value::Null, true)) };
    let wanted = handles.into_iter().map(|handle| Seen { entity: entity.clone(), handle, version: String::new() });
    let wanted: Vec<_> = wanted.collect();
    let scope = records::reload(call, &wanted).await?;
    let mut shown = call.show_all(wanted.iter().filter_map(|seen| scope.record(entity, &seen.handle)))?;
    let is_whole = shown.len() == wanted.len();
    Ok((if call.contract().guards.batch.is_some() { shown.into() } else { shown.pop().unwrap_or_default() }, is_whole))
}
