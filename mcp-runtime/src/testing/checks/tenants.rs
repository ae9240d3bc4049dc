//! Tenants do not meet. Each check runs both ways, since a query that forgets the tenant often finds the first
//! tenant's row first, and so looks right from there.

use std::sync::Arc;

use mcp_contract::{Kind, Mark, sample::Step};
use serde_json::{Value, json};

use super::{checks, require_unchanged, strings};
use crate::{
    Effect,
    engine::{Runner, Tool},
    testing::{
        Answer, Era,
        agent::{Agent, sound},
        fixture::Tenant,
        holdings,
        observed::Observed,
        verdict::{Stop, Verdict, require},
        world::{Case, World},
    },
};

const BOTH_WAYS: [(usize, usize); 2] = [(0, 1), (1, 0)];

/// How many other tools one test calls. Without a bound, a suite's time would grow with the square of its tools.
const MAX_OTHER_TOOLS: usize = 24;

/// How often the other tenant repeats a call, to use up a limit.
const MAX_REPEATS: usize = 30;

const WRITE_REACHES_ACROSS: &str = "A write of the other tenant changed this tenant's rows. Its UPDATE or DELETE \
    does not name the tenant; `changes_no_other_tenant` tells which tool it is.";

const READ_REACHES_ACROSS: &str = "The other tenant's own rows did not change, so the fault is probably in the read that \
    is named above, and not in this tool. A query behind that read does not name the tenant.";

const WITHOUT_REMOVAL: &str = "The fixture has no `remove_tenant`, so `answers_ignore_other_tenants` varies only what \
    tools can write. It misses a query over any other table that forgets the tenant.";

checks! {
    foreign_handles_are_not_found:
        "Another tenant's handle gives `not_found`, wherever it stands.",
        "The entity's loader does not filter by the actor's tenant; or it has no fields, and the service does not check.";
    shows_no_foreign_record:
        "No answer holds a record of another tenant.",
        "A list, search or filter query does not filter by the actor's tenant, at least with these arguments.";
    changes_no_other_tenant:
        "A call in one tenant changes nothing that another tenant stores or can see.",
        "An UPDATE, DELETE or INSERT … SELECT finds its rows by a key that tenants share, and does not name the tenant.";
    answers_ignore_other_tenants:
        "A tenant's answers are the same, whatever another tenant holds.",
        "A query behind this answer, such as a count, a sum, a join or a look-up by key, does not name the tenant.";
    limits_ignore_other_tenants:
        "However often another tenant calls a tool, it is allowed and refused as before.",
        "A limit, such as a daily cap or a quota, is summed or counted by a query that does not name the tenant.";
}

async fn foreign_handles_are_not_found(case: &Case) -> Verdict {
    let world = case.world().await?;
    let agents = [world.agent().await?, world.stranger().await?];
    for place in agents[0].sampler().places() {
        let Some(Mark::Handle(entity)) = agents[0].sampler().mark(&place) else { continue };
        let (agent, other, foreign) = foreign_handle(&agents, entity).await?;
        let before = world.effects().await?;
        let answer = agent.carry_out(&agent.usual_but(Some((&place.route, Some(&json!(foreign))))).await?).await?;
        let finding = format!("{foreign} of `{}`, in `{}`, got `{}`", other.name, place.argument(), answer.outcome());
        // A batch can tell of each item alone.
        let skipped = agent.result(&answer)[world.contract().field("not_found")].as_array();
        let is_refused = answer.outcome() == "not_found"
            || strings(&answer).contains(&("code", "not_found"))
            || skipped.is_some_and(|skipped| skipped.contains(&json!(foreign)));
        require(is_refused, finding, &answer)?;
        if answer.outcome() != "ok" {
            require_unchanged(&before, &world.effects().await?, "the refused call had an effect", &answer)?;
        }
    }
    // A batch has acted on the records beside the foreign one.
    case.world().await?.agent().await?.succeed().await.map(drop)
}

/// One of the agents, the other's tenant, and a handle that only this other tenant has. Where tenants number their
/// records alike there may be none, until one of them makes another record.
async fn foreign_handle<'a>(agents: &'a [Agent<'a>; 2], entity: &str) -> Verdict<(&'a Agent<'a>, &'a Tenant, String)> {
    for (agent, other) in BOTH_WAYS.map(|(own, other)| (&agents[own], agents[other].tenant)) {
        if let Some(handle) = other.handles.records.get(entity).into_iter().flatten().find(|it| !owns(agent.tenant, it))
        {
            return Ok((agent, other, handle.clone()));
        }
    }
    let neighbour = agents[0].world.neighbour(1).await?;
    let creates = |tool: &&Arc<Tool>| tool.contract.guards.create.as_ref().is_some_and(|it| it.entity == entity);
    for maker in neighbour.world.registry().all(Kind::Tool).filter(creates).map(|tool| neighbour.using(tool)) {
        let Ok((_, answer)) = maker.succeed().await else { continue };
        if let Some([handle, _]) = created(&maker, &answer).filter(|[handle, _]| !owns(agents[0].tenant, handle)) {
            return Ok((&agents[0], neighbour.tenant, handle));
        }
    }
    Err(Stop::lacks(format_args!("`records::<{entity}>` that only one tenant has; give the second tenant one more")))
}

/// The handle and the version of the record that a create returns, with which every record begins.
fn created(agent: &Agent<'_>, answer: &Answer) -> Option<[String; 2]> {
    agent.contract().guards.create.as_ref()?;
    let record = &agent.result(answer)[agent.contract().field("record")];
    let identity = record.as_object().map_or(vec![record; 2], |fields| fields.values().take(2).collect());
    identity.iter().map(|text| Some(text.as_str()?.to_owned())).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn owns(tenant: &Tenant, handle: &str) -> bool {
    tenant.handles.records.values().flatten().chain(tenant.handles.aliases.values()).any(|own| own == handle)
}

async fn shows_no_foreign_record(case: &Case) -> Verdict {
    for (own, other) in BOTH_WAYS {
        let world = case.world().await?;
        let (agent, other) = (world.connect(own, Era::ALL[own], |token| token).await?, world.tenant(other)?);
        if agent.tenant.handles.records.is_empty() || other.handles.records.is_empty() {
            return Err(Stop::lacks("`records` in both of two tenants"));
        }
        // A new record may get a number that the other tenant has too.
        let mut made = Vec::new();
        for answer in &agent.tour().await? {
            made.extend(created(&agent, answer).map(|[handle, _]| handle));
            let is_foreign =
                |text: &&str| owns(other, text) && !owns(agent.tenant, text) && made.iter().all(|it| it != text);
            if let Some(handle) = shown_texts(&agent, answer).into_iter().find(is_foreign) {
                let finding = format!("`{}` was shown {handle} of `{}`", agent.tenant.name, other.name);
                return Err(Stop::broken(finding, answer));
            }
        }
    }
    Ok(())
}

/// In the prose of a resource or prompt, a handle is a word with a prefix.
fn shown_texts<'a>(agent: &Agent<'_>, answer: &'a Answer) -> Vec<&'a str> {
    let texts = strings(answer).into_iter().map(|(_, text)| text);
    let prose = texts.clone().filter(|_| agent.contract().kind() != Kind::Tool);
    let words = prose.flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it)));
    texts.chain(words.filter(|word| word.contains('_'))).collect()
}

async fn changes_no_other_tenant(case: &Case) -> Verdict {
    let mut unseen = None;
    for (own, other) in BOTH_WAYS {
        let world = case.world().await?;
        let (agent, neighbour) = (world.neighbour(own).await?, world.neighbour(other).await?);
        let (names, other) = ([&agent.tenant.name, &neighbour.tenant.name], neighbour.tenant);
        let (seen, stored) = (view(&neighbour).await?, stored_by(&world, other).await?);
        let answers = agent.tour().await?;
        let what = format!("a call in `{}` changed what `{}` stores", names[0], names[1]);
        require_unchanged(&stored, &stored_by(&world, other).await?, &what, &answers[0])?;
        let changed = view(&neighbour).await?;
        if let Some(change) = changed.departure_from(&seen, async || view(&neighbour).await).await? {
            let finding = format!("after a call in `{}`, `{}` sees {change}", names[0], names[1]);
            let stop = Stop::broken(finding, &answers[0]);
            return Err(if stored.is_null() { stop } else { stop.because(READ_REACHES_ACROSS) });
        }
        unseen = unseen.or(stored.is_null().then(|| other.name.clone()));
    }
    unseen.map_or(Ok(()), |name| Err(Stop::lacks(format_args!("`state` with a row or key that names `{name}`"))))
}

/// The part of `state` that is the tenant's. It is null if there is none, or no `state`.
async fn stored_by(world: &World, tenant: &Tenant) -> Verdict<Value> {
    let state = if world.parts.state.is_some() { world.state().await? } else { Value::Null };
    Ok(holdings::of(&state, tenant, &world.parts.tenants))
}

/// What the reads show this agent.
async fn view(agent: &Agent<'_>) -> Verdict<Observed> {
    Ok(Observed::of(tour_all(agent, |effect| effect == Effect::Read).await?, &[]))
}

/// Tours the tools that have such an effect, first those that concern the same entity as the tool under test. A tool
/// that cannot be called has failing tests of its own.
async fn tour_all(agent: &Agent<'_>, is_wanted: fn(Effect) -> bool) -> Verdict<Vec<Answer>> {
    fn entity(tool: &Tool) -> Option<&String> {
        let guards = &tool.contract.guards;
        let of_one = guards.target.as_ref().map(|it| &it.entity).or(guards.create.as_ref().map(|it| &it.entity));
        of_one.or(guards.page.as_ref().map(|it| &it.entity)).or(guards.batch.as_ref().map(|it| &it.entity))
    }
    let all = [Kind::Tool, Kind::Resource, Kind::Prompt].into_iter().flat_map(|kind| agent.world.registry().all(kind));
    let mut tools: Vec<_> =
        all.filter(|tool| matches!(tool.runner, Runner::Handler(_)) && is_wanted(tool.contract.effect)).collect();
    tools.sort_by_key(|tool| entity(tool) != entity(&agent.world.tool));
    let mut answers = Vec::new();
    for tool in tools.into_iter().take(MAX_OTHER_TOOLS) {
        answers.extend(agent.using(tool).tour_anyhow().await.unwrap_or_default());
    }
    Ok(answers)
}

/// A way to change what a tenant holds.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    Writes,
    Deletes,
    Removal,
}

impl Change {
    /// Returns whether anything was done.
    async fn make(self, neighbour: &Agent<'_>) -> Verdict<bool> {
        let world = neighbour.world;
        let answers = match self {
            Self::Writes => tour_all(neighbour, |effect| ![Effect::Read, Effect::Delete].contains(&effect)).await?,
            Self::Deletes => tour_all(neighbour, |effect| effect == Effect::Delete).await?,
            Self::Removal => {
                let before = world.effects().await?;
                world.remove_tenant(neighbour.tenant).await?;
                return Ok(world.parts.state.is_none() || before != world.effects().await?);
            }
        };
        Ok(answers.iter().any(|answer| answer.outcome() == "ok"))
    }

    fn said(self, tenant: &Tenant) -> String {
        let deed = match self {
            Self::Writes => "had created and changed its own records",
            Self::Deletes => "had deleted its own records",
            Self::Removal => "had been removed",
        };
        format!("once `{}` {deed}", tenant.name)
    }
}

async fn answers_ignore_other_tenants(case: &Case) -> Verdict {
    let mut is_varied = true;
    for (own, other) in BOTH_WAYS {
        let world = case.world().await?;
        let last = if world.parts.remove_tenant.is_some() { Change::Removal } else { Change::Deletes };
        let (agent, is_read) = (world.neighbour(own).await?, world.contract().effect == Effect::Read);
        world.tenant(other)?;
        let usual = observe(&agent, agent.tour().await?);
        let mut was_done = Vec::new();
        for change in [Change::Writes, last] {
            // A read can be made again in the same world, where even random ids stay as they are.
            let fresh = if is_read { None } else { Some(case.world().await?) };
            let world = fresh.as_ref().unwrap_or(&world);
            let (agent, neighbour) = (world.neighbour(own).await?, world.neighbour(other).await?);
            let stored = stored_by(world, agent.tenant).await?;
            was_done.push(change.make(&neighbour).await?);
            let is_touched = change != Change::Removal && stored != stored_by(world, agent.tenant).await?;

            let varied = observe(&agent, agent.tour_anyhow().await?);
            let departure = match is_read {
                true => varied.departure_from(&usual, async || Ok(observe(&agent, agent.tour_anyhow().await?))).await?,
                false => {
                    usual.departure_from(&varied, async || undisturbed(case, own).await).await?.map(|it| it.reversed())
                }
            };
            if let Some(departure) = departure {
                let finding = format!("{}, `{}` got {departure}", change.said(neighbour.tenant), agent.tenant.name);
                let stop = Stop::broken(finding, &departure.answer);
                return Err(if is_touched { stop.because(WRITE_REACHES_ACROSS) } else { stop });
            }
        }
        if last == Change::Deletes {
            case.note(WITHOUT_REMOVAL);
        }
        is_varied &= if last == Change::Removal { was_done[1] } else { was_done.contains(&true) };
    }
    if is_varied { Ok(()) } else { Err(Stop::lacks("`remove_tenant` that changes what a tenant holds")) }
}

async fn limits_ignore_other_tenants(case: &Case) -> Verdict {
    for (own, other) in BOTH_WAYS {
        let refusals = async |is_busy: bool| {
            let world = case.world().await?;
            let (agent, neighbour) = (world.neighbour(own).await?, world.neighbour(other).await?);
            if is_busy {
                use_up(&neighbour).await?;
            }
            let mut answers = Vec::new();
            for example in agent.contract().examples.iter().filter(|example| example.error.is_some()) {
                answers.push(agent.carry_out(&agent.complete(&json!(example.arguments), None).await?).await?);
            }
            answers.retain(|answer| answer.outcome() != "ok");
            let usual = agent.carry_out(&agent.usual().await?).await?;
            let finding = format!(
                "once `{}` had called it, `{}` got `{}`",
                neighbour.tenant.name,
                agent.tenant.name,
                usual.outcome()
            );
            if is_busy { require(usual.outcome() == "ok", finding, &usual) } else { sound(usual).map(drop) }?;
            Verdict::Ok(Observed::of(answers, &[]))
        };
        let (usual, varied) = (refusals(false).await?, refusals(true).await?);
        if let Some(departure) = usual.departure_from(&varied, async || refusals(false).await).await? {
            let departure = departure.reversed();
            return Err(Stop::broken(
                format!("once another tenant had called it, a refusal had {departure}"),
                &departure.answer,
            ));
        }
    }
    Ok(())
}

/// Repeats the usual call on each record, until it is refused.
async fn use_up(agent: &Agent<'_>) -> Verdict {
    let guards = &agent.contract().guards;
    let records = guards.target.as_ref().and_then(|target| agent.tenant.handles.records.get(target.entity.as_str()));
    let mut records = records.into_iter().flatten().map(|handle| json!(handle));
    let (route, mut record) = (Vec::from_iter(guards.target.as_ref().map(|it| Step::Field(it.handle.clone()))), None);
    for count in 0..MAX_REPEATS {
        let mut arguments = agent.usual_but(record.as_ref().map(|record| (&route[..], Some(record)))).await?;
        guards.replay.iter().for_each(|replay| arguments[&replay.key] = format!("call {count}").into());
        if agent.carry_out(&arguments).await?.outcome() != "ok" {
            let Some(next) = records.next() else { break };
            record = Some(next);
        }
    }
    Ok(())
}

/// The tool's answers in a new world, where the other tenant has done nothing.
async fn undisturbed(case: &Case, tenant: usize) -> Verdict<Observed> {
    let world = case.world().await?;
    let agent = world.neighbour(tenant).await?;
    Ok(observe(&agent, agent.tour_anyhow().await?))
}

/// A new record's handle may come from a sequence that all tenants draw on, unless they number their records apart.
fn observe(agent: &Agent<'_>, answers: Vec<Answer>) -> Observed {
    let entity = agent.contract().guards.create.as_ref().map_or("", |create| &create.entity);
    let others = || agent.world.parts.tenants.iter().filter(|other| other.name != agent.tenant.name);
    let mut own = agent.tenant.handles.records.get(entity).into_iter().flatten();
    let is_numbered_apart = own.any(|handle| others().any(|other| owns(other, handle)));
    let new = answers.iter().filter(|_| !is_numbered_apart).filter_map(|answer| created(agent, answer));
    let new: Vec<_> = new.flatten().collect();
    Observed::of(answers, &new)
}
