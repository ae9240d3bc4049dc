//! Which file of a crate names which. It reads tokens and not syntax, so that it also sees into macros.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::Files;

type Path = Vec<String>;

/// Another crate's name is defined nowhere, so following it through a glob would lengthen its path for ever.
const MAX_PATH_LENGTH: usize = 8;

/// For each pair of modules with one parent, a place where the first, or a module within it, names the second.
pub type Imports = BTreeMap<(Path, Path), String>;

#[derive(Default)]
struct Module {
    file: String,
    /// What each name of a `use` stands for. That of a glob is `*`.
    uses: Vec<(String, Path)>,
    items: BTreeSet<String>,
    /// Each path that may lead to another module, with its line.
    mentions: Vec<(Path, usize)>,
}

#[derive(Default)]
struct Crate(BTreeMap<Path, Module>);

/// `sources` are by their path beneath `src`. A name counts for the module that defines it, however it is re-exported.
pub fn between_siblings(sources: &Files) -> Imports {
    let mut all = Crate::default();
    for (file, text) in sources.iter().filter(|(file, _)| file.ends_with(".rs") && *file != "main.rs") {
        let parts = file.trim_end_matches(".rs").split('/').filter(|part| !["lib", "mod"].contains(part));
        all.read(text.parse().unwrap(), &parts.map(str::to_owned).collect(), file);
    }
    let mut imports = Imports::new();
    for (from, module) in &all.0 {
        for (path, line) in &module.mentions {
            for to in all.homes(from, path) {
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                if let Some((from, to)) = from.get(..=shared).zip(to.get(..=shared)) {
                    imports.entry((from.to_vec(), to.to_vec())).or_insert(format!("{}:{line}", module.file));
                }
            }
        }
    }
    imports
}

impl Crate {
    fn read(&mut self, tokens: TokenStream, module: &Path, file: &str) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        self.0.entry(module.clone()).or_default().file = file.to_owned();
        for (at, token) in tokens.iter().enumerate() {
            let before = |steps: usize| tokens.get(at.checked_sub(steps)?);
            let own = self.0.get_mut(module).unwrap();
            let is_relative = (is(Some(token), "crate") || is(Some(token), "super")) && is(tokens.get(at + 1), ":");
            if is(before(1), "use") || is_relative && !is(before(3), "super") {
                let named = paths(&tokens[at..]);
                own.mentions.extend(named.iter().map(|(_, path)| (path.clone(), token.span().start().line)));
                own.uses.extend(named.into_iter().filter(|_| is(before(1), "use")));
            }
            if ["struct", "enum", "trait", "type", "const", "fn"].iter().any(|kind| is(before(1), kind)) {
                own.items.insert(token.to_string());
            }
            if let TokenTree::Group(group) = token {
                let inline = before(1).filter(|_| is(before(2), "mod")).map(ToString::to_string);
                self.read(group.stream(), &module.iter().cloned().chain(inline).collect(), file);
            }
        }
    }

    /// The modules that define what `path` names in `module`. A glob can have several, and another crate's item has none.
    fn homes(&self, module: &[String], path: &[String]) -> BTreeSet<Path> {
        let (mut homes, mut seen) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = vec![(module.to_vec(), path.to_vec())];
        while let Some((module, path)) = pending.pop() {
            let Some((name, rest)) = path.split_first() else {
                homes.insert(module);
                continue;
            };
            if path.len() > MAX_PATH_LENGTH || !seen.insert((module.clone(), path.clone())) {
                continue;
            }
            let (own, child) = (&self.0[&module], [&module, &path[..1]].concat());
            let used = |wanted: &'static str| own.uses.iter().filter(move |(used, _)| used == wanted);
            match name.as_str() {
                "crate" => pending.push((Path::new(), rest.to_vec())),
                "super" => pending.push((module[..module.len() - 1].to_vec(), rest.to_vec())),
                "self" => pending.push((module, rest.to_vec())),
                "*" => {
                    let of_children = |target: &&Path| self.0.contains_key(&[&module, &target[..1]].concat());
                    let targets = own.uses.iter().map(|(_, target)| target).filter(of_children);
                    pending.extend(targets.map(|target| (module.clone(), target.clone())));
                    homes.insert(module);
                }
                _ if self.0.contains_key(&child) => pending.push((child, rest.to_vec())),
                _ if let Some((_, target)) = own.uses.iter().find(|(used, _)| used == name) => {
                    pending.push((module, [target, rest].concat()));
                }
                _ if own.items.contains(name) => drop(homes.insert(module)),
                _ => pending
                    .extend(used("*").map(|(_, glob)| (module.clone(), [&glob[..glob.len() - 1], &path].concat()))),
            }
        }
        homes
    }
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

/// The paths that begin at the first token, each after the name that a `use` gives it. There are several if it ends in a
/// group, as in `a::{b, c::d}`.
fn paths(tokens: &[TokenTree]) -> Vec<(String, Path)> {
    match tokens {
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            let inner: Vec<_> = group.stream().into_iter().collect();
            inner.split(|token| is(Some(token), ",")).flat_map(paths).collect()
        }
        [first, _, _, rest @ ..] if is(tokens.get(1), ":") && is(tokens.get(2), ":") => {
            let within = |(name, rest): (String, Path)| {
                (if name == "self" { first.to_string() } else { name }, [vec![first.to_string()], rest].concat())
            };
            paths(rest).into_iter().map(within).collect()
        }
        [first, _, name, ..] if is(tokens.get(1), "as") => vec![(name.to_string(), vec![first.to_string()])],
        [first, ..] => vec![(first.to_string(), vec![first.to_string()])],
        [] => Vec::new(),
    }
}

/// The imports that are part of a circle.
pub fn circles(imports: &Imports) -> Vec<String> {
    let reaches = |from: &Path, to: &Path| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(module) = pending.pop() {
            pending.extend(imports.keys().filter(|(a, b)| a == module && seen.insert(b)).map(|(_, b)| b));
        }
        seen.contains(to)
    };
    imports.iter().filter(|((from, to), _)| reaches(to, from)).map(described).collect()
}

pub fn described(((from, to), place): (&(Path, Path), &String)) -> String {
    format!("{place}: {} imports {}", from.join("::"), to.join("::"))
}
