//! MCP in a package that is there already. The generated code becomes one of its modules.

use serde_json::json;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, value};

use super::{Origin, handlers, render, workspace};
use crate::{compile::model::Server, emit::Files};

/// The module of the handlers.
pub const HANDLERS: &str = "mcp";

pub struct Package {
    pub manifest: String,
    /// The path of `lib.rs`, or else of `main.rs`, and its text.
    pub root: (&'static str, String),
}

impl Package {
    /// The new files, and the two that gain lines. `module` is the spec's, and `out` the folder of generated code.
    pub fn with(&self, server: &Server, module: &str, out: &str, is_starter: bool) -> Result<(Files, Files), String> {
        let (mut manifest, (root, text)) =
            (self.manifest.parse::<DocumentMut>().map_err(|it| it.to_string())?, &self.root);
        let name = ["lib", "package"].iter().find_map(|table| manifest.get(table)?.get("name")?.as_str());
        // A test file cannot reach into a program, so there the tests are a module too.
        let library = name.filter(|_| root.ends_with("lib.rs")).map(|name| name.replace('-', "_"));
        let context = |library: &str| {
            let (tools, has_permissions) = (format!("{library}::{module}"), !server.permissions.is_empty());
            let library = format!("{library}::{HANDLERS}");
            json!({
                "library": library,
                "tools": tools,
                "is_module": true,
                "is_starter": is_starter,
                "has_permissions": has_permissions,
                // The package has a pool of its own, for which `SharedStorage` gets a stub.
                "shares_storage": false,
            })
        };
        let tests = render(include_str!("contract.rs.jinja"), &context(library.as_deref().unwrap_or("crate")));
        let place = if library.is_some() { "tests/contract.rs" } else { "src/contract.rs" };
        let new = [(format!("src/{HANDLERS}.rs"), handlers(server, &context("crate"))), (place.to_owned(), tests)];

        let path = format!("../{out}/{}/src/lib.rs", server.name);
        let tests = if library.is_some() { "" } else { "#[cfg(test)]\nmod contract;\n" };
        let declared =
            with_modules(text, &format!("\n{tests}pub mod {HANDLERS};\n#[path = {path:?}]\npub mod {module};\n"));
        add_dependencies(&mut manifest, server, library.is_some()).ok_or("it is not as Cargo describes it")?;
        let changed = [("Cargo.toml", &self.manifest, manifest.to_string()), (root, text, declared)];
        Ok((new.into(), changed.map(|(path, old, new)| (path.to_owned(), workspace::ending_as(old, new))).into()))
    }

    /// A module that the crate has already.
    pub fn taken<'a>(&self, module: &'a str) -> Option<&'a str> {
        [HANDLERS, module, "contract"].into_iter().find(|name| self.root.1.contains(&format!("mod {name};")))
    }
}

/// After the last `mod` line, or else at the end.
fn with_modules(text: &str, modules: &str) -> String {
    let is_module = |line: &str| {
        ["mod ", "pub mod ", "pub(crate) mod "].iter().any(|it| line.starts_with(it)) && line.trim_end().ends_with(';')
    };
    let lines: Vec<_> = text.lines().map(|line| format!("{line}\n")).collect();
    let (before, after) =
        lines.split_at(lines.iter().rposition(|line| is_module(line)).map_or(lines.len(), |at| at + 1));
    before.concat() + modules + &after.concat()
}

fn add_dependencies(manifest: &mut DocumentMut, server: &Server, has_test_file: bool) -> Option<()> {
    let origin = Origin::of_this_build();
    let dependencies = manifest.entry("dependencies").or_insert(toml_edit::table()).as_table_like_mut()?;
    let runtime = dependencies.get("mcp-runtime").cloned().unwrap_or(value(origin.runtime()));
    depend(dependencies, "mcp-runtime", &runtime, &server.features())?;
    depend(dependencies, "serde", &value("1"), &["derive"])?;
    let dependencies = manifest.entry("dev-dependencies").or_insert(toml_edit::table()).as_table_like_mut()?;
    depend(dependencies, "mcp-runtime", &runtime, &["testing"])?;
    if has_test_file {
        let test = Table::from_iter([("name", value("contract")), ("harness", value(false))]);
        manifest.entry("test").or_insert(ArrayOfTables::new().into()).as_array_of_tables_mut()?.push(test);
    }
    workspace::patch(manifest, &origin)
}

/// Adds the dependency from `source` unless it is there, and turns its `features` on.
fn depend(dependencies: &mut dyn TableLike, name: &str, source: &Item, features: &[&str]) -> Option<()> {
    let dependency = dependencies.entry(name).or_insert(source.clone());
    if let Some(version) = dependency.as_str() {
        *dependency = value(InlineTable::from_iter([("version", version)]));
    }
    for feature in features {
        let listed = dependency.as_table_like_mut()?.entry("features").or_insert(value(Array::new())).as_array_mut()?;
        if listed.iter().all(|it| it.as_str() != Some(feature)) {
            listed.push(*feature);
        }
    }
    dependency.as_inline_table_mut().map(InlineTable::fmt);
    Some(())
}
