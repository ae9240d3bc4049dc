//! One Rust file: its items, its imports, and the names that are taken in it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::compile::{
    model::{KNOWN_CRATES, Server, Type},
    names, text,
};

const DOC_WIDTH: usize = 96;

/// The outside names that generated code imports, by module. The first few need no import. An inline type avoids these names.
const OUTSIDE: &[(&str, &[&str])] = &[
    ("std::prelude::v1", &["Box", "From", "Option", "Result", "Send", "String", "Sync", "Vec"]),
    ("std::collections", &["BTreeMap"]),
    ("serde", &["Deserialize", "Deserializer", "Serialize"]),
    ("mcp_runtime", &["Authority", "Builder", "Execute", "Handler", "Load", "Records", "SharedStorage"]),
    ("mcp_runtime", &["Bytes", "Date", "Error", "Handle", "Json", "JsonObject", "Money", "Presented", "RootedPath"]),
    ("mcp_runtime", &["Secret", "ServerError", "Time", "Untrusted", "Version", "Contents", "Messages"]),
    ("mcp_runtime::declare", &["Entity", "Form", "Tool", "Wiring", "ReadOnly", "OwnWrite", "SharedWrite"]),
    ("mcp_runtime::declare", &["DeserializeFields", "SerializeFields"]),
    ("mcp_runtime::declare", &["OneStep", "Previewed", "NoPreview", "MayPrepare"]),
    ("mcp_runtime::declare", &["Nothing", "One", "Many", "Paged", "PagedWithTotal", "Each", "EachDeleted", "Output"]),
];

pub struct Module<'a> {
    pub server: &'a Server,
    /// The names from the spec, which any file may import.
    declared: &'a HashSet<String>,
    /// Further names that an inline type cannot have.
    pub taken: HashSet<String>,
    defined: HashSet<String>,
    imports: BTreeMap<&'static str, BTreeSet<String>>,
    items: Vec<TokenStream>,
}

impl<'a> Module<'a> {
    pub fn new(server: &'a Server, declared: &'a HashSet<String>, taken: HashSet<String>) -> Self {
        Self { server, declared, taken, defined: HashSet::new(), imports: BTreeMap::new(), items: Vec::new() }
    }

    /// `Clone`, `Debug` and, unless a product's type within might lack it, `PartialEq`.
    pub fn usual_derives<'t>(&self, mut held: impl Iterator<Item = &'t Type>) -> TokenStream {
        if held.any(|ty| self.server.holds(ty).own) { quote!(Clone, Debug) } else { quote!(Clone, Debug, PartialEq) }
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn push(&mut self, item: TokenStream) {
        self.items.push(item);
    }

    /// Adds an item ahead of the inline types that `write` adds for it.
    pub fn define(&mut self, name: &str, write: impl FnOnce(&mut Self, Ident) -> TokenStream) {
        self.defined.insert(name.to_owned());
        let place = self.items.len();
        self.items.push(TokenStream::new());
        self.items[place] = write(self, ident(name));
    }

    /// A free name for an inline type: the first of `wishes` that is, or else the last, numbered.
    pub fn claim(&mut self, wishes: &[&str]) -> String {
        let mut claim = |name: &str| {
            home(name).is_none()
                && !self.declared.contains(name)
                && name != "Self"
                && self.taken.insert(name.to_owned())
        };
        match wishes.iter().find(|wish| claim(wish)) {
            Some(name) => (*name).to_owned(),
            None => names::unique(wishes.last().unwrap_or(&"Inline"), claim),
        }
    }

    /// One of `OUTSIDE`, by its full path where the spec has taken its name.
    pub fn import(&mut self, name: &str) -> TokenStream {
        let (home, ident) = (home(name).expect("every outside name is listed"), ident(name));
        if self.declared.contains(name) || self.taken.contains(name) {
            let home = path(home);
            return quote!(#home::#ident);
        }
        if home != OUTSIDE[0].0 {
            self.imports.entry(home).or_default().insert(name.to_owned());
        }
        quote!(#ident)
    }

    /// The runtime's module of conversions. Its name is in lower case, so no type of the spec can have it.
    pub fn own_module(&mut self) -> Ident {
        self.imports.entry("mcp_runtime::declare").or_default().insert("own".to_owned());
        ident("own")
    }

    /// A type that the spec names with `rust`.
    pub fn own_path(&mut self, path: &str) -> TokenStream {
        let path = syn::parse_str(path).expect("`resolve` has parsed it");
        let known = names::crates_of(&path).into_iter().filter(|name| KNOWN_CRATES.contains(&name.as_str()));
        self.imports.entry("mcp_runtime").or_default().extend(known);
        quote!(#path)
    }

    /// The path of the generated crate or module, from within it.
    pub fn root(&self) -> TokenStream {
        let module = self.server.module.iter().map(|name| ident(name));
        quote!(crate #(::#module)*)
    }

    /// A named type or an entity.
    pub fn declared(&mut self, name: &str) -> Ident {
        let name = names::declared(name);
        self.imports.entry("crate").or_default().insert(name.clone());
        ident(&name)
    }

    /// `head` holds inner attributes and whatever else comes before the imports.
    pub fn finish(mut self, head: TokenStream) -> String {
        if let Some(own) = self.imports.get_mut("crate") {
            own.retain(|name| !self.defined.contains(name));
        }
        let imports = |origin: fn(&str) -> bool| {
            let imports = self.imports.iter().filter(|(home, names)| origin(home) && !names.is_empty());
            let lines = imports.map(|(home, names)| {
                let (home, names) =
                    (if *home == "crate" { self.root() } else { path(home) }, names.iter().map(|name| ident(name)));
                if names.len() == 1 { quote!(use #home::#(#names)*;) } else { quote!(use #home::{#(#names),*};) }
            });
            lines.collect()
        };
        let groups = [
            quote!(#![cfg_attr(rustfmt, rustfmt::skip)] #head),
            imports(|home| home.starts_with("std")),
            imports(|home| !home.starts_with("std") && home != "crate"),
            imports(|home| home == "crate"),
        ];
        // Formatted one by one, for the blank lines between them.
        let parts = groups.into_iter().chain(self.items).filter(|part| !part.is_empty());
        let format = |part| prettyplease::unparse(&syn::parse2(part).expect("names and literals are all tokens"));
        format!("// {}\n{}", crate::emit::NOTICE, parts.map(format).collect::<Vec<_>>().join("\n"))
    }
}

fn home(name: &str) -> Option<&'static str> {
    OUTSIDE.iter().find(|(_, names)| names.contains(&name)).map(|(home, _)| *home)
}

fn path(path: &str) -> TokenStream {
    let parts = path.split("::").map(ident);
    quote!(#(#parts)::*)
}

pub fn ident(name: &str) -> Ident {
    match name.strip_prefix("r#") {
        Some(keyword) => Ident::new_raw(keyword, Span::call_site()),
        None => Ident::new(name, Span::call_site()),
    }
}

/// Whether a field, variant or type of `file` has a name outside ASCII. Attributes and comments,
/// which hold the spec's text, stand on lines of their own.
pub fn has_foreign_names(file: &str) -> bool {
    file.lines().any(|line| !line.is_ascii() && !line.trim_start().starts_with(['/', '#']))
}

/// The lines of a doc comment in which `text` is plain prose: no links, HTML or doctests.
pub fn doc_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty()) {
        lines.extend((!lines.is_empty()).then(String::new).into_iter().chain([String::new()]));
        for word in text::markdown_words(paragraph) {
            match lines.last_mut() {
                Some(line) if line.is_empty() || line.len() + word.len() < DOC_WIDTH => *line += &format!(" {word}"),
                _ => lines.push(format!(" {word}")),
            }
        }
    }
    lines
}

pub fn doc(text: Option<&str>) -> TokenStream {
    let lines = doc_lines(text.unwrap_or_default());
    quote!(#(#[doc = #lines])*)
}
