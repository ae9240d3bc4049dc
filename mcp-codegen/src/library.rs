//! `generate`, `check` and `lint` as functions. The command line prints what they return.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use crate::{
    Failure,
    compile::{
        diagnostic::Diagnostic,
        model::Server,
        source::{Place, Sources},
    },
    emit::tokens,
    project::{Project, cycles, disk, plan::Plan},
    review::lint::Selection,
};

/// Writes a crate beneath `out` for each server in the folder `specs`, and removes generated files that no spec gives
/// any more. If a spec has an error, nothing is written.
pub fn generate(specs: impl AsRef<Path>, out: impl AsRef<Path>) -> Result<Outcome, Failure> {
    let (mut project, plan) = plan(specs.as_ref(), out.as_ref())?;
    project.lint(Selection::Lost);
    let mut outcome = Outcome::of(project);
    if outcome.is_ok() {
        disk::apply(&plan, out.as_ref())?;
        outcome.written = plan.write.iter().map(|(path, ..)| out.as_ref().join(path)).collect();
        outcome.removed = plan.remove.iter().map(|path| out.as_ref().join(path)).collect();
    }
    Ok(outcome)
}

/// Finds errors in the specs, denied lints, and files beneath `out` that [`generate`] would change. It writes nothing.
pub fn check(specs: impl AsRef<Path>, out: impl AsRef<Path>) -> Result<Outcome, Failure> {
    let (mut project, plan) = plan(specs.as_ref(), out.as_ref())?;
    plan.report_as_stale(&out.as_ref().display().to_string(), &mut project);
    project.lint(Selection::Denied);
    Ok(Outcome::of(project))
}

/// Finds errors in the specs, and warns about what is valid but unsafe or unclear.
pub fn lint(specs: impl AsRef<Path>) -> Result<Outcome, Failure> {
    let mut project = Project::load(disk::specs(specs.as_ref())?);
    project.lint(Selection::All);
    Ok(Outcome::of(project))
}

/// The plan is empty while a spec is faulty, since its files would all look orphaned.
fn plan(specs: &Path, out: &Path) -> Result<(Project, Plan), Failure> {
    tokens::prepare();
    let mut project = Project::load(disk::specs(specs)?);
    cycles::report(&mut project, out);
    if project.diagnostics.errors() > 0 {
        return Ok((project, Plan::default()));
    }
    let plan = Plan::new(project.files(), disk::output(out)?, |folder| disk::dependent(out, folder));
    plan.report_obstacles(&out.display().to_string(), &mut project);
    Ok((project, plan))
}

/// What a command found and did. It displays its findings as the command line does, without colour.
#[must_use = "a faulty spec is an `Outcome` whose `is_ok` is false"]
pub struct Outcome {
    /// The files that [`generate`] wrote. It leaves alone those that were up to date.
    pub written: Vec<PathBuf>,
    /// The files that [`generate`] removed.
    pub removed: Vec<PathBuf>,
    pub(crate) servers: Vec<Server>,
    pub(crate) sources: Sources,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// An error or a warning, and its place.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Its id, such as `stale-output`, as in the command line's JSON.
    pub rule: String,
    /// False for a warning.
    pub is_error: bool,
    /// What is wrong. The wording may change in any release.
    pub message: String,
    /// The spec or the generated file.
    pub file: PathBuf,
    /// Counted from 1.
    pub line: usize,
}

impl Outcome {
    pub(crate) fn of(Project { servers, sources, diagnostics }: Project) -> Self {
        Self { written: Vec::new(), removed: Vec::new(), servers, sources, diagnostics: diagnostics.sorted() }
    }

    /// Whether nothing was found but warnings.
    pub fn is_ok(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// In the order of files and lines.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.diagnostics.iter().map(|found| {
            let Place { file, line, .. } = self.sources.place(found.span);
            let (rule, message) = (found.rule.to_owned(), found.message.clone());
            Finding { rule, is_error: found.is_error(), message, file: file.into(), line }
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut texts = self.diagnostics.iter().map(|found| found.to_text(&self.sources));
        texts.try_for_each(|text| writeln!(formatter, "{}\n", anstream::adapter::strip_str(&text)))
    }
}
