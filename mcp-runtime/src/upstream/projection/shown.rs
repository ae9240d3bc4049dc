//! What is left of an upstream's JSON once it has been fitted to the spec's types.

use std::sync::Arc;

use reqwest::Url;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::{
    api::{Gap, GapKind, Loaded, Rendering, Secret, Seen, Time, Typed, Untrusted, cleaned},
    base::numbers,
};

/// A value that fits its type. Times, secrets and records are spelt out only when it is shown.
#[derive(Clone)]
pub enum Shown {
    Json(Value),
    /// It held characters that could hide or fake an instruction.
    Cleaned(Value),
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
    pub keys: Option<[String; 2]>,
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
            Value::Object(fields) if fields.keys().all(|key| key != "error" && cleaned(key).is_none()) => {
                fields.into_iter().collect()
            }
            other => vec![("result".to_owned(), other)],
        };
        Self::Object(fields.into_iter().map(|(name, value)| (name, Self::cleaned(value))).collect())
    }

    pub fn cleaned(mut value: Value) -> Self {
        if scrub(&mut value) { Self::Cleaned(value) } else { Self::Json(value) }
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
            Self::Cleaned(value) => {
                Gap::new(GapKind::Cleaned, "Hidden characters or chat markers are removed.").around(value, serializer)
            }
            Self::Time(time) => time.serialize(serializer),
            Self::Untrusted(text) => text.serialize(serializer),
            Self::Secret(secret) => secret.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Record(record) => record.serialize(serializer),
            Self::LeftOut(gap) => gap.serialize(serializer),
            Self::Object(fields) => serialize_fields(fields, serializer),
        }
    }
}

fn serialize_fields<S: Serializer>(fields: &[(String, Shown)], serializer: S) -> Result<S::Ok, S::Error> {
    let shown = fields.iter().filter(|(_, field)| match field {
        Shown::Secret(_) => !Secret::is_withheld(),
        // A gap is no part of a record's version.
        Shown::LeftOut(_) => Rendering::current(|_| ()).is_some(),
        _ => true,
    });
    serializer.collect_map(shown.map(|(name, field)| (name, field)))
}

/// Whether anything was removed. An entry goes with its key, which could otherwise become equal to another.
fn scrub(value: &mut Value) -> bool {
    match value {
        Value::String(text) => cleaned(text).map(|clean| *text = clean).is_some(),
        Value::Array(items) => items.iter_mut().fold(false, |any, item| scrub(item) | any),
        Value::Object(fields) => {
            let count = fields.len();
            fields.retain(|key, _| cleaned(key).is_none());
            let has_lost_some = fields.len() < count;
            fields.values_mut().fold(has_lost_some, |any, field| scrub(field) | any)
        }
        _ => false,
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
        let Some(keys) = keys else { return serialize_fields(&self.fields, serializer) };
        Rendering::current(|it| {
            it.seen.push(Seen { entity: entity.clone(), handle: handle.clone(), version: version.clone() })
        });
        let identity = [handle, version].map(|text| Shown::Json(text.as_str().into()));
        let tag = Rendering::tag(Typed::Record).map(|(key, tag)| (key.to_owned(), Shown::Json(json!(tag))));
        let fields = self.fields.iter().chain(&tag).map(|(name, field)| (name, field));
        serializer.collect_map(keys.iter().zip(&identity).chain(fields))
    }
}
