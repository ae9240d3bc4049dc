//! `init`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Folders, Report, config::program, import::server_name};
use crate::{
    Failure,
    compile::{names, spec},
    emit::{
        self, Files,
        clients::{self, Client, Launch},
    },
    project::{
        Project, SpecFile, disk, editor,
        scaffold::{self, Layout, Origin},
    },
};

/// Cargo, or the project's own code and folders, have these names.
const TAKEN: &str =
    "alloc build core deps examples generated incremental mcp_runtime proc_macro serde specs std target test";

#[derive(Args)]
pub struct Init {
    /// The server's name, and that of its package and program
    #[arg(value_parser = server_name)]
    name: String,
}

impl Init {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        let (name, origin) = (&self.name, Origin::of_this_build());
        let library = name.to_lowercase().replace('-', "_");
        if TAKEN.split(' ').any(|taken| taken == library) || names::is_keyword(&library) {
            return Err(Failure(format!("`{name}` cannot name a Rust package here; choose another name")));
        }
        if let Origin::Folder(folder) = origin
            && !folder.exists()
        {
            let folder = folder.display();
            return Err(Failure(format!(
                "this program was built in {folder}, which is gone, and a new project would take its runtime from there; \
                 install mcp-codegen from a git URL, from a released wheel, or from a clone that you keep"
            )));
        }
        let workspace = workspace()?;
        let home = workspace.as_ref().map_or(Path::new("."), |(root, _)| root);
        let mut existing = disk::specs(&home.join(&folders.specs)).unwrap_or_default();
        existing.retain(|file| file.server == *name);
        let is_starter = existing.is_empty();
        let root = if workspace.is_none() && is_starter { Path::new(name) } else { home };
        let [specs, out] = [&folders.specs, &folders.out].map(|folder| folder.display().to_string());
        let member = workspace.as_ref().map(|(_, manifest)| scaffold::member_folder(manifest, &out) + name);
        let layout = Layout { package: member.as_deref().unwrap_or_default(), specs: &specs, out: &out };

        let mut files = Files::new();
        if is_starter {
            let (path, text) = (format!("{specs}/{name}.yaml"), spec::with_modeline("", &scaffold::spec(name)));
            files.insert(path.clone(), text.clone());
            existing.push(SpecFile { server: name.clone(), path, text: Ok(text) });
        }
        let project = Project::load(existing);
        let [server] = &project.servers[..] else { return Ok(Report::of(project)) };
        let within = member.as_ref().map(|member| format!("{member}/")).unwrap_or_default();
        let (generated, package) =
            (emit::files(server, &project.sources), scaffold::package(server, &layout, is_starter));
        for (folder, own) in [(format!("{out}/{}/", server.name), generated), (within.clone(), package)] {
            files.extend(own.into_iter().map(|(path, text)| (format!("{folder}{path}"), text)));
        }
        let program = program(root, server)?;
        let configuration = clients::configuration(server, Client::ClaudeCode, Launch::Command(&program, &["serve"]))
            .map_err(Failure)?;

        let is_in_the_way = |(path, text): &(&String, &String)| {
            let path = root.join(path);
            path.exists()
                && disk::read(&path).ok().is_none_or(|present| present != text.as_bytes() || !text.contains(emit::MARK))
        };
        if let Some((path, _)) = files.iter().find(is_in_the_way) {
            let remedy = "move it, or choose another name";
            return Err(Failure(format!("{} exists, and nothing is overwritten; {remedy}", root.join(path).display())));
        }
        let optional = [
            (format!("{within}README.md"), scaffold::readme(server, &configuration)),
            (scaffold::WORKFLOW.to_owned(), scaffold::workflow(&origin, &layout)),
            (format!("{specs}/{}", spec::SCHEMA_FILE), editor::schema()),
            (".gitignore".to_owned(), "/target\n".to_owned()),
        ];
        files.extend(optional.into_iter().filter(|(path, _)| !root.join(path).exists()));
        let attributes = root.join(".gitattributes");
        let present = if attributes.exists() { disk::read_text(&attributes)? } else { String::new() };
        files.extend(scaffold::attributes(&present, &layout).map(|text| (".gitattributes".to_owned(), text)));
        let manifest = workspace.as_ref().map_or_else(|| &files["Cargo.toml"], |(_, manifest)| manifest);
        let joined = scaffold::join(manifest, layout.package, &origin);
        let joined = joined.map_err(|reason| disk::failed("add to", &root.join("Cargo.toml"), reason))?;
        files.insert("Cargo.toml".to_owned(), joined);
        // The workspace's manifest last, so that it never names a member that is not there.
        let (manifest, others): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| *path == "Cargo.toml");
        others.iter().chain(&manifest).try_for_each(|(path, text)| disk::write(&root.join(path), text))?;

        let written: Vec<_> = files.keys().map(|path| root.join(path)).collect();
        let place = if root == Path::new(".") { "this folder".to_owned() } else { root.display().to_string() };
        let package = name.to_lowercase();
        let made = format!("Made `{name}`. In {place}, run `cargo test -p {package}` and `cargo build -p {package}`.");
        let report = Report::default().field("written", written).field("configuration", &configuration).line(made);
        let local =
            "Cargo.toml names mcp-runtime by a path on this machine. For CI, point it and the workflow to a git URL.";
        let next = "Then give a client this, as .mcp.json for Claude Code; `mcp-codegen config` has the others:";
        let advice = origin.is_on_this_machine().then_some(local).into_iter().chain([next]);
        Ok(advice.chain(format!("{configuration:#}").lines()).fold(report, Report::line))
    }
}

/// The root and the manifest of the nearest workspace around the present folder.
fn workspace() -> Result<Option<(PathBuf, String)>, Failure> {
    let here = std::env::current_dir().map_err(|error| disk::failed("read", Path::new("."), error))?;
    for folder in here.ancestors().filter(|folder| folder.join("Cargo.toml").is_file()) {
        let path = folder.join("Cargo.toml");
        let text = disk::read_text(&path)?;
        let manifest: toml_edit::DocumentMut = text.parse().map_err(|error| disk::failed("read", &path, error))?;
        if manifest.contains_key("workspace") {
            return Ok(Some((if folder == here { ".".into() } else { folder.to_owned() }, text)));
        }
    }
    Ok(None)
}
