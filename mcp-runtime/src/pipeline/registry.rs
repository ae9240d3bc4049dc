//! A server's tools, resources and prompts. Each is parsed and compiled on first use, so start-up costs the same for any number.

use std::{
    any::Any,
    collections::{BTreeMap, HashMap},
    sync::{Arc, OnceLock},
};

use jsonschema::Validator;
use serde_json::Value;

use crate::{
    Error, JsonObject, Result,
    arguments::Checker,
    contract::Contract,
    declare::erased::{AnyAuthority, ExecuteFn, HandleFn, LoadFn, PrepareFn},
    ledger::Database,
    schema, uri,
};

pub(crate) struct Registry {
    pub app: Arc<dyn Any + Send + Sync>,
    pub manifest: &'static str,
    pub authority: Option<Arc<dyn AnyAuthority>>,
    /// The app's, under `shared` storage.
    pub database: Option<Arc<dyn Database>>,
    pub loaders: HashMap<&'static str, LoadFn>,
    /// The filter of a batch, or the completion of a resource or prompt.
    pub helpers: HashMap<&'static str, HandleFn>,
    tools: BTreeMap<&'static str, Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Tool,
    Resource,
    Prompt,
}

struct Entry {
    kind: Kind,
    contract: &'static str,
    steps: Steps,
    compiled: OnceLock<Arc<Compiled>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Steps {
    One(HandleFn),
    Two {
        prepare: PrepareFn,
        execute: ExecuteFn,
    },
    /// Its text is in its contract.
    Written,
    ConfirmAction,
    ListRecentChanges,
}

pub(crate) struct Compiled {
    pub kind: Kind,
    pub name: &'static str,
    pub contract: Contract,
    pub steps: Steps,
    #[cfg(feature = "http")]
    names_headers: bool,
    checker: OnceLock<Checker>,
    output: OnceLock<Validator>,
    result: OnceLock<Validator>,
}

impl Registry {
    pub fn new(
        app: Arc<dyn Any + Send + Sync>,
        manifest: &'static str,
        authority: Option<Arc<dyn AnyAuthority>>,
        database: Option<Arc<dyn Database>>,
    ) -> Self {
        Self {
            app,
            manifest,
            authority,
            database,
            loaders: HashMap::new(),
            helpers: HashMap::new(),
            tools: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, kind: Kind, name: &'static str, contract: &'static str, steps: Steps) {
        self.tools.insert(name, Entry { kind, contract, steps, compiled: OnceLock::new() });
    }

    pub fn find(&self, kind: Kind, name: &str) -> Result<Option<Arc<Compiled>>> {
        self.tools.get(name).filter(|entry| entry.kind == kind).map(|_| self.compiled(name)).transpose()
    }

    /// The resource at `uri`, with its variables. Of several, the one with the most fixed text.
    pub fn resource(&self, uri: &str) -> Result<Option<(Arc<Compiled>, JsonObject)>> {
        let matches = self.all(Kind::Resource)?.into_iter().filter_map(|resource| {
            let variables = uri::variables(resource.uri(), uri)?;
            Some((resource, variables))
        });
        let fixed = |template: &str| template.split(['{', '}']).step_by(2).map(str::len).sum::<usize>();
        Ok(matches.max_by_key(|(resource, variables)| (variables.is_empty(), fixed(resource.uri()))))
    }

    /// What a request with this method needs, for the name or URI that it gives.
    #[cfg(feature = "oauth")]
    pub fn permission_for(&self, method: &str, name: &str) -> Option<String> {
        let part = match method {
            "tools/call" => self.find(Kind::Tool, name).ok()??,
            "prompts/get" => self.find(Kind::Prompt, name).ok()??,
            "resources/read" | "resources/subscribe" => self.resource(name).ok()??.0,
            _ => return None,
        };
        part.contract.permission.clone()
    }

    /// By name.
    pub fn all(&self, kind: Kind) -> Result<Vec<Arc<Compiled>>> {
        self.tools.iter().filter(|(_, entry)| entry.kind == kind).map(|(name, _)| self.compiled(name)).collect()
    }

    pub fn helper(&self, name: &str) -> Result<HandleFn> {
        self.helpers.get(name).copied().ok_or_else(|| Error::defect(format!("`{name}` is not fully wired")))
    }

    pub fn compiled(&self, name: &str) -> Result<Arc<Compiled>> {
        let (&name, entry) =
            self.tools.get_key_value(name).ok_or_else(|| Error::defect(format!("`{name}` is not wired")))?;
        let compile = || {
            let contract =
                serde_json::from_str(entry.contract).map_err(|error| unreadable(&format!("{name}.json"), &error))?;
            let (checker, output, result) = Default::default();
            Ok(Arc::new(Compiled {
                kind: entry.kind,
                name,
                contract,
                steps: entry.steps,
                #[cfg(feature = "http")]
                names_headers: entry.contract.contains("x-mcp-header"),
                checker,
                output,
                result,
            }))
        };
        once(&entry.compiled, compile).cloned()
    }

    pub fn read_manifest(&self) -> Result<crate::contract::Manifest> {
        serde_json::from_str(self.manifest).map_err(|error| unreadable("manifest.json", &error))
    }
}

impl Compiled {
    /// Of a resource: its URI or template.
    pub fn uri(&self) -> &str {
        let entry = &self.contract.entry;
        entry["uri"].as_str().or(entry["uriTemplate"].as_str()).unwrap_or_default()
    }

    /// Whether a call of it can end in a question to the client.
    pub fn may_ask(&self) -> bool {
        matches!(self.steps, Steps::ConfirmAction) || !self.contract.asks.is_empty() || !self.contract.uses.is_empty()
    }

    /// Whether a call of it is one request and one reply, with no argument repeated in a header.
    #[cfg(feature = "http")]
    pub fn is_plain_read(&self) -> bool {
        self.contract.effect == crate::Effect::Read && !self.may_ask() && !self.contract.task && !self.names_headers
    }

    pub fn checker(&self) -> Result<&Checker> {
        once(&self.checker, || Checker::new(&self.contract))
    }

    /// Holds an answer to the advertised `outputSchema`.
    pub fn uphold_output(&self, answer: &Value) -> Result<()> {
        let compile = || {
            let advertised = self.contract.tool.output_schema.as_deref().cloned().unwrap_or_default();
            let mut schema = Value::Object(advertised);
            // A result must fit the first branch, not pass as an error.
            if let Some(branches) = schema.get_mut("anyOf").and_then(Value::as_array_mut) {
                branches.truncate(1);
            }
            schema::compile(schema)
        };
        schema::uphold(once(&self.output, compile)?, answer)
    }

    /// Holds a handler's result to its schema, which a two-step tool does not advertise.
    pub fn uphold_result(&self, result: &Value) -> Result<()> {
        match &self.contract.result {
            Some(schema) => schema::uphold(once(&self.result, || schema::compile(schema.clone()))?, result),
            None => self.uphold_output(result),
        }
    }
}

fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

fn unreadable(file: &str, error: &serde_json::Error) -> Error {
    Error::defect(format!("{file} was edited, or comes from a newer mcp-codegen than this runtime knows: {error}"))
}
