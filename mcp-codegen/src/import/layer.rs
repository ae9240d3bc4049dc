//! The folder that belongs to `import`: every operation as the API has it, with no decision in it.

use std::collections::{BTreeMap, BTreeSet};

use mcp_contract::JsonObject;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    HEADERS, ID, KEY, Purpose, Selection,
    notes::{Kind, Note},
    paging::{self, Pages},
};
use crate::{
    compile::{
        document::document,
        layers::machine::{ERRORS, IN_PART, Machine, OPERATIONS, SOURCE, TYPES, with_root_types},
        names,
        source::Span,
        yaml::Node,
    },
    emit::{Files, writer},
};

pub const FOLDER: &str = "imported/";
const HEADING: &str =
    "# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.\n";

/// What an import was asked for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    pub purpose: Purpose,
    pub selection: Selection,
}

#[derive(Default)]
pub struct Layer {
    pub operations: JsonObject,
    types: JsonObject,
    errors: JsonObject,
    source: Value,
}

/// What a tool writes as its `operation`, to name the one that `tool` was imported from.
pub fn key<'a>(name: &'a str, tool: &'a Value) -> &'a str {
    let keys = [&tool[KEY], &tool["http"], &tool["http"]["call"], &tool["x-http"]["call"], &tool["forward"]["tool"]];
    keys.into_iter().find_map(Value::as_str).unwrap_or(name)
}

impl Layer {
    /// `tools` and `types` are as in a plain spec.
    pub fn new(tools: JsonObject, types: JsonObject, source: &Source) -> Self {
        let mut layer = Self { types, source: json!(source), ..Self::default() };
        let mut uses = BTreeMap::<_, usize>::new();
        let errors = tools.values().flat_map(|tool| tool["errors"].as_object().into_iter().flatten());
        errors.for_each(|error| *uses.entry(json!(error).to_string()).or_default() += 1);
        for (name, tool) in &tools {
            let mut operation = json!({"name": name});
            for (key, value) in
                tool.as_object().into_iter().flatten().filter(|(key, _)| ![KEY, "unreviewed"].contains(&key.as_str()))
            {
                operation[if key == ID { "id" } else { key }] = value.clone();
            }
            for (code, error) in operation.get_mut("errors").and_then(Value::as_object_mut).into_iter().flatten() {
                if uses[&json!([code, error]).to_string()] > 1 {
                    let shared = names::unique(code, |name| layer.errors.get(name).is_none_or(|other| other == error));
                    layer.errors.insert(shared.clone(), std::mem::replace(error, shared.into()));
                }
            }
            layer.operations.entry(key(name, tool)).or_insert(operation);
        }
        layer
    }

    /// Notes how each operation pages, and says so of one whose pages cannot be followed.
    pub fn find_pages(&mut self, notes: &mut Vec<Note>) {
        let machine = Machine::take(&mut [Node::of(Span::default(), &json!({TYPES: self.types}))]);
        for operation in self.operations.values_mut() {
            let Some(headers) = operation.as_object_mut().and_then(|keys| keys.shift_remove(HEADERS)) else { continue };
            let headers: Vec<_> = headers.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            let pages = paging::infer(&machine, &with_root_types(Node::of(Span::default(), operation)), &headers);
            let is_read = operation["effect"] == "read";
            let message = match pages {
                Pages::One => continue,
                Pages::Unknown if !is_read => continue,
                Pages::Unknown => {
                    operation[IN_PART] = true.into();
                    "it seems to return a list in pages, but not in a known way; give it `lists` and `paging`"
                }
                Pages::Known(page) => {
                    let has_link = headers.iter().any(|name| name.eq_ignore_ascii_case("link"));
                    let is_guess = page["paging"]["link"] == true && page["paging"].get("next").is_none() && !has_link;
                    operation["page"] = page;
                    match (is_read, is_guess) {
                        (true, false) => continue,
                        (true, true) => "its next page is taken to be in a `Link` header; check that",
                        _ => "it returns a list in pages; if it is a read, give it `lists: true`",
                    }
                }
            };
            let said = operation["description"].as_str().unwrap_or_default();
            operation["description"] =
                format!("{said} One call may return only a part of the list.").trim_start().into();
            notes.push(Note::new(Kind::Decision, operation["name"].as_str().unwrap_or_default(), message));
        }
    }

    pub fn machine(&self) -> Machine {
        let sections = json!({OPERATIONS: self.operations, TYPES: self.types, ERRORS: self.errors});
        Machine::take(&mut [Node::of(Span::default(), &sections)])
    }

    /// By path from the server's folder.
    pub fn files(&self) -> Files {
        let file = |(key, operation): (&String, &Value)| {
            (
                format!("operations/{}", operation["name"].as_str().unwrap_or_default()),
                json!({OPERATIONS: {key: operation}}),
            )
        };
        let shared = [("types", TYPES, &self.types), ("errors", ERRORS, &self.errors)];
        let shared =
            shared.into_iter().filter(|it| !it.2.is_empty()).map(|(name, key, it)| (name.to_owned(), json!({key: it})));
        let all =
            self.operations.iter().map(file).chain(shared).chain([("source".to_owned(), json!({SOURCE: self.source}))]);
        all.map(|(name, it)| (format!("{FOLDER}{name}.yaml"), format!("{HEADING}{}", writer::document(&it)))).collect()
    }

    /// `None` if `files` hold no such layer. A file that cannot be read counts as empty, since it is about to be replaced.
    pub fn read(files: &Files) -> Option<(Self, Source)> {
        let mut layer = Self::default();
        for text in files.iter().filter(|(path, _)| path.starts_with(FOLDER)).map(|(_, text)| text) {
            let mut file = document(text).ok().filter(Value::is_object).unwrap_or(json!({}));
            for (key, section) in
                [(OPERATIONS, &mut layer.operations), (TYPES, &mut layer.types), (ERRORS, &mut layer.errors)]
            {
                section.append(file[key].as_object_mut().unwrap_or(&mut JsonObject::new()));
            }
            file.get(SOURCE).into_iter().for_each(|source| layer.source = source.clone());
        }
        serde_json::from_value(layer.source.clone()).ok().map(|source| (layer, source))
    }

    /// Whether the API is the same in both.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.operations, &self.types, &self.errors) == (&other.operations, &other.types, &other.errors)
    }

    /// The operations, arguments and fields that `older` lacks. No tool has them until a person says so.
    pub fn news(&self, older: &Self) -> Vec<Note> {
        let (mut notes, known) = (Vec::new(), older.machine());
        let mut compare = |at: String, new: &Value, old: &Value| {
            let names = |fields: &Value| {
                fields.as_object().into_iter().flatten().map(|it| it.0.clone()).collect::<BTreeSet<_>>()
            };
            let added = names(new).into_iter().filter(|name| old.get(name).is_none());
            notes.extend(added.map(|name| {
                Note::new(Kind::Decision, &format!("{at}.{name}"), "is new, and stays hidden until you list it")
            }));
        };
        let mut added = Vec::new();
        for (key, operation) in &self.operations {
            let name = operation["name"].as_str().unwrap_or_default();
            match older.operations.get(key) {
                Some(old) => {
                    ["input", "output"].iter().for_each(|it| compare(format!("{name}.{it}"), &operation[it], &old[it]))
                }
                None => added.extend(known.operation(key).is_none().then_some(name)),
            }
        }
        for (name, ty, old) in self.types.iter().filter_map(|(name, ty)| Some((name, ty, older.types.get(name)?))) {
            compare(name.clone(), &ty["properties"], &old["properties"]);
        }
        let message = "is new in the API; to get a tool for it, pass its name to --update with --operation";
        notes.into_iter().chain(added.into_iter().map(|name| Note::new(Kind::Decision, name, message))).collect()
    }
}
