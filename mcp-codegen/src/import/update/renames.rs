//! The arguments and result fields that a person has given other names. They get the import's names back while they are
//! merged, so that a new name is no edit that could conflict.

use std::collections::BTreeMap;

use mcp_contract::{
    JsonObject,
    template::{self, Piece},
};
use serde_json::{Value, json};

use super::{
    described::source,
    place::{Place, binding_key, usual_part},
};
use crate::import::{notes::Note, schema::shortest};

/// The spec's name for each of the import's, unless it is `reversed`.
#[derive(Default)]
pub struct Renames(BTreeMap<String, String>);

type Field<'a> = (&'a String, &'a Value);

impl Renames {
    /// `base` and `mine` are tools. Only a binding says which of the API's arguments one of the spec's is.
    pub fn of_arguments(base: &Value, mine: &Value) -> Self {
        let is_bound = mine.get("http").is_some() || mine["forward"].is_object();
        let Some((before, after)) = base["input"].as_object().zip(mine["input"].as_object()).filter(|_| is_bound)
        else {
            return Self::default();
        };
        // A path whose shape a person has changed has other arguments in its old places.
        let stays_in_path = |name: &str| [base, mine].iter().all(|tool| Place::of(tool, name).is_in_path());
        Self::between(before, after, |(old, _), (new, _)| match stays_in_path(old) || stays_in_path(new) {
            true => old == new,
            false => Place::of(base, old) == Place::of(mine, new),
        })
    }

    pub fn of_results(base: &JsonObject, mine: &JsonObject) -> Self {
        Self::between(base, mine, |old, new| source(old) == source(new))
    }

    fn between(base: &JsonObject, mine: &JsonObject, is_same: impl Fn(Field<'_>, Field<'_>) -> bool) -> Self {
        // A field that became a handle has a new type, which the API's bounds do not apply to.
        let own = || mine.iter().filter(|(_, field)| field.get("handle").is_none());
        let has_left = |old: &Field<'_>| !mine.get_key_value(old.0).is_some_and(|new| is_same(*old, new));
        let pair = |old: Field<'_>| Some((old.0.clone(), own().find(|new| is_same(old, *new))?.0.clone()));
        let mut names: BTreeMap<_, _> = base.iter().filter(has_left).filter_map(pair).collect();
        // A name cannot be given back while a field that keeps its name has it.
        while let Some(held) = names.keys().find(|old| mine.contains_key(*old) && names.values().all(|new| new != *old))
        {
            names.remove(&held.clone());
        }
        Self(names)
    }

    pub fn reversed(&self) -> Self {
        Self(self.0.iter().map(|(old, new)| (new.clone(), old.clone())).collect())
    }

    /// A new argument of `theirs` whose name the person has given to another, and that other.
    pub fn clash(&self, base: &Value, theirs: &Value) -> Option<(&String, &String)> {
        let is_new = |name: &String| theirs["input"].get(name).is_some() && base["input"].get(name).is_none();
        self.0.iter().find(|(_, new)| is_new(new)).map(|(old, new)| (new, old))
    }

    /// The tool with its arguments renamed. It makes the same request.
    pub fn in_tool(&self, tool: &Value) -> Value {
        let Some(input) = tool["input"].as_object().filter(|_| !self.0.is_empty()) else { return tool.clone() };
        let (key, usual) = (binding_key(tool), usual_part(tool));
        let mut binding = if tool[key].is_object() { tool[key].clone() } else { json!({"call": tool[key]}) };
        self.in_templates(&mut binding);
        // An argument that is in no placeholder is sent under its own name.
        for (old, new) in self.0.iter().filter(|(old, _)| input.contains_key(*old)) {
            match (Place::of(tool, old), &mut binding[usual]) {
                (Place::Named(part, name), Value::Object(named)) if part == usual && name == new => {
                    named.shift_remove(name);
                }
                (Place::Named(part, name), named @ (Value::Null | Value::Object(_))) if part == usual => {
                    named[name] = format!("{{{new}}}").into();
                }
                _ => {}
            }
        }
        if let Some(Value::Object(styles)) = binding.get_mut("styles") {
            *styles = self.in_keys(styles);
        }
        for name in binding.get_mut("body_requires").and_then(Value::as_array_mut).into_iter().flatten() {
            *name = self.name(name.as_str().unwrap_or_default()).into();
        }
        if let Value::Object(keys) = &mut binding {
            keys.retain(|key, value| key != usual || !value.is_null() && *value != json!({}));
        }
        let mut renamed = tool.clone();
        (renamed["input"], renamed[key]) = (self.in_keys(input).into(), binding);
        renamed
    }

    /// The fields of a result, renamed. Each takes its value from the same place.
    pub fn in_results(&self, fields: JsonObject) -> JsonObject {
        let rename = |(old, field): (String, Value)| {
            let Some(new) = self.0.get(&old) else { return (old, field) };
            let from = source((&old, &field)).to_owned();
            let mut keys =
                field.as_object().cloned().unwrap_or_else(|| [("type".to_owned(), field)].into_iter().collect());
            _ = if from == *new { keys.shift_remove("from") } else { keys.insert("from".to_owned(), from.into()) };
            (new.clone(), shortest(keys))
        };
        fields.into_iter().map(rename).collect()
    }

    /// For the notes about the fields at `holder`.
    pub fn in_notes(&self, holder: &str, notes: &mut [Note]) {
        for note in notes {
            if let Some(path) = note.at.strip_prefix(holder).and_then(|path| path.strip_prefix('.')) {
                let (name, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
                note.at = format!("{holder}.{}{rest}", self.name(name));
            }
        }
    }

    pub fn name<'a>(&'a self, old: &'a str) -> &'a str {
        self.0.get(old).map_or(old, String::as_str)
    }

    fn in_keys(&self, map: &JsonObject) -> JsonObject {
        map.iter().map(|(name, value)| (self.name(name).to_owned(), value.clone())).collect()
    }

    fn in_templates(&self, value: &mut Value) {
        match value {
            Value::String(text) if template::placeholders(text).any(|name| self.0.contains_key(name)) => {
                let written = |piece| match piece {
                    Piece::Placeholder(name) => format!("{{{}}}", self.name(name)),
                    Piece::Text(text) => text.replace('{', "{{").replace('}', "}}"),
                    Piece::Stray(_) => String::new(),
                };
                *text = template::pieces(text).map(written).collect();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.in_templates(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.in_templates(field)),
            _ => {}
        }
    }
}
