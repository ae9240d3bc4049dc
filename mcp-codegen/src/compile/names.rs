//! From names on the wire to names in Rust.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};
use syn::visit::Visit;
use unicode_normalization::UnicodeNormalization;

/// A field, as `r#type` where it must be. Empty if the name has nothing to make one from.
pub fn field(wire: &str) -> String {
    let name = snake(wire);
    match name.as_str() {
        "self" | "super" | "crate" => name + "_",
        _ if is_keyword(&name) => format!("r#{name}"),
        _ => name,
    }
}

/// A module, which is also a file name.
pub fn module(wire: &str) -> String {
    let name = snake(wire);
    if is_keyword(&name) { name + "_" } else { name }
}

pub fn pascal(wire: &str) -> String {
    let name = identifier(&words(wire).to_upper_camel_case(), "N");
    if name == "Self" { "Self_".to_owned() } else { name }
}

/// The spec's capitalised names stay as they are, where Rust takes them.
pub fn declared(name: &str) -> String {
    if name.contains('_') || name == "Self" { pascal(name) } else { name.to_owned() }
}

/// A distinct variant for each value.
pub fn variants<'a>(values: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut taken = HashSet::new();
    let variant = |value: &str| {
        let name = pascal(&spell_signs(value));
        let nameless = if value.is_empty() { "Empty" } else { "Value" };
        let name = if name.is_empty() { nameless } else { &name };
        unique(name, |name| taken.insert(name.to_owned()))
    };
    values.into_iter().map(variant).collect()
}

/// `name`, or else `name` with the first number that `claim` takes.
pub fn unique(name: &str, claim: impl FnMut(&str) -> bool) -> String {
    Numbering::default().unique(name, claim)
}

/// For many calls of [`unique`] among names that are never given back. It goes on from the last number that it tried,
/// so that many equal names do not take quadratic time.
#[derive(Default)]
pub struct Numbering(std::collections::HashMap<String, usize>);

impl Numbering {
    pub fn unique(&mut self, name: &str, mut claim: impl FnMut(&str) -> bool) -> String {
        let (mut candidate, stem) = (name.to_owned(), name.trim_end_matches('_'));
        while !claim(&candidate) {
            let number = self.0.entry(stem.to_owned()).or_insert(1);
            *number += 1;
            candidate = format!("{stem}{number}");
        }
        candidate
    }
}

/// The implied argument of one record.
pub fn singular(entity: &str) -> String {
    entity.to_snake_case()
}

/// The implied argument of a batch.
pub fn plural(entity: &str) -> String {
    let name = singular(entity);
    match name.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "z", "ch", "sh"].iter().any(|ending| name.ends_with(ending)) => name + "es",
        _ => name + "s",
    }
}

fn snake(wire: &str) -> String {
    identifier(&words(wire).to_snake_case(), "_")
}

/// Without what Rust would refuse in a name.
fn words(wire: &str) -> String {
    wire.nfkc().map(|character| if unicode_ident::is_xid_continue(character) { character } else { ' ' }).collect()
}

fn identifier(cased: &str, before_digit: &str) -> String {
    // Rust compares names in this form.
    let name: String = cased.nfc().filter(|&character| unicode_ident::is_xid_continue(character)).collect();
    if name.is_empty() || name.starts_with(unicode_ident::is_xid_start) {
        name
    } else {
        format!("{before_digit}{name}")
    }
}

pub fn is_keyword(name: &str) -> bool {
    name == "gen" || (!name.is_empty() && syn::parse_str::<syn::Ident>(name).is_err())
}

/// The crates that a path and its parameters begin with.
pub fn crates_of(path: &syn::Path) -> Vec<String> {
    struct Roots(Vec<String>);
    impl Visit<'_> for Roots {
        fn visit_path(&mut self, path: &syn::Path) {
            self.0.extend((path.segments.len() > 1).then(|| path.segments[0].ident.to_string()));
            syn::visit::visit_path(self, path);
        }
    }
    let mut roots = Roots(Vec::new());
    roots.visit_path(path);
    roots.0
}

/// Signs are all that tells `+1` from `-1`, or `<` from `<=`.
fn spell_signs(value: &str) -> String {
    let mut spelt = String::new();
    for (index, character) in value.char_indices() {
        spelt.push_str(match character {
            '+' => " plus ",
            '-' if index == 0 => " minus ",
            '#' => " sharp ",
            '<' => " less ",
            '>' => " greater ",
            '=' => " equal ",
            '!' => " not ",
            '*' => " star ",
            '%' => " percent ",
            _ => &value[index..index + character.len_utf8()],
        });
    }
    spelt
}
