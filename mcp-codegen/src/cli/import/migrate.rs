//! The first `--update` of a spec that has an `import.lock`. It changes the files, and nothing that a client or an API sees.

use super::trial;
use crate::{
    Failure,
    cli::{Folders, Report, diff::Review},
    compile::{
        text::{count, quoted},
        yaml::Node,
    },
    import::{
        layer::FOLDER,
        migration::{LOCK_FILE, Lock, Migration},
    },
    project::{
        disk,
        draft::{self, Draft},
        editor,
    },
};

pub fn migrate(folders: &Folders, present: &Draft, documents: &[Node], lock: &Lock) -> Result<Report, Failure> {
    let (before, shown) = (present.load(), present.folder.display());
    if before.diagnostics.errors() > 0 {
        return Ok(Report::of(before).line("Nothing was updated. Correct the spec first."));
    }
    if present.folder.join(FOLDER).exists() {
        return Err(Failure(format!(
            "{shown} has a folder {FOLDER}, which `import` needs for itself; rename it first"
        )));
    }
    let (migration, path) = (Migration::new(lock, &present.files, documents), present.new_path("tools"));
    let with_layer = present.with(lock.layer().files());
    let attempt = |names: &[&str]| {
        let draft = with_layer.with(migration.files(names, &path)?);
        let after = draft.load();
        let Some(comparisons) = draft::compare(&before, &after) else {
            return Err(trial::faults(after).into_iter().map(|(name, _)| name).collect());
        };
        let mut changes = comparisons.iter().flat_map(|it| &it.changes).peekable();
        match changes.peek() {
            Some(_) => Err(changes.flat_map(|change| change.tools.clone()).collect()),
            None => Ok((draft, Review::of(&comparisons, &after.sources).report())),
        }
    };
    let all: Vec<_> = migration.tools.keys().copied().collect();
    let converted = trial::sound(&all, &mut |names| attempt(names).map(drop));
    let (draft, report) =
        attempt(&converted).map_err(|_| disk::failed("migrate", &present.folder, "it would not stay the same"))?;
    let written = draft.save(present)?;
    disk::remove(&present.folder.join(LOCK_FILE))?;
    editor::refresh_schema(&folders.specs)?;

    let plain: Vec<_> = all.iter().filter(|name| !converted.contains(name)).collect();
    let stay = plain.first().map(|_| {
        format!(
            "These have edits that no decision can express, so they stay plain and no longer follow the API: {}.",
            quoted(&plain)
        )
    });
    let tools = count(converted.len(), "tool");
    let report = report.field("written", written).field("plain", &plain);
    Ok(stay
        .iter()
        .fold(report, Report::line)
        .line(format!("Moved {tools} of {shown} to {path}, and {LOCK_FILE} to imported/. No contract has changed."))
        .line("Commit that, and then run this again to follow the API."))
}
