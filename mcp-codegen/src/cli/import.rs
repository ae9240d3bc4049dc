//! `import`.

use std::path::PathBuf;

use clap::Args;

use super::{Folders, Report};
use crate::{
    Failure, disk, import,
    project::{Project, SpecFile},
    text::count,
};

#[derive(Args)]
pub struct Import {
    /// A tools/list result as JSON or YAML: bare, or inside a JSON-RPC reply
    source: PathBuf,
    /// The server's name; the spec goes to SPECS/NAME/
    #[arg(long, value_parser = server_name)]
    name: String,
}

fn server_name(name: &str) -> Result<String, &'static str> {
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
        let imported = disk::decode(disk::read(&self.source)?).and_then(|text| import::tools_list(name, &text));
        let imported = imported.map_err(|reason| disk::failed("import", &self.source, reason))?;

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
        Ok(report
            .line(format!(
                "Imported {} into {}, with {}.",
                count(imported.tools, "tool"),
                folder.display(),
                count(imported.notes.len(), "note")
            ))
            .line("Objects now refuse fields that they do not list, and annotations follow from the effect.")
            .line("Every effect is a guess. Set each from what the tool's code does, then remove its `unreviewed`."))
    }
}
