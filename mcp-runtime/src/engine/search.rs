//! `search_tools`, and the two callers. A call through a caller is the call of the tool that it names, from the first
//! guard on.

use std::sync::{Arc, OnceLock};

use mcp_contract::{
    Code, Kind,
    search::{self, Index, SEARCH_TOOLS},
};
use serde_json::{Value, json};

use super::{Call, Registry, Runner, Tool};
use crate::{
    JsonObject,
    api::{Error, NextStep, Refusal, Result},
};

/// Both are made when they are first needed, since most servers never search.
#[derive(Default)]
pub struct Search {
    built_in: OnceLock<Vec<Arc<Tool>>>,
    index: OnceLock<(Index, Vec<Arc<Tool>>)>,
}

impl Registry {
    /// None, if the spec has given one of their names to a tool of its own.
    pub(crate) fn search_tools(&self) -> &[Arc<Tool>] {
        self.search.built_in.get_or_init(|| {
            let are_free = search::NAMES.iter().all(|name| self.get(name).is_err());
            let tools = search::contracts().into_iter().zip([Runner::SearchTools, Runner::Caller, Runner::Caller]);
            tools.filter(|_| are_free).map(|(contract, runner)| Arc::new(Tool::new(contract, runner))).collect()
        })
    }

    /// The tool that a caller may call under this name.
    pub(crate) fn called_through(&self, caller: &str, name: &str) -> Option<&Arc<Tool>> {
        self.callable(name).filter(|tool| search::caller(tool.contract.effect) == caller)
    }

    /// `confirm_action` is always listed, and a host must see that it is what is being called.
    fn callable(&self, name: &str) -> Option<&Arc<Tool>> {
        self.find(Kind::Tool, name).filter(|tool| !matches!(tool.runner, Runner::ConfirmAction))
    }

    /// The real tool and its arguments. A call that is not in order stays with its caller, which says what is wrong.
    pub(crate) fn unwrapped(&self, caller: Arc<Tool>, given: JsonObject) -> (Arc<Tool>, JsonObject) {
        let tool = given.get("name").and_then(|name| self.called_through(caller.name(), name.as_str()?));
        let arguments = match given.get("arguments") {
            _ if given
                .keys()
                .any(|key| key != "name" && key != "arguments" && !self.manifest.ignore_arguments.contains(key)) =>
            {
                None
            }
            None | Some(Value::Null) => Some(JsonObject::new()),
            Some(Value::String(text)) => serde_json::from_str(text).ok(),
            Some(other) => other.as_object().cloned(),
        };
        tool.cloned().zip(arguments).unwrap_or((caller, given))
    }
}

pub async fn search(call: &Call) -> Result<Value> {
    let (registry, access) = (&call.deps.registry, &call.access);
    let (index, tools) = registry.search.index.get_or_init(|| {
        let tools: Vec<_> =
            registry.all(Kind::Tool).filter(|tool| matches!(tool.runner, Runner::Handler(_))).cloned().collect();
        (Index::new(tools.iter().map(|tool| &*tool.contract)), tools)
    });
    let (query, mut found) = (call.arguments.text("query").unwrap_or_default(), Vec::new());
    let limit = call.arguments.get("limit").and_then(Value::as_u64).unwrap_or_default() as usize;
    // A model that has met a tool's name in a hint asks for it by that name.
    let named = tools.binary_search_by(|tool| tool.name().cmp(query.trim())).ok();
    for tool in
        named.into_iter().chain(index.search(query).filter(|place| Some(*place) != named)).map(|place| &tools[place])
    {
        if found.len() == limit {
            break;
        }
        if access.require_allowed(tool).is_ok() && !tool.is_withheld(access).await {
            let (listing, effect) = (&tool.contract.tool, tool.contract.effect);
            let (description, schema) =
                (listing.description.as_deref().unwrap_or_default(), listing.input_schema.to_value());
            found.push(json!({"name": listing.name, "effect": effect, "call_with": search::caller(effect), "description": description, "inputSchema": schema}));
        }
    }
    let hint = found.is_empty().then(|| ("hint", "No tool has any of these words. Try others.".into()));
    Ok([("tools", Value::from(found))].into_iter().chain(hint).collect())
}

fn step(tool: &str, arguments: JsonObject) -> NextStep {
    NextStep { tool: tool.to_owned(), arguments, hint: None }
}

/// Why a caller's call was not passed on.
pub fn misuse(call: &Call) -> Error {
    let name = call.arguments.text("name").unwrap_or_default();
    let (message, next) = match call.deps.registry.callable(name) {
        Some(tool) => match call.access.require_allowed(tool) {
            Err(denied) => return denied,
            Ok(()) => {
                let (effect, caller) = (tool.contract.effect, search::caller(tool.contract.effect));
                (
                    format!("{name} has the effect `{effect}`, so it is called with {caller}."),
                    step(caller, call.arguments.without(&[])),
                )
            }
        },
        None => {
            let query =
                JsonObject::from_iter([("query".to_owned(), name.chars().take(200).collect::<String>().into())]);
            ("No tool of that name can be called this way.".to_owned(), step(SEARCH_TOOLS, query))
        }
    };
    Refusal::new(Code::InvalidArguments, message, "Nothing was done. Make the call in `next_step`.")
        .next(Some(next))
        .into()
}
