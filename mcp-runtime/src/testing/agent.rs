//! The calls that checks make.

use std::{rc::Rc, sync::Arc};

use mcp_contract::{
    Approval, Contract, Kind,
    sample::{Forced, Sampler, Step},
};
use serde_json::{Value, json};

use super::{
    Answer, Client, Era, Profile,
    fixture::Tenant,
    parts,
    profile::{answering, profile},
    verdict::{Stop, Verdict, require_outcome},
    world::World,
};
use crate::{
    Effect,
    admin::operator::NewToken,
    engine::{Credential, Tool},
};

const NO_SOUND_CALL: &str = "This test needs a call that succeeds. If the arguments do not suit the service, give the \
    tool `examples`; otherwise mend what the reply or the log shows.";

const NOT_GRANTED: &str =
    "The fixture's person needs every permission. `authorize` leaves this one out, or misspells it.";

/// A list that has not ended by then never will.
const MAX_PAGES: usize = 500;

/// How many records, of those that the fixture lists, a tour visits.
const RECORDS_TOURED: usize = 5;

/// A connection in one of the fixture's tenants, and the tool that it calls.
pub(super) struct Agent<'a> {
    pub world: &'a World,
    pub tenant: &'a Tenant,
    pub client: Rc<Client>,
    pub tool: Arc<Tool>,
    schema: Value,
    credential: Credential,
}

impl<'w> Agent<'w> {
    pub fn new(world: &'w World, tenant: &'w Tenant, client: Client, credential: Credential) -> Self {
        let (tool, client) = (world.tool.clone(), Rc::new(client));
        Self { world, tenant, client, credential, schema: tool.contract.listing().input_schema.to_value(), tool }
    }

    /// The same connection, calling another tool.
    pub fn using(&self, tool: &Arc<Tool>) -> Self {
        let (client, credential) = (self.client.clone(), self.credential.clone());
        Self {
            client,
            credential,
            schema: tool.contract.listing().input_schema.to_value(),
            tool: tool.clone(),
            ..*self
        }
    }

    pub fn contract(&self) -> &Contract {
        &self.tool.contract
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
        let pairs =
            [guards.separate().map(<[_; 2]>::from), guards.page.as_ref().map(|page| [&page.cursor, &page.limit])];
        let singles = [
            guards.replay.as_ref().map(|replay| &replay.key),
            guards.target.as_ref().and_then(|target| target.version.as_ref()),
            guards.filter().map(|filter| &filter.count),
            guards.text_offset.as_ref(),
            guards.overwrite.as_ref().map(|guard| &guard.allow),
        ];
        pairs.into_iter().flatten().flatten().chain(singles.into_iter().flatten()).any(|own| own == argument)
    }

    pub fn sampler(&self) -> Sampler<'_> {
        Sampler::new(&self.schema, &self.contract().guards, &self.tenant.handles)
    }

    /// The first example that succeeds, completed; or else made up.
    pub async fn usual(&self) -> Verdict<Value> {
        self.usual_but(None).await
    }

    pub async fn usual_but(&self, forced: Forced<'_>) -> Verdict<Value> {
        let example = self.contract().examples.iter().find(|example| example.error.is_none());
        self.complete(&example.map_or(json!({}), |example| json!(example.arguments)), forced).await
    }

    pub async fn complete(&self, given: &Value, forced: Forced<'_>) -> Verdict<Value> {
        let mut arguments = self.sampler().arguments(given, forced).map_err(Stop::unsampled)?;
        let version = self.contract().guards.target.as_ref().and_then(|target| target.version.as_ref());
        if let Some(version) = version.filter(|version| given.get(version).is_none())
            && let Some((_, present)) = self.peek(&arguments).await?
        {
            arguments[version] = present.into();
        }
        Ok(arguments)
    }

    /// The record that these arguments act on, as it is now, and its version.
    pub async fn peek(&self, arguments: &Value) -> Verdict<Option<(Value, String)>> {
        let Some(record) = self.subject(arguments) else { return Ok(None) };
        Ok(self.world.server.0.engine.peek(&self.credential, self.tool.clone(), record).await?)
    }

    pub async fn call(&self, arguments: &Value) -> Answer {
        match self.contract().kind() {
            // As a model would, which is offered only the callers.
            Kind::Tool if self.world.registry().manifest.search && !self.contract().pinned => {
                let caller = mcp_contract::search::caller(self.contract().effect);
                self.client.call(caller, json!({"name": self.tool.name(), "arguments": arguments})).await
            }
            Kind::Tool => self.client.call(self.tool.name(), arguments.clone()).await,
            _ => parts::request(&self.client, &self.tool, arguments).await,
        }
    }

    /// Confirms a preview, with a person's approval where the tool needs one.
    pub async fn confirm(&self, preview: &Answer) -> Verdict<Answer> {
        self.approve().await?;
        Ok(self.client.confirm(preview).await)
    }

    pub async fn approve(&self) -> Verdict {
        if self.contract().guards.confirm >= Some(Approval::Human) {
            let operator = self.world.server.operator().named("contract tests");
            for action in operator.pending(None).await? {
                operator.approve(&action.id).await?;
            }
        }
        Ok(())
    }

    /// Makes the call, and confirms it if it is previewed. Returns each answer, the last last.
    pub async fn steps(&self, arguments: &Value) -> Verdict<Vec<Answer>> {
        let mut answers = vec![self.call(arguments).await];
        if self.contract().guards.confirm.is_some() && answers[0].is_preview() {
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

    /// The first step of the usual call, for which the tool's approval is needed. A call that was rejected is never routine.
    pub async fn preview_for_approval(&self) -> Verdict<Answer> {
        if self.contract().guards.routine.is_some() {
            self.preview().await?;
            let operator = self.world.server.operator();
            for action in operator.pending(None).await? {
                operator.reject(&action.id).await?;
            }
        }
        self.preview().await
    }

    /// The tool's own result, within that of `confirm_action` if need be.
    pub fn result<'v>(&self, last: &'v Answer) -> &'v Value {
        if self.contract().guards.confirm.is_some() { &last["result"] } else { last }
    }

    /// Every page of a list; for any other tool, the steps of the one call.
    pub async fn pages(&self, arguments: &Value) -> Verdict<Vec<Answer>> {
        let (contract, mut arguments, mut answers) = (self.contract(), arguments.clone(), Vec::new());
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
        let usual = self.pages(&self.usual().await?).await?;
        sound(usual[usual.len() - 1].clone())?;
        Ok([usual, self.other_ways().await?].concat())
    }

    /// The same calls, of which none has to succeed.
    pub async fn tour_anyhow(&self) -> Verdict<Vec<Answer>> {
        Ok([self.pages(&self.usual().await?).await?, self.other_ways().await?].concat())
    }

    async fn other_ways(&self) -> Verdict<Vec<Answer>> {
        let (mut answers, sampler) = (Vec::new(), self.sampler());
        let is_optional =
            |name: &str| self.schema["required"].as_array().is_none_or(|required| required.iter().all(|it| it != name));
        let places =
            sampler.places().into_iter().filter(|place| place.route.len() == 1 && is_optional(place.argument()));
        let mut ways: Vec<_> =
            places.filter(|place| !self.is_guards_own(place.argument())).map(|place| (place.route, None)).collect();
        if let Some(target) = &self.contract().guards.target {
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
        if self.contract().effect == Effect::Read && !self.contract().examples.is_empty() {
            answers.extend(self.pages(&self.complete(&json!({}), None).await?).await?);
        }
        Ok(answers)
    }
}

/// For a call that a check builds on.
pub(super) fn sound(answer: Answer) -> Verdict<Answer> {
    let is_denied = answer["error"]["details"]["reason"] == "permission";
    // A URI or a prompt often needs a value that exists, which no schema can say.
    let is_part = answer.request["method"] != "tools/call";
    if is_part
        && !is_denied
        && !["ok", "internal", "timeout", "no_reply", "not_implemented"].contains(&answer.outcome())
    {
        return Err(Stop::Unsupported(format!("its arguments got `{}`; give it `examples`", answer.outcome())));
    }
    let likely = if is_denied { NOT_GRANTED } else { NO_SOUND_CALL };
    require_outcome(&answer, "ok").map_err(|stop| stop.because(likely)).map(|()| answer)
}

impl World {
    pub async fn agent(&self) -> Verdict<Agent<'_>> {
        self.connect(0, Era::Stateless, |token| token).await
    }

    /// In the second tenant, and the other era.
    pub async fn stranger(&self) -> Verdict<Agent<'_>> {
        self.connect(1, Era::Session, |token| token).await
    }

    /// A connection that can use any tool, since it answers every question.
    pub async fn neighbour(&self, tenant: usize) -> Verdict<Agent<'_>> {
        self.connect_as(tenant, answering(Era::Stateless, json!({"action": "accept"})), |token| token).await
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
        Ok(Agent::new(self, tenant, client, Credential::new(token.as_deref())))
    }
}
