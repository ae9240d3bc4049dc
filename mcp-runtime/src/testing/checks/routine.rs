//! The calls that run with no person.

use std::time::Duration;

use mcp_contract::{
    routine::{Conditions, Cost, passes},
    schema,
};
use serde_json::{Value, json};

use super::{RUNTIME, checks, require_refused};
use crate::{
    store::{self, PendingAction, Spending},
    testing::{
        Answer,
        agent::{Agent, sound},
        bounds,
        verdict::{Stop, Verdict, require},
        world::Case,
    },
};

checks! {
    routine_ends_at_its_bounds:
        "A call at a bound of `when` runs with no person, and one just past it waits for a yes.",
        RUNTIME;
    routine_ends_with_its_budget:
        "A call that fills the budget runs with no person, and one past it waits for a yes, until the time has passed.",
        RUNTIME;
}

const NO_ROUTINE_CALL: &str = "no routine call could be made up; make the tool's first example a routine one";

async fn routine_ends_at_its_bounds(case: &Case) -> Verdict {
    let first = case.world().await?;
    let rule = first.contract().guards.routine.as_ref().ok_or("the tool has no `routine`")?;
    let (input, mut has_tried) = (first.contract().tool.input_schema.to_value(), false);
    for conditions in &rule.when {
        let others = on_arguments(conditions).flat_map(|(pointer, condition)| {
            bounds::around(condition, field(&input, pointer)).into_iter().map(move |value| Some((pointer, value)))
        });
        for change in [None].into_iter().chain(others) {
            let world = case.world().await?;
            let agent = world.agent().await?;
            let Some((mut arguments, ..)) = routine_call(&agent, conditions).await? else { break };
            change.iter().for_each(|(pointer, value)| set(&mut arguments, pointer, value));
            let preview = agent.call(&arguments).await;
            // The schema or the service may well refuse a value that the rule says nothing against.
            if !preview.is_preview() {
                continue;
            }
            let action = latest(&agent, &preview).await?;
            let fits = |it: &Conditions| on_arguments(it).all(|(at, it)| passes(it, value(&action.arguments, at)));
            if !rule.when.iter().any(fits) {
                require_refused(&world, "approval_required", agent.client.confirm(&preview)).await?;
            } else if action.routine.is_some() {
                let answer = agent.client.confirm(&preview).await;
                require(answer.outcome() != "approval_required", "a routine call waits for a yes", &answer)?;
                has_tried = true;
            } else {
                // Only the budget, the target or the preview can stand against it.
                let looks_further = rule.budget.is_some() || on_arguments(conditions).count() < conditions.len();
                require(looks_further || !fits(conditions), "a call within the bounds is not routine", &preview)?;
            }
        }
    }
    if has_tried { Ok(()) } else { Err(Stop::Unsupported(NO_ROUTINE_CALL.to_owned())) }
}

async fn routine_ends_with_its_budget(case: &Case) -> Verdict {
    let first = case.world().await?;
    let rule = first.contract().guards.routine.as_ref().ok_or("the tool has no `routine`")?;
    let limits = rule.budget.as_ref().map_or(0, |budget| budget.calls.iter().len() + budget.total.len());
    let conditions = rule.when.first().cloned().unwrap_or_default();
    for (limit, excess) in (0..limits).flat_map(|limit| [(limit, 0), (limit, 1)]) {
        let world = case.world().await?;
        let (agent, ledger) = (world.agent().await?, world.server.0.engine.deps.ledger()?);
        let unsupported = || Stop::Unsupported(NO_ROUTINE_CALL.to_owned());
        let (arguments, preview, own) = routine_call(&agent, &conditions).await?.ok_or_else(unsupported)?;
        let cost = own.costs[limit].clone();
        let earlier = Cost { amount: cost.limit - cost.amount + excess, limit: i64::MAX, ..cost };
        let (tenant, per) = (latest(&agent, &preview).await?.tenant, Duration::from_millis(own.per_ms as u64));
        store::budgets::use_up(ledger, &tenant, &Spending { costs: vec![earlier], ..own }).await.map_err(|it| it.0)?;
        if excess == 0 {
            sound(agent.client.confirm(&preview).await)?;
            continue;
        }
        require_refused(&world, "approval_required", agent.client.confirm(&preview)).await?;
        world.kit.clock.advance(per);
        let later = agent.call(&arguments).await;
        require(
            !later.is_preview() || latest(&agent, &later).await?.routine.is_some(),
            "the budget stays spent",
            &later,
        )?;
    }
    Ok(())
}

/// The usual call, with each argument that `conditions` refuse replaced. `None` if that is not routine.
async fn routine_call(agent: &Agent<'_>, conditions: &Conditions) -> Verdict<Option<(Value, Answer, Spending)>> {
    let (input, mut arguments) = (agent.sampler().schema, agent.usual().await?);
    for (pointer, condition) in on_arguments(conditions) {
        let (field, usual) = (field(input, pointer), value(&arguments, pointer).clone());
        let is_valid =
            |value: &Value| value.is_null() || schema::validator(field.clone()).map_or(true, |it| it.is_valid(value));
        let mut candidates = [usual].into_iter().chain(bounds::around(condition, field));
        let Some(fitting) = candidates.find(|value| passes(condition, value) && is_valid(value)) else {
            return Ok(None);
        };
        set(&mut arguments, pointer, &fitting);
    }
    let preview = agent.call(&arguments).await;
    if !preview.is_preview() {
        return Ok(None);
    }
    Ok(latest(agent, &preview).await?.routine.map(|spending| (arguments, preview, spending)))
}

async fn latest(agent: &Agent<'_>, preview: &Answer) -> Verdict<PendingAction> {
    let (deps, token) = (&agent.world.server.0.engine.deps, preview["confirm_token"].as_str().unwrap_or_default());
    let open = store::previews::open(deps.ledger()?, None, None).await.map_err(|error| error.0)?;
    let connection = open.first().map(|action| action.connection.as_str()).unwrap_or_default();
    let found = store::previews::by_token(deps.ledger()?, &deps.digest(&[token]), connection).await;
    Ok(found.map_err(|error| error.0)?.ok_or("the preview is not in the ledger")?)
}

fn on_arguments(conditions: &Conditions) -> impl Iterator<Item = (&str, &Value)> {
    conditions.iter().filter_map(|(pointer, condition)| Some((pointer.strip_prefix("/arguments")?, condition)))
}

fn value<'a>(arguments: &'a Value, pointer: &str) -> &'a Value {
    arguments.pointer(pointer).unwrap_or_default()
}

fn field<'a>(input: &'a Value, pointer: &str) -> &'a Value {
    let field = value(input, &pointer.replace('/', "/properties/"));
    field["anyOf"].get(0).unwrap_or(field)
}

/// A null leaves the argument out.
fn set(arguments: &mut Value, pointer: &str, value: &Value) {
    let (parent, name) = pointer.rsplit_once('/').unwrap_or_default();
    if !parent.is_empty() && arguments.pointer(parent).is_none() {
        set(arguments, parent, &json!({}));
    }
    let name = name.replace("~1", "/").replace("~0", "~");
    if let Some(Value::Object(fields)) = arguments.pointer_mut(parent) {
        _ = if value.is_null() { fields.shift_remove(&name) } else { fields.insert(name, value.clone()) };
    }
}
