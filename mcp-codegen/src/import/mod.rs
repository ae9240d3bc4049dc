//! From an existing server's `tools/list`, or an OpenAPI document, to the spec that a person would have written.

pub mod dialect;
mod document;
mod forward;
pub mod notes;
mod openapi;
mod own;
mod schema;
mod tool;
pub mod update;
mod writer;

use std::collections::{BTreeMap, HashSet};

pub use document::document;
use mcp_contract::JsonObject;
use notes::{Kind, Note};
pub use openapi::Selection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    compile::{model::USUAL_RESULT_BYTES, names::Numbering, spec},
    emit::{Files, present},
};

/// On a tool, the id of the operation that it was made from. By it an update finds a tool that has been renamed.
const SOURCE_KEY: &str = "x-source";

const MANY_TOOLS: usize = 40;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Tools that call the API.
    Binding,
    /// Tools that handlers will serve.
    Handlers,
    /// For `diff`, which needs every word and as much depth as it can get.
    Comparison,
}

/// Where a document came from.
pub enum Origin<'a> {
    File { name: String, read: ReadBeside<'a> },
    Url { url: &'a str, headers: &'a [String] },
    Command(&'a [String]),
}

/// Reads a file by its path from the document's own folder.
pub type ReadBeside<'a> = Box<dyn Fn(&str) -> Result<String, String> + 'a>;

pub struct Options<'a> {
    pub selection: Selection,
    pub purpose: Purpose,
    pub origin: Origin<'a>,
}

pub struct Imported {
    /// All its files as one document.
    pub spec: Value,
    /// Its sections that come from the command line and not from the source, and that an update therefore leaves alone.
    pub given: &'static [&'static str],
    pub notes: Vec<Note>,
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

pub fn is_openapi(document: &Value) -> bool {
    document.get("openapi").or(document.get("swagger")).is_some()
}

pub fn spec(server: &str, document: Value, options: &Options<'_>) -> Result<Imported, String> {
    let mut importer = Importer::default();
    let is_api = is_openapi(&document);
    let (about, instructions) =
        (document[if is_api { "info" } else { "serverInfo" }].clone(), document["instructions"].clone());
    let (tools, beside) = match is_api {
        true => importer.operations(server, document, options)?,
        false if options.selection.picks_some() => {
            return Err("--tag and --operation are for OpenAPI documents".to_owned());
        }
        false => importer.listed(server, &document, options)?,
    };
    let has_default = beside["env"].as_object().is_some_and(|env| env.values().any(|it| it.get("default").is_some()));
    let given: &[_] = match &options.origin {
        _ if !is_api => &["env", "upstreams"],
        Origin::File { .. } if has_default => &[],
        _ => &["env"],
    };
    if tools.len() > MANY_TOOLS {
        importer.decide(
            server,
            "some hosts take no more than 40 tools; remove some, or write `search: true` under `server`",
        );
    }
    // What an MCP server hides in its text is kept, for `check` to report.
    let clean = if is_api && options.purpose != Purpose::Comparison { openapi::without_hidden } else { str::to_owned };
    let text = |value: &Value| json!(value.as_str().map(|text| clean(text.trim())).filter(|text| !text.is_empty()));
    let head = present([
        ("name", server.into()),
        ("version", json!(about["version"].as_str().filter(|version| semver::Version::parse(version).is_ok()))),
        ("title", text(&about["title"])),
        ("description", text(&about["description"].as_str().and_then(|text| text.split("\n\n").next()).into())),
        ("instructions", text(&instructions)),
        ("lean", true.into()),
        ("max_result_bytes", USUAL_RESULT_BYTES.into()),
    ]);
    let spec = present([
        ("spec", 1.into()),
        ("server", head),
        ("env", beside["env"].clone()),
        ("upstreams", beside["upstreams"].clone()),
        ("types", importer.types.into_iter().collect()),
        ("tools", tools.into()),
    ]);
    importer.notes.sort();
    importer.notes.dedup();
    Ok(Imported { spec, given, notes: importer.notes })
}

/// The file in which an entry of one of a spec's sections is first written.
fn home(section: &str, name: &str) -> String {
    match section {
        "tools" => format!("tools/{name}.yaml"),
        "types" => "types.yaml".to_owned(),
        _ => "server.yaml".to_owned(),
    }
}

/// `path` is from the server's folder.
fn new_file(path: &str, document: &Value) -> String {
    spec::with_modeline(&format!("/{path}"), &writer::document(document))
}

/// The lints whose findings an API's own shape decides, so that a spec which calls it can seldom mend them.
pub const DECIDED_BY_THE_API: &[&str] = &[
    "awkward-argument-name",
    "deep-nesting",
    "float-money",
    "inconsistent-name",
    "integer-id",
    "numeric-enum",
    "options-in-prose",
    "undescribed-argument",
    "unportable-schema",
];

impl Imported {
    pub fn is_bound(&self) -> bool {
        self.spec.get("upstreams").is_some()
    }

    pub fn allow(&mut self, lints: &[&str]) {
        lints.iter().for_each(|lint| self.spec["server"]["allow"][lint] = "The API has it so.".into());
    }

    pub fn tools(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.spec["tools"].as_object().into_iter().flatten()
    }

    pub fn files(&self) -> Files {
        let mut documents = BTreeMap::<String, Value>::new();
        for (section, value) in self.spec.as_object().into_iter().flatten().filter(|(section, _)| *section != "tools") {
            documents.entry(home(section, "")).or_default()[section] = value.clone();
        }
        documents.extend(self.tools().map(|(name, tool)| (home("tools", name), json!({"tools": {name: tool}}))));
        documents.into_iter().map(|(path, document)| (path.clone(), new_file(&path, &document))).collect()
    }
}

impl Importer {
    /// The tools, and what the spec has beside them.
    fn listed(&mut self, server: &str, document: &Value, options: &Options<'_>) -> Result<(JsonObject, Value), String> {
        let entries: Vec<_> = entries(document)?.iter().filter(|entry| !own::is_built_in(entry)).collect();
        if entries.is_empty() {
            return Err("it lists no tools".to_owned());
        }
        if [document, &document["result"]].iter().any(|result| result["nextCursor"].is_string()) {
            self.decide(server, "the list has a further page, whose tools are not in this file");
        }
        for part in ["resources", "prompts"].into_iter().filter(|part| document["capabilities"].get(part).is_some()) {
            self.decide(server, format!("it also offers {part}, which are not imported"));
        }
        // Tools take their names before any type does.
        let heads = self.name_tools(&entries.iter().filter_map(|entry| entry["name"].as_str()).collect::<Vec<_>>());
        // Its previews would be wrapped in ours, and could never be confirmed.
        let is_guarded = self::entries(document)?.iter().any(own::is_built_in);
        let beside = match (options.purpose, is_guarded) {
            (Purpose::Binding, false) => self.mcp_upstream(server, &options.origin),
            _ => None,
        };
        let tool = |(original, (name, rust_name)): (&Value, _)| {
            let mut entry = original.clone();
            let known = own::unguard(&mut entry);
            let mut tool = self.tool(&entry, rust_name, None, known);
            beside.iter().for_each(|_| forward::bind(&mut tool, original));
            (name, tool)
        };
        Ok((entries.into_iter().zip(heads).map(tool).collect(), beside.unwrap_or_default()))
    }

    fn note(&mut self, at: &str, message: impl Into<String>) {
        self.notes.push(Note { kind: Kind::Change, at: at.to_owned(), message: message.into() });
    }

    fn decide(&mut self, at: &str, message: impl Into<String>) {
        self.notes.push(Note { kind: Kind::Decision, at: at.to_owned(), message: message.into() });
    }

    /// Reports the keys of `source` that are left over.
    fn note_dropped(&mut self, at: &str, source: &JsonObject) {
        if !source.is_empty() {
            self.note(at, format!("not carried over: {}", crate::compile::text::quoted(source.keys())));
        }
    }

    /// Reports what was done to a schema before it came to be converted.
    fn take_notes(&mut self, source: &mut JsonObject, at: &str) {
        for (within, message) in source.shift_remove(schema::NOTES).iter().filter_map(Value::as_object).flatten() {
            self.note(&format!("{at}{within}"), message.as_str().unwrap_or_default());
        }
    }
}
