//! A server's tools. Each is parsed and compiled on first use, so start-up costs the same for any number.

use std::{
    any::Any,
    collections::{BTreeMap, HashMap},
    sync::{Arc, OnceLock},
};

use jsonschema::Validator;
use serde_json::Value;

use crate::{
    Error, Result,
    arguments::Checker,
    contract::Contract,
    declare::erased::{AnyAuthority, ExecuteFn, HandleFn, LoadFn, PrepareFn},
    ledger::Database,
    schema,
};

pub(crate) struct Registry {
    pub app: Arc<dyn Any + Send + Sync>,
    pub manifest: &'static str,
    pub authority: Option<Arc<dyn AnyAuthority>>,
    /// The app's, under `shared` storage.
    pub database: Option<Arc<dyn Database>>,
    pub loaders: HashMap<&'static str, LoadFn>,
    pub filters: HashMap<&'static str, HandleFn>,
    tools: BTreeMap<&'static str, Entry>,
}

struct Entry {
    contract: &'static str,
    steps: Steps,
    compiled: OnceLock<Arc<Compiled>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Steps {
    One(HandleFn),
    Two { prepare: PrepareFn, execute: ExecuteFn },
    ConfirmAction,
    ListRecentChanges,
}

pub(crate) struct Compiled {
    pub name: &'static str,
    pub contract: Contract,
    pub steps: Steps,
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
            filters: HashMap::new(),
            tools: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, name: &'static str, contract: &'static str, steps: Steps) {
        self.tools.insert(name, Entry { contract, steps, compiled: OnceLock::new() });
    }

    pub fn has(&self, name: &str) -> bool {
        self.tools.contains_key(name)
    }

    /// What a request with this method needs, for the part that it names.
    #[cfg(feature = "oauth")]
    pub fn permission_for(&self, method: &str, name: &str) -> Option<String> {
        self.compiled(name).ok().filter(|_| method == "tools/call")?.contract.permission.clone()
    }

    /// Sorted.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.tools.keys().copied()
    }

    pub fn compiled(&self, name: &str) -> Result<Arc<Compiled>> {
        let (&name, entry) =
            self.tools.get_key_value(name).ok_or_else(|| Error::defect(format!("`{name}` is not wired")))?;
        let compile = || {
            let contract = serde_json::from_str(entry.contract)
                .map_err(|error| unreadable(&format!("tools/{name}.json"), &error))?;
            let (checker, output, result) = Default::default();
            Ok(Arc::new(Compiled { name, contract, steps: entry.steps, checker, output, result }))
        };
        once(&entry.compiled, compile).cloned()
    }

    pub fn read_manifest(&self) -> Result<crate::contract::Manifest> {
        serde_json::from_str(self.manifest).map_err(|error| unreadable("manifest.json", &error))
    }
}

impl Compiled {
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
