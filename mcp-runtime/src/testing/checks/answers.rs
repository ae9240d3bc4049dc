//! Examples, the form of answers, validation and paging.

use mcp_contract::{
    Code, Kind, Mark, RESULT_OMITTED,
    sample::{Place, Sampler},
    schema,
};
use serde_json::{Value, json};

use super::{RUNTIME, checks};
use crate::{
    Effect,
    engine::UNPRESENTABLE,
    testing::{
        Answer, Era,
        agent::{Agent, sound},
        bounds::{self, Probe},
        verdict::{Stop, Verdict, require, require_outcome},
        world::Case,
    },
};

const TENANT_LIKE: &[&str] = &["tenant", "tenant_id", "workspace_id", "organization_id", "account_id", "user_id"];

checks! {
    made_up_arguments_succeed:
        "A call that fits the schema succeeds.",
        "The service needs more than the schema says, so give the tool `examples`; or the handler fails.";
    example_succeeds:
        "Each of the spec's examples succeeds, with the result that it states.",
        "The handler fails, the example is out of date, or a first step gives another plan each time that it runs.";
    example_is_refused:
        "An example that states an error gets it, and the call that the error suggests works.",
        "The service lacks the check, `explain` does not map its error, or the fixture has no `alias` for the example's record.";
    answers_fit_the_schema:
        "Results, previews and errors fit `outputSchema`, and their text is the same JSON.",
        "The handler or a presenter returns a value that the spec's constraints refuse.";
    results_fit_their_limit:
        "The fixture's results are within `max_result_bytes`, so none is refused or left out.",
        "The tool returns too much. Page it with `lists`, cut its texts with `maxLength`, or raise the limit.";
    constraints_hold_at_their_bounds:
        "A value at a constraint's bound is taken, and one just past it is refused.",
        "The service or a column takes less than the spec promises, or counts bytes where the spec counts characters. If it is right to refuse this value, `waive` the test in the spec.";
    unknown_arguments_are_refused:
        "No argument that the spec does not declare reaches the handler, least of all a tenant.",
        RUNTIME;
    pages_hold_each_record_once:
        "Paging through a list gives each of its records once.",
        "The query's order is not unique, or is not that of the cursor's key; or it does not start after the cursor; or it fetches `page.limit()` records and not `page.fetch()`.";
}

async fn made_up_arguments_succeed(case: &Case) -> Verdict {
    for &era in Era::ALL {
        let world = case.world().await?;
        let agent = world.connect(0, era, |token| token).await?;
        let answer = agent.carry_out(&agent.usual().await?).await?;
        if world.contract().kind() == Kind::Tool { require_outcome(&answer, "ok") } else { sound(answer).map(drop) }?;
    }
    Ok(())
}

async fn example_succeeds(case: &Case) -> Verdict {
    for &era in Era::ALL {
        let world = case.world().await?;
        let (agent, example) = (world.connect(0, era, |token| token).await?, &world.contract().examples[case.example]);
        let answer = agent.carry_out(&agent.complete(&json!(example.arguments), None).await?).await?;
        require_outcome(&answer, "ok")?;
        if let Some(expected) = &example.result {
            let finding = format!("the result does not include {expected}");
            require(includes(&agent, agent.result(&answer), expected), finding, &answer)?;
        }
    }
    Ok(())
}

fn includes(agent: &Agent<'_>, found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, field)| includes(agent, &found[name], field))
        }
        (Value::Array(found), Value::Array(items)) => {
            found.len() == items.len() && found.iter().zip(items).all(|(found, item)| includes(agent, found, item))
        }
        (Value::Number(found), Value::Number(expected)) => found.as_f64() == expected.as_f64(),
        (Value::String(found), Value::String(alias)) => {
            found == agent.tenant.handles.aliases.get(alias).unwrap_or(alias)
        }
        _ => found == expected,
    }
}

async fn example_is_refused(case: &Case) -> Verdict {
    for &era in Era::ALL {
        let world = case.world().await?;
        let (agent, example) = (world.connect(0, era, |token| token).await?, &world.contract().examples[case.example]);
        let answer = agent.carry_out(&agent.complete(&json!(example.arguments), None).await?).await?;
        require_outcome(&answer, example.error.as_deref().unwrap_or_default())?;
        if world.contract().kind() == Kind::Tool {
            check_form(&agent, &answer)?;
        }
        let Some(next) = answer["error"].get("next_step") else { continue };
        // The hint may name arguments for the caller to add.
        let tool = world.registry().get(next["tool"].as_str().unwrap_or_default())?;
        let schema = tool.contract.tool.input_schema.to_value();
        let arguments =
            Sampler::new(&schema, &tool.contract.guards, &agent.tenant.handles).arguments(&next["arguments"], None);
        let followed = agent.client.call(tool.name(), arguments.map_err(Stop::unsampled)?).await;
        require_outcome(&followed, "ok")
            .map_err(|stop| stop.because("The error's `next`, or the fields that fill it, are wrong."))?;
    }
    Ok(())
}

async fn answers_fit_the_schema(case: &Case) -> Verdict {
    for &era in Era::ALL {
        let world = case.world().await?;
        let agent = world.connect(0, era, |token| token).await?;
        for answer in agent.tour().await?.iter().chain([&agent.call(&json!({"no such argument": 1})).await]) {
            let finding = "the server failed, or left out what broke the result's schema";
            require(answer.outcome() != "internal" && !has_misfit(&agent, answer), finding, answer)?;
            check_form(&agent, answer)?;
        }
    }
    Ok(())
}

/// The runtime spares the caller such a fault, but it is still the handler's or the spec's.
fn has_misfit(agent: &Agent<'_>, answer: &Answer) -> bool {
    let (result, contract) = (agent.result(answer), agent.contract());
    let mut gaps = result[contract.field("left_out")].as_array().into_iter().flatten();
    gaps.any(|gap| gap["kind"] == "misfit")
        || result[RESULT_OMITTED].as_str().is_some_and(|it| it.contains(UNPRESENTABLE))
}

async fn results_fit_their_limit(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let too_large = |answer: &Answer| {
        answer.outcome() == Code::ResultTooLarge.as_str() || agent.result(answer).get(RESULT_OMITTED).is_some()
    };
    for answer in &agent.steps(&agent.usual().await?).await? {
        require(!too_large(answer), "the result is too large", answer)?;
        sound(answer.clone())?;
    }
    Ok(())
}

fn check_form(agent: &Agent<'_>, answer: &Answer) -> Verdict {
    let (registry, called) = (agent.world.registry(), answer.request["params"]["name"].as_str().unwrap_or_default());
    let tool = registry
        .called_through(called, agent.tool.name())
        .filter(|_| registry.manifest.search)
        .map_or_else(|| registry.get(called), Ok)?;
    if let Err(fault) = schema::validator(json!(tool.contract.tool.output_schema))?.validate(answer) {
        return Err(Stop::broken(format!("the answer does not fit `outputSchema`: {}", fault.masked()), answer));
    }
    let json = match answer.outcome() {
        "ok" => Some(answer.text()),
        _ => answer.text().strip_prefix("Error: ").and_then(|text| text.lines().last()),
    };
    let is_same = json.and_then(|json| serde_json::from_str::<Value>(json).ok()).is_some_and(|json| json == **answer);
    require(is_same, format!("the text is not that of `structuredContent`: {}", answer.text()), answer)
}

async fn constraints_hold_at_their_bounds(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let (probes, advertised) = (probes(&agent), schema::validator(agent.sampler().schema.clone())?);
    for (index, (place, probe)) in probes.iter().enumerate() {
        let finding = |side: &str, answer: &Answer| {
            format!("`{}` {side} its `{}` got `{}`", place.argument(), probe.keyword, answer.outcome())
        };
        if probe.fits {
            // A write may leave nothing for the next one to act on.
            let fresh = if world.contract().effect == Effect::Read { None } else { Some(case.world().await?) };
            let agent = fresh.as_ref().unwrap_or(&world).agent().await?;
            // Made anew, since it may hold handles.
            let (place, probe) =
                self::probes(&agent).into_iter().nth(index).ok_or("the fixture differs from run to run")?;
            let answer = agent.carry_out(&agent.usual_but(Some((&place.route, Some(&probe.value)))).await?).await?;
            let is_taken = !["invalid_arguments", "internal", "timeout", "no_reply"].contains(&answer.outcome());
            require(is_taken && !has_misfit(&agent, &answer), finding("at", &answer), &answer)?;
            continue;
        }
        let arguments = agent.usual_but(Some((&place.route, Some(&probe.value)))).await?;
        // Another branch of an `anyOf` may take it, and an empty string may count as absent.
        let may_be_absent =
            probe.value == "" && ["pattern", "format", "enum"].iter().any(|rule| place.schema.get(rule).is_some());
        let is_beyond_schema = matches!(agent.sampler().mark(place), Some(Mark::Bytes(_) | Mark::Money(_)));
        if (is_beyond_schema || !advertised.is_valid(&arguments)) && !may_be_absent {
            let answer = agent.call(&arguments).await;
            require(answer.outcome() == "invalid_arguments", finding("past", &answer), &answer)
                .map_err(|stop| stop.because(RUNTIME))?;
        }
    }
    let untested = || Stop::Unsupported("no value could be made for any constraint".to_owned());
    probes.first().map(drop).ok_or_else(untested)
}

fn probes<'a>(agent: &'a Agent<'_>) -> Vec<(Place<'a>, Probe)> {
    let sampler = agent.sampler();
    let is_declared = |place: &Place<'_>| !agent.is_guards_own(place.argument());
    let of_place = |place: Place<'a>| {
        let probes = match sampler.mark(&place) {
            None | Some(Mark::Json | Mark::Secret) => bounds::probes(place.schema, |index| sampler.item(&place, index)),
            Some(Mark::Bytes(most)) => bounds::of_bytes(*most),
            Some(Mark::Money(amounts)) => bounds::of_money(amounts),
            Some(_) => Vec::new(),
        };
        probes.into_iter().map(move |probe| (place.clone(), probe))
    };
    sampler.places().into_iter().filter(is_declared).flat_map(of_place).collect()
}

async fn unknown_arguments_are_refused(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agent = world.agent().await?;
    let (usual, other) = (agent.usual().await?, world.tenant(1).map_or("other", |other| &other.name));
    let is_known = |name: &str| {
        agent.sampler().schema["properties"].get(name).is_some()
            || world.registry().manifest.ignore_arguments.iter().any(|it| it == name)
    };
    for name in TENANT_LIKE.iter().chain(&["no_such_argument"]).filter(|name| !is_known(name)) {
        let mut arguments = usual.clone();
        arguments[name] = other.into();
        require_outcome(&agent.call(&arguments).await, "invalid_arguments")?;
    }
    sound(agent.call(&usual).await).map(drop)
}

async fn pages_hold_each_record_once(case: &Case) -> Verdict {
    let world = case.world().await?;
    let (agent, contract) = (world.agent().await?, world.contract());
    let page = contract.guards.page.as_ref().ok_or("the tool lists nothing")?;
    let walk = async |limit: usize| {
        let mut arguments = agent.usual().await?;
        arguments[&page.limit] = limit.into();
        let pages = agent.pages(&arguments).await?;
        let items = pages.iter().filter_map(|page| agent.result(page)[contract.field("items")].as_array());
        Verdict::Ok((items.flatten().cloned().collect::<Vec<_>>(), sound(pages[pages.len() - 1].clone())?))
    };
    let (whole, _) = walk(100).await?;
    for limit in [1, 2] {
        let (paged, last) = walk(limit).await?;
        for item in whole.iter().chain(&paged) {
            let times = paged.iter().filter(|other| *other == item).count();
            require(times == 1, format!("in pages of {limit}, this came {times} times: {item}"), &last)?;
        }
    }
    if whole.len() < 2 { Err(Stop::lacks("two records that this call lists")) } else { Ok(()) }
}
