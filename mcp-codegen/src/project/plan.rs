//! What it takes to bring the output folder in line with the specs. `generate` does it, and `check`
//! prints it.

use std::{collections::BTreeSet, time::Duration};

use similar::TextDiff;

use super::Project;
use crate::{
    compile::source::Span,
    emit::{Files, MARK},
};

/// How far into a file its mark may stand.
const HEAD_LINES: usize = 2;
const DIFF_LINES: usize = 16;

#[derive(Default)]
pub struct Plan {
    /// Each with the text that is there now, if any.
    pub write: Vec<(String, String, Option<String>)>,
    pub remove: Vec<String>,
    /// Files that would be overwritten, in a folder that holds nothing generated.
    pub foreign: Vec<String>,
    /// Files that were not generated, in a crate that was.
    pub strays: Vec<String>,
    /// Crates without a spec that must stay for now, and why.
    pub kept: Vec<(String, String)>,
}

impl Plan {
    /// `dependent` names a manifest that still needs the crate in a folder.
    pub fn new(wanted: Files, mut found: Files, dependent: impl Fn(&str) -> Option<String>) -> Self {
        let mut plan = Self::default();
        let is_generated = |text: &str| text.lines().take(HEAD_LINES).any(|line| line.contains(MARK));
        let generated = found.iter().filter(|(_, text)| is_generated(text));
        let owned: BTreeSet<_> = generated.map(|(path, _)| folder(path).to_owned()).collect();
        let specified: BTreeSet<_> = wanted.keys().map(|path| folder(path).to_owned()).collect();

        for (path, text) in wanted {
            match found.remove(&path) {
                // Git on Windows checks files out with CRLF.
                Some(present) if present == text || present.replace("\r\n", "\n") == text => {}
                Some(_) if !owned.contains(folder(&path)) => plan.foreign.push(path),
                present => plan.write.push((path, text, present)),
            }
        }
        // Cargo cannot load a workspace in which a dependency, or a member's manifest, is missing.
        for orphan in owned.difference(&specified) {
            let stranger = found.iter().find(|(path, text)| folder(path) == orphan && !is_generated(text));
            let stranger = stranger.map(|(path, _)| format!("it holds {path}, which was not generated"));
            let reason = dependent(orphan).map(|manifest| format!("{manifest} depends on it")).or(stranger);
            plan.kept.extend(reason.map(|reason| (orphan.clone(), reason)));
        }
        let strays = found.iter().filter(|(path, text)| specified.contains(folder(path)) && !is_generated(text));
        plan.strays = strays.map(|(path, _)| path.clone()).collect();
        found.retain(|path, text| is_generated(text) && plan.kept.iter().all(|(kept, _)| kept != folder(path)));
        plan.remove = found.into_keys().collect();
        plan
    }

    /// What stands in the way of applying it. `out` is the output folder as the user knows it.
    pub fn report_obstacles(&self, out: &str, project: &mut Project) {
        for path in &self.foreign {
            let (file, message) = (place(project, out, path), "this file was not generated, and is in the way");
            project.diagnostics.error("foreign-file", file, message).help("move it, or pass another `--out`");
        }
        for (folder, reason) in &self.kept {
            let file = place(project, out, &format!("{folder}/Cargo.toml"));
            let message = format!("`{folder}` has no spec, and stays because {reason}");
            project.diagnostics.warning("orphaned-output", file, message).help("remove that, and generate again");
        }
    }

    pub fn report_as_stale(self, out: &str, project: &mut Project) {
        const REMEDY: &str = "run `mcp-codegen generate`, and commit the result";
        for (path, wanted, present) in self.write {
            let (message, help, at) = match &present {
                Some(present) => {
                    let present_lines = present.split_inclusive('\n');
                    let same =
                        present_lines.zip(wanted.lines()).take_while(|(present, wanted)| present.trim_end() == *wanted);
                    let at = same.map(|(line, _)| line.len()).sum();
                    ("this file is out of date", format!("{REMEDY}\n{}", excerpt(present, &wanted)), at)
                }
                None => ("this file is missing", REMEDY.to_owned(), 0),
            };
            let file = project.sources.add(format!("{out}/{path}"), present.unwrap_or_default());
            project.diagnostics.error("stale-output", file.span(at..at), message).help(help);
        }
        for path in self.strays {
            let file = place(project, out, &path);
            let help = "move it out of the generated crate, where Cargo may build it and no reviewer looks";
            project.diagnostics.error("foreign-file", file, "this file was not generated").help(help);
        }
        let kept = self.kept.into_iter().map(|(folder, _)| format!("{folder}/Cargo.toml"));
        for path in self.remove.into_iter().chain(kept) {
            let file = place(project, out, &path);
            project.diagnostics.error("orphaned-output", file, "no spec gives this file").help(REMEDY);
        }
    }
}

fn place(project: &mut Project, out: &str, path: &str) -> Span {
    project.sources.add(format!("{out}/{path}"), String::new()).span(0..0)
}

fn folder(path: &str) -> &str {
    path.split('/').next().unwrap_or_default()
}

fn excerpt(present: &str, wanted: &str) -> String {
    let present = present.replace("\r\n", "\n");
    let diff = TextDiff::configure().timeout(Duration::from_millis(100)).diff_lines(present.as_str(), wanted);
    let diff = diff.unified_diff().context_radius(0).to_string();
    let mut lines = diff.lines().filter(|line| line.starts_with(['+', '-']));
    let shown: Vec<_> = lines.by_ref().take(DIFF_LINES).collect();
    shown.into_iter().chain(lines.next().map(|_| "…")).collect::<Vec<_>>().join("\n")
}
