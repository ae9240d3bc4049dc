//! The crate's root, with the function that builds its server.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::module::{Module, doc_lines, ident};
use crate::compile::{
    model::{CONFIRM_ACTION, LIST_RECENT_CHANGES, Server, root_types, suffixed},
    names,
};

pub fn tools(server: &Server) -> String {
    let none = HashSet::new();
    let mut module = Module::new(server, &none, HashSet::new());
    let modules = server.handled().map(|tool| ident(&tool.module));
    module.push(quote!(#(pub mod #modules;)*));
    let callers = ident(if server.permissions.is_empty() { "Local" } else { "Credentialed" });
    let storage = ident(if server.shares_storage() { "Shared" } else { "Own" });
    module.push(quote! {
        /// Who calls this server, and where it stores.
        pub type Setup = (::mcp_runtime::declare::#callers, ::mcp_runtime::declare::#storage);
    });
    module.finish(
        quote!(#![doc = " A module for each tool, resource and prompt, with the types that are written inline in it."]),
    )
}

pub fn root(server: &Server, root_names: &HashSet<String>, shared: &[&str], has_foreign_names: bool) -> String {
    let mut module = Module::new(server, root_names, HashSet::new());
    let shared: Vec<_> = shared.iter().map(|name| ident(name)).collect();
    module.push(quote!(#[doc(hidden)] pub mod contract_tests; #(mod #shared;)* pub mod tools;));
    let features = server.features().into_iter().filter(|name| !server.known_crates.contains(name));
    let features = features.map(|name| ident(&name.replace('-', "_")));
    if server.module.is_some() {
        module.push(quote! {
            /// Your Cargo.toml must turn these features of mcp-runtime on.
            mod features { #(use mcp_runtime::declare::features::#features;)* }
        });
    }
    let exports = server.handled().map(|tool| {
        let (name, types) = (ident(&tool.module), root_types(tool).map(|name| ident(&name)).collect::<Vec<_>>());
        if types.len() == 1 {
            quote!(pub use tools::#name::#(#types)*;)
        } else {
            quote!(pub use tools::#name::{#(#types),*};)
        }
    });
    module.push(quote!(#(pub use #shared::*;)* #(#exports)*));
    let function = function(&mut module, root_names);
    module.push(function);

    let about =
        server.description.as_ref().map_or_else(|| format!("The tools of `{}`.", server.name), ToString::to_string);
    let about = doc_lines(&about);
    let scripts =
        has_foreign_names.then(|| quote!(#![allow(confusable_idents, mixed_script_confusables, uncommon_codepoints)]));
    // The product's own lints would apply to a module.
    let in_product = server
        .module
        .as_ref()
        .map(|_| quote!(#![allow(missing_docs, unreachable_pub, unused, clippy::all, clippy::pedantic)]));
    module.finish(quote! {
        #(#![doc = #about])*
        #![allow(clippy::large_enum_variant, clippy::type_complexity, rustdoc::bare_urls)]
        #in_product
        #scripts
    })
}

fn function(module: &mut Module<'_>, root_names: &HashSet<String>) -> TokenStream {
    let server = module.server;
    let mut bounds = Vec::new();
    bounds.extend((!server.permissions.is_empty()).then(|| module.import("Authority")));
    bounds.extend(server.shares_storage().then(|| module.import("SharedStorage")));
    let mut steps = Vec::new();
    let mut wire = |method: &str, needs: &str, ty: &str| {
        let needs = module.import(needs);
        let (method, ty) = (ident(method), ident(ty));
        bounds.push(quote!(#needs<#ty>));
        steps.push(quote!(wiring.#method::<#ty>();));
    };
    for (name, entity) in server.entities.iter().filter(|(_, entity)| entity.is_loaded_in_rust()) {
        let (method, needs) = if entity.rust.is_some() { ("stored_entity", "Load") } else { ("entity", "Records") };
        wire(method, needs, &names::declared(name));
    }
    for tool in server.tools.values().filter(|tool| !tool.is_bound()) {
        if tool.is_confirmed_write() {
            wire("confirmed_tool", "Execute", &tool.rust_name);
        } else if tool.text.is_none() {
            wire(tool.part.word(), "Handler", &tool.rust_name);
        }
        if tool.subject.filter().is_some() {
            wire("helper", "Handler", &suffixed(tool, "Filter"));
        }
        if !tool.complete.is_empty() {
            wire("helper", "Handler", &suffixed(tool, "Completion"));
        }
    }
    for part in server.tools.values().filter(|part| part.text.is_some()) {
        let (method, name) = (ident(&format!("written_{}", part.part.word())), part.name.as_str());
        let contract = format!("../{}", part.path());
        steps.push(quote!(wiring.#method(#name, include_str!(#contract));));
    }
    for tool in server.tools.values().filter(|tool| tool.is_bound()) {
        let contract = format!("../{}", tool.path());
        steps.push(quote!(wiring.bound_tool(include_str!(#contract));));
    }
    let confirms = server.tools.values().any(|tool| tool.approval.is_some());
    for (name, _) in
        [(CONFIRM_ACTION, confirms), (LIST_RECENT_CHANGES, server.records_calls())].into_iter().filter(|tool| tool.1)
    {
        let (method, contract) = (ident(name), format!("../tools/{name}.json"));
        steps.push(quote!(wiring.#method(include_str!(#contract));));
    }
    if bounds.is_empty() {
        let (send, sync) = (module.import("Send"), module.import("Sync"));
        bounds.push(quote!(#send + #sync + 'static));
    }

    let app = ident(&names::unique("App", |name| !root_names.contains(name)));
    let (builder, wiring) = (module.import("Builder"), module.import("Wiring"));
    let mutable = (!steps.is_empty()).then(|| quote!(mut));
    quote! {
        /// The server, with `app` behind its guards.
        pub fn server<#app>(app: #app) -> #builder where #(#app: #bounds),* {
            let #mutable wiring = #wiring::new::<tools::Setup>(app, include_str!("../manifest.json"));
            #(#steps)*
            wiring.finish()
        }
    }
}
