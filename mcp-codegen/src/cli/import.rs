//! `import`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::Value;

use super::{Folders, Report};
use crate::{
    Failure,
    compile::{
        credentials,
        text::{self, count},
    },
    emit::Files,
    import::{
        self, Imported, Options, Origin, Purpose, Selection,
        notes::{self, Kind, Note},
        update::{self, LOCK_FILE, Lock},
    },
    project::{Project, SpecFile, disk, editor},
    review::lint,
};

const NOTES_FILE: &str = "import-notes.txt";

#[derive(Args)]
pub struct Import {
    /// A file or URL with a tools/list result or an OpenAPI document, as JSON or YAML; or an MCP server's URL
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    source: Option<String>,
    /// The command of a server on stdio
    #[arg(last = true)]
    command: Vec<String>,
    /// The server's name; the spec goes to SPECS/NAME/
    #[arg(long, value_parser = server_name)]
    name: String,
    /// A header for the URL, such as 'Authorization: Bearer …'
    #[arg(long, value_name = "NAME: VALUE", requires = "source")]
    header: Vec<String>,
    /// How long a server may take in all
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Write tools for handlers, rather than tools that call the source
    #[arg(long, conflicts_with = "update")]
    no_bindings: bool,
    /// Follow the source's changes in a spec that was imported before, and keep your edits
    #[arg(long)]
    update: bool,
    /// With --update: write nothing, and exit 1 if the source has changed
    #[arg(long, requires = "update")]
    check: bool,
    /// With --update: settle every conflict as the spec has it
    #[arg(long, requires = "update", conflicts_with = "check")]
    keep_mine: bool,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn server_name(name: &str) -> Result<String, &'static str> {
    let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || "_-".contains(character));
    let fits = is_plain && name.starts_with(char::is_alphabetic) && name.len() <= 64;
    fits.then(|| name.to_owned()).ok_or("use up to 64 ASCII letters, digits, `_` and `-`, and begin with a letter")
}

/// Lets a document name the files beneath its own folder.
pub(super) fn beside(path: &Path) -> Origin<'_> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Origin::File { name, read: Box::new(|relative| disk::read_beneath(&path.with_file_name("."), relative)) }
}

fn report<'a>(project: Project, folder: &Path, written: impl Iterator<Item = &'a String>, notes: &[Note]) -> Report {
    let written: Vec<_> = written.map(|path| folder.join(path).display().to_string()).collect();
    Report::of(project).field("written", written).field("notes", notes)
}

impl Import {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        let folder = folders.specs.join(&self.name);
        if self.update { self.again(folders, &folder) } else { self.afresh(folders, &folder) }
    }

    fn afresh(&self, folders: &Folders, folder: &Path) -> Result<Report, Failure> {
        let name = &self.name;
        let rivals = ["yaml", "yml"].map(|extension| folders.specs.join(format!("{name}.{extension}")));
        if let Some(taken) = [folder].into_iter().chain(rivals.iter().map(PathBuf::as_path)).find(|path| path.exists())
        {
            return Err(Failure(format!(
                "{} exists; pass --update, move it, or choose another --name",
                taken.display()
            )));
        }
        let purpose = if self.no_bindings { Purpose::Handlers } else { Purpose::Binding };
        let mut imported = self.imported(self.selection.clone(), purpose)?;
        let project = self.load(folder, &imported.files());
        if let Some(server) =
            project.servers.first().filter(|_| imported.is_bound() && project.diagnostics.errors() == 0)
        {
            imported.allow(&lint::firing(server, &project.sources, import::DECIDED_BY_THE_API));
        }
        let files = imported.files();
        files.iter().try_for_each(|(path, text)| disk::write(&folder.join(path), text))?;
        editor::write_schema(&folders.specs)?;
        disk::write(&folder.join(LOCK_FILE), &Lock::new(&imported.spec, &self.selection, purpose).text())?;

        let (lines, in_full) = (notes::lines(&imported.notes, true), notes::lines(&imported.notes, false));
        let mut report = lines.iter().fold(report(project, folder, files.keys(), &imported.notes), Report::line);
        if lines != in_full {
            let path = folder.join(NOTES_FILE);
            disk::write(&path, &in_full.iter().map(|line| text::visible(line) + "\n").collect::<String>())?;
            report = report.line(format!("{} has every note in full.", path.display()));
        }
        let (tools, notes) = (count(imported.tools().count(), "tool"), count(imported.notes.len(), "note"));
        let variables: Vec<_> =
            imported.spec["env"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
        let next = match imported.is_bound() {
            true => {
                let reads = variables.first().map(|_| format!(" It reads {}.", variables.join(" and ")));
                format!("To try it first, `mcp-codegen serve {name} --allow-unreviewed`.{}", reads.unwrap_or_default())
            }
            false => format!(
                "`mcp-codegen mock {name}` serves it as it is, and `mcp-codegen init {name}` makes a package of stubs."
            ),
        };
        Ok(report
            .line(format!("Imported {tools} into {}, with {notes}.", folder.display()))
            .line("A call with an argument that the spec does not list is refused. A tool's MCP annotations come from its effect.")
            .line("Every effect is a guess. Set each from what the tool's code does, then remove its `unreviewed`.")
            .line(next))
    }

    fn again(&self, folders: &Folders, folder: &Path) -> Result<Report, Failure> {
        let lock_path = folder.join(LOCK_FILE);
        if !lock_path.is_file() {
            let remedy = "import under another --name, and copy that folder's lock here";
            return Err(Failure(format!(
                "there is no {}, which says what the last import gave; {remedy}",
                lock_path.display()
            )));
        }
        let lock =
            Lock::read(&disk::read_text(&lock_path)?).map_err(|reason| disk::failed("read", &lock_path, reason))?;
        let selection = self.selection.clone().after(lock.selection.clone(), lock.calls());
        let (imported, mut files) = (self.imported(selection.clone(), lock.purpose)?, disk::spec_texts(folder)?);
        // Its own errors would be taken for ones that the update causes.
        let present = self.load(folder, &files);
        if present.diagnostics.errors() > 0 {
            return Ok(Report::of(present).line("Nothing was updated. Correct the spec first."));
        }
        let attempt = |frozen: &[String]| {
            update::update(&files, &lock, &imported, &selection, self.keep_mine, frozen)
                .map_err(|reason| disk::failed("update", folder, reason))
        };
        let mut update = attempt(&[])?;
        let broken = self.faulty(folder, &update.applied_to(&files));
        if !broken.is_empty() {
            update = attempt(&broken)?;
        }
        let conflicts = update.notes.iter().filter(|note| note.kind == Kind::Conflict).count();
        let has_drifted = conflicts > 0 || !update.files.is_empty() || update.lock.text() != lock.text();
        let writes = !self.check && !update.is_blocked;
        for (path, text) in update.files.iter().filter(|_| writes) {
            match text {
                Some(text) => {
                    disk::write(&folder.join(path), text).map(|()| files.insert(path.clone(), text.clone()))?
                }
                None => disk::remove(&folder.join(path)).map(|()| files.remove(path))?,
            };
        }
        if has_drifted && writes {
            editor::refresh_schema(&folders.specs)?;
            disk::write(&lock_path, &update.lock.text())?;
        }
        let report = report(self.load(folder, &files), folder, update.files.keys().filter(|_| writes), &update.notes)
            .field("drift", has_drifted);
        let (fails, shown) = (report.errors() > 0 || conflicts > 0 || has_drifted && self.check, folder.display());
        let summary = match (has_drifted, self.check, conflicts) {
            (false, ..) => format!("{shown} is up to date."),
            (_, true, _) => format!("The source has changed since {shown} was imported. Run this without --check."),
            _ if update.is_blocked => format!(
                "Nothing was updated, since {shown} needs what the API no longer has. Correct it, or pass --keep-mine."
            ),
            (.., 0) => format!("Updated {} in {shown}.", count(update.files.len(), "file")),
            _ => format!(
                "Updated {shown}, but for {}. Edit the spec to agree, or pass --keep-mine.",
                count(conflicts, "conflict")
            ),
        };
        Ok(notes::lines(&update.notes, false).iter().fold(report, Report::line).line(summary).failing(fails))
    }

    /// The files that have an error.
    fn faulty(&self, folder: &Path, files: &Files) -> Vec<String> {
        let Project { sources, diagnostics, .. } = self.load(folder, files);
        let errors = diagnostics.sorted().into_iter().filter(|found| found.is_error());
        let errors: Vec<_> = errors.map(|found| sources.place(found.span).file).collect();
        files.keys().filter(|path| errors.contains(&folder.join(path).display().to_string())).cloned().collect()
    }

    fn load(&self, folder: &Path, files: &Files) -> Project {
        let file = |(path, text): (&String, &String)| SpecFile {
            server: self.name.clone(),
            path: folder.join(path).display().to_string(),
            text: Ok(text.clone()),
        };
        Project::load(files.iter().map(file).collect())
    }

    fn imported(&self, selection: Selection, purpose: Purpose) -> Result<Imported, Failure> {
        let source = self.source.as_ref().or(self.command.first()).map_or("", String::as_str);
        let is_url = ["http://", "https://"].iter().any(|scheme| source.to_lowercase().starts_with(scheme));
        let (document, origin) = match (is_url, Path::new(source)) {
            (true, _) => (self.connect(source)?, Origin::Url { url: source, headers: &self.header }),
            _ if !self.command.is_empty() => (self.connect(source)?, Origin::Command(&self.command)),
            (_, path) => (disk::decode(disk::read(path)?).and_then(|text| import::document(&text)), beside(path)),
        };
        let imported =
            document.and_then(|document| import::spec(&self.name, document, &Options { selection, purpose, origin }));
        // A query may hold a key.
        let place = Some(source.split('?').next().unwrap_or(source)).filter(|place| !credentials::holds_key(place));
        imported.map_err(|reason| Failure(format!("cannot import {}: {reason}", place.unwrap_or("that URL"))))
    }

    #[cfg(not(feature = "serve"))]
    fn connect(&self, _: &str) -> Result<Result<Value, String>, Failure> {
        Err(super::needs_serve("`import` from a URL or a command"))
    }

    #[cfg(feature = "serve")]
    fn connect(&self, source: &str) -> Result<Result<Value, String>, Failure> {
        use crate::dev::{
            live,
            live::{Channel, Deadline, Endpoint, Process},
        };

        let deadline = Deadline::after(std::time::Duration::from_secs(self.timeout.into()));
        let progress = super::progress::Progress::default();
        let list = |channel: &mut dyn Channel| {
            progress.show("Waiting for the server");
            live::tools(channel, |tools| progress.show(&format!("Listed {}", count(tools, "tool"))))
        };
        if let [program, arguments @ ..] = &self.command[..] {
            return Ok(Process::start(program, arguments, deadline).and_then(|mut process| list(&mut process)));
        }
        let headers = live::headers(&self.header).map_err(Failure)?;
        let mut endpoint = Endpoint::new(source, headers, deadline);
        Ok(list(&mut endpoint).or_else(|reason| {
            let document =
                endpoint.seems_a_document.then(|| import::document(&endpoint.document().ok()?).ok()).flatten();
            document.filter(|document| document.is_object() || document.is_array()).ok_or(reason)
        }))
    }
}
