//! `import --update`: replaces what `import` owns, if the person's files still fit it.

use std::path::Path;

use super::{Import, migrate::migrate, tools};
use crate::{
    Failure,
    cli::{Folders, Report, diff::Review},
    compile::layers,
    import::{
        layer::{Layer, Source},
        migration::{LOCK_FILE, Lock},
        notes::{self, Kind},
    },
    project::{
        disk,
        draft::{self, Draft},
        editor,
    },
};

impl Import {
    pub(super) fn again(&self, folders: &Folders, folder: &Path) -> Result<Report, Failure> {
        let (present, lock_path, shown) = (Draft::read(folder)?, folder.join(LOCK_FILE), folder.display());
        let Some(documents) = present.own().documents() else {
            return Ok(Report::of(present.load()).line("Nothing was updated. Correct the spec first."));
        };
        let (old, Source { purpose, selection }) = match Layer::read(&present.files) {
            Some(layer) => layer,
            None if lock_path.is_file() => {
                let lock =
                    Lock::read(&disk::read_text(&lock_path)?).map_err(|why| disk::failed("read", &lock_path, why))?;
                if !self.check {
                    return migrate(folders, &present, &documents, &lock);
                }
                (lock.layer(), lock.source)
            }
            None => {
                return Err(Failure(format!(
                    "{shown} has no imported/source.yaml; import under another --name, and move that `imported` here"
                )));
            }
        };
        let named = ["tools", "entities"].into_iter().flat_map(|section| layers::section(&documents, section));
        let named: Vec<_> = named.filter_map(|(_, written)| written.text_of("operation")).collect();
        let selection = self.selection.clone().after(selection, named.iter().map(|key| (*key).to_owned()).collect());
        let mut imported = self.imported(selection.clone(), purpose)?;
        let new = imported.layer(&Source { purpose, selection: selection.joined() });

        let machine = new.machine();
        let name_of = |key: &str| machine.operation(key)?.text_of("name");
        let served: Vec<_> =
            layers::section(&documents, "tools").filter_map(|(_, it)| name_of(it.text_of("operation")?)).collect();
        imported.picked.retain(|name| !served.contains(&name.as_str()));
        let is_about = |at: &str, name: &String| at.split(['.', ' ']).next() == Some(name);
        let mut notes = new.news(&old);
        let used: Vec<_> =
            named.into_iter().filter_map(name_of).chain(imported.picked.iter().map(String::as_str)).collect();
        notes.retain(|note| !used.contains(&note.at.as_str()));
        // Of what the import has to say, only what is about a new tool or a skipped operation is news.
        let is_news = |it: &notes::Note| {
            it.kind == Kind::Decision && it.message.starts_with("is skipped")
                || imported.picked.iter().any(|name| is_about(&it.at, name))
        };
        notes.extend(imported.notes.into_iter().filter(is_news));
        let (updated, project) =
            tools::add(&present.own().with(new.files()), &machine, &imported.picked, &documents, &mut notes);
        notes.sort();
        notes.dedup();

        let (is_sound, has_drifted) =
            (project.diagnostics.errors() == 0, !new.is_like(&old) || !imported.picked.is_empty());
        let comparisons = has_drifted.then(|| draft::compare(&present.load(), &project)).flatten();
        let written = if is_sound && !self.check { updated.save(&present)? } else { Vec::new() };
        if !written.is_empty() {
            editor::refresh_schema(&folders.specs)?;
        }
        let summary = match (is_sound, has_drifted, self.check) {
            (false, ..) => format!(
                "Nothing was updated, since {shown} would not fit the API. Correct those lines, and run this again."
            ),
            (_, false, _) => format!("{shown} is up to date."),
            (.., true) => format!("The source has changed since {shown} was imported. Run this without --check."),
            _ if comparisons.is_none() => {
                format!("Updated {shown}. `mcp-codegen diff` shows what has changed since its last commit.")
            }
            _ => format!("Updated {shown}."),
        };
        let report = comparisons.map(|it| Review::of(&it, &project.sources).report()).unwrap_or_default();
        let report =
            report.with_faults(project).field("written", written).field("notes", &notes).field("drift", has_drifted);
        let report = notes::lines(&notes, false).iter().fold(report, Report::line);
        Ok(report.line(summary).failing(!is_sound || has_drifted && self.check))
    }
}
