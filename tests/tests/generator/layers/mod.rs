//! Imports point one way, and no folder is crowded.

mod imports;

use std::path::PathBuf;

use imports::{Imports, between_siblings, circles, described};

use crate::support::*;

/// From the lowest to the highest. A module may import only from the layers below its own.
type Layers = &'static [&'static [&'static str]];

const RUNTIME: Layers = &[
    &["base"],
    &["api", "store"],
    &["accounts"],
    &["engine"],
    &["admin", "upstream"],
    &["serve"],
    &["commands", "declare"],
    &["operator", "private", "testing"],
];

const GENERATOR: Layers =
    &[&["rules"], &["compile"], &["emit"], &["import", "review"], &["project"], &["dev", "library"], &["cli"]];

const MAX_ENTRIES: usize = 20;

/// The `src` of each crate that is written by hand. A generated one has a file for each tool, and the circles of its spec.
fn sources() -> Vec<PathBuf> {
    let parents = ["", "examples", "examples/helpdesk/crates", "tests"];
    let members = parents.into_iter().flat_map(|folder| std::fs::read_dir(repository().join(folder)).unwrap());
    let crates: Vec<_> = members.map(|entry| entry.unwrap().path().join("src")).filter(|src| src.is_dir()).collect();
    assert!(crates.len() >= 12, "{crates:?}");
    crates
}

fn of(files: &[(&str, &str)]) -> Imports {
    between_siblings(&files.iter().map(|&(file, text)| (file.to_owned(), text.to_owned())).collect())
}

fn upward(imports: &Imports, layers: Layers) -> Vec<String> {
    let layer = |module: &str| {
        layers.iter().position(|layer| layer.contains(&module)).unwrap_or_else(|| panic!("give `{module}` a layer"))
    };
    imports
        .iter()
        .filter(|((from, to), _)| from.len() == 1 && layer(&from[0]) <= layer(&to[0]))
        .map(described)
        .collect()
}

#[test]
fn no_crate_has_a_circle_between_siblings() {
    for src in sources() {
        assert_eq!(circles(&between_siblings(&files_in(&src))), [""; 0], "in {}", src.display());
    }
}

#[test]
fn the_runtime_and_the_generator_import_only_down_their_layers() {
    for (src, layers) in [("mcp-runtime/src", RUNTIME), ("mcp-codegen/src", GENERATOR)] {
        let imports = between_siblings(&files_in(&repository().join(src)));
        assert!(imports.contains_key(&(vec![layers[2][0].to_owned()], vec![layers[1][0].to_owned()])));
        assert_eq!(upward(&imports, layers), [""; 0]);
    }
}

#[test]
fn no_source_folder_is_crowded() {
    let mut pending = [sources(), vec![repository().join("tests/tests")]].concat();
    while let Some(folder) = pending.pop() {
        let entries: Vec<_> = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert!(entries.len() <= MAX_ENTRIES, "{} has {} entries", folder.display(), entries.len());
        pending.extend(entries.into_iter().filter(|entry| entry.is_dir()));
    }
}

#[test]
fn a_circle_deep_in_a_crate_is_seen_through_a_parents_exports() {
    let with = |last: &str| {
        circles(&of(&[
            ("lib.rs", "mod room;"),
            ("room/mod.rs", "mod a; mod b; mod c; pub use a::*; use b::B as Renamed;"),
            ("room/a.rs", "use super::Renamed; pub struct A;"),
            ("room/b.rs", "pub struct B; fn f() { super::c::inner::g() }"),
            ("room/c/mod.rs", "pub mod inner;"),
            ("room/c/inner.rs", last),
        ]))
    };
    assert_eq!(with("pub fn g() {}"), [""; 0]);
    let expected = [
        "room/a.rs:1: room::a imports room::b",
        "room/b.rs:1: room::b imports room::c",
        "room/c/inner.rs:1: room::c imports room::a",
    ];
    assert_eq!(with("use crate::room::A; pub fn g() {}"), expected);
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
            let high = ("high.rs", "use crate::low; pub struct Named; pub fn g() {} mod more { pub struct Globbed; }");
            of(&[root, high, ("low.rs", ""), (file, text)])
        };
        assert_eq!(upward(&with(text), &[&["low"], &["high"]]), [format!("{file}:1: low imports high")], "{text}");
        assert_eq!(circles(&with(text)).len(), 2, "{text}");
        assert_eq!(circles(&with("/// See [`crate::high`].\npub(crate) fn f() {}")), [""; 0]);
    }
}
