//! Where this program came from, which is where a new project finds the runtime of the same version.

use std::path::{Path, PathBuf};

use toml_edit::{InlineTable, Value};

use crate::compile::text::shell;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub enum Origin {
    Git {
        url: &'static str,
        commit: &'static str,
    },
    Registry,
    /// This crate's folder, in a checkout or as an unpacked crate. The other crates are beside it.
    Folder(&'static Path),
}

impl Origin {
    pub fn of_this_build() -> Self {
        let source = Path::new(env!("CARGO_MANIFEST_DIR"));
        // `build.rs` sets these for `cargo install --git`, and the release workflow sets them for a wheel.
        match option_env!("MCP_GIT_URL").zip(option_env!("MCP_GIT_COMMIT")) {
            Some((url, commit)) => Self::Git { url, commit },
            None if source.ancestors().nth(2).is_some_and(|cache| cache.ends_with("registry/src")) => Self::Registry,
            None => Self::Folder(source),
        }
    }

    pub fn runtime(&self) -> Value {
        match self {
            Self::Git { url, commit } => InlineTable::from_iter([("git", *url), ("rev", *commit)]).into(),
            Self::Registry => VERSION.into(),
            Self::Folder(folder) => at(&beside(folder, "mcp-runtime")),
        }
    }

    /// An unpacked runtime looks for these crates in the registry.
    pub fn patches(&self) -> Vec<(&'static str, Value)> {
        match self {
            Self::Folder(folder) if folder.join("Cargo.toml.orig").exists() => {
                ["mcp-contract", "mcp-derive"].map(|name| (name, at(&beside(folder, name)))).into()
            }
            _ => Vec::new(),
        }
    }

    /// The arguments of `cargo install`.
    pub fn install(&self) -> String {
        match self {
            Self::Git { url, commit } => format!("--git {} --rev {commit} mcp-codegen", shell(url)),
            Self::Registry => format!("mcp-codegen@{VERSION}"),
            // A registry's crate of this name need not be this program.
            Self::Folder(_) => {
                r#"--git "${MCP_CODEGEN_GIT:?write the git URL of mcp-codegen here}" mcp-codegen"#.to_owned()
            }
        }
    }

    pub fn is_on_this_machine(&self) -> bool {
        matches!(self, Self::Folder(_)) || matches!(self, Self::Git { url, .. } if url.starts_with("file:"))
    }
}

/// The folder of another crate of this version: `mcp-runtime`, or unpacked `mcp-runtime-VERSION`.
fn beside(folder: &Path, name: &str) -> PathBuf {
    folder.with_file_name(folder.file_name().unwrap_or_default().to_string_lossy().replace("mcp-codegen", name))
}

fn at(folder: &Path) -> Value {
    InlineTable::from_iter([("path", folder.display().to_string())]).into()
}
