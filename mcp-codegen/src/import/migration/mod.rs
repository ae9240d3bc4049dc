//! From a plain spec and the `import.lock` beside it to the two layers. The lock holds what was imported, so what differs
//! in the spec is a decision.

mod decisions;

use std::collections::{BTreeMap, BTreeSet};

use mcp_contract::JsonObject;
use serde::Deserialize;
use serde_json::{Value, json};

use self::decisions::Decider;
use super::{
    ID,
    layer::{self, Layer, Source},
};
use crate::{
    compile::{
        document::document,
        layers::{self, LISTS, machine::Machine},
        source::Span,
        yaml::Node,
    },
    emit::{
        Files, present, sections,
        writer::{self, Comments},
    },
};

pub const LOCK_FILE: &str = "import.lock";

#[derive(Deserialize)]
pub struct Lock {
    lock: u32,
    #[serde(flatten)]
    pub source: Source,
    /// By section and name, as `tools.get_order`.
    entries: JsonObject,
}

impl Lock {
    pub fn read(text: &str) -> Result<Self, String> {
        let lock: Self = serde_json::from_value(document(text)?).map_err(|error| error.to_string())?;
        if lock.lock == 1 { Ok(lock) } else { Err("its format is unknown".to_owned()) }
    }

    fn section(&self, section: &str) -> JsonObject {
        self.entries
            .iter()
            .filter_map(|(key, entry)| Some((key.strip_prefix(section)?.to_owned(), entry.clone())))
            .collect()
    }

    pub fn layer(&self) -> Layer {
        Layer::new(self.section("tools."), self.section("types."), &self.source)
    }
}

pub struct Migration<'a> {
    files: &'a Files,
    documents: &'a [Node],
    theirs: Machine,
    ours: Machine,
    locked_types: JsonObject,
    /// Each tool that was imported, with what it was then and the key of its operation.
    pub tools: BTreeMap<&'a str, (&'a Node, Value, String)>,
}

impl<'a> Migration<'a> {
    /// `documents` are those of `files`.
    pub fn new(lock: &Lock, files: &'a Files, documents: &'a [Node]) -> Self {
        let locked = lock.section("tools.");
        let origin = |(name, tool): &'a (crate::compile::source::At<String>, Node)| {
            let (plain, mut candidates) = (tool.to_json(), Vec::from_iter(&locked));
            let is_called = |(own, it): &(&String, &Value)| {
                layers::machine::is_same_operation(layer::key(own, it), layer::key(name, &plain))
            };
            candidates.retain(|(own, it)| plain.get(ID).map_or(is_called(&(own, it)), |id| it[ID] == *id));
            let (own, it) = candidates.iter().copied().find(is_called).or(candidates.first().copied())?;
            Some((name.as_str(), (tool, it.clone(), layer::key(own, it).to_owned())))
        };
        let types = layers::section(documents, "types").map(|(name, ty)| (name.value.clone(), ty.clone())).collect();
        Self {
            files,
            documents,
            theirs: lock.layer().machine(),
            ours: Machine { types, ..Machine::default() },
            locked_types: lock.section("types."),
            tools: layers::section(documents, "tools").filter_map(origin).collect(),
        }
    }

    /// The person's files, with these tools as decisions in the new file `path`. A file that is no longer needed is empty.
    /// `Err` names the tools that cannot be had so.
    pub fn files(&self, names: &[&str], path: &str) -> Result<Files, Vec<String>> {
        let mut decider =
            Decider { theirs: &self.theirs, ours: &self.ours, lists: JsonObject::new(), kept: Vec::new() };
        let decided = |name: &&str| {
            let (plain, locked, key) = &self.tools[name];
            Some(((*name).to_owned(), decider.tool(plain, key, locked)?))
        };
        let (tools, mut files) = (names.iter().filter_map(decided).collect::<JsonObject>(), self.files.clone());
        let mut take = |section, wanted: &dyn Fn(&str) -> bool| {
            files.values_mut().flat_map(|text| sections::take(text, section, wanted)).collect::<sections::Taken>()
        };
        let taken = take("tools", &|name| tools.contains_key(name));
        let left: Vec<_> =
            names.iter().filter(|name| !taken.contains_key(**name)).map(|name| (*name).to_owned()).collect();
        if !left.is_empty() {
            return Err(left);
        }
        let needed = self.needed_types(&tools, &Node::of(Span::default(), &decider.kept.into()));
        let types = take("types", &|name| self.locked_types.contains_key(name) && !needed.contains(name));
        let mut comments = Comments::new();
        for (section, taken) in [("tools", taken), (LISTS, types)] {
            for (name, lines) in taken {
                let is_there = section == "tools" || decider.lists.contains_key(&name);
                comments
                    .entry(if is_there { format!("{section}.{name}") } else { String::new() })
                    .or_default()
                    .extend(sections::comments(&lines));
            }
        }
        let decisions = present([("tools", tools.into()), (LISTS, decider.lists.into())]);
        files.extend(
            (decisions != json!({})).then(|| (path.to_owned(), writer::decisions(path, &decisions, &comments))),
        );
        Ok(files)
    }

    /// The types that something still names, once the `converted` tools are gone.
    fn needed_types(&self, converted: &JsonObject, kept: &Node) -> BTreeSet<&str> {
        let sections = self.documents.iter().flat_map(Node::entries);
        let staying = sections.flat_map(|(section, entries)| {
            let is_gone = move |name: &str| match section.as_str() {
                "tools" => converted.contains_key(name),
                "types" => self.locked_types.contains_key(name),
                _ => false,
            };
            entries.entries().iter().filter(move |(name, _)| !is_gone(name)).map(|(_, entry)| entry)
        });
        let (mut needed, mut pending) = (BTreeSet::new(), staying.chain([kept]).collect::<Vec<_>>());
        while let Some(user) = pending.pop() {
            let types = user.texts().into_iter().filter_map(|text| self.ours.types.get_key_value(text));
            pending.extend(types.filter(|(name, _)| needed.insert(name.as_str())).map(|(_, ty)| ty));
        }
        needed
    }
}
