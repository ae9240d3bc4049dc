//! A pending action as an approver sees it: what was previewed, beside the records as they are now.

use std::sync::Arc;

use mcp_contract::{Code, Kind, Mark, Source, Upstream};
use serde::Serialize;
use serde_json::{Value, json};

use super::outline::{self, Line, Part};
use crate::{
    api::{Caller, Capability, Client, Result, Scope, Seen, Shown},
    engine::{
        Access, Call, Dependencies, Gate, Outline, Tool,
        call::{draft::draft_alone, records, refusal},
    },
    store::PendingAction,
};

#[derive(Serialize)]
pub struct Review {
    /// `None` while it is not known whether the approver may see it.
    pub outline: Option<Outline>,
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
    /// Only the server that confirms it can tell, as when this process is another instance, with other data.
    Unchecked,
    /// The check failed, which says nothing of the action. It must be neither approved nor ended.
    Failed(String),
}

/// The tool of an action that is in the person's tenant, and that their permissions cover.
pub fn covered_tool<'a>(deps: &'a Dependencies, person: &Access, action: &PendingAction) -> Option<&'a Arc<Tool>> {
    let tool = deps.registry.find(Kind::Tool, &action.tool)?;
    (action.tenant == person.caller.tenant && person.require_allowed(tool).is_ok()).then_some(tool)
}

/// Whether someone may see an action and decide on it without a check of their access to its records: whoever asked, or
/// whom the spec names.
pub fn is_vouched_for(deps: &Dependencies, person: &str, action: &PendingAction, tool: &Tool) -> bool {
    let is_named = |upstream: &Upstream| upstream.approvers.iter().any(|name| name == person || name == "*");
    action.person == person || upstream(deps, tool).is_some_and(is_named)
}

/// Whether an upstream decides what each person may see of the tool's data, and the server has no way to ask it for an approver.
pub fn is_beyond_checking(deps: &Dependencies, tool: &Tool) -> bool {
    let (contract, Some(upstream)) = (&tool.contract, upstream(deps, tool)) else { return false };
    let names_person = |part: Value| part.to_string().contains("{caller.person}");
    let is_loaded = contract.guards.target.as_ref().is_some_and(|it| deps.registry.loaders.contains_key(&it.entity));
    match upstream.auth.as_ref().map(|auth| &auth.source) {
        // That needs the approver's own access token, which the console does not have.
        Some(Source::TokenExchange(_)) => true,
        Some(Source::App) => !is_loaded,
        _ if names_person(json!(upstream)) => !is_loaded,
        _ => names_person(json!([contract.http, contract.forward])),
    }
}

fn upstream<'a>(deps: &'a Dependencies, tool: &Tool) -> Option<&'a Upstream> {
    let (http, forward) = (tool.contract.http.as_ref(), tool.contract.forward.as_ref());
    deps.registry.manifest.upstreams.get(http.map(|it| &it.upstream).or(forward.map(|it| &it.upstream))?)
}

/// Runs the first step again, as a confirmation would. `None` if the approver may not see the action or its records, or if
/// that cannot be checked and they are not `is_trusted`.
pub async fn review(
    deps: &Arc<Dependencies>,
    gate: &Gate,
    approver: &Arc<Access>,
    action: &PendingAction,
    is_trusted: bool,
) -> Option<Review> {
    let tool = covered_tool(deps, approver, action)?;
    let unchecked = || {
        let review =
            Review { outline: Some(Outline::plain(action, tool)), target: Vec::new(), standing: Standing::Unchecked };
        // Without a record or a personal credential, the tool's permission is all that there is to check.
        let names_records = tool.contract.guards.values.values().any(|mark| matches!(mark, Mark::Handle(_)));
        (is_trusted || !names_records).then_some(review)
    };
    if action.instance != deps.instance || !deps.is_own_account(action.account.as_deref()) {
        return unchecked();
    }
    let reviewed = async {
        let (standing, records) = standing(deps, gate, action, tool).await?;
        let looking = Call::new(deps.clone(), approver.clone(), tool.clone(), Arc::default());
        let Some(shown) = present_state(&looking, &records).await? else { return Ok(None) };
        let target =
            outline::lines(&shown.json, "", Part::Target, &shown.types, &outline::names(&looking, &shown.json).await?);
        Ok(Some(Review { outline: Some(Outline::named(&looking, action, tool).await?), target, standing }))
    };
    deps.errors.guarded(tool.name(), reviewed).await.unwrap_or_else(|refusal| match refusal.code {
        // A loader needs the caller's own credential, which only a confirmation brings.
        Code::Unauthenticated => unchecked(),
        Code::UpstreamRefused | Code::PermissionDenied if !is_trusted => None,
        _ => {
            let outline = is_trusted.then(|| Outline::plain(action, tool));
            Some(Review { outline, target: Vec::new(), standing: Standing::Failed(refusal.message) })
        }
    })
}

/// Also returns the records that the action is about, of those that the person who asked can find now.
async fn standing(
    deps: &Arc<Dependencies>,
    gate: &Gate,
    action: &PendingAction,
    tool: &Arc<Tool>,
) -> Result<(Standing, Vec<Seen>)> {
    let changed = |why: &str| Standing::Changed(why.to_owned());
    let requester = gate.access_of(Caller::new(&action.connection, &action.tenant, &action.person)).await?;
    let Some(requester) = requester.filter(|requester| requester.require_allowed(tool).is_ok()) else {
        return Ok((changed("The person who asked may no longer do this."), Vec::new()));
    };
    let mut outcome = (Standing::Current, Vec::new());
    // A first step may depend on whether its client can be asked, and a preview does not record that.
    for capabilities in [vec![], vec![Capability::Elicitation]] {
        let client = Arc::new(Client { capabilities, ..Client::default() });
        let Ok(call) = Call::new(deps.clone(), requester.clone(), tool.clone(), client).repeating(action) else {
            return Ok((changed("The tool no longer takes these arguments."), Vec::new()));
        };
        outcome = match draft_alone(&call).await {
            Ok((draft, scope)) if draft.is_as_previewed(&action.plan_hash) => {
                return Ok((Standing::Current, found(&scope)));
            }
            Ok((_, scope)) => {
                (changed("A record was edited, or what would be sent is no longer the same."), found(&scope))
            }
            Err(error) => {
                let refusal = refusal::describe(&call, error);
                if refusal.retry_allowed
                    || matches!(refusal.code, Code::Internal | Code::Timeout | Code::Unauthenticated)
                {
                    return Err(refusal.into());
                }
                let named = call.arguments.handles.iter().map(|(entity, handle)| unversioned(entity, handle));
                (changed(&refusal.message), found(&records::reload(&call, &named.collect::<Vec<_>>()).await?))
            }
        };
        if tool.contract.asks.is_empty() {
            break;
        }
    }
    Ok(outcome)
}

fn unversioned(entity: &str, handle: &str) -> Seen {
    Seen { entity: entity.to_owned(), handle: handle.to_owned(), version: String::new() }
}

fn found(scope: &Scope) -> Vec<Seen> {
    let all =
        scope.records.iter().flat_map(|(entity, records)| records.keys().map(|handle| unversioned(entity, handle)));
    let mut all: Vec<_> = all.collect();
    all.sort_by(|a, b| a.handle.cmp(&b.handle));
    all
}

/// The records of the tool's own entity among the `wanted`. `None` unless the caller's loaders find every one.
async fn present_state(call: &Call, wanted: &[Seen]) -> Result<Option<Shown>> {
    let (scope, guards) = (records::reload(call, wanted).await?, &call.contract().guards);
    if wanted.iter().any(|seen| scope.record(&seen.entity, &seen.handle).is_none()) {
        return Ok(None);
    }
    let entity =
        guards.target.as_ref().map(|target| &target.entity).or(guards.batch.as_ref().map(|batch| &batch.entity));
    let own = wanted.iter().filter(|seen| Some(&seen.entity) == entity);
    let own = own.filter_map(|seen| scope.record(&seen.entity, &seen.handle));
    let shown = call.show_typed(|| {
        let mut records = own.map(|record| record.presented.to_json()).collect::<Result<Vec<_>, _>>()?;
        Ok(if records.len() == 1 { records.remove(0) } else { records.into() })
    });
    shown.map(Some)
}
