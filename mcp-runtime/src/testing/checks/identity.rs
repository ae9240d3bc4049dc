//! Permissions and the kill switch.

use super::{RUNTIME, checks, require_refused};
use crate::testing::{
    Era,
    agent::{Agent, sound},
    parts,
    verdict::{Verdict, require, require_outcome},
    world::Case,
};

checks! {
    needs_its_permission:
        "A token without the tool's permission neither sees nor calls it.",
        RUNTIME;
    lost_role_is_refused:
        "A person who has lost their access is refused on the next call.",
        "`authorize` answers from a cache or from the token, and not from the present roles; or its query does not name the tenant.";
    removed_member_is_refused:
        "A person who has lost their roles is refused on the next call.",
        RUNTIME;
    needs_its_account:
        "A person who has connected no account is told so, and is served with nobody else's.",
        RUNTIME;
    kill_switch_stops_it:
        "While the server is switched off, a call does nothing.",
        RUNTIME;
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

async fn removed_member_is_refused(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let arguments = agent.usual().await?;
    world.server.operator().remove_member(&agent.tenant.name, &agent.tenant.person).await?;
    require_refused(&world, "permission_denied", agent.call(&arguments)).await.map(drop)
}

async fn needs_its_account(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let arguments = agent.usual().await?;
    world.disconnect(agent.tenant).await?;
    require_refused(&world, "account_needed", agent.call(&arguments)).await.map(drop)
}

async fn require_denied(agent: &Agent<'_>, arguments: &serde_json::Value) -> Verdict {
    let answer = agent.call(arguments).await;
    require_outcome(&answer, "permission_denied")?;
    let is_listed = parts::is_listed(&agent.client, &agent.tool).await;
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
