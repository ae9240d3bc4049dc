//! `generate` and `check`.

use super::{Folders, Report, progress::Progress};
use crate::{Failure, disk, lint::Selection, plan::Plan, project::Project, text::count, tokens};

/// A longer list of files says no more than their number.
const FILES_LISTED: usize = 12;

pub fn generate(folders: &Folders) -> Result<Report, Failure> {
    let progress = Progress::default();
    let mut project = load(folders, &progress)?;
    let mut plan = plan(&mut project, folders)?;
    project.lint(Selection::Lost);
    let (errors, served) = (project.diagnostics.errors(), served(&project));
    if errors > 0 {
        plan = Plan::default();
    }
    disk::apply(&plan, &folders.out)?;

    let in_full = |path: &String| format!("{}/{path}", folders.out.display());
    let written: Vec<_> = plan.write.iter().map(|(path, ..)| in_full(path)).collect();
    let removed: Vec<_> = plan.remove.iter().map(in_full).collect();
    let mut report = Report::of(project).field("written", &written).field("removed", &removed);
    for (verb, paths) in
        [("wrote", &written), ("removed", &removed)].into_iter().filter(|(_, paths)| paths.len() <= FILES_LISTED)
    {
        report = paths.iter().fold(report, |report, path| report.line(format!("{verb} {path}")));
    }
    let summary = match (report.errors(), written.len(), removed.len()) {
        (0, 0, 0) => format!("{served}: up to date"),
        (0, written, 0) => format!("{served}: {} written", count(written, "file")),
        (0, written, removed) => format!("{served}: {} written, {removed} removed", count(written, "file")),
        (errors, ..) => format!("{}; nothing was written", count(errors, "error")),
    };
    Ok(report.line(summary))
}

pub fn check(folders: &Folders) -> Result<Report, Failure> {
    let progress = Progress::default();
    let mut project = load(folders, &progress)?;
    plan(&mut project, folders)?.report_as_stale(&folders.out.display().to_string(), &mut project);
    project.lint(Selection::Denied);
    let served = served(&project);
    let report = Report::of(project);
    let summary = if report.errors() > 0 { count(report.errors(), "error") } else { format!("{served}: up to date") };
    Ok(report.line(summary))
}

fn load(folders: &Folders, progress: &Progress) -> Result<Project, Failure> {
    tokens::prepare();
    progress.show("Reading the specs");
    let project = Project::load(disk::specs(&folders.specs)?);
    progress.show(&format!("Generating {}", served(&project)));
    Ok(project)
}

/// Empty while a spec is faulty, since its files would all look orphaned.
fn plan(project: &mut Project, folders: &Folders) -> Result<Plan, Failure> {
    if project.diagnostics.errors() > 0 {
        return Ok(Plan::default());
    }
    let plan = Plan::new(project.files(), disk::output(&folders.out)?, |folder| disk::dependent(&folders.out, folder));
    plan.report_obstacles(&folders.out.display().to_string(), project);
    Ok(plan)
}

fn served(project: &Project) -> String {
    let all = || project.servers.iter().flat_map(|server| server.tools.values());
    let counts =
        ["tool", "resource", "prompt"].map(|word| (word, all().filter(|tool| tool.part.word() == word).count()));
    let counts = counts.into_iter().filter(|&(word, number)| number > 0 || word == "tool");
    counts
        .fold(count(project.servers.len(), "server"), |text, (word, number)| format!("{text}, {}", count(number, word)))
}
