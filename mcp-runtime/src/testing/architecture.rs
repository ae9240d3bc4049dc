//! Keeps SQL, HTTP and printing out of the files that hold handlers.

use std::{collections::BTreeSet, path::Path};

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::{UseTree, visit::Visit};

use super::Result;

const SQL: &[&str] =
    &["sqlx", "diesel", "rusqlite", "sea_orm", "postgres", "tokio_postgres", "mysql", "mysql_async", "libsql"];
const HTTP: &[&str] = &["reqwest", "ureq", "hyper", "hyper_util", "isahc", "surf", "awc", "attohttpc", "curl"];
const STATEMENTS: &[(&str, &str)] =
    &[("SELECT ", "FROM "), ("INSERT ", "INTO "), ("UPDATE ", "SET "), ("DELETE ", "FROM ")];

/// Fails if a file with `#[mcp_tool]` beneath `folder` uses SQL, an HTTP client, `println!` or a
/// `forbidden` path. Otherwise returns how many such files there are.
///
/// It reads each file alone, so it does not see through a helper in another.
pub fn check_handlers(folder: &Path, forbidden: &[impl AsRef<str>]) -> Result<usize> {
    let forbidden: Vec<Vec<_>> =
        forbidden.iter().map(|path| without_root(path.as_ref().split("::").map(str::to_owned))).collect();
    let (mut files, mut findings) = (0, Vec::new());
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "rs") || !path.is_file() {
            continue;
        }
        let text = std::fs::read_to_string(&path)?;
        if !text.contains("mcp_tool") {
            continue;
        }
        let mut uses = Uses::default();
        uses.visit_file(&syn::parse_file(&text).map_err(|error| format!("{}: {error}", path.display()))?);
        if uses.has_handlers {
            files += 1;
            let broken = |(line, what)| format!("broken:  {}:{line} uses {what}", path.display());
            findings.extend(uses.findings(&forbidden).into_iter().map(broken));
        }
    }
    if findings.is_empty() {
        return Ok(files);
    }
    let cause = "likely:  The handler does a service's work. Move it into a service, in a file of its own. \
        If the line only names a type, such as the app's pool, move the handlers to a file of their own.";
    Err(format!("promise: A handler only calls the product's services.\n{}\n{cause}", findings.join("\n")).into())
}

#[derive(Default)]
struct Uses {
    has_handlers: bool,
    /// Each with its line.
    paths: Vec<(usize, Vec<String>)>,
    /// The name that each import goes by, and its whole path.
    imports: Vec<(String, Vec<String>)>,
    others: Vec<(usize, String)>,
}

impl Uses {
    fn findings(self, forbidden: &[Vec<String>]) -> BTreeSet<(usize, String)> {
        let judge = |(line, path): &(usize, Vec<String>)| {
            let imported = self.imports.iter().find(|(name, whole)| *name == path[0] && whole != path);
            let whole = imported.map_or_else(|| path.clone(), |(_, whole)| [whole, &path[1..]].concat());
            let (first, inner) = (whole[0].as_str(), without_root(whole.iter().cloned()));
            let kind = match () {
                () if SQL.contains(&first) => "SQL",
                () if HTTP.contains(&first) => "an HTTP client",
                () if forbidden.iter().any(|path| !path.is_empty() && inner.starts_with(path)) => "a forbidden path",
                () => return None,
            };
            Some((*line, format!("{kind}: `{}`", whole.join("::"))))
        };
        self.paths.iter().filter_map(judge).chain(self.others.iter().cloned()).collect()
    }

    fn import(&mut self, tree: &UseTree, mut path: Vec<String>) {
        let (last, name) = match tree {
            UseTree::Path(part) => return self.import(&part.tree, [path, vec![part.ident.to_string()]].concat()),
            UseTree::Group(group) => return group.items.iter().for_each(|item| self.import(item, path.clone())),
            UseTree::Glob(glob) => {
                return self.paths.extend((!path.is_empty()).then(|| (line(glob.star_token.span), path)));
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((last != "self" || path.is_empty()).then(|| last.to_string()));
        self.imports.push((name.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone()));
        self.paths.push((line(last.span()), path));
    }

    fn literal(&mut self, text: &str, span: Span) {
        let text = text.trim_start();
        if STATEMENTS.iter().any(|(verb, clause)| text.starts_with(verb) && text.contains(clause)) {
            self.others.push((line(span), "SQL, in a string".to_owned()));
        }
    }

    fn call_of_macro(&mut self, name: &syn::Ident) {
        if name == "println" || name == "print" {
            self.others.push((line(name.span()), format!("`{name}!`, though stdout is the protocol's")));
        }
    }

    /// The arguments of a macro are tokens, in which syn sees no paths.
    fn tokens(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let is =
            |at: usize, sign: char| matches!(tokens.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == sign);
        let mut path = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.tokens(group.stream()),
                TokenTree::Literal(literal) => self.visit_lit(&syn::Lit::new(literal.clone())),
                TokenTree::Punct(_) => {}
                TokenTree::Ident(name) => {
                    path.push(name.to_string());
                    if is(at + 1, '!') && !is(at + 2, '=') {
                        self.call_of_macro(name);
                    }
                    if !(is(at + 1, ':') && is(at + 2, ':') && matches!(tokens.get(at + 3), Some(TokenTree::Ident(_))))
                    {
                        self.path(name.span(), std::mem::take(&mut path));
                    }
                }
            }
        }
    }

    /// A lone name is a variable, or was imported and is judged there.
    fn path(&mut self, span: Span, path: Vec<String>) {
        self.paths.extend((path.len() > 1).then(|| (line(span), path)));
    }
}

impl Visit<'_> for Uses {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.has_handlers |= attribute.path().segments.last().is_some_and(|last| last.ident == "mcp_tool");
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        let lists = module.attrs.iter().filter_map(|attribute| attribute.meta.require_list().ok());
        if !lists.into_iter().any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test") {
            syn::visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&item.tree, Vec::new());
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.path(path.segments[0].ident.span(), path.segments.iter().map(|part| part.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        call.path.segments.last().into_iter().for_each(|last| self.call_of_macro(&last.ident));
        self.visit_path(&call.path);
        self.tokens(call.tokens.clone());
    }

    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.literal(&literal.value(), literal.span());
    }
}

fn without_root(path: impl Iterator<Item = String>) -> Vec<String> {
    path.skip_while(|part| ["", "crate", "self", "super"].contains(&part.as_str())).collect()
}

fn line(span: Span) -> usize {
    span.start().line
}
