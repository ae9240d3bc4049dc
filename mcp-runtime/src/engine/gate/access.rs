//! What one caller may use.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use mcp_contract::{Code, Kind, search};
use serde_json::json;

use super::credential::{Identity, halted};
use crate::{
    api::{AnyGrant, AnyValue, Caller, Refusal, Result},
    engine::{Lease, Registry, Runner, Tool},
    store::{Halt, Limits},
};

pub struct Access {
    pub caller: Caller,
    pub actor: AnyValue,
    pub lease: Arc<Lease>,
    /// The credential, if it is a verified OAuth token.
    pub access_token: Option<String>,
    /// By upstream: what tells the person's present account there from an earlier one.
    pub accounts: BTreeMap<String, String>,
    /// What the person may do now.
    granted: BTreeSet<String>,
    /// The most that the credential may do.
    ceiling: Option<BTreeSet<String>>,
    limits: Limits,
    withheld: BTreeMap<String, String>,
    halt: Option<Halt>,
}

impl Access {
    pub fn new(identity: Identity, grant: AnyGrant, lease: Arc<Lease>) -> Self {
        let Identity { caller, ceiling, limits, halt, .. } = identity;
        let (actor, granted, withheld) = (grant.actor, grant.permissions, grant.withheld);
        Self {
            caller,
            actor,
            lease,
            access_token: None,
            accounts: BTreeMap::new(),
            granted,
            ceiling,
            limits,
            withheld,
            halt,
        }
    }

    /// Whether the person has the permission, and the credential too.
    pub fn has(&self, permission: &str) -> bool {
        self.granted.contains(permission) && !self.is_beyond_credential(permission)
    }

    /// Whether the person has the permission, and only the credential lacks it.
    pub fn is_beyond_credential(&self, permission: &str) -> bool {
        self.granted.contains(permission) && self.ceiling.as_ref().is_some_and(|ceiling| !ceiling.contains(permission))
    }

    pub fn require_switched_on(&self) -> Result<()> {
        self.halt.map_or(Ok(()), |halt| Err(halted(halt)))
    }

    /// Built-in tools are open to all, since `confirm_action` checks the tool that it would run.
    pub fn require_allowed(&self, tool: &Tool) -> Result<()> {
        let (name, contract) = (tool.name(), &tool.contract);
        if !matches!(tool.runner, Runner::Handler(_)) {
            return Ok(());
        }
        let hidden = |code, message: String, details| {
            let hint = "Tell the user. No other call gets around this.";
            Err(Refusal::new(code, message, hint).details(details).into())
        };
        if let Some(permission) = contract.permission.as_ref().filter(|needed| !self.has(needed)) {
            let message =
                format!("{name} needs the permission `{permission}`, which this connection or its creator lacks.");
            return hidden(Code::PermissionDenied, message, json!({"reason": "permission", "permission": permission}));
        }
        let toolset = contract.toolset.as_deref().unwrap_or("default");
        if self.limits.toolsets.as_ref().is_some_and(|toolsets| !toolsets.iter().any(|allowed| allowed == toolset)) {
            let message = format!("{name} is in the toolset `{toolset}`, which is off for this connection.");
            return hidden(Code::ToolDisabled, message, json!({"reason": "toolset", "toolset": toolset}));
        }
        if self.limits.effects.as_ref().is_some_and(|effects| !effects.contains(&contract.effect)) {
            let message =
                format!("{name} has the effect `{}`, which is switched off for this connection.", contract.effect);
            return hidden(Code::ToolDisabled, message, json!({"reason": "switch", "effect": contract.effect}));
        }
        match self.withheld.get(name) {
            Some(reason) => hidden(Code::ToolDisabled, reason.clone(), json!({"reason": "product"})),
            None => Ok(()),
        }
    }

    /// The tools, resources or prompts that the caller may use, in the order of their names.
    pub fn listed(&self, registry: &Registry, kind: Kind) -> Vec<Arc<Tool>> {
        let mut tools: Vec<_> = registry.all(kind).filter(|tool| self.require_allowed(tool).is_ok()).cloned().collect();
        if !tools.iter().any(|tool| tool.is_two_step()) {
            tools.retain(|tool| !matches!(tool.runner, Runner::ConfirmAction));
        }
        if kind == Kind::Tool && self.searches(registry) {
            let is_needed = |caller: &&Arc<Tool>| {
                let mut called = tools.iter().filter(|tool| matches!(tool.runner, Runner::Handler(_)));
                matches!(caller.runner, Runner::SearchTools)
                    || called.any(|tool| search::caller(tool.contract.effect) == caller.name())
            };
            let built_in: Vec<_> = registry.search_tools().iter().filter(is_needed).cloned().collect();
            tools.retain(|tool| tool.contract.pinned || !matches!(tool.runner, Runner::Handler(_)));
            tools.extend(built_in);
            tools.sort_by(|a, b| a.name().cmp(b.name()));
        }
        tools
    }

    /// Whether it finds tools by search, in place of having them all listed.
    pub fn searches(&self, registry: &Registry) -> bool {
        (registry.manifest.search || self.limits.search) && !registry.search_tools().is_empty()
    }
}
