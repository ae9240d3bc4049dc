//! From an existing server's `tools/list`, or an OpenAPI document, to the two layers of a spec.

pub mod dialect;
mod forward;
pub mod layer;
mod marks;
pub mod migration;
pub mod notes;
mod openapi;
mod own;
mod paging;
pub mod proposal;
mod schema;
mod tool;

use std::collections::{BTreeMap, HashSet};

use mcp_contract::JsonObject;
use notes::{Kind, Note};
pub use openapi::Selection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    compile::{model::USUAL_RESULT_BYTES, names::Numbering},
    emit::{Files, present, writer},
};

/// On an imported tool: the operation as its document spells it, its id, and the headers of its success.
const KEY: &str = "x-operation";
const ID: &str = "x-source";
const HEADERS: &str = "x-headers";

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
    File {
        name: String,
        read: ReadBeside<'a>,
    },
    /// `account` is how `import` has signed in, if it has.
    Url {
        url: &'a str,
        headers: &'a [String],
        account: Option<mcp_contract::AccountClient>,
    },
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
    /// The `server`, `env` and `upstreams` of a new spec.
    pub server: Value,
    /// As a plain spec would have them.
    pub tools: JsonObject,
    pub types: JsonObject,
    /// The tools that this run's own flags ask for.
    pub picked: Vec<String>,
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
    picked: Vec<String>,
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
        false => importer.listed(server, &document, options)?,
    };
    let has_many = importer.picked.len() > MANY_TOOLS && options.purpose != Purpose::Comparison;
    if has_many {
        importer.note(
            server,
            "some hosts take no more than 40 tools, so a model finds these by search; see `search` under `server`",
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
        ("search", has_many.into()),
        ("max_result_bytes", USUAL_RESULT_BYTES.into()),
    ]);
    let server = present([
        ("spec", 1.into()),
        ("server", head),
        ("env", beside["env"].clone()),
        ("upstreams", beside["upstreams"].clone()),
        ("x-for-a-team", beside["x-for-a-team"].clone()),
    ]);
    let Importer { types, picked, notes, .. } = importer;
    Ok(Imported { server, tools, types: types.into_iter().collect(), picked, notes })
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
    /// Takes its tools and types.
    pub fn layer(&mut self, source: &layer::Source) -> layer::Layer {
        let mut layer = layer::Layer::new(std::mem::take(&mut self.tools), std::mem::take(&mut self.types), source);
        layer.find_pages(&mut self.notes);
        layer
    }

    /// As a plain spec, in files that each stay within the limits.
    pub fn plain(&self) -> Files {
        let tools = self.tools.iter().map(|(name, tool)| (format!("tools/{name}"), json!({"tools": {name: tool}})));
        let others = [("server".to_owned(), self.server.clone()), ("types".to_owned(), json!({"types": self.types}))];
        tools.chain(others).map(|(name, document)| (name + ".yaml", writer::document(&document))).collect()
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
        let picks = options.selection.of_tools(heads.iter().map(|(name, _)| name.as_str()).collect())?;
        self.picked = picks.into_iter().map(str::to_owned).collect();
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
        self.notes.push(Note::new(Kind::Change, at, message));
    }

    fn decide(&mut self, at: &str, message: impl Into<String>) {
        self.notes.push(Note::new(Kind::Decision, at, message));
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
