//! The files of a new project.

mod origin;

pub use origin::Origin;
use serde_json::json;
use toml_edit::{DocumentMut, Item, Table};

use crate::{
    emit::{self, Files},
    model::{Server, USUAL_RESULT_BYTES},
    stubs::{self, Written},
    text,
};

pub const WORKFLOW: &str = ".github/workflows/mcp.yml";

pub struct Layout<'a> {
    /// Beneath the workspace's root; empty if the package is that root.
    pub package: &'a str,
    pub specs: &'a str,
    pub out: &'a str,
}

pub fn spec(name: &str) -> String {
    text::render(
        include_str!("spec.yaml.jinja"),
        json!({"name": json!(name).to_string(), "max_result_bytes": USUAL_RESULT_BYTES}),
    ) + "\n"
}

/// By path beneath the package. For a spec that is not the starter's, the handlers are stubs.
pub fn package(server: &Server, layout: &Layout<'_>, is_starter: bool) -> Files {
    let (name, tools) = (server.name.to_lowercase(), emit::package(&server.name));
    let path = format!("{}{}/{}", if layout.package.is_empty() { "" } else { "../" }, layout.out, server.name);
    let context = json!({
        "name": name,
        "library": name.replace('-', "_"),
        "package": tools,
        "tools": tools.replace('-', "_"),
        "path": toml_edit::Value::from(path).to_string(),
        "is_starter": is_starter,
    });
    let templates = [
        ("Cargo.toml", include_str!("Cargo.toml.jinja")),
        ("src/lib.rs", include_str!("lib.rs.jinja")),
        ("src/main.rs", include_str!("main.rs.jinja")),
        ("tests/contract.rs", include_str!("contract.rs.jinja")),
    ];
    let file = |(path, template): (&str, &str)| {
        let mut text = text::render(template, context.clone()).trim_end().to_owned() + "\n";
        if path == "src/lib.rs" && !is_starter {
            let mut written = Written::default();
            written.add(&syn::parse_file(&text).expect("the template is Rust"));
            text += &stubs::write(server, "App", &written, &written).text;
        }
        (path.to_owned(), text)
    };
    templates.into_iter().map(file).collect()
}

pub fn workflow(origin: &Origin, layout: &Layout<'_>) -> String {
    let flags = [("specs", layout.specs, "specs"), ("out", layout.out, "generated")].into_iter();
    let flags = flags
        .filter(|(_, given, usual)| given != usual)
        .map(|(flag, given, _)| format!(" --{flag} {}", text::shell(given)));
    let context = json!({"install": origin.install(), "flags": flags.collect::<String>()});
    text::render(include_str!("workflow.yml.jinja"), context) + "\n"
}

/// A `.gitattributes` that folds generated Rust away in a review, unless the `present` one does so already.
pub fn attributes(present: &str, layout: &Layout<'_>) -> Option<String> {
    let out = layout.out.trim_start_matches("./").trim_end_matches('/').replace(' ', "[[:space:]]");
    let line = format!("{out}/*/src/** linguist-generated");
    let gap = if present.is_empty() || present.ends_with('\n') { "" } else { "\n" };
    let comment = "# In a review, generated Rust is folded. The contracts stay open.";
    (!present.contains(&line)).then(|| format!("{present}{gap}{comment}\n{line}\n"))
}

pub fn readme(server: &Server, configuration: &serde_json::Value) -> String {
    let context = json!({"name": text::markdown(&server.name), "configuration": format!("{configuration:#}")});
    text::render(include_str!("README.md.jinja"), context) + "\n"
}

/// Gives a workspace's manifest the member and the runtime. All that it has stays as it is.
pub fn join(manifest: &str, member: &str, origin: &Origin) -> Result<String, String> {
    let mut document: DocumentMut = manifest.parse().map_err(|error| format!("{error}"))?;
    let odd = || "its `[workspace]` is not as Cargo describes it".to_owned();
    let table = |implicit| {
        let mut table = Table::new();
        table.set_implicit(implicit);
        Item::Table(table)
    };
    let workspace = document.entry("workspace").or_insert(table(false)).as_table_like_mut().ok_or_else(odd)?;
    if !member.is_empty() {
        let members = workspace.entry("members").or_insert(toml_edit::value(toml_edit::Array::new()));
        let members = members.as_array_mut().ok_or_else(odd)?;
        let last = members
            .iter()
            .last()
            .map(|last| last.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default());
        // On a line of its own, if the others are.
        match last.and_then(|prefix| Some(prefix[prefix.rfind('\n')?..].to_owned())) {
            Some(indent) => members.push_formatted(toml_edit::Value::from(member).decorated(indent, "")),
            None => members.push(member),
        }
    }
    let dependencies = workspace.entry("dependencies").or_insert(table(false)).as_table_like_mut().ok_or_else(odd)?;
    if !dependencies.contains_key("mcp-runtime") {
        dependencies.insert("mcp-runtime", toml_edit::value(origin.runtime()));
        for (name, patch) in origin.patches() {
            let patches = document.entry("patch").or_insert(table(true)).as_table_like_mut().ok_or_else(odd)?;
            let patches = patches.entry("crates-io").or_insert(table(false)).as_table_like_mut().ok_or_else(odd)?;
            patches.entry(name).or_insert(toml_edit::value(patch));
        }
    }
    let joined = document.to_string();
    Ok(if manifest.contains("\r\n") { joined.replace("\r\n", "\n").replace('\n', "\r\n") } else { joined })
}
