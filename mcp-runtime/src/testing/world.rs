//! A started fixture, and the calls that checks make on it.

use std::{rc::Rc, sync::Arc};

use mcp_contract::{
    Approval, Contract,
    sample::{Forced, SAMPLE_FILE, Sampler, Step},
};
use serde_json::{Value, json};

use super::{
    Answer, Client, Era, Fixture, Kit, Profile,
    fixture::{Hook, Parts, Tenant},
    profile::profile,
    runner::{Case, Stop, Verdict, require_outcome},
};
use crate::{
    Bucket, Builder, Effect, Server,
    engine::{Credential, Registry, Tool},
    serve::operator::NewToken,
};

const NO_SOUND_CALL: &str = "This test needs a call that succeeds. If the arguments do not suit the service, give the \
    tool `examples`; otherwise mend what the reply or the log shows.";

const NOT_GRANTED: &str =
    "The fixture's person needs every permission. `authorize` leaves this one out, or misspells it.";

/// A list that has not ended by then never will.
const MAX_PAGES: usize = 500;

/// How many records, of those that the fixture lists, a tour visits.
const RECORDS_TOURED: usize = 5;

pub(super) struct World {
    pub server: Server,
    pub tool: Arc<Tool>,
    pub parts: Parts,
    pub kit: Rc<Kit>,
    schema: Value,
}

/// A connection in one of the fixture's tenants.
pub(super) struct Agent<'a> {
    pub world: &'a World,
    pub tenant: &'a Tenant,
    pub client: Client,
    credential: Credential,
}

impl Case {
    pub async fn world(&self) -> Verdict<World> {
        self.world_with(Builder::log_error_messages).await
    }

    pub async fn world_with(&self, configure: fn(Builder) -> Builder) -> Verdict<World> {
        let kit = Rc::new(Kit::new()?);
        let Fixture { server, mut parts } = (self.fixture)(kit.clone()).await?;
        let mut server = configure(kit.clock.drive(server));
        for bucket in [Bucket::Reads, Bucket::Writes, Bucket::Previews] {
            server = server.rate_limit(bucket, u32::MAX);
        }
        if server.registry.as_ref().is_ok_and(|registry| registry.database.is_none()) {
            server = server.ledger(kit.folder().join("ledger.sqlite3"));
        }
        if server.settings.root.is_none() {
            std::fs::write(kit.root().join(SAMPLE_FILE), "A sample.\n")?;
            server = server.root(kit.root());
        }
        let server = server.start().await?;
        if server.0.engine.registry().authority.is_none() && parts.tenants.is_empty() {
            parts.tenants.push(Tenant::default());
        }
        let tool = server.0.engine.registry().get(self.tool)?.clone();
        Ok(World { schema: json!(tool.contract.tool.input_schema), server, tool, parts, kit })
    }
}

impl World {
    pub fn contract(&self) -> &Contract {
        &self.tool.contract
    }

    pub fn registry(&self) -> &Registry {
        self.server.0.engine.registry()
    }

    pub fn tenant(&self, index: usize) -> Verdict<&Tenant> {
        let name = if index == 0 { "`tenant`" } else { "second `tenant`" };
        self.parts.tenants.get(index).ok_or_else(|| Stop::lacks(name))
    }

    pub async fn agent(&self) -> Verdict<Agent<'_>> {
        self.connect(0, Era::Stateless, |token| token).await
    }

    /// In the second tenant, and the other era.
    pub async fn stranger(&self) -> Verdict<Agent<'_>> {
        self.connect(1, Era::Session, |token| token).await
    }

    pub async fn connect(
        &self,
        tenant: usize,
        era: Era,
        narrow: impl FnOnce(NewToken) -> NewToken,
    ) -> Verdict<Agent<'_>> {
        self.connect_as(tenant, profile(era, self.contract()), narrow).await
    }

    pub async fn connect_as(
        &self,
        tenant: usize,
        profile: Profile,
        narrow: impl FnOnce(NewToken) -> NewToken,
    ) -> Verdict<Agent<'_>> {
        let tenant = self.tenant(tenant)?;
        let new = self.registry().authority.as_ref().map(|_| narrow(NewToken::new(&tenant.name, &tenant.person)));
        let token = match new {
            Some(new) => Some(self.server.operator().create_token(new).await?.token),
            None => None,
        };
        let client = Client::connect(&self.server, token.as_deref(), profile).await?;
        Ok(Agent { world: self, tenant, client, credential: Credential::new(token.as_deref()) })
    }

    pub async fn state(&self) -> Verdict<Value> {
        run(self.parts.state.as_ref(), "`state`", "").await
    }

    pub async fn sent(&self) -> Verdict<Vec<Value>> {
        run(self.parts.sent.as_ref(), "`sent`", "").await
    }

    /// Whatever the fixture can tell of effects, for checks that have other evidence too.
    pub async fn effects(&self) -> Verdict<Value> {
        let state = if self.parts.state.is_some() { self.state().await? } else { Value::Null };
        let sent = if self.parts.sent.is_some() { self.sent().await? } else { Vec::new() };
        Ok(json!({"state": state, "sent": sent}))
    }

    pub async fn edit(&self, entity: &str, handle: &str) -> Verdict {
        run(self.parts.edits.get(entity), &format!("`edit::<{entity}>`"), handle).await
    }

    pub async fn take_role(&self, tenant: &Tenant) -> Verdict {
        run(self.parts.take_role.as_ref(), "`take_role`", &tenant.name).await
    }

    /// The entity and the first handle that a call with these arguments acts on.
    pub fn subject<'a>(&'a self, arguments: &'a Value) -> Option<(&'a str, &'a str)> {
        let guards = &self.contract().guards;
        let target = guards.target.as_ref().map(|target| (&target.entity, &arguments[&target.handle]));
        let (entity, handle) =
            target.or(guards.batch.as_ref().map(|batch| (&batch.entity, &arguments[&batch.handles][0])))?;
        Some((entity, handle.as_str()?))
    }

    /// Whether the runtime, and not the spec, defines this argument.
    pub fn is_guards_own(&self, argument: &str) -> bool {
        let guards = &self.contract().guards;
        let duplicate = guards.duplicate();
        let pairs = [
            duplicate.map(|guard| [&guard.separate, &guard.reason]),
            guards.page.as_ref().map(|page| [&page.cursor, &page.limit]),
        ];
        let singles = [
            guards.replay.as_ref().map(|replay| &replay.key),
            guards.target.as_ref().and_then(|target| target.version.as_ref()),
            guards.filter().map(|filter| &filter.count),
        ];
        pairs.into_iter().flatten().flatten().chain(singles.into_iter().flatten()).any(|own| own == argument)
    }
}

async fn run<T>(hook: Option<&Hook<T>>, name: &str, argument: &str) -> Verdict<T> {
    Ok(hook.ok_or_else(|| Stop::lacks(name))?(argument.to_owned()).await?)
}

impl Agent<'_> {
    pub fn sampler(&self) -> Sampler<'_> {
        Sampler::new(&self.world.schema, &self.world.contract().guards, &self.tenant.handles)
    }

    /// The first example that succeeds, completed; or else made up.
    pub async fn usual(&self) -> Verdict<Value> {
        self.usual_but(None).await
    }

    pub async fn usual_but(&self, forced: Forced<'_>) -> Verdict<Value> {
        let example = self.world.contract().examples.iter().find(|example| example.error.is_none());
        self.complete(&example.map_or(json!({}), |example| json!(example.arguments)), forced).await
    }

    pub async fn complete(&self, given: &Value, forced: Forced<'_>) -> Verdict<Value> {
        let mut arguments = self.sampler().arguments(given, forced).map_err(Stop::unsampled)?;
        let version = self.world.contract().guards.target.as_ref().and_then(|target| target.version.as_ref());
        if let Some(version) = version.filter(|version| given.get(version).is_none())
            && let Some((_, present)) = self.peek(&arguments).await?
        {
            arguments[version] = present.into();
        }
        Ok(arguments)
    }

    /// The record that these arguments act on, as it is now, and its version.
    pub async fn peek(&self, arguments: &Value) -> Verdict<Option<(Value, String)>> {
        let Some(record) = self.world.subject(arguments) else { return Ok(None) };
        Ok(self.world.server.0.engine.peek(&self.credential, self.world.tool.clone(), record).await?)
    }

    pub async fn call(&self, arguments: &Value) -> Answer {
        self.client.call(self.world.tool.name(), arguments.clone()).await
    }

    /// Confirms a preview, with a person's approval where the tool needs one.
    pub async fn confirm(&self, preview: &Answer) -> Verdict<Answer> {
        self.approve().await?;
        Ok(self.client.confirm(preview).await)
    }

    pub async fn approve(&self) -> Verdict {
        if self.world.contract().guards.confirm >= Some(Approval::Human) {
            let operator = self.world.server.operator();
            for action in operator.pending(None).await? {
                operator.approve(&action.id).await?;
            }
        }
        Ok(())
    }

    /// Makes the call, and confirms it if it is previewed. Returns each answer, the last last.
    pub async fn steps(&self, arguments: &Value) -> Verdict<Vec<Answer>> {
        let mut answers = vec![self.call(arguments).await];
        if self.world.contract().guards.confirm.is_some() && answers[0].is_preview() {
            answers.push(self.confirm(&answers[0]).await?);
        }
        Ok(answers)
    }

    pub async fn carry_out(&self, arguments: &Value) -> Verdict<Answer> {
        Ok(self.steps(arguments).await?.into_iter().next_back().ok_or("no call was made")?)
    }

    /// Carries out the usual call, which must succeed. Returns its arguments and last answer.
    pub async fn succeed(&self) -> Verdict<(Value, Answer)> {
        let arguments = self.usual().await?;
        Ok((arguments.clone(), sound(self.carry_out(&arguments).await?)?))
    }

    /// The first step of the usual call, which must succeed.
    pub async fn preview(&self) -> Verdict<Answer> {
        sound(self.call(&self.usual().await?).await)
    }

    /// The tool's own result, within that of `confirm_action` if need be.
    pub fn result<'v>(&self, last: &'v Answer) -> &'v Value {
        if self.world.contract().guards.confirm.is_some() { &last["result"] } else { last }
    }

    /// Every page of a list; for any other tool, the steps of the one call.
    pub async fn pages(&self, arguments: &Value) -> Verdict<Vec<Answer>> {
        let (contract, mut arguments, mut answers) = (self.world.contract(), arguments.clone(), Vec::new());
        loop {
            answers.extend(self.steps(&arguments).await?);
            let last = &answers[answers.len() - 1];
            match (&contract.guards.page, self.result(last).get(contract.field("next_cursor"))) {
                (Some(_), Some(_)) if answers.len() > MAX_PAGES => {
                    return Err(Stop::broken("the list never ends", last));
                }
                (Some(page), Some(cursor)) if !cursor.is_null() => arguments[&page.cursor] = cursor.clone(),
                _ => return Ok(answers),
            }
        }
    }

    /// Calls the tool in each of its ways: as usual, with each optional argument, and on each
    /// record. The first must succeed; for the rest a refusal is an answer too.
    pub async fn tour(&self) -> Verdict<Vec<Answer>> {
        let mut answers = self.pages(&self.usual().await?).await?;
        sound(answers[answers.len() - 1].clone())?;
        let (world, sampler) = (self.world, self.sampler());
        let is_optional = |name: &str| {
            world.schema["required"].as_array().is_none_or(|required| required.iter().all(|it| it != name))
        };
        let places =
            sampler.places().into_iter().filter(|place| place.route.len() == 1 && is_optional(place.argument()));
        let mut ways: Vec<_> =
            places.filter(|place| !world.is_guards_own(place.argument())).map(|place| (place.route, None)).collect();
        if let Some(target) = &world.contract().guards.target {
            let records = self.tenant.handles.records.get(target.entity.as_str());
            let records = records.into_iter().flatten().take(RECORDS_TOURED).skip(1);
            ways.extend(records.map(|handle| (vec![Step::Field(target.handle.clone())], Some(json!(handle)))));
        }
        for (route, value) in &ways {
            match self.usual_but(Some((route, value.as_ref()))).await {
                Err(Stop::Unsupported(_)) => {}
                arguments => answers.extend(self.pages(&arguments?).await?),
            }
        }
        if world.contract().effect == Effect::Read && !world.contract().examples.is_empty() {
            answers.extend(self.pages(&self.complete(&json!({}), None).await?).await?);
        }
        Ok(answers)
    }
}

/// For a call that a check builds on.
pub(super) fn sound(answer: Answer) -> Verdict<Answer> {
    let likely = if answer["error"]["details"]["reason"] == "permission" { NOT_GRANTED } else { NO_SOUND_CALL };
    require_outcome(&answer, "ok").map_err(|stop| stop.because(likely)).map(|()| answer)
}
