//! `import.lock`: what the last import gave, and what it was asked for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{call, fields};
use crate::import::{Purpose, Selection};

/// The parts of a spec that follow the API. `server` is the person's alone.
const SECTIONS: [&str; 4] = ["env", "upstreams", "tools", "types"];

pub const LOCK_FILE: &str = "import.lock";

#[derive(Clone, Serialize, Deserialize)]
pub struct Lock {
    lock: u32,
    pub selection: Selection,
    pub purpose: Purpose,
    /// By section and name, as `tools.get_order`.
    pub(super) entries: BTreeMap<String, Value>,
}

impl Lock {
    pub fn new(spec: &Value, selection: &Selection, purpose: Purpose) -> Self {
        let entries = SECTIONS.iter().flat_map(|section| {
            fields(&spec[section]).map(move |(name, it)| (format!("{section}.{name}"), it.clone()))
        });
        Self { lock: 1, selection: selection.joined(), purpose, entries: entries.collect() }
    }

    pub fn read(text: &str) -> Result<Self, String> {
        let lock: Self =
            serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|error| error.to_string())?;
        if lock.lock == 1 { Ok(lock) } else { Err("a later release of mcp-codegen wrote it".to_owned()) }
    }

    /// An entry has a line of its own, so that git merges two updates.
    pub fn text(&self) -> String {
        let entries: Vec<_> = self.entries.iter().map(|(key, entry)| format!("  {}: {entry}", json!(key))).collect();
        let (selection, purpose, entries) = (json!(self.selection), json!(self.purpose), entries.join(",\n"));
        format!("{{\"lock\": 1, \"selection\": {selection}, \"purpose\": {purpose}, \"entries\": {{\n{entries}\n}}}}\n")
    }

    pub(super) fn get(&self, section: &str, name: &str) -> Option<&Value> {
        self.entries.get(&format!("{section}.{name}"))
    }

    pub(super) fn section<'a>(&'a self, section: &'a str) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.entries.iter().filter_map(move |(key, entry)| Some((key.strip_prefix(section)?.strip_prefix('.')?, entry)))
    }

    pub fn calls(&self) -> Vec<String> {
        self.section("tools").filter_map(|(_, tool)| call(tool)).map(str::to_owned).collect()
    }
}
