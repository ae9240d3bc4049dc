//! One version of a server, from a spec or from a `tools/list`, in the form that is compared.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::shape::MARK;
use crate::{
    emit, lint,
    model::{
        self, Kind, Role, Server, Type,
        schema::{Schemas, Use},
    },
    source::Sources,
    tokens::Cost,
};

pub struct Surface<'a> {
    pub server: Option<&'a Server>,
    pub tools: BTreeMap<&'a str, Tool<'a>>,
    /// Each `allow`: what it stands on, and its lint.
    pub allowed: BTreeSet<(String, String)>,
}

pub struct Tool<'a> {
    pub name: &'a str,
    /// `None` for a built-in tool, and for one from a `tools/list`.
    pub declared: Option<(&'a Server, &'a model::Tool)>,
    /// For a tool from a `tools/list`, only its `tool`.
    pub contract: Value,
}

impl<'a> Surface<'a> {
    pub fn of_spec(server: &'a Server, sources: &Sources) -> Self {
        let tool = |(name, contract)| {
            (name, Tool { name, declared: server.tools.get(name).map(|tool| (server, tool)), contract })
        };
        let tools = emit::contracts(server).into_iter().map(tool).collect();
        Self { server: Some(server), tools, allowed: lint::allowed(server, sources) }
    }

    pub fn of_list(entries: &'a [Value]) -> Result<Self, String> {
        let mut tools = BTreeMap::new();
        for entry in entries {
            let name = entry["name"].as_str().unwrap_or_default();
            if tools.insert(name, Tool { name, declared: None, contract: json!({"tool": entry}) }).is_some() {
                return Err(format!("it lists `{name}` twice"));
            }
        }
        Ok(Self { server: None, tools, allowed: BTreeSet::new() })
    }

    pub fn name(&self) -> Option<&str> {
        self.server.map(|server| server.name.as_str())
    }
}

/// Of each whole list. A tool that did not change is counted once.
pub fn costs(old: Option<&Surface<'_>>, new: Option<&Surface<'_>>) -> [Cost; 2] {
    let [old, new] = [old, new].map(|side| side.into_iter().flat_map(|side| side.tools.values()));
    let before: BTreeMap<_, _> = old.map(|tool| (tool.name, (tool.entry(), Cost::of(tool.entry())))).collect();
    let after = new.map(|tool| match before.get(tool.name) {
        Some((entry, cost)) if *entry == tool.entry() => *cost,
        _ => Cost::of(tool.entry()),
    });
    let after = after.sum();
    [before.values().map(|(_, cost)| *cost).sum(), after]
}

impl Tool<'_> {
    /// As `tools/list` has it.
    pub fn entry(&self) -> &Value {
        &self.contract["tool"]
    }

    /// Whether it comes and goes with the tools that need it.
    pub fn is_built_in(&self) -> bool {
        self.declared.is_none() && self.contract.get("effect").is_some()
    }

    pub fn is_deprecated(&self) -> bool {
        let says_so =
            || self.entry()["description"].as_str().is_some_and(|text| text.to_lowercase().contains("deprecated"));
        self.is_built_in()
            || self.declared.map_or_else(says_so, |(_, tool)| tool.deprecated.is_some() || !tool.is_tool())
    }

    pub fn input(&self) -> Value {
        match self.declared {
            Some((server, tool)) => marked(server, &tool.input, Use::Input),
            None => self.entry().get("inputSchema").or(self.entry().get("input_schema")).cloned().unwrap_or(json!({})),
        }
    }

    /// Without what the runtime adds, which follows from the guards.
    pub fn result(&self) -> Value {
        let Some((server, tool)) = self.declared else { return self.advertised_result() };
        let mut result = tool.result.clone();
        if let Kind::Object { fields, .. } = &mut result.kind {
            fields.retain(|field| field.role != Role::Runtime);
        }
        marked(server, &result, Use::Output)
    }

    pub fn advertised_result(&self) -> Value {
        let schema = self.entry().get("outputSchema").filter(|schema| !schema.is_null());
        schema.cloned().unwrap_or(json!({"type": "object"}))
    }

    pub fn preview(&self) -> Option<Value> {
        let (server, tool) = self.declared.filter(|(_, tool)| tool.approval.is_some())?;
        Some(marked(server, tool.preview.as_ref().unwrap_or(&Type::object(Vec::new(), tool.name.span)), Use::Output))
    }
}

/// A schema that also says what the runtime makes of a string.
pub fn marked(server: &Server, ty: &Type, usage: Use) -> Value {
    let mut schemas = Schemas::new(server, usage);
    let root = schemas.part(ty);
    let (mut schema, marks) = schemas.finish(root);
    for (pointer, kind) in marks {
        let kind = match kind {
            Kind::Json | Kind::Version | Kind::Opaque => continue,
            Kind::Handle(entity) => format!("{entity} handle"),
            kind => kind.word().to_owned(),
        };
        if let Some(Value::Object(keywords)) = schema.pointer_mut(&pointer) {
            keywords.insert(MARK.to_owned(), kind.into());
        }
    }
    schema
}
