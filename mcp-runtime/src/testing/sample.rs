//! Arguments for a call: an example, completed from the schema and the fixture's records.

use serde::Deserialize;
use serde_json::Value;

use super::{
    fixture::Tenant,
    runner::{Stop, Verdict},
};
use crate::{
    JsonObject,
    arguments::escape_pointer,
    contract::{Contract, Mark},
    scalars,
};

/// The file that a made-up `path` names.
pub(super) const SAMPLE_FILE: &str = "sample.txt";

/// Below this, a made-up array is as short as it may be, so that recursion ends.
const SHALLOW: usize = 3;
const MAX_DEPTH: usize = 48;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Example {
    pub arguments: Value,
    pub result: Option<Value>,
    pub error: Option<String>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Step {
    Field(String),
    Item,
    Branch(usize),
    Rest,
}

/// Where in the arguments a value can stand.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub route: Vec<Step>,
    pub schema: &'a Value,
    pointer: String,
}

/// A route that must be there, and its value unless any will do.
pub(super) type Forced<'a> = Option<(&'a [Step], Option<&'a Value>)>;

pub(super) struct Sampler<'a> {
    pub contract: &'a Contract,
    pub schema: &'a Value,
    pub tenant: &'a Tenant,
}

impl<'a> Place<'a> {
    fn child(&self, step: Step) -> Self {
        let (schema, pointer) = match &step {
            Step::Field(name) => (&self.schema["properties"][name], format!("properties/{}", escape_pointer(name))),
            Step::Item => (&self.schema["items"], "items".to_owned()),
            Step::Branch(index) => (&self.schema["anyOf"][index], format!("anyOf/{index}")),
            Step::Rest => (&self.schema["additionalProperties"], "additionalProperties".to_owned()),
        };
        Self { route: [&self.route[..], &[step]].concat(), schema, pointer: format!("{}/{pointer}", self.pointer) }
    }

    pub fn argument(&self) -> &str {
        match self.route.first() {
            Some(Step::Field(name)) => name,
            _ => "",
        }
    }
}

impl<'a> Sampler<'a> {
    fn root(&self) -> Place<'a> {
        Place { route: Vec::new(), schema: self.schema, pointer: String::new() }
    }

    fn resolve(&self, mut place: Place<'a>) -> Place<'a> {
        while let Some(pointer) = place.schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#')) {
            place = Place {
                schema: self.schema.pointer(pointer).unwrap_or(&Value::Null),
                pointer: pointer.to_owned(),
                ..place
            };
        }
        place
    }

    pub fn mark(&self, place: &Place<'_>) -> Option<&'a Mark> {
        self.contract.guards.values.get(&place.pointer)
    }

    /// Every place, with a recursive type entered once.
    pub fn places(&self) -> Vec<Place<'a>> {
        let (mut places, mut next) = (vec![self.root()], 0);
        while let Some(place) = places.get(next).cloned() {
            next += 1;
            let schema = place.schema;
            let fields =
                schema["properties"].as_object().into_iter().flatten().map(|(name, _)| Step::Field(name.clone()));
            let steps = fields
                .chain((0..schema["anyOf"].as_array().map_or(0, Vec::len)).map(Step::Branch))
                .chain(schema["items"].is_object().then_some(Step::Item))
                .chain(schema["additionalProperties"].is_object().then_some(Step::Rest));
            for child in steps.filter(|_| self.mark(&place).is_none()).map(|step| self.resolve(place.child(step))) {
                if places.iter().all(|known| known.pointer != child.pointer) {
                    places.push(child);
                }
            }
        }
        places
    }

    /// The item at `index` of an array at `place`, unlike those before it.
    pub fn item(&self, place: &Place<'a>, index: usize) -> Option<Value> {
        let item = self.resolve(place.child(Step::Item));
        let value = self.build(item.clone(), None, None, index).ok()?;
        (index == 0 || place.schema["uniqueItems"] != true || self.build(item, None, None, 0).ok()? != value)
            .then_some(value)
    }

    /// All that is required is there, but for the version, which the caller adds.
    pub fn arguments(&self, given: &Value, forced: Forced<'_>) -> Verdict<Value> {
        let mut given = given.clone();
        let Some(batch) = &self.contract.guards.batch else { return self.build(self.root(), Some(&given), forced, 0) };
        let is_forced =
            |name: &String| forced.is_some_and(|(route, _)| route.first() == Some(&Step::Field(name.clone())));
        let by_filter = batch.filter.iter().flat_map(|filter| filter.fields.iter().chain([&filter.count]));
        let uses_filter =
            !is_forced(&batch.handles) && by_filter.clone().any(|name| is_forced(name) || given.get(name).is_some());
        let (wanted, unwanted): (Vec<_>, Vec<_>) = match &batch.filter {
            Some(filter) if uses_filter => {
                (filter.required.iter().chain([&filter.count]).collect(), vec![&batch.handles])
            }
            _ => (vec![&batch.handles], by_filter.collect()),
        };
        given.as_object_mut().into_iter().for_each(|given| given.retain(|name, _| !unwanted.contains(&name)));
        for name in wanted {
            given[name] = self.build(self.root().child(Step::Field(name.clone())), given.get(name), None, 0)?;
        }
        self.build(self.root(), Some(&given), forced, 0)
    }

    fn build(&self, place: Place<'a>, given: Option<&Value>, forced: Forced<'_>, variant: usize) -> Verdict<Value> {
        let (given, forced) = match forced {
            Some(([], Some(value))) => return Ok(value.clone()),
            Some(([], None)) => (given, None),
            Some(_) => (given.filter(|given| !given.is_null()), forced),
            None => (given, None),
        };
        if place.route.len() > MAX_DEPTH {
            return Err(Stop::Unsupported("no arguments could be made up; give the tool `examples`".to_owned()));
        }
        let place = self.resolve(place);
        let (schema, onward) = (place.schema, |step: &Step| {
            forced.and_then(|(route, value)| Some((route.strip_prefix(std::slice::from_ref(step))?, value)))
        });
        let descend = |step: Step, given, variant| self.build(place.child(step.clone()), given, onward(&step), variant);
        match (self.mark(&place), given, schema["type"].as_str()) {
            (Some(Mark::Handle(_)), Some(Value::String(alias)), _) => {
                Ok(self.tenant.aliases.get(alias).unwrap_or(alias).as_str().into())
            }
            (Some(_), Some(given), _) | (_, Some(given @ Value::Null), _) => Ok(given.clone()),
            (Some(mark), None, _) => self.marked(mark, schema, variant),
            _ if schema["anyOf"].is_array() => {
                let mut branches = (0..schema["anyOf"].as_array().map_or(0, Vec::len)).map(Step::Branch);
                let takes = |step: &Step| {
                    given.is_none_or(|given| is_like(self.resolve(place.child(step.clone())).schema, given))
                };
                let branch = branches.clone().find(|step| onward(step).is_some()).or_else(|| branches.find(takes));
                let branch = branch.unwrap_or(Step::Branch(0));
                descend(branch.clone(), given.filter(|_| takes(&branch)), variant)
            }
            (_, None | Some(Value::Object(_)), Some("object")) => {
                let mut object = given.and_then(Value::as_object).cloned().unwrap_or_default();
                let made: Verdict<JsonObject> = self
                    .wanted(&place, &object, forced)
                    .into_iter()
                    .map(|(name, step)| {
                        let given = given.and_then(|given| given.get(&name));
                        Ok((name, descend(step, given, variant)?))
                    })
                    .collect();
                object.extend(made?);
                Ok(object.into())
            }
            (_, None | Some(Value::Array(_)), Some("array")) => {
                let given = given.and_then(Value::as_array);
                let count =
                    given.map_or_else(|| self.usual_length(&place), Vec::len).max(usize::from(forced.is_some()));
                let item = |index: usize| {
                    let forced = onward(&Step::Item).filter(|_| index + 1 == count);
                    self.build(place.child(Step::Item), given.and_then(|given| given.get(index)), forced, index)
                };
                (0..count).map(item).collect()
            }
            (_, Some(given), _) => Ok(given.clone()),
            (_, None, _) => Ok(schema
                .get("default")
                .filter(|value| !value.is_null())
                .cloned()
                .unwrap_or_else(|| scalars::sample(schema, variant))),
        }
    }

    /// The keys of an object that are given, required or forced.
    fn wanted(&self, place: &Place<'_>, given: &JsonObject, forced: Forced<'_>) -> Vec<(String, Step)> {
        let first = forced.and_then(|(route, _)| route.first());
        let required = place.schema["required"].as_array().map(Vec::as_slice).unwrap_or_default();
        let names = place.schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
        let fields = names.map(|name| (name.clone(), Step::Field(name.clone())));
        let wanted = fields.filter(|(name, step)| {
            given.contains_key(name) || required.iter().any(|it| it == name) || first == Some(step)
        });
        wanted.chain((first == Some(&Step::Rest)).then(|| ("sample".to_owned(), Step::Rest))).collect()
    }

    /// Two handles where there are two, so that a batch is one.
    fn usual_length(&self, array: &Place<'a>) -> usize {
        let bound = |keyword: &str| array.schema[keyword].as_u64().map(|bound| bound as usize);
        let usual = match self.mark(&self.resolve(array.child(Step::Item))) {
            Some(Mark::Handle(entity)) => {
                self.tenant.records.get(entity.as_str()).map_or(1, |records| records.len().clamp(1, 2))
            }
            _ => usize::from(array.route.len() < SHALLOW),
        };
        usual.min(bound("maxItems").unwrap_or(usize::MAX)).max(bound("minItems").unwrap_or_default())
    }

    fn marked(&self, mark: &Mark, schema: &Value, variant: usize) -> Verdict<Value> {
        Ok(match mark {
            Mark::Handle(entity) => {
                let records = self.tenant.records.get(entity.as_str()).filter(|records| !records.is_empty());
                let records = records.ok_or_else(|| Stop::lacks(format_args!("`records::<{entity}>`")))?;
                records.get(variant).unwrap_or(&records[0]).as_str().into()
            }
            Mark::Time => format!("2025-02-{:02}T10:00[Europe/Berlin]", variant % 28 + 1).into(),
            Mark::Money => format!("{}.00 EUR", 10 + variant).into(),
            Mark::Path => SAMPLE_FILE.into(),
            Mark::Opaque | Mark::Json => scalars::sample(schema, variant),
        })
    }
}

/// Whether `given` is of the kind of `branch`, and has none but its fields.
fn is_like(branch: &Value, given: &Value) -> bool {
    let has = |(name, value): (&String, &Value)| match branch["properties"].get(name) {
        Some(field) => field.get("const").is_none_or(|constant| constant == value),
        None => branch["additionalProperties"] != false,
    };
    match (branch["type"].as_str(), given) {
        (Some("object"), Value::Object(fields)) => fields.iter().all(has),
        (Some("array"), Value::Array(_)) | (Some("string"), Value::String(_)) | (Some("boolean"), Value::Bool(_)) => {
            true
        }
        (Some("integer" | "number"), Value::Number(_)) | (None, _) => true,
        _ => false,
    }
}
