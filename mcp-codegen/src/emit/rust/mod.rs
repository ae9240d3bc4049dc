//! The crate's `src/`: types and declarations, and no behaviour.

mod contract_tests;
mod library;
mod module;
mod own;
mod tool;
mod types;
mod unions;

use std::collections::HashSet;

use module::Module;
use quote::quote;

use super::Files;
use crate::compile::{
    model::{ENV, Entity, SHARED_ERRORS, Server, root_types},
    names,
};

pub fn files(server: &Server) -> Files {
    let declared =
        server.types.keys().chain(server.entities.keys()).chain(server.forms.keys()).map(|name| names::declared(name));
    let env = (!server.env.is_empty()).then(|| ENV.to_owned());
    let declared: HashSet<_> = declared.chain([SHARED_ERRORS.to_owned()]).chain(env).collect();
    let mut root: HashSet<_> = declared.iter().cloned().chain(server.handled().flat_map(root_types)).collect();
    let mut files = Files::new();

    let mut shared = Vec::new();
    let fills: [fn(&mut Module<'_>); 5] = [entities, self::env, errors, forms, named_types];
    for (name, fill) in ["entities", "env", "errors", "forms", "types"].into_iter().zip(fills) {
        let mut module = Module::new(server, &declared, root);
        fill(&mut module);
        root = std::mem::take(&mut module.taken);
        if !module.is_empty() {
            files.insert(format!("src/{name}.rs"), module.finish(quote!()));
            shared.push(name);
        }
    }
    for tool in server.handled() {
        files.insert(format!("src/tools/{}.rs", tool.module), tool::module(server, &declared, tool));
    }
    files.insert("src/tools.rs".to_owned(), library::tools(server));
    files.insert("src/contract_tests.rs".to_owned(), contract_tests::file(server));
    let has_foreign_names = files.values().any(|file| module::has_foreign_names(file));
    files.insert("src/lib.rs".to_owned(), library::root(server, &root, &shared, has_foreign_names));
    files
}

/// A type that only bindings meet gets none in Rust, which for a large API saves minutes of compiling.
fn named_types(module: &mut Module<'_>) {
    let server = module.server;
    let asked = || server.forms.values().flat_map(|form| &form.fields).chain(&server.env).map(|field| &field.ty);
    let taken = server.names_within(asked().chain(server.tools.values().map(|tool| &tool.input)));
    let errors =
        server.errors.values().chain(server.handled().flat_map(|tool| &tool.own_errors)).flat_map(|it| &it.fields);
    let fields = server.entities.values().flat_map(|entity| entity.fields.iter().flatten()).chain(errors);
    let of_tools = server.handled().flat_map(|tool| [&tool.input].into_iter().chain(&tool.output).chain(&tool.preview));
    let mut in_rust = server.names_within(asked().chain(fields.map(|field| &field.ty)).chain(of_tools));
    for input_type in server.handled().filter_map(|tool| tool.input_type.as_deref()) {
        in_rust.insert(input_type);
    }
    for (name, named) in
        server.types.iter().filter(|(name, _)| server.upstreams.is_empty() || in_rust.contains(name.as_str()))
    {
        module.named_type(name, &named.ty, taken.contains(name.as_str()));
    }
}

fn env(module: &mut Module<'_>) {
    if module.server.env.is_empty() {
        return;
    }
    let site = types::Site::of_input(ENV);
    module.structure(&module.server.env, None, Some("The settings and secrets that the server needs."), site);
    let (env, result, error) = (module::ident(ENV), module.import("Result"), module.import("ServerError"));
    module.push(quote! {
        impl #env {
            /// Reads them from the environment, and names each that is missing or wrong.
            pub fn load() -> #result<Self, #error> {
                ::mcp_runtime::declare::load_env(include_str!("../manifest.json"))
            }
        }
    });
}

fn forms(module: &mut Module<'_>) {
    for (name, form) in &module.server.forms {
        let (owner, key) = (names::declared(name), names::singular(name));
        let site = types::Site { is_read: true, ..types::Site::of(&owner) };
        module.structure(&form.fields, None, Some(&form.message), site);
        let (form, owner) = (module.import("Form"), module::ident(&owner));
        module.push(quote!(impl #form for #owner { const KEY: &str = #key; }));
    }
}

fn entities(module: &mut Module<'_>) {
    for (name, entity) in &module.server.entities {
        module.entity(name, entity);
        declare_entity(module, entity);
        module.identified(entity);
        module.stored(entity);
    }
}

fn declare_entity(module: &mut Module<'_>, entity: &Entity) {
    let (name, ty) = (entity.name.as_str(), module::ident(&names::declared(&entity.name)));
    let handle = Some(&entity.handle).filter(|handle| *handle != "handle").into_iter();
    let version = Some(&entity.version).filter(|version| *version != "version").into_iter();
    let (entity, root) = (module.import("Entity"), module.root());
    module.push(quote! {
        impl #entity for #ty {
            const NAME: &str = #name;
            #(const HANDLE: &str = #handle;)*
            #(const VERSION: &str = #version;)*
            type Server = #root::tools::Setup;
        }
    });
}

fn errors(module: &mut Module<'_>) {
    let errors: Vec<_> = module.server.errors.values().collect();
    let about = "The errors that the spec declares. A handler may return those that its tool lists.";
    module.errors(SHARED_ERRORS, about, &errors);
}
