//! `import`.

use std::path::Path;

use clap::Args;
use serde_json::Value;

use super::{Folders, Report};
use crate::{
    Failure, disk,
    import::{self, Selection},
    project::{Project, SpecFile},
    text::count,
};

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
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn server_name(name: &str) -> Result<String, &'static str> {
    let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || "_-".contains(character));
    let fits = is_plain && name.starts_with(char::is_alphabetic) && name.len() <= 64;
    fits.then(|| name.to_owned()).ok_or("use up to 64 ASCII letters, digits, `_` and `-`, and begin with a letter")
}

impl Import {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        let (name, folder) = (&self.name, folders.specs.join(&self.name));
        let rivals = ["yaml", "yml"].map(|extension| folders.specs.join(format!("{name}.{extension}")));
        if let Some(taken) = [&folder].into_iter().chain(&rivals).find(|path| path.exists()) {
            return Err(Failure(format!("{} exists; move it, or choose another --name", taken.display())));
        }
        let source = self.source.as_ref().or(self.command.first()).map_or("", String::as_str);
        let imported = self.read(source)?.and_then(|document| import::spec(name, &document, &self.selection));
        // A query may hold a key.
        let imported = imported.map_err(|reason| {
            Failure(format!("cannot import {}: {reason}", source.split('?').next().unwrap_or(source)))
        })?;

        let mut written = Vec::new();
        for (path, text) in imported.files {
            let path = folder.join(path);
            disk::write(&path, &text)?;
            written.push(SpecFile { server: name.clone(), path: path.display().to_string(), text: Ok(text) });
        }
        let paths: Vec<_> = written.iter().map(|file| file.path.clone()).collect();
        let report = Report::of(Project::load(written)).field("written", paths).field("notes", &imported.notes);
        let report =
            imported.notes.iter().fold(report, |report, note| report.line(format!("{}: {}", note.at, note.message)));
        let (tools, notes) = (count(imported.tools, "tool"), count(imported.notes.len(), "note"));
        let next = format!(
            "`mcp-codegen mock {name}` serves it as it is, and `mcp-codegen init {name}` makes a package of stubs."
        );
        Ok(report
            .line(format!("Imported {tools} into {}, with {notes}.", folder.display()))
            .line("Objects now refuse fields that they do not list, and annotations follow from the effect.")
            .line("Every effect is a guess. Set each from what the tool's code does, then remove its `unreviewed`.")
            .line(next))
    }

    fn read(&self, source: &str) -> Result<Result<Value, String>, Failure> {
        let is_url = ["http://", "https://"].iter().any(|scheme| source.to_lowercase().starts_with(scheme));
        if is_url || !self.command.is_empty() {
            return self.connect(source);
        }
        Ok(disk::decode(disk::read(Path::new(source))?).and_then(|text| import::document(&text)))
    }

    #[cfg(not(feature = "serve"))]
    fn connect(&self, _: &str) -> Result<Result<Value, String>, Failure> {
        Err(super::needs_serve("`import` from a URL or a command"))
    }

    #[cfg(feature = "serve")]
    fn connect(&self, source: &str) -> Result<Result<Value, String>, Failure> {
        use crate::live::{self, Channel, Deadline, Endpoint, Process};

        let deadline = Deadline::after(std::time::Duration::from_secs(self.timeout.into()));
        let progress = super::progress::Progress::default();
        let list = |channel: &mut dyn Channel| {
            progress.show("Waiting for the server");
            live::tools(channel, |tools| progress.show(&format!("Listed {}", count(tools, "tool"))))
        };
        if let [program, arguments @ ..] = &self.command[..] {
            return Ok(Process::start(program, arguments, deadline).and_then(|mut process| list(&mut process)));
        }
        let pairs = self.header.iter().map(|header| header.split_once(':'));
        let headers: Option<_> =
            pairs.map(|pair| pair.map(|(name, value)| (name.trim().into(), value.trim().into()))).collect();
        let headers = headers.ok_or_else(|| Failure("write a --header as 'Name: value'".to_owned()))?;
        let mut endpoint = Endpoint::new(source, headers, deadline);
        Ok(list(&mut endpoint).or_else(|reason| {
            let document =
                endpoint.seems_a_document.then(|| import::document(&endpoint.document().ok()?).ok()).flatten();
            document.filter(|document| document.is_object() || document.is_array()).ok_or(reason)
        }))
    }
}
