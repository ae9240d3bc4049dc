//! Looks into a tree, and builds new trees from its parts.

use serde_json::Value;

use super::{Node, Scalar, Yaml};
use crate::compile::source::{At, Span};

impl Node {
    /// Every part of it has the place `span`.
    pub fn of(span: Span, value: &Value) -> Self {
        let scalar =
            |scalar| Yaml::Scalar { value: scalar, text: value.as_str().map_or(value.to_string(), Into::into) };
        span.on(match value {
            Value::Null => scalar(Scalar::Null),
            Value::Bool(flag) => scalar(Scalar::Boolean(*flag)),
            Value::Number(number) => scalar(Scalar::Number(number.clone())),
            Value::String(_) => scalar(Scalar::Text),
            Value::Array(items) => Yaml::List(items.iter().map(|item| Self::of(span, item)).collect()),
            Value::Object(fields) => {
                Yaml::Map(fields.iter().map(|(key, field)| (span.on(key.clone()), Self::of(span, field))).collect())
            }
        })
    }

    pub fn word(span: Span, text: impl Into<String>) -> Self {
        span.on(Yaml::Scalar { value: Scalar::Text, text: text.into() })
    }

    pub fn map(span: Span) -> Self {
        span.on(Yaml::Map(Vec::new()))
    }

    pub fn to_json(&self) -> Value {
        match &self.value {
            Yaml::Scalar { value: Scalar::Null, .. } => Value::Null,
            Yaml::Scalar { value: Scalar::Boolean(flag), .. } => (*flag).into(),
            Yaml::Scalar { value: Scalar::Number(number), .. } => number.clone().into(),
            Yaml::Scalar { text, .. } => text.as_str().into(),
            Yaml::List(items) => items.iter().map(Self::to_json).collect(),
            Yaml::Map(entries) => entries.iter().map(|(key, value)| (key.value.clone(), value.to_json())).collect(),
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Yaml::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        if let Yaml::List(items) = &self.value { items } else { &[] }
    }

    pub fn entries(&self) -> &[(At<String>, Self)] {
        if let Yaml::Map(entries) = &self.value { entries } else { &[] }
    }

    /// Those of the mapping under `key`.
    pub fn entries_of(&self, key: &str) -> &[(At<String>, Self)] {
        self.get(key).map_or(&[], Self::entries)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(name, _)| **name == key).map(|(_, value)| value)
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|it| matches!(it.value, Yaml::Scalar { value: Scalar::Boolean(true), .. }))
    }

    /// As a mapping, in which a bare scalar stands under the key `short`.
    pub fn spelt_out(&self, short: &str) -> Self {
        match self.text() {
            Some(_) => self.span.on(Yaml::Map(vec![(self.span.on(short.to_owned()), self.clone())])),
            None => self.clone(),
        }
    }

    /// The other way round.
    pub fn shortened(self, short: &str) -> Self {
        self.get(short).filter(|sole| self.entries().len() == 1 && sole.text().is_some()).cloned().unwrap_or(self)
    }

    /// Whatever is no mapping becomes an empty one.
    pub fn entries_mut(&mut self) -> &mut Vec<(At<String>, Self)> {
        if !matches!(self.value, Yaml::Map(_)) {
            self.value = Yaml::Map(Vec::new());
        }
        let Yaml::Map(entries) = &mut self.value else { unreachable!("it has just been made a mapping") };
        entries
    }

    /// The value under `key`, which is an empty mapping if there was none.
    pub fn slot(&mut self, key: &str) -> &mut Self {
        let (span, entries) = (self.span, self.entries_mut());
        let at = entries.iter().position(|(name, _)| **name == key).unwrap_or(entries.len());
        entries.extend((at == entries.len()).then(|| (span.on(key.to_owned()), Self::map(span))));
        &mut entries[at].1
    }

    pub fn set(&mut self, key: &str, value: Self) {
        *self.slot(key) = value;
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let Yaml::Map(entries) = &mut self.value else { return None };
        Some(entries.remove(entries.iter().position(|(name, _)| **name == key)?).1)
    }

    /// Sets a key as it was written, with its place. A null removes the key.
    pub fn replace(&mut self, (key, value): &(At<String>, Self)) {
        let entries = self.entries_mut();
        let at = entries.iter().position(|(name, _)| **name == **key);
        let range = at.map_or(entries.len()..entries.len(), |at| at..at + 1);
        entries.splice(range, (!value.is_null()).then(|| (key.clone(), value.clone())));
    }

    /// Every string in it, keys aside.
    pub fn texts(&self) -> Vec<&str> {
        let inner = self.items().iter().chain(self.entries().iter().map(|(_, value)| value));
        self.text().into_iter().chain(inner.flat_map(Self::texts)).collect()
    }
}
