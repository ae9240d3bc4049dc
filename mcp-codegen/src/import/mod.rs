//! From an existing server's `tools/list`, or an OpenAPI document, to the spec that a person would have written.

pub mod dialect;
mod openapi;
mod operation;
mod own;
mod schema;
mod tool;
mod writer;

use std::collections::{BTreeMap, HashSet};

use mcp_contract::JsonObject;
pub use openapi::Selection;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    emit::{Files, present},
    model::USUAL_RESULT_BYTES,
    names::Numbering,
    yaml,
};

/// serde_json and serde_yaml both stop here.
const MAX_DEPTH: usize = 128;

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
    file_numbers: Numbering,
    type_numbers: Numbering,
    notes: Vec<Note>,
}

/// Reads JSON, or YAML as any tool writes it.
pub fn document(text: &str) -> Result<Value, String> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    // YAML refuses the surrogate pairs with which JSON escapes emoji.
    serde_json::from_str(text).or_else(|_| {
        // serde_yaml scans the whole text before it counts levels, in time that is quadratic in the depth.
        if yaml::nests_deeper(text, MAX_DEPTH) {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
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
    let entries = entries.ok_or("it is no tools/list result and no OpenAPI document: expected a list of tools, `tools`, `result.tools` or `openapi`")?;
    match entries.iter().position(|entry| !entry["name"].is_string()) {
        Some(index) => Err(format!("tool number {} has no `name`", index + 1)),
        None => Ok(entries),
    }
}

pub fn spec(server: &str, document: &Value, selection: &Selection) -> Result<Imported, String> {
    let mut importer = Importer::default();
    let (tools, about) = match document.get("openapi").or(document.get("swagger")) {
        Some(_) => (importer.operations(server, document, selection)?, &document["info"]),
        None if selection.picks_some() => return Err("--tag and --operation are for OpenAPI documents".to_owned()),
        None => (importer.listed(server, document)?, &document["serverInfo"]),
    };
    let count = tools.len();
    let file = |(name, tool): (String, Value)| {
        (format!("tools/{name}.yaml"), writer::document(&json!({"tools": {name: tool}})))
    };
    let mut files: Files = tools.into_iter().map(file).collect();
    let text = |value: &Value| json!(value.as_str().map(str::trim).filter(|text| !text.is_empty()));
    let head = present([
        ("name", server.into()),
        ("version", json!(about["version"].as_str().filter(|version| semver::Version::parse(version).is_ok()))),
        ("title", text(&about["title"])),
        ("description", text(&about["description"].as_str().and_then(|text| text.split("\n\n").next()).into())),
        ("instructions", text(&document["instructions"])),
        ("max_result_bytes", USUAL_RESULT_BYTES.into()),
    ]);
    files.insert("server.yaml".to_owned(), writer::document(&json!({"spec": 1, "server": head})));
    if !importer.types.is_empty() {
        files.insert("types.yaml".to_owned(), writer::document(&json!({"types": importer.types})));
    }
    importer.notes.sort();
    importer.notes.dedup();
    Ok(Imported { files, tools: count, notes: importer.notes })
}

impl Importer {
    fn listed(&mut self, server: &str, document: &Value) -> Result<Vec<(String, Value)>, String> {
        let entries: Vec<_> = entries(document)?.iter().filter(|entry| !own::is_built_in(entry)).collect();
        if entries.is_empty() {
            return Err("it lists no tools".to_owned());
        }
        if [document, &document["result"]].iter().any(|result| result["nextCursor"].is_string()) {
            self.note(server, "the list has a further page, whose tools are not in this file");
        }
        for part in ["resources", "prompts"].into_iter().filter(|part| document["capabilities"].get(part).is_some()) {
            self.note(server, format!("it also offers {part}, which are not imported"));
        }
        // Tools take their names before any type does.
        let heads: Vec<_> = entries.iter().map(|entry| self.name_tool(entry)).collect();
        let tool = |(entry, (name, rust_name)): (&Value, _)| {
            let mut entry = entry.clone();
            let known = own::unguard(&mut entry);
            (name, self.tool(&entry, rust_name, None, known))
        };
        Ok(entries.into_iter().zip(heads).map(tool).collect())
    }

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
