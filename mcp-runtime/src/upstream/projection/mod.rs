//! Takes from an API's JSON just what the spec declares.
//!
//! A value that does not fit its type is left out where its field is optional. Otherwise the misfit passes up to the
//! nearest field that is, so a list is never silently shorter than it was. A read's own lists are never left out either.

pub mod records;
pub mod shown;

use std::{borrow::Cow, cell::Cell};

use jiff::Timestamp;
use mcp_contract::{Effect, HEADER_PLACE, Shape, schema::MAX_INTEGER};
use reqwest::header::HeaderMap;
use serde_json::Value;
use shown::Shown;

use super::{
    Upstreams,
    values::{as_text, at},
};
use crate::{
    JsonObject,
    api::{Date, Money, Untrusted},
};

/// Bounds the work on one response, since each branch of nested unions is tried.
const MAX_STEPS: usize = 5_000_000;
const MAX_DEPTH: usize = 200;

/// A value that does not fit its type.
#[derive(Default)]
pub struct Misfit {
    /// The names of the fields that lead to it, innermost first. They come from the spec.
    path: Vec<String>,
    /// What is wrong with it, if that is not its type.
    fault: Option<&'static str>,
    /// Whether it passes up through optional fields too.
    is_fatal: bool,
}

pub type Fitted<T = Shown> = Result<T, Misfit>;

pub struct Projector<'a> {
    pub upstreams: &'a Upstreams,
    pub headers: &'a HeaderMap,
    /// The call's arguments, which supply any part of an id that a record lacks.
    pub context: &'a JsonObject,
    steps: Cell<usize>,
    depth: Cell<usize>,
    /// Set while the branches of a union are told apart, when an enum takes only its own values.
    is_strict: Cell<bool>,
    /// Set in the output of a read, outside any list.
    needs_lists: Cell<bool>,
}

impl<'a> Projector<'a> {
    pub fn new(upstreams: &'a Upstreams, headers: &'a HeaderMap, context: &'a JsonObject) -> Self {
        let (steps, depth, is_strict, needs_lists) = Default::default();
        Self { upstreams, headers, context, steps, depth, is_strict, needs_lists }
    }

    /// A tool's `output`. A read whose list was left out for one odd item would seem to have found nothing, so it fails.
    pub fn output(&self, value: &Value, shape: &Shape, effect: Effect) -> Fitted {
        self.needs_lists.set(effect == Effect::Read);
        self.fit(value, shape)
    }

    pub fn fit(&self, value: &Value, shape: &Shape) -> Fitted {
        if self.steps.replace(self.steps.get() + 1) > MAX_STEPS || self.depth.get() > MAX_DEPTH {
            return Err(Misfit::here());
        }
        self.depth.update(|depth| depth + 1);
        let fitted = self.compound(value, shape);
        self.depth.update(|depth| depth - 1);
        fitted
    }

    fn compound(&self, value: &Value, shape: &Shape) -> Fitted {
        match (shape, value) {
            (Shape::Nullable(_), Value::Null) => Ok(Shown::Json(Value::Null)),
            (Shape::Nullable(inner) | Shape::Optional(inner), _) => self.fit(value, inner),
            (Shape::From(place, inner), _) => self.fit(&self.find(value, place).unwrap_or_default(), inner),
            (Shape::Named(name), _) => self.fit(value, self.upstreams.shapes.get(name).ok_or_else(Misfit::here)?),
            (Shape::Entity(entity), _) => Ok(Shown::Record(self.record(entity, value, None)?.into())),
            (Shape::Handle(entity), _) => Ok(Shown::Json(self.handle(entity, value)?.into())),
            (Shape::AnyOf(branches), _) => self.union(value, branches),
            (Shape::Array(item), Value::Array(items)) => {
                let is_fatal = self.needs_lists.replace(false);
                let list = items.iter().map(|it| self.fit(it, item)).collect::<Fitted<_>>();
                self.needs_lists.set(is_fatal);
                list.map(Shown::List).map_err(|misfit| Misfit { is_fatal, ..misfit })
            }
            // Programs in Go write an empty list so.
            (Shape::Array(_), Value::Null) if !self.is_strict.get() => Ok(Shown::List(Vec::new())),
            (Shape::Object(fields), _) if value.is_object() || fields.values().any(is_placed) => {
                Ok(Shown::Object(self.fields(value, fields.iter())?))
            }
            (Shape::Map(fields, rest), Value::Object(entries)) => {
                let others = entries.iter().filter(|(key, _)| !fields.contains_key(*key));
                let others = others.map(|(key, value)| Ok((key.clone(), self.fit(value, rest)?)));
                let others = others.filter(|other| !matches!(other, Err(Misfit { is_fatal: false, .. })));
                let declared = self.fields(value, fields.iter())?.into_iter().map(Ok);
                declared.chain(others).collect::<Fitted<_>>().map(Shown::Object)
            }
            _ => self.scalar(value, shape).ok_or_else(Misfit::here),
        }
    }

    fn fields<'s>(
        &self,
        holder: &Value,
        fields: impl Iterator<Item = (&'s String, &'s Shape)>,
    ) -> Fitted<Vec<(String, Shown)>> {
        let field = |(name, shape): (&String, &Shape)| match (self.field(holder, name, shape), shape) {
            (Ok(shown), _) => Some(Ok((name.clone(), shown))),
            // A tag that has another value tells against its branch, even if it is optional.
            (Err(Misfit { is_fatal: false, .. }), Shape::Optional(inner))
                if !(self.is_strict.get() && matches!(**inner, Shape::Enum(_)) && !holder[name].is_null()) =>
            {
                None
            }
            (Err(mut misfit), _) => {
                misfit.path.push(name.clone());
                Some(Err(misfit))
            }
        };
        fields.filter_map(field).collect()
    }

    pub fn field(&self, holder: &Value, name: &str, shape: &Shape) -> Fitted {
        match shape {
            Shape::Optional(inner) => match &**inner {
                Shape::From(place, inner) => self.fit(&*self.find(holder, place).ok_or_else(Misfit::here)?, inner),
                _ => self.fit(holder.get(name).ok_or_else(Misfit::here)?, inner),
            },
            Shape::From(..) => self.fit(holder, shape),
            _ => self.fit(&holder[name], shape),
        }
    }

    /// The value at a place: a header of the response, or a path from `value`.
    pub fn find<'v>(&self, value: &'v Value, place: &str) -> Option<Cow<'v, Value>> {
        match place.strip_prefix(HEADER_PLACE) {
            Some(name) => Some(Cow::Owned(self.headers.get(name)?.to_str().ok()?.into())),
            None => at(value, place).map(Cow::Borrowed),
        }
    }

    fn union(&self, value: &Value, branches: &[Shape]) -> Fitted {
        let was_strict = self.is_strict.replace(true);
        let strictly = self.best_branch(value, branches);
        self.is_strict.set(was_strict);
        strictly.or_else(|misfit| if was_strict { Err(misfit) } else { self.best_branch(value, branches) })
    }

    /// Of the branches that fit, the one that keeps the most. One that keeps nothing does not excuse another's lost list.
    fn best_branch(&self, value: &Value, branches: &[Shape]) -> Fitted {
        let (fitting, misfits): (Vec<_>, Vec<_>) =
            branches.iter().map(|it| self.fit(value, it)).partition(Result::is_ok);
        let best = fitting.into_iter().flatten().rev().max_by_key(Shown::size);
        match (best, misfits.into_iter().filter_map(Result::err).find(|misfit| misfit.is_fatal)) {
            (Some(Shown::Object(fields)), Some(fatal)) if fields.is_empty() => Err(fatal),
            (best, fatal) => best.ok_or(fatal.unwrap_or_default()),
        }
    }

    /// Of any width. A result holds only those that JavaScript does not round, but a handle is text.
    pub fn integer(&self, value: &Value) -> Option<i64> {
        match value {
            Value::String(digits) if !self.is_strict.get() => digits.parse().ok(),
            _ => mcp_contract::schema::whole(value).as_i64(),
        }
    }

    fn scalar(&self, value: &Value, shape: &Shape) -> Option<Shown> {
        let (is_lenient, text) = (!self.is_strict.get(), value.as_str());
        let json = match (shape, value) {
            (Shape::Json, _) | (Shape::Number, Value::Number(_)) | (Shape::Boolean, Value::Bool(_)) => value.clone(),
            (Shape::String | Shape::Bytes(_), Value::String(_)) => value.clone(),
            (Shape::String, Value::Number(number)) if is_lenient => number.to_string().into(),
            // An API may send a linked object where it can also send just its id.
            (Shape::String, Value::Object(linked)) if is_lenient => {
                linked.get("id").filter(|id| id.is_string())?.clone()
            }
            (Shape::Integer, _) => self.integer(value).filter(|it| (-MAX_INTEGER..=MAX_INTEGER).contains(it))?.into(),
            (Shape::Enum(known), _) if known.contains(value) || is_lenient && is_like(value, known.first()?) => {
                value.clone()
            }
            (Shape::Date, _) => serde_json::json!(text?.parse::<Date>().ok()?),
            (Shape::Money, _) => serde_json::json!(text?.parse::<Money>().ok()?),
            (Shape::Time, Value::Number(seconds)) => {
                return Some(Shown::Time(Timestamp::from_second(seconds.as_i64()?).ok()?.into()));
            }
            (Shape::Time, _) => return Some(Shown::Time(text?.parse().ok()?)),
            (Shape::Untrusted(cut), _) => return Some(Shown::Untrusted(Untrusted::cut_at(*cut, text?))),
            (Shape::Secret, _) => return Some(Shown::Secret(text?.into())),
            _ => return None,
        };
        Some(Shown::Json(json))
    }
}

/// Whether a field takes its value from a place of its own, so that what holds it need not be an object.
fn is_placed(shape: &Shape) -> bool {
    matches!(shape, Shape::From(..)) || matches!(shape, Shape::Optional(inner) if is_placed(inner))
}

/// An API may add a value to an enum. It passes only if it is one word, so that an enum never carries free text.
fn is_like(value: &Value, known: &Value) -> bool {
    let is_word =
        |text: &str| text.len() <= 64 && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-./:+".contains(&it));
    std::mem::discriminant(value) == std::mem::discriminant(known) && is_word(&as_text(value))
}

impl Misfit {
    pub fn here() -> Self {
        Self::default()
    }

    pub fn at(name: &str) -> Self {
        Self { path: vec![name.to_owned()], ..Self::default() }
    }

    pub fn because(self, fault: &'static str) -> Self {
        Self { fault: Some(fault), ..self }
    }
}

impl From<Misfit> for String {
    fn from(Misfit { mut path, fault, .. }: Misfit) -> Self {
        path.reverse();
        match (path.join(".").as_str(), fault) {
            ("", _) => "the API's response does not have the shape that the spec declares".to_owned(),
            (path, None) => format!("the API's response has no `{path}` of the type that the spec declares"),
            (path, Some(fault)) => format!("`{path}` in the API's response {fault}"),
        }
    }
}
