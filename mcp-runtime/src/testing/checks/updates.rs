//! An update changes what it is given, and nothing else.

use mcp_contract::sample::Step;
use serde_json::Value;

use super::checks;
use crate::testing::{
    agent::Agent,
    verdict::{Stop, Verdict, require},
    world::Case,
};

checks! {
    omitted_field_is_kept:
        "An update leaves a field as it is if its argument is left out.",
        "The service saves an absent argument as null or as a default. It must keep the record's value.";
    null_clears_its_field:
        "An update with a null takes away the field's value.",
        "The handler or the service takes a null for an absent argument. `Some(None)` is a null, and `None` is absent.";
}

async fn omitted_field_is_kept(case: &Case) -> Verdict {
    each_field(case, async |agent, name, value| {
        let required = agent.sampler().schema["required"].as_array().cloned().unwrap_or_default();
        if required.contains(&name.into()) {
            return Ok(false);
        }
        // A service may refuse an update that changes nothing, so each other argument is tried beside it too.
        let (mut is_seen, others) = (false, arguments(agent));
        for other in [None].into_iter().chain(others.iter().filter(|other| *other != name).map(Some)) {
            let route = Vec::from_iter(other.cloned().map(Step::Field));
            let Ok(mut sent) = agent.usual_but(other.map(|_| (&route[..], None))).await else { continue };
            sent.as_object_mut().map(|sent| sent.shift_remove(name));
            let answer = agent.carry_out(&sent).await?;
            let now = field(agent, &sent, name).await?;
            require(now == *value, format!("`{name}` was left out, and went from {value} to {now}"), &answer)?;
            is_seen |= answer.outcome() == "ok";
        }
        Ok(is_seen)
    })
    .await
}

async fn null_clears_its_field(case: &Case) -> Verdict {
    each_field(case, async |agent, name, value| {
        let mut sent = agent.usual().await?;
        sent[name] = Value::Null;
        let schema = &agent.sampler().schema["properties"][name];
        if !schema["anyOf"].as_array().is_some_and(|forms| forms.iter().any(|form| form["type"] == "null")) {
            return Ok(false);
        }
        let answer = agent.carry_out(&sent).await?;
        let is_kept = answer.outcome() == "ok" && field(agent, &sent, name).await? == *value;
        require(!is_kept, format!("`{name}` was null, and is still {value}"), &answer)?;
        Ok(answer.outcome() == "ok")
    })
    .await
}

/// Gives a value to each field that has an argument of its name, and then runs `check`, which says whether it saw anything.
async fn each_field(case: &Case, check: impl AsyncFn(&Agent<'_>, &str, &Value) -> Verdict<bool>) -> Verdict {
    let (mut is_seen, first) = (false, case.world().await?);
    let agent = first.agent().await?;
    agent.succeed().await?;
    for name in arguments(&agent) {
        let world = case.world().await?;
        let agent = world.agent().await?;
        let usual = agent.usual().await?;
        let sent = match usual[&name].is_null() {
            true => agent.usual_but(Some((&[Step::Field(name.clone())], None))).await.unwrap_or(usual),
            false => usual,
        };
        agent.carry_out(&sent).await?;
        let value = field(&agent, &sent, &name).await?;
        is_seen |= !value.is_null() && check(&agent, &name, &value).await?;
    }
    let unseen = "no call gives such a field a value; give the tool an example that does";
    if is_seen { Ok(()) } else { Err(Stop::Unsupported(unseen.to_owned())) }
}

/// Those that the spec declares.
fn arguments(agent: &Agent<'_>) -> Vec<String> {
    let target = agent.contract().guards.target.as_ref().map(|target| &target.handle);
    let names = agent.sampler().schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
    names.filter(|name| Some(*name) != target && !agent.is_guards_own(name)).cloned().collect()
}

/// Of the record that these arguments act on.
async fn field(agent: &Agent<'_>, arguments: &Value, name: &str) -> Verdict<Value> {
    Ok(agent.peek(arguments).await?.map(|(record, _)| record[name].clone()).unwrap_or_default())
}
