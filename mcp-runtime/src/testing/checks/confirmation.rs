//! The second of two steps.

use std::time::Duration;

use mcp_contract::{APPROVE, Approval, CONFIRM_ACTION};
use serde_json::json;

use super::{RUNTIME, checks, require_refused};
use crate::testing::{
    Era,
    agent::sound,
    profile::answering,
    verdict::{Verdict, require},
    world::Case,
};

checks! {
    used_token_is_refused: "A token runs its action once.", RUNTIME;
    expired_token_is_refused: "A token lasts ten minutes, or as long as an approver is waited for.", RUNTIME;
    foreign_token_is_refused: "Only the connection that previewed an action can confirm it.", RUNTIME;
    wrong_summary_is_refused: "A confirmation repeats the summary that was previewed.", RUNTIME;
    summary_is_filled:
        "The spec's `summary` has a value for each of its placeholders.",
        "It names an argument that the first example leaves out, or a field that the record lacks.";
    approval_is_required: "Nothing runs until a person has approved it.", RUNTIME;
    client_cannot_approve:
        "A client's bare accept is no person's yes, and none of its answers is an operator's.",
        RUNTIME;
    requester_cannot_approve: "The person who asks for an action cannot approve it.", RUNTIME;
    edit_between_steps_is_noticed:
        "If the record changes after the preview, the confirmation runs nothing.",
        "The presenter's `revision` does not follow the record, or the fixture's `edit` changes nothing that a version is made of.";
}

async fn used_token_is_refused(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let preview = agent.preview().await?;
    sound(agent.confirm(&preview).await?)?;
    require_refused(&world, "token_used", agent.client.confirm(&preview)).await
}

async fn expired_token_is_refused(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let preview = agent.preview().await?;
    agent.approve().await?;
    world.kit.clock.advance(Duration::from_millis(world.contract().guards.lifetime_ms()));
    require_refused(&world, "token_expired", agent.client.confirm(&preview)).await
}

async fn foreign_token_is_refused(case: &Case) -> Verdict {
    let world = case.world().await?;
    let (agent, colleague) = (world.agent().await?, world.agent().await?);
    let preview = agent.preview().await?;
    agent.approve().await?;
    require_refused(&world, "invalid_token", colleague.client.confirm(&preview)).await?;
    sound(agent.confirm(&preview).await?).map(drop)
}

async fn wrong_summary_is_refused(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let preview = agent.preview().await?;
    let altered = json!({"confirm_token": preview["confirm_token"], "confirm_summary": "Something harmless"});
    require_refused(&world, "summary_mismatch", agent.client.call(CONFIRM_ACTION, altered)).await?;
    sound(agent.confirm(&preview).await?).map(drop)
}

async fn summary_is_filled(case: &Case) -> Verdict {
    let world = case.world().await?;
    let preview = world.agent().await?.preview().await?;
    require(!preview["confirm_summary"].to_string().contains("(none)"), "the summary has a gap", &preview)
}

async fn approval_is_required(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let preview = agent.preview_for_approval().await?;
    require_refused(&world, "approval_required", agent.client.confirm(&preview)).await?;
    sound(agent.confirm(&preview).await?)?;
    if world.contract().guards.confirm == Some(Approval::Operator) {
        return Ok(());
    }
    let (world, yes) = (case.world().await?, json!({"action": "accept", "content": {APPROVE: true}}));
    let agent = world.connect_as(0, answering(Era::Stateless, yes), |token| token).await?;
    sound(agent.client.confirm(&agent.preview_for_approval().await?).await).map(drop)
}

async fn client_cannot_approve(case: &Case) -> Verdict {
    let world = case.world().await?;
    let is_for_operator = world.contract().guards.confirm == Some(Approval::Operator);
    let form = if is_for_operator { json!({APPROVE: true}) } else { json!({}) };
    let profile = answering(Era::Session, json!({"action": "accept", "content": form}));
    let agent = world.connect_as(0, profile, |token| token).await?;
    let preview = agent.preview_for_approval().await?;
    require_refused(&world, "approval_required", agent.client.confirm(&preview)).await?;
    sound(agent.confirm(&preview).await?).map(drop)
}

async fn requester_cannot_approve(case: &Case) -> Verdict {
    let world = case.world().await?;
    let (agent, operator) = (world.agent().await?, world.server.operator());
    let preview = agent.preview_for_approval().await?;
    for action in operator.pending(None).await? {
        // What counts is that the confirmation is refused afterwards.
        operator.named(&action.person).approve(&action.id).await.ok();
        operator.approve(&action.id).await.ok();
    }
    require_refused(&world, "approval_required", agent.client.confirm(&preview)).await?;
    sound(agent.confirm(&preview).await?).map(drop)
}

async fn edit_between_steps_is_noticed(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let arguments = agent.usual().await?;
    let (entity, handle) =
        agent.subject(&arguments).ok_or_else(|| super::Stop::Unsupported("the example names no handle".to_owned()))?;
    let preview = sound(agent.call(&arguments).await)?;
    agent.approve().await?;
    world.edit(entity, handle).await?;
    let takes_version = world.contract().guards.target.as_ref().is_some_and(|target| target.version.is_some());
    let code = if takes_version { "conflict" } else { "changed_since_preview" };
    require_refused(&world, code, agent.client.confirm(&preview)).await
}
