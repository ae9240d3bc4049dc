//! Parses of a JSON text only what the spec could show, so that memory follows the spec and not the response.

use std::{cell::Cell, collections::HashMap, fmt, rc::Rc};

use mcp_contract::{HEADER_PLACE, Shape};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::{JsonObject, upstream::Upstreams};

/// What is wanted of one value.
#[derive(Clone)]
pub enum Want<'a> {
    All,
    Shape(&'a Shape),
    Entity(&'a str),
    /// A list of records.
    List(&'a str),
    /// Something at a path from it.
    At(&'a str, Box<Want<'a>>),
}

/// All the wants of one value, by where they lead.
#[derive(Default)]
struct Level<'a> {
    is_all: bool,
    fields: HashMap<&'a str, Vec<Want<'a>>>,
    any_field: Vec<Want<'a>>,
    items: Vec<Want<'a>>,
    /// The names that were followed, of which one may lead back to itself.
    names: Vec<&'a str>,
}

pub struct Pruner<'a> {
    upstreams: &'a Upstreams,
    /// How many more values may be kept.
    pub room: Cell<usize>,
    pub has_dropped: Cell<bool>,
}

struct Seed<'p, 'a>(&'p Pruner<'a>, Rc<Level<'a>>);

impl<'a> Pruner<'a> {
    pub fn new(upstreams: &'a Upstreams, most_values: usize) -> Self {
        Self { upstreams, room: most_values.into(), has_dropped: false.into() }
    }

    pub fn prune<'de, D: Deserializer<'de>>(&self, json: D, wants: &[Want<'a>]) -> Result<Value, D::Error> {
        Seed(self, self.level(wants)).deserialize(json)
    }

    fn level<'w>(&self, wants: impl IntoIterator<Item = &'w Want<'a>>) -> Rc<Level<'a>>
    where
        'a: 'w,
    {
        let mut level = Level::default();
        wants.into_iter().for_each(|want| self.add(&mut level, want.clone()));
        level.into()
    }

    fn add(&self, level: &mut Level<'a>, want: Want<'a>) {
        match want {
            Want::All => level.is_all = true,
            Want::Shape(shape) => self.add_shape(level, shape),
            Want::List(entity) => level.items.push(Want::Entity(entity)),
            Want::Entity(entity) => {
                let Some(record) = self.upstreams.records.get(entity).filter(|_| !level.names.contains(&entity)) else {
                    return;
                };
                level.names.push(entity);
                record.fields.iter().for_each(|fields| self.add_shape(level, fields));
                record.id.iter().for_each(|(name, part)| self.add_field(level, name, part));
                let places = record.revision.as_deref().into_iter().chain(["id"]);
                places.for_each(|place| self.add(level, Want::At(place, Want::All.into())));
            }
            Want::At(".", want) => self.add(level, *want),
            Want::At(place, _) if place.starts_with(HEADER_PLACE) => {}
            Want::At(path, want) => {
                let nested = path.split_once('.').map(|(step, rest)| (step, Want::At(rest, want.clone())));
                for (step, want) in nested.into_iter().chain([(path, *want)]) {
                    level.items.extend(step.parse::<isize>().is_ok().then(|| want.clone()));
                    level.fields.entry(step).or_default().push(want);
                }
            }
        }
    }

    fn add_shape(&self, level: &mut Level<'a>, shape: &'a Shape) {
        match shape {
            Shape::Json | Shape::UntrustedJson(_) => level.is_all = true,
            Shape::Nullable(inner) | Shape::Optional(inner) => self.add_shape(level, inner),
            Shape::From(place, inner) => self.add(level, Want::At(place, Want::Shape(inner).into())),
            Shape::Named(name) if !level.names.contains(&name.as_str()) => {
                level.names.push(name);
                self.upstreams.shapes.get(name).into_iter().for_each(|shape| self.add_shape(level, shape));
            }
            Shape::Entity(entity) | Shape::Handle(entity) => self.add(level, Want::Entity(entity)),
            Shape::AnyOf(branches) => branches.iter().for_each(|branch| self.add_shape(level, branch)),
            Shape::Array(item) => level.items.push(Want::Shape(item)),
            Shape::Object(fields) => fields.iter().for_each(|(name, field)| self.add_field(level, name, field)),
            Shape::Map(fields, rest) => {
                fields.iter().for_each(|(name, field)| self.add_field(level, name, field));
                level.any_field.push(if let Shape::Untrusted(_) = **rest { Want::All } else { Want::Shape(rest) });
            }
            // A linked object stands for its id.
            Shape::String => level.fields.entry("id").or_default().push(Want::Shape(shape)),
            _ => {}
        }
    }

    fn add_field(&self, level: &mut Level<'a>, name: &'a str, shape: &'a Shape) {
        match super::is_placed(shape) {
            true => self.add_shape(level, shape),
            false => level.fields.entry(name).or_default().push(Want::Shape(shape)),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        self.0.room.set(self.0.room.get().checked_sub(1).ok_or_else(|| de::Error::custom("too many values"))?);
        json.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $ty:ty),*) => {$(
        fn $method<E>(self, value: $ty) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Seed<'_, '_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    /// Of a list that is not wanted, a null stays to show that it was not empty.
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let (Self(pruner, level), mut kept) = (self, Vec::new());
        if level.items.is_empty() && !level.is_all {
            while items.next_element::<IgnoredAny>()?.is_some() {
                pruner.has_dropped.set(true);
                kept.resize(1, Value::Null);
            }
            return Ok(kept.into());
        }
        let inner = if level.is_all { level } else { pruner.level(&level.items) };
        while let Some(item) = items.next_element_seed(Seed(pruner, inner.clone()))? {
            kept.push(item);
        }
        Ok(kept.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let (Self(pruner, level), mut kept, mut unwanted) = (self, JsonObject::new(), None);
        while let Some(key) = entries.next_key::<String>()? {
            let mut wants = level.fields.get(key.as_str()).into_iter().flatten().chain(&level.any_field).peekable();
            if level.is_all || wants.peek().is_some() {
                let inner = if level.is_all { level.clone() } else { pruner.level(wants) };
                kept.insert(key, entries.next_value_seed(Seed(pruner, inner))?);
            } else {
                entries.next_value::<IgnoredAny>()?;
                pruner.has_dropped.set(true);
                unwanted = Some(key);
            }
        }
        // An object of which nothing is wanted must not pass for an empty one.
        if let Some(key) = unwanted.filter(|_| kept.is_empty()) {
            kept.insert(key, Value::Null);
        }
        Ok(kept.into())
    }
}
