//! A tool's module: its types, and the declaration that binds a handler to its guards.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    module::{Module, ident},
    types::Site,
};
use crate::model::{Effect, Kind, Server, Storage, Subject, Tool, Type};

/// The types of a tool that the crate's root exports, its input first.
pub fn root_types(tool: &Tool) -> impl Iterator<Item = String> {
    let is_listed = |ty: &Option<Type>| matches!(ty, Some(Type { kind: Kind::Object { .. }, .. }));
    let others = [
        ("Error", !tool.own_errors.is_empty()),
        ("Filter", tool.subject.filter().is_some()),
        ("Output", is_listed(&tool.output)),
        ("Preview", is_listed(&tool.preview)),
    ];
    let others = others.into_iter().filter(|(_, exists)| *exists).map(|(suffix, _)| suffixed(tool, suffix));
    [tool.rust_name.clone()].into_iter().chain(others)
}

pub fn suffixed(tool: &Tool, suffix: &str) -> String {
    format!("{}{suffix}", tool.rust_name.trim_end_matches('_'))
}

pub fn module(server: &Server, declared: &HashSet<String>, tool: &Tool) -> String {
    let mut module = Module::new(server, declared, root_types(tool).collect());
    let site = Site { owner: &tool.rust_name, is_alone: true, is_read: true, cycle: None };
    module.structure(tool.input.fields(), None, tool.description.as_ref().map(|text| text.as_str()), site);
    let (steps, returns) = (steps(&mut module, tool), returns(&mut module, tool));
    let access = module.import(match (tool.effect, tool.storage) {
        (Effect::Read, _) => "ReadOnly",
        (_, Storage::Own) => "OwnWrite",
        (_, Storage::Shared) => "SharedWrite",
    });
    let given = match tool.subject {
        Subject::None | Subject::Create { .. } => module.import("Nothing"),
        Subject::List { .. } => of_records(&mut module, "Paged", tool),
        Subject::Target { .. } => of_records(&mut module, "One", tool),
        Subject::Batch { .. } => of_records(&mut module, "Many", tool),
    };
    declare(&mut module, &tool.rust_name, tool, [access, steps, given, returns]);

    if let Some(filter) = tool.subject.filter() {
        let (name, about) = (suffixed(tool, "Filter"), format!("Selects the records of `{}`.", tool.name));
        module.structure(&filter.fields, None, Some(&about), Site { owner: &name, ..site });
        let [access, steps, given] = ["ReadOnly", "OneStep", "Nothing"].map(|name| module.import(name));
        let returns = of_records(&mut module, "Many", tool);
        declare(&mut module, &name, tool, [access, steps, given, returns]);
    }
    let about = format!("The errors that only `{}` has.", tool.name);
    module.errors(&suffixed(tool, "Error"), &about, &tool.own_errors.iter().collect::<Vec<_>>());
    module.finish(quote!())
}

fn declare(module: &mut Module<'_>, input: &str, tool: &Tool, [access, steps, given, returns]: [TokenStream; 4]) {
    let (name, contract) = (tool.name.as_str(), format!("../../tools/{}.json", tool.name));
    let (input, tool) = (ident(input), module.import("Tool"));
    module.push(quote! {
        impl #tool for #input {
            const NAME: &str = #name;
            const CONTRACT: &str = include_str!(#contract);
            type Server = super::Setup;
            type Access = #access;
            type Steps = #steps;
            type Given = #given;
            type Returns = #returns;
        }
    });
}

fn steps(module: &mut Module<'_>, tool: &Tool) -> TokenStream {
    let preview = match &tool.preview {
        _ if tool.approval.is_none() => return module.import("OneStep"),
        Some(preview) => declared(module, tool, preview, "Preview", "shows before it is confirmed"),
        None if tool.sends() => module.import("NoPreview"),
        None => return module.import("MayPrepare"),
    };
    let previewed = module.import("Previewed");
    quote!(#previewed<#preview>)
}

fn returns(module: &mut Module<'_>, tool: &Tool) -> TokenStream {
    if let Some(output) = &tool.output {
        let (ty, output) = (declared(module, tool, output, "Output", "returns"), module.import("Output"));
        return quote!(#output<#ty>);
    }
    match (&tool.subject, tool.effect) {
        (Subject::List { .. }, _) => of_records(module, "Paged", tool),
        (_, Effect::Delete) if tool.reports_each_item() => module.import("EachDeleted"),
        _ if tool.reports_each_item() => of_records(module, "Each", tool),
        (Subject::None, _) | (_, Effect::Delete) => module.import("Nothing"),
        (Subject::Batch { .. }, _) => of_records(module, "Many", tool),
        (Subject::Target { .. } | Subject::Create { .. }, _) => of_records(module, "One", tool),
    }
}

/// The type of an `output` or `preview`, which is defined here if the tool lists its fields.
fn declared(module: &mut Module<'_>, tool: &Tool, ty: &Type, suffix: &str, verb: &str) -> TokenStream {
    let name = suffixed(tool, suffix);
    let site = Site { owner: &name, is_alone: true, is_read: false, cycle: None };
    match &ty.kind {
        Kind::Object { fields, .. } => {
            module.structure(fields, None, Some(&format!("What `{}` {verb}.", tool.name)), site)
        }
        Kind::Json => return module.import("JsonObject"),
        _ => return module.ty(ty, suffix, site),
    }
    let name = ident(&name);
    quote!(#name)
}

fn of_records(module: &mut Module<'_>, shape: &str, tool: &Tool) -> TokenStream {
    let entity = tool.subject.entity().unwrap_or_default();
    let item = if module.server.entities[entity].fields.is_some() { "Presented" } else { "Handle" };
    let (shape, item) = (module.import(shape), module.of_entity(item, entity));
    quote!(#shape<#item>)
}
