//! A server's tools, resources and prompts. Registration checks each contract against its handler, so a mismatch
//! stops the server before it starts, and the guards can trust the pair.

#![allow(missing_docs, reason = "hidden from the documentation")]

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, OnceLock},
};

use mcp_contract::{
    Approval, CONFIRM_ACTION, Contract, Effect, Kind, LIST_RECENT_CHANGES, Manifest, needs_confirmation, search::Index,
};

use super::uri;
use crate::{
    JsonObject,
    api::{AnyAuthority, AnyGrant, Caller, Connect, Error, Grant, Loader, Pending, Result, Signature, ToolHandler},
    base::ServerError,
    engine::{Runner, Tool},
    store::Database,
};

pub struct Registry {
    pub(crate) manifest: Manifest,
    /// `None` for a server with one local user.
    pub(crate) authority: Option<Arc<dyn AnyAuthority>>,
    /// The app's, under `shared` storage.
    pub(crate) database: Option<Arc<dyn Database>>,
    pub(crate) upstreams: Option<Arc<dyn Connect>>,
    /// By entity.
    pub loaders: HashMap<String, Box<dyn Loader>>,
    tools: BTreeMap<String, Arc<Tool>>,
    /// These two are made when they are first needed, since most servers never search.
    pub(super) search_tools: OnceLock<Vec<Arc<Tool>>>,
    pub(super) search_index: OnceLock<(Index, Vec<Arc<Tool>>)>,
}

impl Registry {
    pub fn new(manifest: Manifest) -> Self {
        Self {
            manifest,
            authority: None,
            database: None,
            upstreams: None,
            loaders: HashMap::new(),
            tools: BTreeMap::new(),
            search_tools: OnceLock::new(),
            search_index: OnceLock::new(),
        }
    }

    /// For a server with `permissions` and no app to ask: each credential may do what it was issued for.
    pub fn trust_credentials(&mut self) {
        let permissions: Vec<_> = self.manifest.permissions.keys().cloned().collect();
        self.authority = (!permissions.is_empty()).then(|| Arc::new(AsIssued(permissions)) as _);
    }

    pub fn register(&mut self, contract: Contract, handler: Arc<dyn ToolHandler>) -> Result<(), ServerError> {
        let fault = match contract.name() {
            CONFIRM_ACTION | LIST_RECENT_CHANGES => Some("it is built in, and takes no handler".to_owned()),
            _ => self.unsound(&contract).or_else(|| mismatch(&contract, handler.signature())),
        };
        self.insert(contract, fault.map_or(Ok(Runner::Handler(handler)), Err))
    }

    /// Adds `confirm_action` or `list_recent_changes`, which the engine runs itself.
    pub fn register_built_in(&mut self, contract: Contract) -> Result<(), ServerError> {
        let runner = match (contract.name(), contract.effect) {
            // Only a write is run to its end when its caller goes, and counted as a write.
            (CONFIRM_ACTION, Effect::Read) => Err("its contract says that it only reads".to_owned()),
            (CONFIRM_ACTION, _) => Ok(Runner::ConfirmAction),
            (LIST_RECENT_CHANGES, _) => Ok(Runner::ListRecentChanges),
            _ => Err("it is not a built-in tool".to_owned()),
        };
        self.insert(contract, runner)
    }

    fn insert(&mut self, contract: Contract, runner: Result<Runner, String>) -> Result<(), ServerError> {
        let name = contract.name().to_owned();
        let refuse = |fault: &str| Err(ServerError(format!("cannot serve `{name}`: {fault}")));
        match runner {
            Err(fault) => refuse(&fault),
            Ok(_) if self.tools.contains_key(&name) => refuse("it is registered twice"),
            Ok(runner) => {
                self.tools.insert(name, Arc::new(Tool::new(contract, runner)));
                Ok(())
            }
        }
    }

    /// What is wrong with a contract, whatever its handler.
    fn unsound(&self, contract: &Contract) -> Option<String> {
        let (effect, is_confirmed) = (contract.effect, contract.guards.confirm.is_some());
        let fault = match &contract.permission {
            _ if needs_confirmation(effect) && !is_confirmed => {
                format!("the effect `{effect}`, but no `confirm` guard")
            }
            _ if contract.guards.second_person && contract.guards.confirm != Some(Approval::Operator) => {
                "`second_person`, but needs no operator's approval".to_owned()
            }
            _ if is_confirmed && contract.kind() != Kind::Tool => "a `confirm` guard, but is no tool".to_owned(),
            _ if effect != Effect::Read && contract.kind() != Kind::Tool => {
                format!("the effect `{effect}`, but is no tool")
            }
            _ if (effect != Effect::Read || contract.task || is_confirmed) && !self.manifest.ledger => {
                "a write, a task or an approval, but the manifest has no `ledger`".to_owned()
            }
            Some(permission) if !self.manifest.permissions.contains_key(permission) => {
                format!("the permission `{permission}`, which is not in the manifest")
            }
            None if !self.manifest.permissions.is_empty() => "no `permission`, though the manifest has some".to_owned(),
            _ => return None,
        };
        Some(format!("its contract has {fault}"))
    }

    /// A mock has no upstreams, and so needs no accounts.
    pub(crate) fn has_accounts(&self) -> bool {
        self.upstreams.is_some() && self.manifest.upstreams.values().any(|upstream| upstream.is_personal())
    }

    /// The upstream at which a tool acts with its caller's own account.
    pub(crate) fn personal_upstream<'a>(&self, tool: &'a Tool) -> Option<&'a str> {
        let (http, forward) =
            (tool.contract.http.as_ref().filter(|http| !http.anonymous), tool.contract.forward.as_ref());
        let name = http.map(|it| &it.upstream).or(forward.map(|it| &it.upstream))?;
        (self.upstreams.is_some() && self.manifest.upstreams.get(name)?.is_personal()).then_some(name)
    }

    pub(crate) fn get(&self, name: &str) -> Result<&Arc<Tool>> {
        self.tools.get(name).ok_or_else(|| Error::defect(format!("`{name}` is not registered")))
    }

    pub(crate) fn find(&self, kind: Kind, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(name).filter(|tool| tool.contract.kind() == kind)
    }

    /// In the order of their names.
    pub(crate) fn all(&self, kind: Kind) -> impl Iterator<Item = &Arc<Tool>> {
        self.tools.values().filter(move |tool| tool.contract.kind() == kind)
    }

    /// The resource at `uri`, with its variables. If several match, it is the one with the most fixed text.
    pub(crate) fn resource(&self, uri: &str) -> Option<(&Arc<Tool>, JsonObject)> {
        let matches =
            self.all(Kind::Resource).filter_map(|resource| Some((resource, uri::variables(resource.uri(), uri)?)));
        let fixed = |template: &str| template.split(['{', '}']).step_by(2).map(str::len).sum::<usize>();
        matches.max_by_key(|(resource, variables)| (variables.is_empty(), fixed(resource.uri())))
    }
}

/// The first thing in which a handler differs from what its contract needs.
fn mismatch(contract: &Contract, found: Signature) -> Option<String> {
    let describe = |signature: Signature| {
        let Signature { kind, steps, mode, takes, searches } = signature;
        [
            ["is a tool", "is a resource", "is a prompt"][kind as usize],
            ["runs no code", "runs in one step", "runs in two steps"][steps as usize],
            ["reads", "writes under `own` storage", "writes under `shared` storage"][mode as usize],
            ["takes no record", "takes a page", "takes a record", "takes a batch"][takes as usize],
            if searches { "filters or completes" } else { "neither filters nor completes" },
        ]
    };
    let (needed, found) = describe(Signature::of(contract)).into_iter().zip(describe(found)).find(|(a, b)| a != b)?;
    Some(format!("its contract needs a handler that {needed}, but its handler {found}"))
}

/// Gives everyone all these permissions, so only a token's own permissions and scopes limit it.
struct AsIssued(Vec<String>);

impl AnyAuthority for AsIssued {
    fn grant<'a>(&'a self, _: &'a Caller) -> Pending<'a, Option<AnyGrant>> {
        Box::pin(async { Ok(Some(Grant::new((), &self.0).erase())) })
    }

    fn caller<'a>(&'a self, _: &'a str, _: Option<&'a str>) -> Pending<'a, Option<Caller>> {
        Box::pin(async { Ok(None) })
    }

    fn knows_members(&self) -> bool {
        false
    }
}
