//! The files of a new project.

pub mod existing;
mod origin;
mod workspace;

pub use origin::Origin;
use serde_json::{Value, json};
pub use workspace::{has_members, join, member_folder};

use super::stubs::{self, Written};
use crate::{
    compile::{
        model::{Server, USUAL_RESULT_BYTES},
        text,
    },
    emit::{self, Files},
};

pub const WORKFLOW: &str = ".github/workflows/mcp.yml";

pub struct Layout<'a> {
    /// Beneath the workspace's root; empty if the package is that root.
    pub package: &'a str,
    pub specs: &'a str,
    pub out: &'a str,
}

pub fn spec(name: &str, is_module: bool) -> String {
    text::render(
        include_str!("spec.yaml.jinja"),
        json!({"name": json!(name).to_string(), "is_module": is_module, "max_result_bytes": USUAL_RESULT_BYTES}),
    ) + "\n"
}

/// By path beneath the package. For a spec that is not the starter's, the handlers are stubs.
pub fn package(server: &Server, layout: &Layout<'_>, is_starter: bool) -> Files {
    let (name, tools) = (server.name.to_lowercase(), emit::package(&server.name));
    let to_root = "../".repeat(layout.package.split_terminator('/').count());
    let path = format!("{to_root}{}/{}", layout.out, server.name);
    let context = json!({
        "name": name,
        "library": name.replace('-', "_"),
        "package": tools,
        "tools": tools.replace('-', "_"),
        "path": toml_edit::Value::from(path).to_string(),
        "is_starter": is_starter,
        "is_module": false,
        "crates": server.crates.iter().map(|name| name.as_str()).collect::<Vec<_>>(),
        "has_permissions": !server.permissions.is_empty(),
        "shares_storage": server.shares_storage(),
    });
    let templates = [
        ("Cargo.toml", include_str!("Cargo.toml.jinja")),
        ("src/main.rs", include_str!("main.rs.jinja")),
        ("tests/contract.rs", include_str!("contract.rs.jinja")),
    ];
    let app = server.shares_storage().then_some(("src/app.rs", include_str!("app.rs.jinja")));
    let files = templates.into_iter().chain(app).map(|(path, template)| (path.to_owned(), render(template, &context)));
    files.chain([("src/lib.rs".to_owned(), handlers(server, &context))]).collect()
}

fn handlers(server: &Server, context: &Value) -> String {
    let (text, mut written) = (render(include_str!("lib.rs.jinja"), context), Written::default());
    written.add(&syn::parse_file(&text).expect("the template is Rust"));
    written.traits.extend((context["shares_storage"] == true).then(|| "SharedStorage".to_owned()));
    text + &stubs::write(server, "App", &written, &written).text
}

fn render(template: &str, context: &Value) -> String {
    text::render(template, context.clone()).trim_end().to_owned() + "\n"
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

pub fn readme(server: &Server, configuration: &Value) -> String {
    let context = json!({"name": text::markdown(&server.name), "configuration": format!("{configuration:#}")});
    text::render(include_str!("README.md.jinja"), context) + "\n"
}
