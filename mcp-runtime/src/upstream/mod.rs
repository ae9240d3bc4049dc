//! Tools that an HTTP API serves. Each is one more kind of handler, so the guards cannot tell it from Rust code.

mod auth;
mod client;
mod handler;
mod http;
mod outcome;
mod paging;
mod projection;
mod records;
mod request;
mod styles;
mod values;

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use client::Api;
use mcp_contract::{Code, Contract, RecordShape, Shape, Upstream};

use crate::{
    JsonObject,
    api::{Connect, Refusal, Result, UpstreamCredential},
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
    connected: OnceLock<Connected>,
}

struct Connected {
    variables: JsonObject,
    apis: BTreeMap<String, Api>,
}

impl Registry {
    /// Adds the tools that have a binding, and the loaders of the entities that have one.
    pub fn register_bound(&mut self, contracts: Vec<Contract>) -> Result<(), ServerError> {
        if self.manifest.upstreams.is_empty() && contracts.is_empty() {
            return Ok(());
        }
        let upstreams = Arc::new(Upstreams {
            declared: self.manifest.upstreams.clone(),
            records: std::mem::take(&mut self.manifest.records),
            shapes: std::mem::take(&mut self.manifest.shapes),
            secrets: self.manifest.env.iter().filter(|(_, it)| it.secret).map(|(name, _)| name.clone()).collect(),
            connected: OnceLock::new(),
        });
        for (entity, _) in upstreams.records.iter().filter(|(_, record)| record.load.is_some()) {
            let loader = records::HttpLoader { upstreams: upstreams.clone(), entity: entity.clone() };
            self.loaders.insert(entity.clone(), Box::new(loader));
        }
        self.upstreams = Some(upstreams.clone());
        contracts.into_iter().try_for_each(|contract| {
            let handler = handler::HttpHandler::new(upstreams.clone(), &contract)?;
            self.register(contract, Arc::new(handler))
        })
    }
}

impl Connect for Upstreams {
    fn connect(
        &self,
        variables: JsonObject,
        credentials: &BTreeMap<String, UpstreamCredential>,
    ) -> Result<(), ServerError> {
        let api = |(name, upstream): (&String, &Upstream)| {
            let api = Api::new(name, upstream, &variables, &self.secrets, credentials.get(name).cloned());
            api.map(|api| (name.clone(), api))
                .map_err(|fault| ServerError(format!("cannot use the upstream `{name}`: {fault}")))
        };
        let apis = self.declared.iter().map(api).collect::<Result<_, _>>()?;
        self.connected.get_or_init(|| Connected { variables, apis });
        Ok(())
    }
}

impl Upstreams {
    fn api(&self, name: &str) -> Result<(&Api, &JsonObject)> {
        let api = self.connected.get().and_then(|it| Some((it.apis.get(name)?, &it.variables)));
        api.ok_or_else(|| {
            Refusal::new(Code::Unreachable, format!("The upstream `{name}` is not set up."), "Tell the user.").into()
        })
    }
}
