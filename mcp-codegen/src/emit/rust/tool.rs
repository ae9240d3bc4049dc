//! A tool's module: its types, and the declaration that binds a handler to its guards.

use std::collections::{BTreeSet, HashSet};

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    module::{Module, ident},
    types::Site,
};
use crate::compile::model::{
    Effect, Field, Kind, Part, Role, Server, Storage, Subject, Tool, Type, root_types, suffixed,
};

pub fn module(server: &Server, declared: &HashSet<String>, tool: &Tool) -> String {
    let mut module = Module::new(server, declared, root_types(tool).collect());
    if tool.text.is_none() {
        input(&mut module, tool);
    }
    if let Some(filter) = tool.subject.filter() {
        let returns = of_records(&mut module, "Many", tool);
        helper(&mut module, tool, "Filter", &filter.fields, "Selects the records", returns);
    }
    if !tool.complete.is_empty() {
        let [output, vec, string] = ["Output", "Vec", "String"].map(|name| module.import(name));
        let (about, returns) = ("Asks for the values of an argument", quote!(#output<#vec<#string>>));
        helper(&mut module, tool, "Completion", &completion(tool), about, returns);
    }
    let about = format!("The errors that only `{}` has.", tool.name);
    module.errors(&suffixed(tool, "Error"), &about, &tool.own_errors.iter().collect::<Vec<_>>());
    module.finish(quote!())
}

fn input(module: &mut Module<'_>, tool: &Tool) {
    let server = module.server;
    let product = tool.input_type.as_ref().and_then(|name| server.underlying(&server.types[name].ty).rust.as_ref());
    let site = Site { is_twin: product.is_some(), ..Site::of_input(&tool.rust_name) };
    module.structure(tool.input.fields(), None, tool.description.as_ref().map(|text| text.as_str()), site);
    product.into_iter().for_each(|path| module.input_conversion(&tool.rust_name, tool.input.fields(), path));
    let (steps, returns) = (steps(module, tool), returns(module, tool));
    let access = module.import(match (tool.effect, tool.storage) {
        (Effect::Read, _) => "ReadOnly",
        (_, Storage::Own) => "OwnWrite",
        (_, Storage::Shared) => "SharedWrite",
    });
    let given = match tool.subject {
        Subject::None | Subject::Create { .. } => module.import("Nothing"),
        Subject::List { .. } => of_records(module, "Paged", tool),
        Subject::Target { .. } => of_records(module, "One", tool),
        Subject::Batch { .. } => of_records(module, "Many", tool),
    };
    declare(module, &tool.rust_name, tool, [access, steps, given, returns]);
}

/// The input of a further handler, which only reads.
fn helper(module: &mut Module<'_>, tool: &Tool, suffix: &str, fields: &[Field], does: &str, returns: TokenStream) {
    let (name, about) = (suffixed(tool, suffix), format!("{does} of `{}`.", tool.name));
    module.structure(fields, None, Some(&about), Site::of_input(&name));
    let [access, steps, given] = ["ReadOnly", "OneStep", "Nothing"].map(|name| module.import(name));
    declare(module, &name, tool, [access, steps, given, returns]);
}

fn completion(tool: &Tool) -> [Field; 3] {
    let of = |kind| Type::new(kind, tool.name.span);
    let arguments = tool.complete.iter().map(|name| name.value.clone()).collect::<BTreeSet<_>>().into_iter().collect();
    let given = Kind::Object { fields: Vec::new(), rest: Some(of(Kind::String).into()) };
    [
        ("argument", Kind::Enum(arguments), "The one to complete."),
        ("typed", Kind::String, "What the person has typed so far."),
        ("given", given, "The other arguments so far. Nothing has checked them."),
    ]
    .map(|(name, kind, about)| Field::new(name, of(kind).described(about), Role::Implied))
}

fn declare(module: &mut Module<'_>, input: &str, tool: &Tool, [access, steps, given, returns]: [TokenStream; 4]) {
    let (name, contract) = (tool.name.as_str(), format!("../../{}", tool.path()));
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
        _ if !tool.is_confirmed_write() => return module.import("OneStep"),
        Some(preview) => {
            let shown = declared(module, tool, preview, "Preview", "shows before it is confirmed");
            converted(module, "Shown", preview, &shown).unwrap_or(shown)
        }
        None if tool.sends() => module.import("NoPreview"),
        None => return module.import("MayPrepare"),
    };
    let previewed = module.import("Previewed");
    quote!(#previewed<#preview>)
}

fn returns(module: &mut Module<'_>, tool: &Tool) -> TokenStream {
    if let Some(output) = &tool.output {
        let ty = declared(module, tool, output, "Output", "returns");
        return converted(module, "Converted", output, &ty).unwrap_or_else(|| {
            let output = module.import("Output");
            quote!(#output<#ty>)
        });
    }
    if !tool.is_structured() {
        let whole = module.import(if matches!(tool.part, Part::Prompt) { "Messages" } else { "Contents" });
        let output = module.import("Output");
        return quote!(#output<#whole>);
    }
    match (&tool.subject, tool.effect) {
        (Subject::List { has_total: true, .. }, _) => of_records(module, "PagedWithTotal", tool),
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
    let site = Site { is_alone: true, ..Site::of(&name) };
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

/// `wrapper` around the product's type and its twin, if the whole of `ty` stands for one of the product's.
fn converted(module: &mut Module<'_>, wrapper: &str, ty: &Type, twin: &TokenStream) -> Option<TokenStream> {
    let (product, own, wrapper) = (module.own(ty)?, module.own_module(), ident(wrapper));
    Some(quote!(#own::#wrapper<#product, #twin>))
}

fn of_records(module: &mut Module<'_>, shape: &str, tool: &Tool) -> TokenStream {
    let (shape, item) = (module.import(shape), item(module, tool));
    quote!(#shape<#item>)
}

fn item(module: &mut Module<'_>, tool: &Tool) -> TokenStream {
    let entity = &module.server.entities[tool.subject.entity().unwrap_or_default()];
    if entity.rust.is_none() {
        return module.of_entity(if entity.fields.is_some() { "Presented" } else { "Handle" }, &entity.name);
    }
    let (own, entity) = (module.own_module(), module.declared(&entity.name));
    quote!(#own::Record<#entity>)
}
