//! `generate` and `check`.

use std::time::Duration;

use super::{Folders, Report, progress::Progress};
use crate::{
    Failure, Outcome,
    compile::text::count,
    project::{disk, editor},
};

/// A longer list of files says no more than their number.
const FILES_LISTED: usize = 12;

pub fn generate(folders: &Folders) -> Result<Report, Failure> {
    let outcome = Progress::during("Generating", || crate::generate(&folders.specs, &folders.out))?;
    editor::refresh_schema(&folders.specs)?;
    let [written, removed] = [&outcome.written, &outcome.removed]
        .map(|paths| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>());
    let served = served(&outcome);
    let mut report = Report::from(outcome).field("written", &written).field("removed", &removed);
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

/// Reads the specs again and again, which no editor's way of saving can mislead. It ends only when the process does.
pub fn watch(folders: &Folders, print: impl Fn(Result<Report, Failure>)) -> Result<Report, Failure> {
    const PAUSE: Duration = Duration::from_millis(300);
    let read = || {
        disk::specs(&folders.specs)
            .map(|files| files.into_iter().map(|file| (file.path, file.text)).collect::<Vec<_>>())
    };
    let mut seen = Some(read()?);
    loop {
        print(generate(folders));
        let before = seen.clone();
        while seen == before {
            std::thread::sleep(PAUSE);
            seen = read().ok();
        }
    }
}

pub fn check(folders: &Folders) -> Result<Report, Failure> {
    let outcome = Progress::during("Checking", || crate::check(&folders.specs, &folders.out))?;
    let (served, report) = (served(&outcome), Report::from(outcome));
    let summary = if report.errors() > 0 { count(report.errors(), "error") } else { format!("{served}: up to date") };
    Ok(report.line(summary))
}

fn served(outcome: &Outcome) -> String {
    let all = || outcome.servers.iter().flat_map(|server| server.tools.values());
    let counts =
        ["tool", "resource", "prompt"].map(|word| (word, all().filter(|tool| tool.part.word() == word).count()));
    let counts = counts.into_iter().filter(|&(word, number)| number > 0 || word == "tool");
    counts
        .fold(count(outcome.servers.len(), "server"), |text, (word, number)| format!("{text}, {}", count(number, word)))
}
