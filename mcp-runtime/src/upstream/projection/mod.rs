//! Takes from an API's JSON just what the spec declares.
//!
//! A field or an item that does not fit its type is left out, and the result names it. A response of which nothing fits is
//! not what the spec describes at all.

mod likeness;
pub mod pruning;
pub mod records;
mod scalars;
pub mod shown;

use std::{borrow::Cow, cell::Cell};

use mcp_contract::{HEADER_PLACE, Shape};
use reqwest::header::HeaderMap;
use serde_json::Value;
use shown::Shown;

use super::{
    Upstreams,
    values::{Values, at},
};
use crate::api::{Gap, cleaned};

/// Bounds the work on one response, since each branch of nested unions is tried.
const MAX_STEPS: usize = 5_000_000;
const MAX_DEPTH: usize = 200;

/// Why a value cannot be shown.
#[derive(Clone, Copy)]
pub struct Misfit(pub &'static str);

const OTHER_TYPE: Misfit = Misfit("It does not have the type that the spec declares.");
const MISSING: Misfit = Misfit("The response has no value for it.");

pub type Fitted<T = Shown> = Result<T, Misfit>;

pub struct Projector<'a> {
    pub upstreams: &'a Upstreams,
    pub headers: &'a HeaderMap,
    /// The template of the request's path, and the call's values. They supply parts of ids.
    request: Option<(&'a str, &'a Values<'a>)>,
    steps: Cell<usize>,
    depth: Cell<usize>,
    /// Set while the branches of a union are told apart, when a value must be just what its type says.
    is_strict: Cell<bool>,
    /// Set among the fields of a record, where any other record is one that it refers to.
    is_in_record: Cell<bool>,
}

impl<'a> Projector<'a> {
    pub fn new(upstreams: &'a Upstreams, headers: &'a HeaderMap, request: Option<(&'a str, &'a Values<'a>)>) -> Self {
        let (steps, depth, is_strict, is_in_record) = Default::default();
        Self { upstreams, headers, request, steps, depth, is_strict, is_in_record }
    }

    /// A tool's `output`, which is an object. Null stands for a response without content.
    pub fn output(&self, value: &Value, shape: &Shape) -> Fitted {
        match shape {
            Shape::Named(name) => self.output(value, self.upstreams.shapes.get(name).ok_or(OTHER_TYPE)?),
            Shape::Object(fields) if value.is_null() => self.fields(value, fields.iter()).map(Shown::Object),
            _ => self.fit(value, shape),
        }
    }

    pub fn fit(&self, value: &Value, shape: &Shape) -> Fitted {
        self.step(|| self.compound(value, shape)).unwrap_or(Err(Misfit("The response is too intricate to read.")))
    }

    fn step<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if self.steps.replace(self.steps.get() + 1) > MAX_STEPS || self.depth.get() > MAX_DEPTH {
            return None;
        }
        self.depth.update(|depth| depth + 1);
        let outcome = work();
        self.depth.update(|depth| depth - 1);
        Some(outcome)
    }

    fn compound(&self, value: &Value, shape: &Shape) -> Fitted {
        match (shape, value) {
            (Shape::Nullable(_), Value::Null) => Ok(Shown::Json(Value::Null)),
            (Shape::Nullable(inner) | Shape::Optional(inner), _) => self.fit(value, inner),
            (Shape::From(place, inner), _) => self.fit(&self.find(value, place).unwrap_or_default(), inner),
            (Shape::Named(name), _) => self.fit(value, self.upstreams.shapes.get(name).ok_or(OTHER_TYPE)?),
            (Shape::AnyOf(branches), _) => self.union(value, branches),
            // Programs in Go write an empty list so.
            (Shape::Array(_), Value::Null) if !self.is_strict.get() => Ok(Shown::List(Vec::new())),
            (Shape::Json, _) => self.scalar(value, shape),
            (_, Value::Null) => Err(MISSING),
            (Shape::Entity(entity), _) => Ok(Shown::Record(self.record(entity, value, None)?.into())),
            (Shape::Handle(entity), _) => Ok(Shown::Json(self.handle(entity, value)?.into())),
            (Shape::Array(item), Value::Array(items)) => {
                items.iter().map(|it| self.or_gap(self.fit(it, item))).collect::<Fitted<_>>().map(Shown::List)
            }
            (Shape::Object(fields), _) if value.is_object() || fields.values().any(is_placed) => {
                Ok(Shown::Object(self.fields(value, fields.iter())?))
            }
            (Shape::Map(fields, rest), Value::Object(entries)) => {
                // A map of untrusted texts is how a spec shows a document whose fields it does not know.
                let rest = if let Shape::Untrusted(cut) = **rest { &Shape::UntrustedJson(cut) } else { &**rest };
                let others = entries.iter().filter(|(key, _)| !fields.contains_key(*key));
                let other = |key, value| match cleaned(key) {
                    Some(_) => Misfit("Its key holds hidden characters or a chat marker.").into(),
                    None => self.fit(value, rest).unwrap_or_else(Shown::from),
                };
                let others = others.map(|(key, value)| (key.clone(), other(key, value)));
                Ok(Shown::Object(self.fields(value, fields.iter())?.into_iter().chain(others).collect()))
            }
            _ => self.scalar(value, shape),
        }
    }

    fn or_gap(&self, fitted: Fitted) -> Fitted {
        fitted.or_else(|misfit| if self.is_strict.get() { Err(misfit) } else { Ok(misfit.into()) })
    }

    fn fields<'s>(
        &self,
        holder: &Value,
        fields: impl Iterator<Item = (&'s String, &'s Shape)>,
    ) -> Fitted<Vec<(String, Shown)>> {
        let field = |(name, shape): (&String, &Shape)| {
            let (found, inner) = self.field(holder, name, shape);
            let shown = match (shape, found) {
                (Shape::Optional(_), None) => return None,
                (Shape::Optional(_), Some(value)) => match self.fit(&value, inner) {
                    Err(_) if value.is_null() => return None,
                    // A tag that has another value tells against its branch, even if it is optional.
                    fitted if matches!(inner, Shape::Enum(_)) => self.or_gap(fitted),
                    fitted => Ok(fitted.unwrap_or_else(Shown::from)),
                },
                (_, found) => self.or_gap(self.fit(&found.unwrap_or_default(), inner)),
            };
            Some(shown.map(|shown| (name.clone(), shown)))
        };
        fields.filter_map(field).collect()
    }

    /// A field's value, if its holder has one, and the shape of that value.
    fn field<'v, 's>(&self, holder: &'v Value, name: &str, shape: &'s Shape) -> (Option<Cow<'v, Value>>, &'s Shape) {
        match shape {
            Shape::Optional(inner) => self.field(holder, name, inner),
            Shape::From(place, inner) => (self.find(holder, place), inner),
            _ => (holder.get(name).map(Cow::Borrowed), shape),
        }
    }

    /// The value at a place: a header of the response, or a path from `value`.
    pub fn find<'v>(&self, value: &'v Value, place: &str) -> Option<Cow<'v, Value>> {
        match place.strip_prefix(HEADER_PLACE) {
            Some(name) => Some(Cow::Owned(String::from_utf8_lossy(self.headers.get(name)?.as_bytes()).into())),
            None => at(value, place).map(Cow::Borrowed),
        }
    }

    fn union(&self, value: &Value, branches: &[Shape]) -> Fitted {
        let was_strict = self.is_strict.replace(true);
        let strictly = self.best_branch(value, branches);
        self.is_strict.set(was_strict);
        match strictly {
            // A branch that keeps nothing fits any object, and must not win over one with a flaw.
            Some(shown) if was_strict || shown.size() > 1 || !value.is_object() => Some(shown),
            None if was_strict => None,
            bare => self.best_branch(value, branches).filter(|it| it.size() > 1 || !it.has_gap()).or(bare),
        }
        .ok_or(OTHER_TYPE)
    }

    /// Of the branches that fit, the one that keeps the most.
    fn best_branch(&self, value: &Value, branches: &[Shape]) -> Option<Shown> {
        branches.iter().filter_map(|it| self.fit(value, it).ok()).rev().max_by_key(|it| (it.size(), !it.has_gap()))
    }
}

/// Whether a field takes its value from a place of its own, so that what holds it need not be an object.
fn is_placed(shape: &Shape) -> bool {
    matches!(shape, Shape::From(..)) || matches!(shape, Shape::Optional(inner) if is_placed(inner))
}

impl From<Misfit> for Gap {
    fn from(Misfit(reason): Misfit) -> Self {
        Self::misfit(reason)
    }
}

impl From<Misfit> for Shown {
    fn from(misfit: Misfit) -> Self {
        Self::LeftOut(Box::new(misfit.into()))
    }
}
