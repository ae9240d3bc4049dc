//! The real pipeline in front of handlers that only play a script.

use std::{collections::BTreeMap, future::ready, sync::Arc};

use serde_json::{Value, json};

use crate::{
    Builder, JsonObject, Result, declare,
    declare::erased::{Answer, AnyPlan, AnyValue, Body, Frame, Pending, Prepared},
    digest,
    error::Refusal,
    handler::Loaded,
    pipeline::{Kind, Registry, Steps},
};

pub struct Mock {
    pub scripts: BTreeMap<String, Script>,
    /// For each entity with fields: records as they leave, and the keys of their handle and version.
    pub records: BTreeMap<String, (Vec<Value>, [String; 2])>,
}

pub struct Script {
    pub result: Value,
    pub preview: Option<Value>,
    pub cases: Vec<Case>,
}

/// What comes of a call that has these arguments.
pub struct Case {
    pub arguments: JsonObject,
    /// A result, or `{code, fields}`.
    pub outcome: Result<Value, Value>,
}

impl Mock {
    /// The server takes its contracts as compiled-in text, so these stay for the life of the process.
    pub fn server(self, manifest: &Value, contracts: BTreeMap<&str, Value>) -> Builder {
        let keep = |text: String| &*text.leak();
        let entities: Vec<_> = self.records.keys().cloned().collect();
        let mut registry = Registry::new(Arc::new(self), keep(manifest.to_string()), None, None);
        registry.loaders.extend(entities.into_iter().map(|entity| (keep(entity), load as _)));
        for (name, contract) in contracts {
            let has = |key| contract.get(key).is_some();
            let steps = match name {
                "confirm_action" => Steps::ConfirmAction,
                "list_recent_changes" => Steps::ListRecentChanges,
                _ if has("text") => Steps::Written,
                _ if has("result") => Steps::Two { prepare, execute },
                _ => Steps::One(handle),
            };
            let kind = [("resource", Kind::Resource), ("prompt", Kind::Prompt)].into_iter().find(|(key, _)| has(key));
            let name = keep(name.to_owned());
            registry.add(kind.map_or(Kind::Tool, |(_, kind)| kind), name, keep(contract.to_string()), steps);
            registry.helpers.insert(name, help);
        }
        Builder::new(registry)
    }

    /// Every handle exists, and but for the samples' own has the first sample's fields.
    fn record(&self, entity: &str, handle: &str) -> Option<(Value, String)> {
        let (samples, [handle_key, version_key]) = self.records.get(entity)?;
        let mut record = samples.iter().find(|sample| sample[handle_key] == handle).or(samples.first())?.clone();
        record[handle_key] = handle.into();
        let version = record[version_key].as_str()?.to_owned();
        Some((record, version))
    }

    fn loaded(&self, entity: &str, handle: String) -> Loaded {
        let (record, version) = self.record(entity, &handle).unwrap_or_else(|| (handle.as_str().into(), String::new()));
        Loaded { handle, version, record: Box::new(()), presented: Box::new(record) }
    }
}

fn load<'a>(frame: Frame<'a>, entity: &str, handles: Vec<String>) -> Pending<'a, Vec<Loaded>> {
    let mock = frame.app::<Mock>();
    Box::pin(ready(mock.map(|mock| handles.into_iter().map(|handle| mock.loaded(entity, handle)).collect())))
}

fn handle(frame: Frame<'_>) -> Pending<'_, Answer> {
    Box::pin(ready(play(&frame).map(|result| answer(Body::Output(Box::new(result))))))
}

fn execute(frame: Frame<'_>, _: AnyValue) -> Pending<'_, Answer> {
    handle(frame)
}

fn prepare(frame: Frame<'_>) -> Pending<'_, Prepared> {
    let prepared = play(&frame).and_then(|_| {
        let name = frame.dialogue.tool.name;
        let plan = frame.app::<Mock>()?.scripts[name].preview.clone().map(|preview| AnyPlan {
            summary: format!("{name} with {}", digest::canonical(frame.arguments.clone())),
            whole: Value::Null,
            preview: Box::new(preview),
        });
        Ok(Prepared { content: Box::new(()), plan })
    });
    Box::pin(ready(prepared))
}

/// A filter matches every sample, and a completion finds nothing.
fn help(frame: Frame<'_>) -> Pending<'_, Answer> {
    let body = frame.app::<Mock>().map(|mock| match &frame.dialogue.tool.contract.guards.batch {
        Some(batch) => {
            let samples = mock
                .records
                .get(&batch.entity)
                .into_iter()
                .flat_map(|(all, [key, _])| all.iter().map(move |it| &it[key]));
            Body::Records(
                samples.filter_map(Value::as_str).map(|handle| mock.loaded(&batch.entity, handle.to_owned())).collect(),
            )
        }
        None => Body::Output(Box::new(json!([]))),
    });
    Box::pin(ready(body.map(answer)))
}

fn answer(body: Body) -> Answer {
    Answer { body, next: None, blocks: Vec::new() }
}

/// The example that names the most of the call's arguments and no others' values, or else the sample.
fn play(frame: &Frame<'_>) -> Result<Value> {
    frame.dialogue.ask_all()?;
    let (mock, contract) = (frame.app::<Mock>()?, &frame.dialogue.tool.contract);
    let script = &mock.scripts[frame.dialogue.tool.name];
    let fits = |case: &&Case| case.arguments.iter().all(|(name, value)| frame.arguments.get(name) == Some(value));
    let case = script.cases.iter().rev().filter(fits).max_by_key(|case| case.arguments.len());
    let mut result = match case.map(|case| case.outcome.clone()) {
        None => script.result.clone(),
        Some(Ok(result)) => return Ok(result),
        Some(Err(error)) => {
            let code = error["code"].as_str().unwrap_or_default().to_owned();
            return Err(match contract.errors.contains_key(&code) {
                true => declare::error(error),
                false => Refusal::new(code, "An example of the spec ends in this error.", "Tell the user.").into(),
            });
        }
    };
    // A result is about the record that the call names.
    if let Some((target, handle)) = contract.guards.target.as_ref().zip(frame.scope.subject_handles().first()) {
        let record = mock.record(&target.entity, handle).map(|(record, _)| record);
        for (field, value) in [("record", record), ("deleted", Some(handle.as_str().into()))] {
            result.get_mut(contract.field(field)).into_iter().zip(value).for_each(|(sample, value)| *sample = value);
        }
    }
    Ok(result)
}
