//! Finds the handlers that are written. It reads names, and so does not see through an alias or a macro.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;
use syn::{
    Attribute, FnArg, GenericArgument, ImplItem, PathArguments, PathSegment, ReturnType, Signature, Type, UseTree,
    visit::{self, Visit},
};

/// All by the last name of a generated type.
#[derive(Default)]
pub struct Written {
    /// Those with a handler or a second step, each with the app's type as it is written there.
    pub handlers: BTreeMap<String, String>,
    pub prepared: BTreeSet<String>,
    /// What a first step hands to the second; empty where the second takes nothing.
    pub contents: BTreeMap<String, String>,
    /// Entities with a loader, each with its `Record`, which is empty if the spec names it.
    pub records: BTreeMap<String, String>,
    /// Each function under `#[mcp_tool]`, after the input that it takes.
    pub functions: Vec<(String, String)>,
    /// Each after the type that has it.
    pub methods: BTreeSet<(String, String)>,
    pub traits: BTreeSet<String>,
    /// Each as `a::b` or `a::*`, and each name that is defined here alone.
    in_scope: BTreeSet<String>,
}

impl Written {
    pub fn add(&mut self, file: &syn::File) {
        self.visit_file(file);
        for item in &file.items {
            match item {
                syn::Item::Use(import) => self.import(&import.tree, ""),
                syn::Item::Struct(syn::ItemStruct { ident, .. })
                | syn::Item::Enum(syn::ItemEnum { ident, .. })
                | syn::Item::Type(syn::ItemType { ident, .. }) => _ = self.in_scope.insert(ident.to_string()),
                _ => {}
            }
        }
    }

    /// The shortest way to write `package::name` that needs no new import.
    pub fn spelling(&self, package: &str, name: &str) -> String {
        let whole = format!("{package}::{name}");
        let is_shadowed = self.in_scope.iter().any(|path| path.rsplit("::").next() == Some(name));
        let is_globbed = self.in_scope.contains(&format!("{package}::*")) && !is_shadowed;
        if self.in_scope.contains(&whole) || is_globbed { name.to_owned() } else { whole }
    }

    pub fn imports(&self, path: &str) -> bool {
        self.in_scope.contains(path)
    }

    fn import(&mut self, tree: &UseTree, path: &str) {
        match tree {
            UseTree::Path(part) => self.import(&part.tree, &format!("{path}{}::", part.ident)),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(tree, path)),
            UseTree::Name(name) => _ = self.in_scope.insert(format!("{path}{}", name.ident)),
            UseTree::Rename(rename) => _ = self.in_scope.insert(rename.rename.to_string()),
            UseTree::Glob(_) => _ = self.in_scope.insert(format!("{path}*")),
        }
    }

    fn handler(&mut self, signature: &Signature, app: &Type) -> Option<()> {
        let FnArg::Typed(last) = signature.inputs.last()? else { return None };
        if let Type::Reference(input) = &*last.ty {
            let ReturnType::Type(_, result) = &signature.output else { return None };
            self.prepared.insert(name(&input.elem)?);
            self.functions.push((name(&input.elem)?, signature.ident.to_string()));
            let plan = argument(segment(result)?, 0)?;
            self.contents.insert(name(&input.elem)?, written(argument(segment(plan)?, 0)?));
            return None;
        }
        let mut input = &*last.ty;
        if let Some(confirmed) = segment(input).filter(|segment| segment.ident == "Confirmed") {
            input = argument(confirmed, 0)?;
            self.contents.insert(name(input)?, argument(confirmed, 1).map(written).unwrap_or_default());
        }
        self.functions.push((name(input)?, signature.ident.to_string()));
        self.handlers.insert(name(input)?, written(app)).map(drop)
    }

    fn by_hand(&mut self, implemented: &PathSegment, block: &syn::ItemImpl) -> Option<()> {
        self.traits.insert(implemented.ident.to_string());
        let subject = name(argument(implemented, 0)?)?;
        let associated = block.items.iter().find_map(|item| match item {
            ImplItem::Type(associated) => Some(written(&associated.ty)),
            _ => None,
        });
        match implemented.ident.to_string().as_str() {
            "Records" => _ = self.records.insert(subject, associated?),
            "Load" => _ = self.records.insert(subject, String::new()),
            "Prepare" => _ = self.prepared.insert(subject),
            "Handler" | "Execute" => {
                let content =
                    associated.map(|content| if content.ends_with("Unprepared") { String::new() } else { content });
                self.contents.extend(content.map(|content| (subject.clone(), content)));
                self.handlers.insert(subject, written(&block.self_ty));
            }
            _ => {}
        }
        None
    }
}

impl Visit<'_> for Written {
    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        if let Some(implemented) = block.trait_.as_ref().and_then(|(path, _)| path.segments.last()) {
            self.by_hand(implemented, block);
            return;
        }
        for item in &block.items {
            let ImplItem::Fn(function) = item else { continue };
            self.methods.extend(name(&block.self_ty).map(|ty| (ty, function.sig.ident.to_string())));
            if is_marked(&block.attrs) {
                self.handler(&function.sig, &block.self_ty);
            }
        }
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        if let Some(FnArg::Typed(first)) = function.sig.inputs.first().filter(|_| is_marked(&function.attrs))
            && let Type::Reference(app) = &*first.ty
        {
            self.handler(&function.sig, &app.elem);
        }
        visit::visit_item_fn(self, function);
    }
}

fn is_marked(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().segments.last().is_some_and(|last| last.ident == "mcp_tool"))
}

fn segment(ty: &Type) -> Option<&PathSegment> {
    let Type::Path(path) = ty else { return None };
    path.path.segments.last()
}

fn name(ty: &Type) -> Option<String> {
    Some(segment(ty)?.ident.to_string())
}

fn argument(segment: &PathSegment, index: usize) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    let GenericArgument::Type(ty) = arguments.args.get(index)? else { return None };
    Some(ty)
}

fn written(ty: &Type) -> String {
    let spaced = ty.to_token_stream().to_string();
    [(" :: ", "::"), (" < ", "<"), (" >", ">"), (" ,", ",")]
        .iter()
        .fold(spaced, |text, (from, to)| text.replace(from, to))
}
