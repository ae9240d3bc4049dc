//! Imports point one way: no crate has a cycle between its top-level modules, and the runtime keeps to its layers.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::*;

/// From the lowest to the highest. A module may import only from the layers below its own.
const RUNTIME: &[&[&str]] = &[
    &["base"],
    &["api", "store"],
    &["engine"],
    &["serve", "upstream"],
    &["declare", "operator", "private"],
    &["testing"],
];

type Path = Vec<String>;

/// For each pair of top-level modules, one place where the first names the second.
type Imports = BTreeMap<(String, String), String>;

/// A path in a source file, and the module that it stands in.
struct Mention {
    module: Path,
    path: Path,
    line: usize,
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

/// The paths that begin at the first token. There are several if it ends in a group, as in `a::{b, c::d}`.
fn paths(tokens: &[TokenTree]) -> Vec<Path> {
    match tokens {
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            let inner: Vec<_> = group.stream().into_iter().collect();
            inner.split(|token| is(Some(token), ",")).flat_map(paths).collect()
        }
        [first, _, _, rest @ ..] if is(tokens.get(1), ":") && is(tokens.get(2), ":") => {
            paths(rest).into_iter().map(|rest| [vec![first.to_string()], rest].concat()).collect()
        }
        [first, ..] => vec![vec![first.to_string()]],
        [] => Vec::new(),
    }
}

/// Reads tokens and not syntax, so that it also sees into macros. In the crate's root it takes every `use`.
fn mentions(tokens: TokenStream, module: &Path, found: &mut Vec<Mention>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        let before = |steps: usize| tokens.get(at.checked_sub(steps)?);
        let is_relative = (is(Some(token), "crate") || is(Some(token), "super")) && is(tokens.get(at + 1), ":");
        if (is_relative && !is(before(3), "super")) || (module.is_empty() && is(before(1), "use")) {
            let line = token.span().start().line;
            found.extend(paths(&tokens[at..]).into_iter().map(|path| Mention { module: module.clone(), path, line }));
        } else if let TokenTree::Group(group) = token {
            let inline = before(1).filter(|_| is(before(2), "mod")).map(ToString::to_string);
            mentions(group.stream(), &module.iter().cloned().chain(inline).collect(), found);
        }
    }
}

/// `sources` are by their path beneath `src`.
fn imports(sources: &Files) -> Imports {
    let mut all = Vec::new();
    for (file, text) in sources.iter().filter(|(file, _)| file.ends_with(".rs") && *file != "main.rs") {
        let parts = file.trim_end_matches(".rs").split('/').filter(|part| !["lib", "mod"].contains(part));
        let mut found = Vec::new();
        mentions(text.parse().unwrap(), &parts.map(str::to_owned).collect(), &mut found);
        all.extend(found.into_iter().map(|mention| (file, mention)));
    }
    let top = |file: &str| file.split(['/', '.']).next().unwrap().to_owned();
    let inline = all.iter().filter_map(|(_, mention)| mention.module.first().cloned());
    let modules: BTreeSet<_> = sources.keys().map(|file| top(file)).chain(inline).collect();
    let defines = |module: &str, name: &str| {
        let declarations = ["struct", "enum", "trait", "type", "const", "fn"].map(|kind| format!("{kind} {name}"));
        let mut texts = sources.iter().filter(|(file, _)| top(file) == module).map(|(_, text)| text);
        texts.any(|text| declarations.iter().any(|declaration| text.contains(declaration)))
    };
    // A name in the crate's root stands for the module that it is re-exported from.
    let exports: Vec<_> = all.iter().filter(|(_, it)| it.module.is_empty()).map(|(_, it)| &it.path).collect();
    let homes = |name: &str| -> Vec<String> {
        if modules.contains(name) {
            return vec![name.to_owned()];
        }
        let exports =
            exports.iter().map(|path| (path.iter().find(|part| *part != "crate").unwrap(), path.last().unwrap()));
        let exports =
            exports.filter(|(from, last)| name == "*" || *last == name || (*last == "*" && defines(from, name)));
        exports.map(|(from, _)| from.clone()).filter(|from| modules.contains(from)).collect()
    };
    let mut imports = Imports::new();
    for (file, Mention { module, path, line }) in all.iter().filter(|(_, mention)| !mention.module.is_empty()) {
        let ups = path.iter().take_while(|part| *part == "super").count();
        let Some(name) = (path[0] == "crate" || ups == module.len()).then(|| &path[ups.max(1)]) else { continue };
        for home in homes(name).into_iter().filter(|home| *home != module[0]) {
            imports.entry((module[0].clone(), home)).or_insert(format!("{file}:{line}"));
        }
    }
    imports
}

/// The imports that are part of a cycle.
fn cycles(imports: &Imports) -> Vec<String> {
    let reaches = |from: &String, to: &String| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(module) = pending.pop() {
            pending.extend(imports.keys().filter(|(a, b)| a == module && seen.insert(b)).map(|(_, b)| b));
        }
        seen.contains(to)
    };
    let cyclic = imports.iter().filter(|((from, to), _)| reaches(to, from));
    cyclic.map(|((from, to), place)| format!("{place}: {from} imports {to}")).collect()
}

fn upward(imports: &Imports, layers: &[&[&str]]) -> Vec<String> {
    let layer = |module: &str| {
        layers.iter().position(|layer| layer.contains(&module)).unwrap_or_else(|| panic!("give `{module}` a layer"))
    };
    let upward = imports.iter().filter(|((from, to), _)| layer(from) <= layer(to));
    upward.map(|((from, to), place)| format!("{place}: {from} imports {to}")).collect()
}

#[test]
fn no_crate_has_a_cycle_between_its_top_level_modules() {
    let members = ["", "examples"].into_iter().flat_map(|folder| std::fs::read_dir(repository().join(folder)).unwrap());
    let crates: Vec<_> = members.map(|entry| entry.unwrap().path().join("src")).filter(|src| src.is_dir()).collect();
    assert!(crates.len() > 8, "{crates:?}");
    for src in crates {
        assert_eq!(cycles(&imports(&files_in(&src))), [""; 0], "in {}", src.display());
    }
}

#[test]
fn the_runtime_imports_only_down_its_layers() {
    let imports = imports(&files_in(&repository().join("mcp-runtime/src")));
    assert!(imports.contains_key(&("engine".to_owned(), "store".to_owned())));
    assert_eq!(upward(&imports, RUNTIME), [""; 0]);
}

#[test]
fn an_import_is_seen_however_it_is_spelt() {
    for (file, text) in [
        ("low/mod.rs", "use crate::high::Named;"),
        ("low/mod.rs", "use crate::{low::x, high::{self, Named}};"),
        ("low/mod.rs", "use super::high;"),
        ("low/inner.rs", "use super::super::high::Named;"),
        ("low.rs", "mod inner { use super::super::high; }"),
        ("low.rs", "use crate::Named;"),
        ("low.rs", "use crate::Globbed;"),
        ("low.rs", "use crate::*;"),
        ("low.rs", "fn f() { println!(\"{}\", crate::high::g()) }"),
        ("low.rs", "macro_rules! m { () => { $crate::high::g() } }"),
    ] {
        let with = |text: &str| {
            let root = ("lib.rs", "mod high; mod low; pub use high::{Named, more::*};");
            let files = [root, ("high.rs", "use crate::low; pub struct Globbed;"), (file, text)];
            imports(&files.into_iter().map(|(file, text)| (file.to_owned(), text.to_owned())).collect())
        };
        assert_eq!(upward(&with(text), &[&["low"], &["high"]]), [format!("{file}:1: low imports high")], "{text}");
        assert_eq!(cycles(&with(text)).len(), 2, "{text}");
        assert_eq!(cycles(&with("/// See [`crate::high`].\npub(crate) fn f() {}")), [""; 0]);
    }
}
