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
        scaffold::{
            self, Layout, Origin,
            existing::{HANDLERS, Package},
        },
    },
};

/// Cargo, or the project's own code and folders, have these names.
const TAKEN: &str =
    "alloc build core deps examples generated incremental mcp_runtime proc_macro serde specs std target test";

const LOCAL: &str =
    "Cargo.toml names mcp-runtime by a path on this machine. For CI, point it and the workflow to a git URL.";

#[derive(Args)]
pub struct Init {
    /// The server's name, and that of its package and program if it gets new ones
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
        let workspace = nearest("workspace")?;
        if let Some((root, manifest)) = nearest("package")? {
            let (project, starter) = self.project(&root, folders, true);
            let has_members = workspace.as_ref().is_some_and(|(_, manifest)| scaffold::has_members(manifest));
            if !has_members || starter.is_empty() && project.servers.iter().any(|it| it.module.is_some()) {
                return add_to_package(&root, manifest, project, starter, folders);
            }
        }
        let home = workspace.as_ref().map_or(Path::new("."), |(root, _)| root);
        let (project, mut files) = self.project(home, folders, false);
        let is_starter = !files.is_empty();
        let root = if workspace.is_none() && is_starter { Path::new(name) } else { home };
        let [specs, out] = [&folders.specs, &folders.out].map(|folder| folder.display().to_string());
        let member = workspace.as_ref().map(|(_, manifest)| scaffold::member_folder(manifest, &out) + name);
        let layout = Layout { package: member.as_deref().unwrap_or_default(), specs: &specs, out: &out };

        let [server] = &project.servers[..] else { return Ok(Report::of(project)) };
        if server.module.is_some() {
            return Err(Failure("the spec has `module`, so run this in the package that is to hold it".to_owned()));
        }
        let within = member.as_ref().map(|member| format!("{member}/")).unwrap_or_default();
        let (generated, package) =
            (emit::files(server, &project.sources), scaffold::package(server, &layout, is_starter));
        for (folder, own) in [(format!("{out}/{}/", server.name), generated), (within.clone(), package)] {
            files.extend(own.into_iter().map(|(path, text)| (format!("{folder}{path}"), text)));
        }
        let program = program(root, server)?;
        let configuration = clients::configuration(server, Client::ClaudeCode, Launch::Command(&program, &["serve"]))
            .map_err(Failure)?;

        refuse_to_overwrite(root, &files)?;
        let readme = (format!("{within}README.md"), scaffold::readme(server, &configuration));
        files.extend(surroundings(root, &layout, Some(readme))?);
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
        let next = "Then give a client this, as .mcp.json for Claude Code; `mcp-codegen config` has the others:";
        let advice = origin.is_on_this_machine().then_some(LOCAL).into_iter().chain([next]);
        Ok(advice.chain(format!("{configuration:#}").lines()).fold(report, Report::line))
    }

    /// The spec beneath `home`, or else the starter, which is then among the files too.
    fn project(&self, home: &Path, folders: &Folders, is_module: bool) -> (Project, Files) {
        let (mut specs, mut files) = (disk::specs(&home.join(&folders.specs)).unwrap_or_default(), Files::new());
        specs.retain(|file| file.server == self.name);
        if specs.is_empty() {
            let path = format!("{}/{}.yaml", folders.specs.display(), self.name);
            let text = spec::with_modeline("", &scaffold::spec(&self.name, is_module));
            files.insert(path.clone(), text.clone());
            specs.push(SpecFile { server: self.name.clone(), path, text: Ok(text) });
        }
        (Project::load(specs), files)
    }
}

/// `files` has the starter's spec, if the package has none of its own.
fn add_to_package(
    root: &Path,
    manifest: String,
    project: Project,
    mut files: Files,
    folders: &Folders,
) -> Result<Report, Failure> {
    let [server] = &project.servers[..] else { return Ok(Report::of(project)) };
    let remedy = "to add the server to this package, write `module: tools` under `server` in its spec";
    let module = server.module.as_ref().ok_or(Failure(remedy.to_owned()))?;
    let source = disk::CRATE_ROOTS.into_iter().find(|path| root.join(path).is_file());
    let source = source.ok_or(Failure("this package has no src/lib.rs and no src/main.rs".to_owned()))?;
    let package = Package { manifest, root: (source, disk::read_text(&root.join(source))?) };
    if let Some(name) = package.taken(module) {
        return Err(Failure(format!("{source} has a module `{name}`, and nothing is overwritten; rename it")));
    }
    let [specs, out] = [&folders.specs, &folders.out].map(|folder| folder.display().to_string());
    let added = package.with(server, module, &out, !files.is_empty());
    let (new, changed) = added.map_err(|reason| disk::failed("add to", &root.join("Cargo.toml"), reason))?;
    let generated = emit::files(server, &project.sources).into_iter();
    files.extend(generated.map(|(path, text)| (format!("{out}/{}/{path}", server.name), text)).chain(new));
    refuse_to_overwrite(root, &files)?;
    files.extend(surroundings(root, &Layout { package: "", specs: &specs, out: &out }, None)?);
    // These last, so that they never name a file that is not there.
    files.iter().chain(&changed).try_for_each(|(path, text)| disk::write(&root.join(path), text))?;

    let written: Vec<_> = files.keys().chain(changed.keys()).map(|path| root.join(path)).collect();
    let report = Report::default().field("written", written);
    let report = report.line(format!(
        "Added `{}` to this package. Its handlers are in src/{HANDLERS}.rs; run `cargo test`.",
        server.name
    ));
    let report = report.line(format!(
        "To serve it, call `{HANDLERS}::server(app).run().await`, or merge its routes into your axum router."
    ));
    Ok(Origin::of_this_build().is_on_this_machine().then_some(LOCAL).into_iter().fold(report, Report::line))
}

fn refuse_to_overwrite(root: &Path, files: &Files) -> Result<(), Failure> {
    let is_in_the_way = |(path, text): &(PathBuf, &String)| {
        path.exists()
            && disk::read(path).ok().is_none_or(|present| present != text.as_bytes() || !text.contains(emit::MARK))
    };
    match files.iter().map(|(path, text)| (root.join(path), text)).find(is_in_the_way) {
        Some((path, _)) => Err(Failure(format!(
            "{} exists, and nothing is overwritten; move it, or choose another name",
            path.display()
        ))),
        None => Ok(()),
    }
}

/// The files for git, CI and editors that `root` lacks.
fn surroundings(root: &Path, layout: &Layout<'_>, readme: Option<(String, String)>) -> Result<Files, Failure> {
    let usual = [
        (scaffold::WORKFLOW.to_owned(), scaffold::workflow(&Origin::of_this_build(), layout)),
        (format!("{}/{}", layout.specs, spec::SCHEMA_FILE), editor::schema()),
        (".gitignore".to_owned(), "/target\n".to_owned()),
    ];
    let attributes = root.join(".gitattributes");
    let present = if attributes.exists() { disk::read_text(&attributes)? } else { String::new() };
    let attributes = scaffold::attributes(&present, layout).map(|text| (".gitattributes".to_owned(), text));
    Ok(usual.into_iter().chain(readme).filter(|(path, _)| !root.join(path).exists()).chain(attributes).collect())
}

/// The root and the manifest of the nearest package or workspace around the present folder.
fn nearest(table: &str) -> Result<Option<(PathBuf, String)>, Failure> {
    let here = std::env::current_dir().map_err(|error| disk::failed("read", Path::new("."), error))?;
    for folder in here.ancestors().filter(|folder| folder.join("Cargo.toml").is_file()) {
        let path = folder.join("Cargo.toml");
        let text = disk::read_text(&path)?;
        let manifest: toml_edit::DocumentMut = text.parse().map_err(|error| disk::failed("read", &path, error))?;
        if manifest.contains_key(table) {
            return Ok(Some((if folder == here { ".".into() } else { folder.to_owned() }, text)));
        }
    }
    Ok(None)
}
