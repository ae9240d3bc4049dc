//! Tenants, permissions and the kill switch.

use mcp_contract::Mark;
use serde_json::json;

use super::{RUNTIME, checks, require_refused, require_unchanged, strings};
use crate::testing::{
    Era,
    fixture::Tenant,
    runner::{Case, Stop, Verdict, require, require_outcome},
    world::{Agent, sound},
};

checks! {
    foreign_handles_are_not_found:
        "Another tenant's handle gives `not_found`, wherever it stands.",
        "The entity's loader does not filter by the actor's tenant; or it has no fields, and the service does not check.";
    shows_no_foreign_record:
        "No answer holds a record of another tenant.",
        "A list, search or filter query does not filter by the actor's tenant, at least with these arguments.";
    needs_its_permission:
        "A token without the tool's permission neither sees nor calls it.",
        RUNTIME;
    lost_role_is_refused:
        "A person who has lost their access is refused on the next call.",
        "`authorize` answers from a cache or from the token, and not from the present roles.";
    kill_switch_stops_it:
        "While the server is switched off, a call does nothing.",
        RUNTIME;
}

async fn foreign_handles_are_not_found(case: &Case) -> Verdict {
    let world = case.world().await?;
    let (agent, other) = (world.agent().await?, world.tenant(1)?);
    let (sampler, before) = (agent.sampler(), world.effects().await?);
    for place in sampler.places() {
        let Some(Mark::Handle(entity)) = sampler.mark(&place) else { continue };
        let foreign =
            other.handles.records.get(entity.as_str()).into_iter().flatten().find(|handle| !owns(agent.tenant, handle));
        let foreign = foreign
            .ok_or_else(|| Stop::lacks(format_args!("`records::<{entity}>` that only its second tenant has")))?;
        let answer = agent.carry_out(&agent.usual_but(Some((&place.route, Some(&json!(foreign))))).await?).await?;
        let finding = format!("{foreign} of `{}`, in `{}`, got `{}`", other.name, place.argument(), answer.outcome());
        // A batch under `own` storage tells each item's outcome.
        let is_refused = answer.outcome() == "not_found" || strings(&answer).contains(&("code", "not_found"));
        require(is_refused, finding, &answer)?;
        if answer.outcome() != "ok" {
            require_unchanged(&before, &world.effects().await?, "the refused call had an effect", &answer)?;
        }
    }
    agent.succeed().await.map(drop)
}

fn owns(tenant: &Tenant, handle: &str) -> bool {
    tenant.handles.records.values().flatten().chain(tenant.handles.aliases.values()).any(|own| own == handle)
}

async fn shows_no_foreign_record(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agents = [world.agent().await?, world.stranger().await?];
    if agents.iter().any(|agent| agent.tenant.handles.records.is_empty()) {
        return Err(Stop::lacks("`records` in both of two tenants"));
    }
    // Both ways, since a query that forgets the tenant may well find the first tenant's record first.
    for (agent, other) in [(&agents[0], agents[1].tenant), (&agents[1], agents[0].tenant)] {
        for answer in &agent.tour().await? {
            let foreign = strings(answer).into_iter().find(|(_, text)| owns(other, text) && !owns(agent.tenant, text));
            if let Some((_, handle)) = foreign {
                let finding = format!("`{}` was shown {handle} of `{}`", agent.tenant.name, other.name);
                return Err(Stop::broken(finding, answer));
            }
        }
    }
    Ok(())
}

async fn needs_its_permission(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let granted =
        world.server.operator().connections(None).await?.into_iter().flat_map(|connection| connection.permissions);
    let others: Vec<_> =
        granted.filter(|permission| Some(permission) != world.contract().permission.as_ref()).collect();
    let arguments = agent.usual().await?;
    require_denied(&world.connect(0, Era::Session, |token| token.permissions(others)).await?, &arguments).await?;
    sound(agent.call(&arguments).await).map(drop)
}

async fn lost_role_is_refused(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let arguments = agent.usual().await?;
    let first = sound(agent.call(&arguments).await)?;
    world.take_role(agent.tenant).await?;
    if world.contract().guards.confirm.is_some() {
        require_outcome(&agent.confirm(&first).await?, "permission_denied")?;
    }
    require_denied(&agent, &arguments).await
}

async fn require_denied(agent: &Agent<'_>, arguments: &serde_json::Value) -> Verdict {
    let answer = agent.call(arguments).await;
    require_outcome(&answer, "permission_denied")?;
    let is_listed = agent.client.tools().await.iter().any(|tool| tool["name"] == agent.world.tool.name());
    require(!is_listed, "the tool is still listed", &answer)
}

async fn kill_switch_stops_it(case: &Case) -> Verdict {
    let world = case.world().await?;
    let (agent, operator) = (world.agent().await?, world.server.operator());
    let arguments = agent.usual().await?;
    operator.switch_off(None, None).await?;
    require_refused(&world, "unavailable", agent.call(&arguments)).await?;
    operator.switch_on(None, None).await?;
    sound(agent.call(&arguments).await).map(drop)
}
