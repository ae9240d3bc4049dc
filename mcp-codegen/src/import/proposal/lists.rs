//! Allow-lists with all that an API has today, but for its secrets.

use std::collections::{HashMap, HashSet};

use mcp_contract::JsonObject;
use serde_json::{Value, json};

use crate::compile::{
    layers::{
        SECRET,
        machine::{Machine, OTHERS, fields, member},
    },
    names,
    yaml::Node,
};

pub struct Lists<'a> {
    machine: &'a Machine,
    /// The names that the spec's `fields` has already.
    taken: HashSet<String>,
    /// By imported type, and whether its secrets are hidden.
    names: HashMap<(&'a str, bool), String>,
    pub named: JsonObject,
    /// As `Account.password`.
    pub secrets: Vec<String>,
}

impl<'a> Lists<'a> {
    pub fn new(machine: &'a Machine, taken: HashSet<String>) -> Self {
        Self { machine, taken, names: HashMap::new(), named: JsonObject::new(), secrets: Vec::new() }
    }

    /// For a type that is one object. `at` names it for a note.
    pub fn of_object(&mut self, ty: &'a Node, at: &str, hides: bool) -> Value {
        self.within(ty, at, hides).pop().unwrap_or(json!([]))
    }

    /// What an allow-list says to take a field whole.
    pub fn entries(&mut self, name: &str, field: &'a Node, at: &str, hides: bool) -> Vec<Value> {
        let lists = self.whole(field, &format!("{at}.{name}"), hides);
        if lists.is_empty() { vec![name.into()] } else { lists.into_iter().map(|list| json!({name: list})).collect() }
    }

    /// The lists that take all of a field.
    pub fn whole(&mut self, field: &'a Node, at: &str, hides: bool) -> Vec<Value> {
        let has_secret =
            hides && self.machine.objects(field).into_iter().flat_map(fields).any(|it| it.1.is_true(SECRET));
        let is_open = self.machine.is_open(field) && !has_secret && !at.ends_with(OTHERS);
        self.within(field, at, hides).into_iter().chain(is_open.then(|| json!([OTHERS]))).collect()
    }

    /// One list for each form of the field that has fields.
    fn within(&mut self, field: &'a Node, at: &str, hides: bool) -> Vec<Value> {
        let objects = self.machine.objects(field);
        match (self.machine.named(field), field.get("anyOf"), member(field)) {
            _ if objects.is_empty() => Vec::new(),
            (Some((name, _)), ..) => vec![self.define(name, objects, hides).into()],
            (_, Some(branches), _) => {
                let lists = branches.items().iter().flat_map(|branch| self.within(branch, at, hides));
                let (inline, named): (Vec<_>, Vec<_>) = lists.partition(Value::is_array);
                let merged = distinct(inline.iter().filter_map(Value::as_array).flatten().cloned());
                distinct(named.into_iter().chain((!inline.is_empty()).then(|| merged.into())))
            }
            (.., Some(inner)) => self.within(inner, at, hides),
            _ => vec![self.list(objects, at, hides)],
        }
    }

    fn define(&mut self, ty: &'a str, objects: Vec<&'a Node>, hides: bool) -> String {
        if let Some(name) = self.names.get(&(ty, hides)) {
            return name.clone();
        }
        let name = names::unique(ty, |name| self.taken.insert(name.to_owned()));
        self.names.insert((ty, hides), name.clone());
        let list = self.list(objects, ty, hides);
        self.named.insert(name.clone(), list);
        name
    }

    pub fn list(&mut self, objects: Vec<&'a Node>, at: &str, hides: bool) -> Value {
        let all = || objects.iter().flat_map(|object| fields(object));
        let secrets: Vec<_> = all().filter(|(_, field)| hides && field.is_true(SECRET)).map(|(name, _)| name).collect();
        self.secrets.extend(secrets.iter().map(|name| format!("{at}.{name}")));
        // A hidden field would come back as one of the others.
        let shown = all().filter(|(name, _)| !secrets.contains(name) && (*name != OTHERS || secrets.is_empty()));
        distinct(shown.flat_map(|(name, field)| self.entries(name, field, at, hides))).into()
    }
}

fn distinct(values: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut seen = HashSet::new();
    values.filter(|value| seen.insert(value.to_string())).collect()
}
