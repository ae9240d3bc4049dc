//! Tools that an HTTP API or another MCP server serves. Each is one more kind of handler, so the guards cannot tell it from Rust code.

mod failures;
#[cfg(feature = "forward")]
mod forward;
mod http;
mod memory;
mod projection;
mod values;

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use futures_util::future::BoxFuture;
use mcp_contract::{Code, Contract, RecordShape, Shape, Upstream};

use self::{http::client::Api, memory::Memory};
use crate::{
    JsonObject,
    api::{Connect, Refusal, Result, Supplies, ToolHandler},
    base::ServerError,
    engine::Registry,
};

/// What all the bound tools of a server share.
struct Upstreams {
    declared: BTreeMap<String, Upstream>,
    records: BTreeMap<String, RecordShape>,
    shapes: BTreeMap<String, Shape>,
    /// The variables whose values no caller may see.
    secrets: Vec<String>,
    /// The entities that some write sends back whole.
    resent: Vec<String>,
    memory: Memory,
    connected: OnceLock<Connected>,
}

struct Connected {
    variables: JsonObject,
    /// For the upstreams that have a URL.
    apis: BTreeMap<String, Api>,
    #[cfg(feature = "forward")]
    servers: BTreeMap<String, crate::api::UpstreamServer>,
    #[cfg(feature = "forward")]
    sessions: BTreeMap<String, forward::Sessions>,
}

impl Registry {
    /// Adds the tools that have a binding, and the loaders of the entities that have one.
    pub fn register_bound(&mut self, contracts: Vec<Contract>) -> Result<(), ServerError> {
        if self.manifest.upstreams.is_empty() && contracts.is_empty() {
            return Ok(());
        }
        let resends = |contract: &&Contract| contract.http.as_ref().is_some_and(|http| http.resend.is_some());
        let upstreams = Arc::new(Upstreams {
            declared: self.manifest.upstreams.clone(),
            records: std::mem::take(&mut self.manifest.records),
            shapes: std::mem::take(&mut self.manifest.shapes),
            secrets: self.manifest.env.iter().filter(|(_, it)| it.secret).map(|(name, _)| name.clone()).collect(),
            resent: contracts
                .iter()
                .filter(resends)
                .filter_map(|it| Some(it.guards.target.as_ref()?.entity.clone()))
                .collect(),
            memory: Memory::default(),
            connected: OnceLock::new(),
        });
        for (entity, _) in upstreams.records.iter().filter(|(_, record)| record.load.is_some()) {
            let loader = http::HttpLoader { upstreams: upstreams.clone(), entity: entity.clone() };
            self.loaders.insert(entity.clone(), Box::new(loader));
        }
        self.upstreams = Some(upstreams.clone());
        contracts.into_iter().try_for_each(|contract| {
            let handler: Arc<dyn ToolHandler> = match contract.forward {
                #[cfg(feature = "forward")]
                Some(_) => Arc::new(forward::ForwardHandler::new(upstreams.clone(), &contract)?),
                _ => Arc::new(http::HttpHandler::new(upstreams.clone(), &contract)?),
            };
            self.register(contract, handler)
        })
    }
}

impl Connect for Upstreams {
    fn connect(&self, variables: JsonObject, supplies: Supplies) -> Result<(), ServerError> {
        let unusable = |name: &str, fault: &str| ServerError(format!("cannot use the upstream `{name}`: {fault}"));
        let is_in_process = |name: &String| self.declared.get(name).is_some_and(|upstream| upstream.in_process);
        let mut names = self.declared.keys().chain(supplies.servers.keys());
        if let Some(name) = names.find(|name| is_in_process(name) != supplies.servers.contains_key(*name)) {
            return Err(unusable(name, "`in_process: true` in the spec goes with `.upstream_server` in a Rust app"));
        }
        let api = |(name, upstream): (&String, &Upstream)| {
            let api = Api::new(name, upstream, &variables, &self.secrets, self.memory.clone(), &supplies);
            api.map(|api| (name.clone(), api)).map_err(|fault| unusable(name, &fault))
        };
        let apis =
            self.declared.iter().filter(|(_, upstream)| !upstream.url.is_empty()).map(api).collect::<Result<_, _>>()?;
        self.connected.get_or_init(|| Connected {
            variables,
            apis,
            #[cfg(feature = "forward")]
            servers: supplies.servers,
            #[cfg(feature = "forward")]
            sessions: self
                .declared
                .iter()
                .map(|(name, it)| (name.clone(), forward::Sessions::new(it.connections)))
                .collect(),
        });
        Ok(())
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            #[cfg(feature = "forward")]
            futures_util::future::join_all(
                self.connected.get().iter().flat_map(|it| it.sessions.values()).map(forward::Sessions::close),
            )
            .await;
        })
    }
}

impl Upstreams {
    fn connected(&self) -> Result<&Connected> {
        self.connected.get().ok_or_else(not_set_up)
    }

    fn api(&self, name: &str) -> Result<&Api> {
        self.connected()?.apis.get(name).ok_or_else(not_set_up)
    }
}

fn not_set_up() -> crate::api::Error {
    Refusal::new(Code::Unreachable, "The upstream of this tool is not set up.", "Tell the user.").into()
}
