//! Handlers that only play a script. They are registered as any others are, so every guard is the real one.

mod script;

use std::{collections::HashMap, future::ready, sync::Arc};

use mcp_contract::{Code, Manifest, sample::LISTED};
use mcp_runtime::{
    Builder, Result, declare,
    private::{
        Answer, AnyPlan, AnyValue, Body, Frame, Loaded, Loader, Pending, Prepared, Refusal, Registry, Signature,
        Tagged, ToolHandler,
    },
};
use script::{Case, Script};
use serde_json::{Value, json};

use crate::{
    compile::model::{Kind, Server, Type},
    emit,
};

pub fn server(server: &Server) -> Builder {
    // Under its own name, it shares no replay with the real server even if it is given its ledger.
    let name = format!("{}-mock", server.name);
    let mut registry = Registry::new(Manifest {
        name,
        env: Default::default(),
        upstreams: Default::default(),
        ..emit::manifest(server)
    });
    let mut entities = HashMap::new();
    for (name, entity) in server.entities.iter().filter(|(_, entity)| entity.fields.is_some()) {
        let ty = Type::new(Kind::Entity(name.clone()), entity.name.span);
        let samples = (0..LISTED).map(|variant| script::fitting(server, &ty, variant)).collect();
        let records = Records { samples, handle: entity.handle.clone(), version: entity.version.clone() };
        registry.loaders.insert(name.clone(), Box::new(records.clone()));
        entities.insert(name.as_str(), records);
    }
    let registered = emit::typed_contracts(server).try_for_each(|(name, contract)| {
        let Some(tool) = server.tools.get(name) else { return registry.register_built_in(contract) };
        let records = tool.subject.entity().and_then(|entity| entities.get(entity)).cloned();
        let player = Player { signature: Signature::of(&contract), script: script::script(server, tool), records };
        registry.register(contract, Arc::new(player))
    });
    Builder::new(registered.map(|()| registry))
}

/// The records of an entity with fields.
#[derive(Clone)]
struct Records {
    samples: Vec<Value>,
    /// The keys of a record's handle and version.
    handle: String,
    version: String,
}

impl Records {
    /// Every handle exists. One that is not a sample's own gets the first sample's fields.
    fn get(&self, handle: &str) -> Value {
        let own = self.samples.iter().find(|sample| sample[&self.handle] == handle);
        let mut record = own.unwrap_or(&self.samples[0]).clone();
        record[&self.handle] = handle.into();
        record
    }

    fn loaded(&self, record: Value) -> Loaded {
        let [handle, version] =
            [&self.handle, &self.version].map(|key| record[key].as_str().unwrap_or_default().to_owned());
        Loaded { handle, version, unrevised: None, record: Box::new(()), presented: Box::new(Tagged(record)) }
    }
}

impl Loader for Records {
    fn load<'a>(&'a self, _: Frame<'a>, handles: Vec<String>) -> Pending<'a, Vec<Loaded>> {
        Box::pin(ready(Ok(handles.iter().map(|handle| self.loaded(self.get(handle))).collect())))
    }
}

struct Player {
    signature: Signature,
    script: Script,
    records: Option<Records>,
}

impl ToolHandler for Player {
    fn signature(&self) -> Signature {
        self.signature
    }

    fn prepare<'a>(&'a self, frame: Frame<'a>) -> Pending<'a, Prepared> {
        let mut arguments = frame.arguments.clone();
        arguments.sort_all_objects();
        let summary = format!("{} with {arguments}", frame.dialogue.contract.name());
        let preview = self.script.preview.clone();
        let plan = preview.map(|preview| AnyPlan { summary, whole: Value::Null, preview: Box::new(Tagged(preview)) });
        Box::pin(ready(self.play(&frame).map(|_| Prepared { content: Box::new(()), plan })))
    }

    fn run<'a>(&'a self, frame: Frame<'a>, _: AnyValue) -> Pending<'a, Answer> {
        Box::pin(ready(self.play(&frame).map(|result| Body::Output(Box::new(Tagged(result))).into())))
    }

    /// A filter matches every sample, and a completion finds nothing.
    fn search<'a>(&'a self, frame: Frame<'a>) -> Pending<'a, Answer> {
        let samples =
            self.records.iter().flat_map(|records| records.samples.iter().map(|sample| records.loaded(sample.clone())));
        let is_filter = frame.dialogue.contract.guards.batch.is_some();
        let body = if is_filter { Body::Records(samples.collect()) } else { Body::Output(Box::new(json!([]))) };
        Box::pin(ready(Ok(body.into())))
    }
}

impl Player {
    /// Of the examples whose arguments the call has, plays the one that names the most. With none, plays the sample.
    fn play(&self, frame: &Frame<'_>) -> Result<Value> {
        frame.dialogue.ask_all()?;
        let contract = &frame.dialogue.contract;
        let fits = |case: &&Case| case.arguments.iter().all(|(name, value)| frame.arguments.get(name) == Some(value));
        let case = self.script.cases.iter().rev().filter(fits).max_by_key(|case| case.arguments.len());
        let mut result = match case.map(|case| case.outcome.clone()) {
            None => self.script.result.clone(),
            Some(Ok(result)) => return Ok(result),
            Some(Err(error)) => {
                return Err(match Code::named(error["code"].as_str().unwrap_or_default()) {
                    Code::Declared(_) => declare::error(Tagged(error)),
                    code => Refusal::new(code, "An example of the spec ends in this error.", "Tell the user.").into(),
                });
            }
        };
        // A result is about the record that the call names.
        if let Some(handle) = contract.guards.target.as_ref().and(frame.scope.subject_handles().first()) {
            let record = self.records.as_ref().map(|records| records.get(handle));
            for (field, value) in [("record", record), ("deleted", Some(handle.as_str().into()))] {
                let sample = result.get_mut(contract.field(field));
                sample.zip(value).into_iter().for_each(|(sample, value)| *sample = value);
            }
        }
        Ok(result)
    }
}
