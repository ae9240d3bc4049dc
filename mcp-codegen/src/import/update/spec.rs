//! The person's spec, as JSON by file.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::fields;
use crate::import::home;

pub struct Spec(pub BTreeMap<String, Value>);

impl Spec {
    pub fn section<'a>(&'a self, section: &'a str) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.0.values().flat_map(move |document| fields(&document[section]))
    }

    pub fn get<'a>(&'a self, section: &str, name: &str) -> Option<&'a Value> {
        self.0.values().find_map(|document| document[section].get(name))
    }

    /// The upstream that a tool's request names, or else the only one. Null for a tool that makes no request.
    pub fn upstream_of(&self, tool: &Value) -> &Value {
        let is_chosen =
            |name: &str| tool.get("http").is_some_and(|http| http.get("upstream").is_none_or(|it| it == name));
        self.section("upstreams").find(|(name, _)| is_chosen(name)).map_or(&Value::Null, |(_, upstream)| upstream)
    }

    pub fn set(&mut self, section: &str, name: &str, value: Option<Value>) {
        let holder = self.0.iter().find(|(_, document)| document[section].get(name).is_some());
        let path = holder.map_or_else(|| home(section, name), |(path, _)| path.clone());
        let document = self.0.entry(path).or_insert(json!({}));
        match (value, document.as_object_mut()) {
            (Some(value), Some(sections)) => {
                sections
                    .entry(section)
                    .and_modify(|it| *it = it.as_object().cloned().unwrap_or_default().into())
                    .or_insert(json!({}))[name] = value;
            }
            (None, Some(sections)) => {
                sections.get_mut(section).and_then(Value::as_object_mut).and_then(|entries| entries.shift_remove(name));
                sections.retain(|key, entries| key != section || *entries != json!({}));
            }
            (_, None) => {}
        }
    }
}
