//! What is left of an upstream's JSON once it has been fitted to the spec's types.

use std::sync::Arc;

use reqwest::Url;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::{
    api::{Gap, Loaded, Rendering, Secret, Seen, Time, Typed, Untrusted},
    base::numbers,
};

/// A value that fits its type. Times, secrets and records are spelt out only when it is shown.
#[derive(Clone)]
pub enum Shown {
    Json(Value),
    Time(Time),
    Untrusted(Untrusted),
    Secret(Secret),
    List(Vec<Shown>),
    Object(Vec<(String, Shown)>),
    Record(Box<Record>),
    LeftOut(Box<Gap>),
}

#[derive(Clone)]
pub struct Record {
    pub entity: String,
    pub keys: [String; 2],
    pub handle: String,
    pub version: String,
    pub unrevised: Option<String>,
    pub fields: Vec<(String, Shown)>,
    /// What a write to it carries as `If-Match`.
    pub if_match: Option<String>,
    /// Where it was loaded from, and for `resend` all that the API said of it there.
    pub source: Option<Arc<(Url, Option<Value>)>>,
}

impl Shown {
    /// The result of a tool whose `output` is `json`.
    pub fn of_any(mut value: Value) -> Self {
        numbers::spell_out(&mut value);
        let fields = match value {
            Value::Null => Vec::new(),
            // In a result, `error` tells of a failure.
            Value::Object(fields) if !fields.contains_key("error") => fields.into_iter().collect(),
            other => vec![("result".to_owned(), other)],
        };
        Self::Object(fields.into_iter().map(|(name, value)| (name, Self::Json(value))).collect())
    }

    pub fn has_gap(&self) -> bool {
        match self {
            Self::List(items) => items.iter().any(Self::has_gap),
            Self::Object(fields) => fields.iter().any(|(_, field)| field.has_gap()),
            _ => matches!(self, Self::LeftOut(_)),
        }
    }

    /// How many values it shows.
    pub fn size(&self) -> usize {
        1 + match self {
            Self::LeftOut(_) => return 0,
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Object(fields) => fields.iter().map(|(_, field)| field.size()).sum(),
            Self::Record(record) => record.fields.len(),
            _ => 0,
        }
    }
}

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Json(value) => value.serialize(serializer),
            Self::Time(time) => time.serialize(serializer),
            Self::Untrusted(text) => text.serialize(serializer),
            Self::Secret(secret) => secret.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Record(record) => record.serialize(serializer),
            Self::LeftOut(gap) => gap.serialize(serializer),
            Self::Object(fields) => {
                let shown = fields.iter().filter(|(_, field)| match field {
                    Self::Secret(_) => !Secret::is_withheld(),
                    // A gap is no part of a record's version.
                    Self::LeftOut(_) => Rendering::current(|_| ()).is_some(),
                    _ => true,
                });
                serializer.collect_map(shown.map(|(name, field)| (name, field)))
            }
        }
    }
}

impl From<Record> for Loaded {
    fn from(record: Record) -> Self {
        let (handle, version, unrevised) = (record.handle.clone(), record.version.clone(), record.unrevised.clone());
        Self { handle, version, unrevised, presented: Box::new(record.clone()), record: Box::new(record) }
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { entity, handle, version, keys, .. } = self;
        Rendering::current(|it| {
            it.seen.push(Seen { entity: entity.clone(), handle: handle.clone(), version: version.clone() })
        });
        let identity = [handle, version].map(|text| Shown::Json(text.as_str().into()));
        let tag = Rendering::tag(Typed::Record).map(|(key, tag)| (key.to_owned(), Shown::Json(json!(tag))));
        let fields = self.fields.iter().chain(&tag).map(|(name, field)| (name, field));
        serializer.collect_map(keys.iter().zip(&identity).chain(fields))
    }
}
