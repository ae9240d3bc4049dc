//! A crate that a spec lists under `crates`, and that depends on the generated one in turn. Cargo could build neither.

use std::path::Path;

use toml_edit::DocumentMut;

use super::{Project, disk};
use crate::emit;

pub fn report(project: &mut Project, out: &Path) {
    let Project { servers, diagnostics, .. } = project;
    if servers.iter().all(|server| server.crates.is_empty()) {
        return;
    }
    for manifest in disk::manifests(out).filter_map(|path| disk::read_text(&path).ok()?.parse::<DocumentMut>().ok()) {
        let package = manifest.get("package").and_then(|it| it.get("name")?.as_str()).unwrap_or_default();
        let has = |name: &str| manifest.get("dependencies").is_some_and(|it| it.get(name).is_some());
        for server in servers.iter().filter(|server| has(&emit::package(&server.name))) {
            for name in server.crates.iter().filter(|name| name.replace('-', "_") == package.replace('-', "_")) {
                let help = "write `module: tools` in place of `crates`, and name your types as in `crate::Order`";
                diagnostics
                    .error("bad-value", name.span, format!("`{name}` depends on the generated crate"))
                    .help(help);
            }
        }
    }
}
