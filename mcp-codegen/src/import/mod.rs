//! From an existing server's `tools/list` to the spec that a person would have written.

pub mod dialect;
mod schema;
mod tool;
mod writer;

use std::collections::{BTreeMap, HashSet};

use mcp_runtime::JsonObject;
use serde::Serialize;
use serde_json::{Value, json};

use crate::emit::Files;

pub struct Imported {
    pub files: Files,
    pub tools: usize,
    pub notes: Vec<Note>,
}

/// Something that was renamed or could not be carried over.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Note {
    pub at: String,
    pub message: String,
}

#[derive(Default)]
struct Importer {
    /// Named types, and the name of each by the schema that it was made from.
    types: BTreeMap<String, Value>,
    origins: BTreeMap<String, String>,
    /// The names of types and files that are in use.
    taken: HashSet<String>,
    notes: Vec<Note>,
}

/// Reads JSON, or YAML as any tool writes it.
pub fn document(text: &str) -> Result<Value, String> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    // YAML refuses the surrogate pairs with which JSON escapes emoji.
    serde_json::from_str(text).or_else(|_| {
        let mut yaml: serde_yaml::Value =
            serde_yaml::from_str(text).map_err(|error| format!("it is neither JSON nor YAML: {error}"))?;
        yaml.apply_merge().map_err(|error| error.to_string())?;
        serde_json::to_value(yaml).map_err(|error| error.to_string())
    })
}

/// The entries of a `tools/list` result: bare, or inside a JSON-RPC reply.
pub fn entries(document: &Value) -> Result<&[Value], String> {
    if let Some(message) = document["error"]["message"].as_str() {
        return Err(format!("it is a JSON-RPC error: {message}"));
    }
    let entries = [document, &document["tools"], &document["result"]["tools"]].into_iter().find_map(Value::as_array);
    let entries = entries.ok_or("it is no tools/list result: expected a list of tools, `tools` or `result.tools`")?;
    match entries.iter().position(|entry| !entry["name"].is_string()) {
        Some(index) => Err(format!("tool number {} has no `name`", index + 1)),
        None => Ok(entries),
    }
}

pub fn tools_list(server: &str, text: &str) -> Result<Imported, String> {
    let document = document(text)?;
    let entries = entries(&document)?;
    if entries.is_empty() {
        return Err("it lists no tools".to_owned());
    }
    let mut importer = Importer::default();
    if [&document, &document["result"]].iter().any(|result| result["nextCursor"].is_string()) {
        importer.note(server, "the list has a further page, whose tools are not in this file");
    }
    // Tools take their names before any type does.
    let heads: Vec<_> = entries.iter().map(|entry| importer.name_tool(entry)).collect();
    let mut files = Files::new();
    for (entry, (name, head)) in entries.iter().zip(heads) {
        let tool = importer.tool(entry, head);
        files.insert(format!("tools/{name}.yaml"), writer::document(&json!({"tools": {name: tool}})));
    }
    files.insert("server.yaml".to_owned(), writer::document(&json!({"spec": 1, "server": {"name": server}})));
    if !importer.types.is_empty() {
        files.insert("types.yaml".to_owned(), writer::document(&json!({"types": importer.types})));
    }
    importer.notes.sort();
    importer.notes.dedup();
    Ok(Imported { files, tools: entries.len(), notes: importer.notes })
}

impl Importer {
    fn note(&mut self, at: &str, message: impl Into<String>) {
        self.notes.push(Note { at: at.to_owned(), message: message.into() });
    }

    /// Reports the keys of `source` that are left over.
    fn note_dropped(&mut self, at: &str, source: &JsonObject) {
        if !source.is_empty() {
            self.note(at, format!("not carried over: {}", crate::text::quoted(source.keys())));
        }
    }
}
