//! Who may see an action and decide on it, before any of its records is loaded.

use std::sync::Arc;

use mcp_contract::{Kind, Source, Upstream};
use serde_json::json;

use crate::{
    engine::{Access, Dependencies, Tool},
    store::PendingAction,
};

/// A person in the console.
#[derive(Clone)]
pub struct Viewer {
    pub deps: Arc<Dependencies>,
    pub access: Arc<Access>,
    pub is_admin: bool,
}

impl Viewer {
    pub fn covers(&self, tool: &Tool) -> bool {
        self.access.require_allowed(tool).is_ok()
    }

    /// The tool of an action that is in their tenant, and that their permissions cover.
    pub fn tool_of(&self, action: &PendingAction) -> Option<&Arc<Tool>> {
        let tool = self.deps.registry.find(Kind::Tool, &action.tool)?;
        (action.tenant == self.access.caller.tenant && self.covers(tool)).then_some(tool)
    }

    /// Whether they may know what the tool is used on by any of these `people`, or else by anybody. A permission is enough for
    /// that, unless an upstream decides what each person may see.
    pub fn may_know(&self, tool: &Tool, people: [Option<&String>; 2]) -> bool {
        let own = &self.access.caller.person;
        let is_named = |upstream: &Upstream| upstream.approvers.iter().any(|name| name == own || name == "*");
        self.is_admin
            || people.contains(&Some(own))
            || !self.is_personal(tool)
            || self.upstream(tool).is_some_and(is_named)
    }

    /// Whether they may see all of an action even if its records cannot be loaded for them. A loader in Rust may hide a record
    /// from some people, and an upstream that is not told the person cannot.
    pub fn is_trusted(&self, action: &PendingAction, tool: &Tool) -> bool {
        let people = [Some(&action.person), action.approver.as_ref()];
        let is_own = self.is_admin || people.contains(&Some(&self.access.caller.person));
        self.may_know(tool, people) && (is_own || self.upstream(tool).is_some() || !self.has_records(tool))
    }

    /// Whether the tool can name a record that has a loader.
    pub fn has_records(&self, tool: &Tool) -> bool {
        let mut marks = tool.contract.guards.values.values();
        marks.any(|mark| matches!(mark, mcp_contract::Mark::Handle(it) if self.deps.registry.loaders.contains_key(it)))
    }

    fn is_personal(&self, tool: &Tool) -> bool {
        self.upstream(tool).is_some_and(|upstream| {
            let source = upstream.auth.as_ref().map(|auth| &auth.source);
            upstream.is_personal()
                || matches!(source, Some(Source::TokenExchange(_) | Source::App))
                || json!([upstream, tool.contract.http, tool.contract.forward]).to_string().contains("{caller.person}")
        })
    }

    fn upstream(&self, tool: &Tool) -> Option<&Upstream> {
        let (http, forward) = (tool.contract.http.as_ref(), tool.contract.forward.as_ref());
        self.deps.registry.manifest.upstreams.get(http.map(|it| &it.upstream).or(forward.map(|it| &it.upstream))?)
    }
}
