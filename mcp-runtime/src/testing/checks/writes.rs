//! Replays, duplicates, versions, counts and the audit log.

use mcp_contract::sample::Step;
use serde_json::Value;

use super::{RUNTIME, checks, require_refused, require_unchanged};
use crate::api::stored_form;
use crate::testing::{
    agent::{Agent, sound},
    verdict::{Stop, Verdict, require, require_outcome},
    world::Case,
};

checks! {
    retry_is_replayed:
        "The same call again runs nothing, and returns the first result.",
        "A loader or presenter has a side effect, or fails on the record as it now is.";
    duplicate_is_refused:
        "A second create with the same key is refused, and names the first.",
        "The service does not look for the key, or its error is not turned into `Error::duplicate`.";
    separate_creates_a_second:
        "With `separate` and a reason, a duplicate is created.",
        "The handler does not pass `separate` on to the service.";
    same_key_in_another_tenant_is_no_duplicate:
        "Tenants do not meet each other's keys.",
        "The duplicate query, or a unique index, leaves out the tenant.";
    stale_version_conflicts:
        "An update with the version from before someone's edit gets `conflict`, and changes nothing.",
        "The presenter's `revision` does not follow the record, or the fixture's `edit` changes nothing that a version is made of.";
    version_follows_a_change:
        "An update that changes a record changes its version.",
        "The service does not raise the revision as it saves.";
    wrong_count_changes_nothing:
        "A filter that matches another number than expected changes nothing.",
        "The filter's handler writes, or gives other matches each time that it runs.";
    is_audited_once:
        "A write leaves one row in the audit log.",
        RUNTIME;
}

async fn retry_is_replayed(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let (arguments, _) = agent.succeed().await?;
    let (before, again) = (world.effects().await?, agent.call(&arguments).await);
    require(again[world.contract().field("replayed")] == true, "the second answer is no replay", &again)?;
    require_unchanged(&before, &world.effects().await?, "the replay had an effect", &again)
}

/// Creates a record, and returns arguments that would create it again and are no replay.
async fn create_once(agent: &Agent<'_>) -> Verdict<Value> {
    let (mut arguments, _) = agent.succeed().await?;
    if let Some(replay) = &agent.world.contract().guards.replay {
        arguments[&replay.key] = "a second call".into();
    }
    Ok(arguments)
}

async fn duplicate_is_refused(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let again = create_once(&agent).await?;
    let (before, answer) = (world.effects().await?, agent.carry_out(&again).await?);
    require_outcome(&answer, "duplicate")?;
    require_unchanged(&before, &world.effects().await?, "the refused call had an effect", &answer)
}

async fn separate_creates_a_second(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let (separate, reason) = world.contract().guards.separate().ok_or("the tool has no key")?;
    let mut again = create_once(&agent).await?;
    (again[separate], again[reason]) = (true.into(), "The user wants two.".into());
    require_outcome(&agent.carry_out(&again).await?, "ok")
}

async fn same_key_in_another_tenant_is_no_duplicate(case: &Case) -> Verdict {
    let world = case.world().await?;
    let stranger = world.stranger().await?;
    world.agent().await?.succeed().await?;
    require_outcome(&stranger.carry_out(&stranger.usual().await?).await?, "ok")
}

async fn stale_version_conflicts(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let stale = agent.usual().await?;
    let (entity, handle) = agent.subject(&stale).ok_or("the tool has no target")?;
    world.edit(entity, handle).await?;
    require_refused(&world, "conflict", agent.call(&stale)).await?;
    agent.succeed().await.map(drop)
}

async fn version_follows_a_change(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let (mut has_changed, sampler) = (false, agent.sampler());
    let is_target = |name: &str| world.contract().guards.target.as_ref().is_some_and(|target| target.handle == name);
    let mut places = sampler.places();
    places.retain(|place| {
        place.route.len() == 1 && !is_target(place.argument()) && !agent.is_guards_own(place.argument())
    });
    // An update's arguments are mostly optional, so the usual call may change nothing.
    let others =
        places.iter().flat_map(|place| rivals(place.schema).into_iter().map(|value| Some((&place.route, value))));
    for way in [None].into_iter().chain(others) {
        let arguments = match agent.usual_but(way.as_ref().map(|(route, value)| (&route[..], value.as_ref()))).await {
            Err(Stop::Unsupported(_)) if way.is_some() => continue,
            arguments => arguments?,
        };
        let (before, answer) = (agent.peek(&arguments).await?, agent.carry_out(&arguments).await?);
        let answer = if way.is_none() { sound(answer)? } else { answer };
        if let Some((before, after)) =
            before.zip(agent.peek(&arguments).await?).filter(|(before, after)| before != after)
        {
            // The end of a version follows the fields, and would hide a revision that stands still.
            require(stored_form(&before.1) != stored_form(&after.1), "the revision has not changed", &answer)?;
            has_changed = true;
        }
    }
    let unseen = "no call changes anything that is shown; give the tool an example that does";
    if has_changed { Ok(()) } else { Err(Stop::Unsupported(unseen.to_owned())) }
}

/// Values of which a record cannot already have all. `None` is one that is made up.
fn rivals(schema: &Value) -> Vec<Option<Value>> {
    match schema["enum"].as_array() {
        Some(values) => values.iter().take(2).cloned().map(Some).collect(),
        None if schema["type"] == "boolean" => vec![Some(true.into()), Some(false.into())],
        None => vec![None],
    }
}

async fn wrong_count_changes_nothing(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let filter = world.contract().guards.filter().ok_or("the tool has no filter")?;
    let mut arguments = agent.usual_but(Some((&[Step::Field(filter.fields[0].clone())], None))).await?;
    // The most that it may be is wrong for any fixture of a usual size.
    arguments[&filter.count] = agent.sampler().schema["properties"][&filter.count]["maximum"].clone();
    let (before, answer) = (world.effects().await?, agent.call(&arguments).await);
    if answer.outcome() == "ok" {
        return Err(Stop::Unsupported("the fixture has exactly as many matches as a batch can hold".to_owned()));
    }
    require_outcome(&answer, "count_mismatch")?;
    require_unchanged(&before, &world.effects().await?, "the refused call had an effect", &answer)?;
    let count = &answer["error"]["details"]["count"];
    if count.as_u64().is_some_and(|count| (1..arguments[&filter.count].as_u64().unwrap_or_default()).contains(&count)) {
        arguments[&filter.count] = count.clone();
        sound(agent.call(&arguments).await)?;
    }
    Ok(())
}

async fn is_audited_once(case: &Case) -> Verdict {
    let world = case.world().await?;
    let (_, answer) = world.agent().await?.succeed().await?;
    let entries = world.server.operator().audit(None, u32::MAX).await?;
    let rows: Vec<_> =
        entries.iter().filter(|entry| entry.channel == "mcp").map(|entry| (&*entry.tool, &*entry.outcome)).collect();
    require(rows == [(case.tool, "ok")], format!("the audit log has {rows:?}"), &answer)
}
