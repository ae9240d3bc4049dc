//! Makes up values that fit a schema: arguments for contract tests, results for `mock`, and calls for `diff`.

mod place;
mod scalars;

use std::{cell::Cell, collections::HashMap};

pub use place::{Place, Step};
pub use scalars::{bytes, number, scalar};
use serde_json::Value;

use crate::{Guards, JsonObject, Mark};

/// The file that a made-up `path` names.
pub const SAMPLE_FILE: &str = "sample.txt";

/// How many items a list has in a full sample.
pub const LISTED: usize = 3;

/// From this depth on, a value is as small as its schema allows, so that recursion ends.
const SHALLOW: usize = 3;
const MAX_DEPTH: usize = 48;
const MAX_VALUES: usize = 1_000_000;

/// How much to make up beyond what the schema requires.
#[derive(Clone, Copy, PartialEq)]
pub enum Amount {
    Least,
    /// An item for each array.
    Usual,
    /// Optional fields too, and several items for an outer array.
    Full,
}

/// The records that exist, for arguments that must name one.
#[derive(Default)]
pub struct Handles {
    /// By entity.
    pub records: HashMap<&'static str, Vec<String>>,
    /// By the names that examples use.
    pub aliases: HashMap<String, String>,
}

pub enum Unsampled {
    /// There is no handle of this entity.
    NoRecords(String),
    TooLarge,
}

type Made<T> = Result<T, Unsampled>;

/// A route that the value must contain, and what stands at its end. With `None` there, that is made up.
pub type Forced<'a> = Option<(&'a [Step], Option<&'a Value>)>;

/// A value for a schema that has no handles. Different values of `variant` give different results where they can.
pub fn sample(schema: &Value, amount: Amount, variant: usize) -> Option<Value> {
    let (guards, handles) = Default::default();
    let sampler = Sampler { amount, ..Sampler::new(schema, &guards, &handles) };
    sampler.build(sampler.root(), None, None, variant).ok()
}

pub struct Sampler<'a> {
    pub schema: &'a Value,
    guards: &'a Guards,
    handles: &'a Handles,
    amount: Amount,
    /// How many more values it may make. Nested `minItems` multiply.
    budget: Cell<usize>,
}

impl<'a> Sampler<'a> {
    pub fn new(schema: &'a Value, guards: &'a Guards, handles: &'a Handles) -> Self {
        Self { schema, guards, handles, amount: Amount::Usual, budget: MAX_VALUES.into() }
    }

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
        self.guards.values.get(&place.pointer)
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

    /// The item at `index` of the array at `place`. `None` if items must be unique, and there are too few.
    pub fn item(&self, place: &Place<'a>, index: usize) -> Option<Value> {
        let item = self.resolve(place.child(Step::Item));
        let value = self.build(item.clone(), None, None, index).ok()?;
        (index == 0 || place.schema["uniqueItems"] != true || self.build(item, None, None, 0).ok()? != value)
            .then_some(value)
    }

    /// Completes `given` to the arguments of a call. The caller adds the target's present version.
    pub fn arguments(&self, given: &Value, forced: Forced<'_>) -> Made<Value> {
        let mut given = given.clone();
        let Some(batch) = &self.guards.batch else { return self.build(self.root(), Some(&given), forced, 0) };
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

    fn build(&self, place: Place<'a>, given: Option<&Value>, forced: Forced<'_>, variant: usize) -> Made<Value> {
        let (given, forced) = match forced {
            Some(([], Some(value))) => return Ok(value.clone()),
            Some(([], None)) => (given, None),
            Some(_) => (given.filter(|given| !given.is_null()), forced),
            None => (given, None),
        };
        if place.route.len() > MAX_DEPTH || self.budget.replace(self.budget.get().saturating_sub(1)) == 0 {
            return Err(Unsampled::TooLarge);
        }
        let place = self.resolve(place);
        let (schema, onward) = (place.schema, |step: &Step| {
            forced.and_then(|(route, value)| Some((route.strip_prefix(std::slice::from_ref(step))?, value)))
        });
        let descend = |step: Step, given, variant| self.build(place.child(step.clone()), given, onward(&step), variant);
        match (self.mark(&place), given, schema["type"].as_str()) {
            (Some(Mark::Handle(_)), Some(Value::String(alias)), _) => {
                Ok(self.handles.aliases.get(alias).unwrap_or(alias).as_str().into())
            }
            (Some(_), Some(given), _) | (_, Some(given @ Value::Null), _) => Ok(given.clone()),
            (Some(mark), None, _) => self.marked(mark, schema, variant),
            _ if schema["anyOf"].is_array() => {
                let mut branches = (0..schema["anyOf"].as_array().map_or(0, Vec::len)).map(Step::Branch);
                let takes = |step: &Step| {
                    given.is_none_or(|given| is_like(self.resolve(place.child(step.clone())).schema, given))
                };
                let is_deep = given.is_none() && place.route.len() > SHALLOW;
                let ends = |step: &Step| is_deep && is_scalar(self.resolve(place.child(step.clone())).schema);
                let branch = branches.clone().find(|step| onward(step).is_some());
                let branch = branch.or_else(|| branches.clone().find(ends)).or_else(|| branches.find(takes));
                let branch = branch.unwrap_or(Step::Branch(0));
                descend(branch.clone(), given.filter(|_| takes(&branch)), variant)
            }
            (_, None | Some(Value::Object(_)), Some("object")) => {
                let mut object = given.and_then(Value::as_object).cloned().unwrap_or_default();
                let made: Made<JsonObject> = self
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
                .unwrap_or_else(|| scalar(schema, variant))),
        }
    }

    /// The keys of an object that are given, required or forced.
    fn wanted(&self, place: &Place<'_>, given: &JsonObject, forced: Forced<'_>) -> Vec<(String, Step)> {
        let first = forced.and_then(|(route, _)| route.first());
        let required = place.schema["required"].as_array().map(Vec::as_slice).unwrap_or_default();
        let names = place.schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
        let fields = names.map(|name| (name.clone(), Step::Field(name.clone())));
        let wants_all = self.amount == Amount::Full && place.route.len() < SHALLOW;
        let wanted = fields.filter(|(name, step)| {
            wants_all || given.contains_key(name) || required.iter().any(|it| it == name) || first == Some(step)
        });
        wanted.chain((first == Some(&Step::Rest)).then(|| ("sample".to_owned(), Step::Rest))).collect()
    }

    /// An array of handles gets two if there are two, so that a batch has more than one member.
    fn usual_length(&self, array: &Place<'a>) -> usize {
        let bound = |keyword: &str| array.schema[keyword].as_u64().map(|bound| bound as usize);
        let usual = match self.mark(&self.resolve(array.child(Step::Item))) {
            Some(Mark::Handle(entity)) => {
                self.handles.records.get(entity.as_str()).map_or(1, |records| records.len().clamp(1, 2))
            }
            _ if self.amount == Amount::Least || array.route.len() >= SHALLOW => 0,
            _ if self.amount == Amount::Full && array.route.len() <= 1 && array.schema["uniqueItems"] != true => LISTED,
            _ => 1,
        };
        usual.min(bound("maxItems").unwrap_or(usize::MAX)).max(bound("minItems").unwrap_or_default())
    }

    fn marked(&self, mark: &Mark, schema: &Value, variant: usize) -> Made<Value> {
        Ok(match mark {
            Mark::Handle(entity) => {
                let records = self.handles.records.get(entity.as_str()).filter(|records| !records.is_empty());
                let records = records.ok_or_else(|| Unsampled::NoRecords(entity.clone()))?;
                records.get(variant).unwrap_or(&records[0]).as_str().into()
            }
            Mark::Time => format!("2025-02-{:02}T10:00[Europe/Berlin]", variant % 28 + 1).into(),
            Mark::Money(amounts) => amounts.near(10 + variant).to_string().into(),
            Mark::Path => SAMPLE_FILE.into(),
            Mark::Bytes(most) => bytes((*most).min(8), variant),
            Mark::Opaque | Mark::Json | Mark::Secret => scalar(schema, variant),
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

fn is_scalar(schema: &Value) -> bool {
    schema["type"].as_str().is_some_and(|kind| kind != "object" && kind != "array")
}
