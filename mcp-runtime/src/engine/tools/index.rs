//! The registry as search sees it.

use std::sync::Arc;

use mcp_contract::{
    Kind,
    search::{self, Index},
};
use serde_json::Value;

use crate::{
    JsonObject,
    engine::{Registry, Runner, Tool},
};

impl Registry {
    /// The index, and the tools at its places.
    pub(crate) fn index(&self) -> &(Index, Vec<Arc<Tool>>) {
        self.search_index.get_or_init(|| {
            let tools: Vec<_> =
                self.all(Kind::Tool).filter(|tool| matches!(tool.runner, Runner::Handler(_))).cloned().collect();
            (Index::new(tools.iter().map(|tool| &*tool.contract)), tools)
        })
    }

    /// None, if the spec has given one of their names to a tool of its own.
    pub(crate) fn search_tools(&self) -> &[Arc<Tool>] {
        self.search_tools.get_or_init(|| {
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
    pub(crate) fn callable(&self, name: &str) -> Option<&Arc<Tool>> {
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
