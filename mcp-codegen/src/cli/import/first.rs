//! The first import, which also writes the files that then belong to a person.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Import, tools};
use crate::{
    Failure,
    cli::{Folders, Report},
    compile::text::{self, count},
    emit::writer,
    import::{self, Purpose, layer::Source, notes},
    project::{disk, draft::Draft, editor},
    review::lint,
};

const NOTES_FILE: &str = "import-notes.txt";

impl Import {
    pub(super) fn afresh(&self, folders: &Folders, folder: &Path) -> Result<Report, Failure> {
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
        let layer = imported.layer(&Source { purpose, selection: self.selection.joined() });
        let (mut server, mut notes) = (imported.server, imported.notes);
        let head =
            |server: &Value| [("server.yaml".to_owned(), writer::file("server.yaml", &writer::document(server)))];
        let bare = Draft::empty(folder).with(layer.files()).with(head(&server));
        let (draft, project) = tools::add(&bare, &layer.machine(), &imported.picked, &[], &mut notes);
        let Some(loaded) = project.servers.first() else { return Ok(Report::of(project).line("Nothing was written.")) };
        let (is_bound, tools) = (server.get("upstreams").is_some(), count(loaded.tools.len(), "tool"));
        for lint in
            is_bound.then(|| lint::firing(loaded, &project.sources, import::DECIDED_BY_THE_API)).into_iter().flatten()
        {
            server["server"]["allow"][lint] = "The API has it so.".into();
        }
        let written = draft.with(head(&server)).save(&Draft::empty(folder))?;
        editor::write_schema(&folders.specs)?;

        notes.sort();
        notes.dedup();
        let (lines, in_full) = (notes::lines(&notes, true), notes::lines(&notes, false));
        let mut report =
            lines.iter().fold(Report::of(project).field("written", written).field("notes", &notes), Report::line);
        if lines != in_full {
            let path = folder.join(NOTES_FILE);
            disk::write(&path, &in_full.iter().map(|line| text::visible(line) + "\n").collect::<String>())?;
            report = report.line(format!("{} has every note in full.", path.display()));
        }
        let variables: Vec<_> =
            server["env"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
        let next = match is_bound {
            true => {
                let reads = variables.first().map(|_| format!(" It reads {}.", variables.join(" and ")));
                format!("To try it first, `mcp-codegen serve {name} --allow-unreviewed`.{}", reads.unwrap_or_default())
            }
            false => format!(
                "`mcp-codegen mock {name}` serves it as it is, and `mcp-codegen init {name}` makes a package of stubs."
            ),
        };
        Ok(report
            .line(format!("Imported {tools} into {}, with {}.", folder.display(), count(notes.len(), "note")))
            .line(format!(
                "{} is yours: keep the tools, arguments and fields that a model needs.",
                folder.join("tools.yaml").display()
            ))
            .line("Every effect is a guess. Set each from what the tool's code does, then remove its `unreviewed`.")
            .line(next))
    }
}
