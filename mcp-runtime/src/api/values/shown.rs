//! A value as the caller is shown it, with the types that JSON would lose.
//!
//! A model or an upstream can send an object with the same keys as a time, a record or a third party's text. So those
//! three are never recognised by their keys. They tag themselves as they are serialised, and the tags are then taken off.

use std::{collections::BTreeMap, sync::LazyLock};

use mcp_contract::schema::escape_pointer;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::gaps::Gap;
use crate::base::Clock;

/// It is random and never leaves the process, so nothing from outside can carry it.
pub(super) static TAG: LazyLock<String> = LazyLock::new(|| Clock::default().id("type"));

/// What an object was in Rust.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "hidden from the documentation")]
pub enum Typed {
    Time,
    Untrusted,
    /// Its first two fields are its handle and its version.
    Record,
}

/// By JSON pointer.
pub type Types = BTreeMap<String, Typed>;

#[derive(Default)]
pub struct Shown {
    pub json: Value,
    pub types: Types,
    pub records: Vec<Seen>,
    pub gaps: Vec<Gap>,
}

/// A record as a caller was shown it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seen {
    pub entity: String,
    pub handle: String,
    pub version: String,
}

impl Typed {
    /// Tags an object by hand.
    pub fn tag(self, mut object: Value) -> Value {
        object[&*TAG] = json!(self);
        object
    }
}

impl Shown {
    pub(super) fn untagged(mut json: Value) -> Self {
        let mut types = Types::new();
        untag(&mut json, &mut String::new(), &mut types);
        Self { json, types, ..Self::default() }
    }

    /// The JSON, which names its own gaps under `key` if it is an object.
    pub fn into_json(mut self, key: &str) -> Value {
        if let Some(fields) = self.json.as_object_mut().filter(|_| !self.gaps.is_empty()) {
            fields.insert(key.to_owned(), Gap::list(&self.gaps));
        }
        self.json
    }

    /// The value at `pointer` as a call would take it back, with each time as its text.
    pub fn as_argument(&self, pointer: &str) -> Option<Value> {
        let mut value = self.json.pointer(pointer)?.clone();
        let times = self.types.iter().filter(|(_, typed)| **typed == Typed::Time);
        for within in times.filter_map(|(at, _)| at.strip_prefix(pointer)) {
            if let Some(time) = value.pointer_mut(within) {
                *time = time["local"].take();
            }
        }
        Some(value)
    }
}

impl From<Value> for Shown {
    fn from(json: Value) -> Self {
        Self { json, ..Self::default() }
    }
}

fn untag(value: &mut Value, pointer: &mut String, types: &mut Types) {
    let tag = value.as_object_mut().and_then(|fields| fields.shift_remove(&*TAG));
    types.extend(tag.and_then(|tag| Some((pointer.clone(), Typed::deserialize(tag).ok()?))));
    let mut enter = |step: &dyn Fn() -> String, inner: &mut Value| {
        if inner.is_object() || inner.is_array() {
            let outer = pointer.len();
            pointer.extend(["/", &step()]);
            untag(inner, pointer, types);
            pointer.truncate(outer);
        }
    };
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| enter(&|| escape_pointer(name), field)),
        Value::Array(items) => (0..).zip(items).for_each(|(index, item)| enter(&|| index.to_string(), item)),
        _ => {}
    }
}
