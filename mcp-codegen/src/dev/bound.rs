//! A server whose tools all have a binding, built from its spec with no Rust in between.

use std::sync::Arc;

use mcp_runtime::{
    Builder,
    private::{Registry, WrittenPart},
};

use crate::{
    Failure,
    compile::{model::Server, text::some_of},
    emit,
};

pub fn server(server: &Server) -> Result<Builder, Failure> {
    let in_rust: Vec<_> = server.needing_rust().collect();
    if !in_rust.is_empty() {
        let (names, name) = (some_of(&in_rust), &server.name);
        return Err(Failure(format!(
            "nothing serves {names}; give each a binding, or write handlers after `mcp-codegen init {name}`"
        )));
    }
    let (mut registry, mut bound) = (Registry::new(emit::manifest(server)), Vec::new());
    registry.trust_credentials();
    let registered = emit::typed_contracts(server).try_for_each(|(name, contract)| match server.tools.get(name) {
        Some(tool) if tool.is_bound() => {
            bound.push(contract);
            Ok(())
        }
        Some(_) => {
            let kind = contract.kind();
            registry.register(contract, Arc::new(WrittenPart(kind)))
        }
        None => registry.register_built_in(contract),
    });
    Ok(Builder::new(registered.and_then(|()| registry.register_bound(bound)).map(|()| registry)))
}
