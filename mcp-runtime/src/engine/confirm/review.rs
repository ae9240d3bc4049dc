//! An action as an approver sees it: what was previewed, beside the records as they are now.

use std::sync::Arc;

use mcp_contract::Code;
use serde::Serialize;
use tokio::time::{Instant, timeout_at};

use super::{
    outline::{self, Line, Part},
    staleness,
    viewer::Viewer,
};
use crate::{
    api::{Caller, Result, Seen},
    engine::{Call, Dependencies, Gate, Outline, Tool, call::records},
    store::{self, End, PendingAction},
};

pub struct Review {
    /// As it is after the review, which ends it if it is out of date.
    pub action: PendingAction,
    /// `None` if the viewer may know only its summary.
    pub outline: Option<Outline>,
    /// The records that it acts on, as they are now and as the viewer may see them.
    pub target: Vec<Line>,
    /// Why it is not known whether an open action is out of date.
    pub doubt: Option<Doubt>,
}

#[derive(PartialEq, Serialize)]
#[serde(tag = "is", content = "why", rename_all = "snake_case")]
pub enum Doubt {
    /// Only the server that confirms it can tell, as when this process is another instance, with other data.
    Elsewhere,
    Slow,
    /// An upstream would not show a record.
    Refused(String),
    Failed(String),
}

/// Why a viewer is not shown an action.
pub enum Hidden {
    Always,
    /// Their access to its records could not be checked.
    ForNow(Box<PendingAction>),
}

pub async fn review(
    gate: &Gate,
    viewer: &Viewer,
    mut action: PendingAction,
    deadline: Instant,
) -> Result<Review, Hidden> {
    let (deps, tool) = (&viewer.deps, viewer.tool_of(&action).ok_or(Hidden::Always)?);
    let may_know = viewer.may_know(tool, [Some(&action.person), action.approver.as_ref()]);
    let (is_trusted, is_open) = (viewer.is_trusted(&action, tool), action.is_open(deps.clock.now()));
    let (standing, sight) = tokio::join!(
        within(deadline, deps, tool, async {
            if is_open { standing(deps, gate, &action, tool).await } else { Ok(Ok(None)) }
        }),
        within(deadline, deps, tool, look(viewer, &action, tool, is_trusted)),
    );
    if let (Ok(Some(why)), Ok(ledger)) = (&standing, deps.ledger()) {
        let ended = store::previews::end(ledger, &action, End::OutOfDate, why).await;
        let now = store::previews::by_id(ledger, &action.id).await;
        action = ended.and(now).ok().flatten().ok_or_else(|| Hidden::ForNow(action.into()))?;
    }
    let is_open = action.is_open(deps.clock.now());
    let (outline, target) = match sight {
        Ok(Some((outline, target))) => (Some(outline), target),
        // Whoever asked can load the records, and the viewer cannot.
        Ok(None) | Err(Doubt::Refused(_)) if is_open && standing.is_ok() => return Err(Hidden::Always),
        _ if is_trusted => (Some(Outline::plain(&action, tool)), Vec::new()),
        _ if !is_open && may_know => (None, Vec::new()),
        Err(Doubt::Slow | Doubt::Failed(_)) if is_open => return Err(Hidden::ForNow(action.into())),
        _ => return Err(Hidden::Always),
    };
    Ok(Review { action, outline, target, doubt: standing.err() })
}

async fn within<T>(
    deadline: Instant,
    deps: &Dependencies,
    tool: &Tool,
    work: impl Future<Output = Result<Result<T, Doubt>>>,
) -> Result<T, Doubt> {
    let outcome = timeout_at(deadline, deps.errors.guarded(tool.name(), work)).await.map_err(|_| Doubt::Slow)?;
    outcome.map_err(|refusal| match refusal.code {
        // A loader needs the caller's own credential, which only a confirmation brings.
        Code::Unauthenticated => Doubt::Elsewhere,
        Code::UpstreamRefused | Code::PermissionDenied | Code::AccountNeeded => Doubt::Refused(refusal.message),
        _ => Doubt::Failed(refusal.message),
    })?
}

/// Why the action is out of date, if it is.
async fn standing(
    deps: &Arc<Dependencies>,
    gate: &Gate,
    action: &PendingAction,
    tool: &Arc<Tool>,
) -> Result<Result<Option<String>, Doubt>> {
    let ended = |why: &str| Ok(Ok(Some(why.to_owned())));
    let token = store::tokens::by_id(deps.ledger()?, &action.connection).await?.filter(|it| !it.outside);
    if token.as_ref().is_some_and(|it| it.revoked || it.expires.is_some_and(|end| end <= deps.clock.now())) {
        return ended("Its connection has expired or was revoked.");
    }
    if !staleness::can_tell(deps, action) {
        return Ok(Err(Doubt::Elsewhere));
    }
    match gate.access_of(Caller::new(&action.connection, &action.tenant, &action.person), token.as_ref()).await? {
        Some(requester) => staleness::of(deps, &requester, tool, action).await.map(Ok),
        None => ended("The person who asked no longer has access."),
    }
}

/// The action, and the present state of its target. `None` unless the viewer's loaders find every record that it is about.
async fn look(
    viewer: &Viewer,
    action: &PendingAction,
    tool: &Arc<Tool>,
    is_trusted: bool,
) -> Result<Result<Option<(Outline, Vec<Line>)>, Doubt>> {
    let (deps, guards) = (&viewer.deps, &tool.contract.guards);
    let call = || Call::new(deps.clone(), viewer.access.clone(), tool.clone(), Arc::default());
    // A ledger of an earlier schema did not list an action's records.
    let named = || call().repeating(action).map(|call| call.arguments.handles).unwrap_or_default();
    let mut all = if action.records.is_empty() { named() } else { action.records.clone() };
    all.retain(|(entity, _)| deps.registry.loaders.contains_key(entity));
    let needs_no_record = is_trusted || viewer.may_know(tool, [None, None]) && action.is_open(deps.clock.now());
    if !staleness::can_tell(deps, action) || all.is_empty() && !needs_no_record {
        return Ok(Err(Doubt::Elsewhere));
    }
    let wanted: Vec<_> =
        all.into_iter().map(|(entity, handle)| Seen { entity, handle, version: String::new() }).collect();
    let call = call();
    let scope = records::reload(&call, &wanted).await?;
    if wanted.iter().any(|seen| scope.record(&seen.entity, &seen.handle).is_none()) {
        return Ok(Ok(None));
    }
    let entity =
        guards.target.as_ref().map(|target| &target.entity).or(guards.batch.as_ref().map(|batch| &batch.entity));
    let own = wanted.iter().filter(|seen| Some(&seen.entity) == entity);
    let own = own.filter_map(|seen| scope.record(&seen.entity, &seen.handle));
    let shown = call.show_typed(|| {
        let mut records = own.map(|record| record.presented.to_json()).collect::<Result<Vec<_>, _>>()?;
        Ok(if records.len() == 1 { records.remove(0) } else { records.into() })
    })?;
    let target =
        outline::lines(&shown.json, "", Part::Target, &shown.types, &outline::names(&call, &shown.json).await?);
    Ok(Ok(Some((Outline::named(&call, action, tool).await?, target))))
}
