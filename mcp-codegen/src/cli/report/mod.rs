//! Prints what a command found. In text, a spec's faults go to stderr and the rest to stdout.

mod finding;
mod github;
pub mod markdown;
mod sarif;

use std::{io::Write, process::ExitCode};

use clap::ValueEnum;
pub use finding::{Finding, Level};
use serde_json::{Value, json};

use crate::{
    Outcome,
    compile::{
        diagnostic::{self, Diagnostic},
        source::Sources,
        text,
    },
    project::Project,
};

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A comment for a pull request
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

#[derive(Default)]
pub struct Report {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    changes: Vec<Finding>,
    lines: Vec<String>,
    /// Printed as it is, in every format but JSON.
    document: Option<String>,
    /// Printed as Markdown, in place of the findings.
    comment: Option<String>,
    json: Value,
    fails: bool,
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        let (fails, Outcome { servers, sources, diagnostics, .. }) = (!outcome.is_ok(), outcome);
        // The process is about to end, and freeing a large model piece by piece takes long.
        std::mem::forget(servers);
        let json = json!({"diagnostics": diagnostics.iter().map(|found| found.to_json(&sources)).collect::<Value>()});
        Self { sources, diagnostics, json, fails, ..Self::default() }
    }
}

impl Report {
    pub fn of(project: Project) -> Self {
        Outcome::of(project).into()
    }

    /// With the errors and warnings of a spec too.
    pub fn with_faults(self, project: Project) -> Self {
        let Self { sources, diagnostics, json, .. } = Self::of(project);
        Self { sources, diagnostics, ..self }.field("diagnostics", &json["diagnostics"])
    }

    #[cfg(feature = "serve")]
    pub fn json(json: Value) -> Self {
        Self { json, ..Self::default() }
    }

    pub fn document(json: Value, text: String) -> Self {
        Self { document: Some(text), json, ..Self::default() }
    }

    pub fn line(mut self, line: impl AsRef<str>) -> Self {
        self.lines.push(text::visible(line.as_ref()));
        self
    }

    pub fn field(mut self, name: &str, value: impl serde::Serialize) -> Self {
        self.json[name] = json!(value);
        self
    }

    pub fn change(mut self, change: Finding) -> Self {
        self.changes.push(change);
        self
    }

    pub fn commenting(self, comment: String) -> Self {
        Self { comment: Some(comment), ..self }
    }

    pub fn failing(self, fails: bool) -> Self {
        Self { fails, ..self }
    }

    pub fn errors(&self) -> usize {
        self.diagnostics.iter().filter(|found| found.is_error()).count()
    }

    pub fn warnings(&self) -> usize {
        self.diagnostics.len() - self.errors()
    }

    pub fn print(mut self, format: Format) -> ExitCode {
        // A document is usually redirected into a file, so what else there is to say goes to stderr.
        self.lines.iter().filter(|_| self.document.is_some()).for_each(|line| err(&format!("{line}\n")));
        match (format, &self.document) {
            (Format::Json, _) => out(&format!("{:#}\n", self.json)),
            (_, Some(document)) => out(document),
            (Format::Text, _) => {
                err(&diagnostic::all_to_text(&self.diagnostics, &self.sources));
                let lines = self.lines.iter().map(|line| format!("{line}\n"));
                let changes = self.changes.chunk_by(|a, b| a.heading == b.heading).map(as_text);
                out(&changes.chain(lines).collect::<String>());
            }
            (Format::Github, _) => out(&github::annotations(&self.findings(), &self.lines)),
            (Format::Markdown, _) => {
                out(&self.comment.take().unwrap_or_else(|| markdown::comment(&self.findings(), &self.lines)));
            }
            (Format::Sarif, _) => out(&format!("{:#}\n", sarif::log(&self.findings(), None))),
        }
        ExitCode::from(u8::from(self.fails))
    }

    /// Worst first.
    fn findings(&mut self) -> Vec<Finding> {
        self.diagnostics.sort_by_key(|found| !found.is_error());
        let diagnostics = self.diagnostics.iter().map(|found| {
            let (heading, level) =
                if found.is_error() { ("errors", Level::Error) } else { ("warnings", Level::Warning) };
            let (place, remedy) =
                (self.sources.place(found.span), found.help.iter().flat_map(|help| help.lines().take(1)));
            let message = [found.message.as_str()].into_iter().chain(remedy).collect::<Vec<_>>().join("; ");
            let subject = format!("{}:{}", place.file, place.line);
            Finding {
                heading,
                level,
                rule: found.rule,
                subject,
                place: Some(place),
                message,
                reaches: Vec::new(),
                before: None,
                after: None,
                call: None,
            }
        });
        diagnostics.chain(std::mem::take(&mut self.changes)).collect()
    }
}

/// Changes under one heading.
fn as_text(changes: &[Finding]) -> String {
    let colour = match changes[0].level {
        Level::Error => 31,
        Level::Warning => 33,
        Level::Note => 32,
    };
    let mut text = format!("\x1b[1;{colour}m{}\x1b[0m\n", changes[0].heading);
    for change @ Finding { rule, subject, message, .. } in changes {
        text +=
            &format!("  \x1b[1m{}\x1b[0m: {} \x1b[2m[{rule}]\x1b[0m\n", text::visible(subject), text::visible(message));
        for (label, detail) in change.details() {
            // Each line has its label, so that no text can pass for another finding.
            text.extend(detail.split('\n').map(|line| format!("    {label}: {}\n", text::visible(line))));
        }
    }
    text + "\n"
}

pub fn print_failure(reason: &str, format: Format) -> ExitCode {
    match format {
        Format::Text => {}
        Format::Json => out(&format!("{:#}\n", json!({"error": reason}))),
        Format::Github => out(&github::failure(reason)),
        Format::Markdown => out(&markdown::comment(&[], &[format!("could not run: {reason}")])),
        Format::Sarif => out(&format!("{:#}\n", sarif::log(&[], Some(reason)))),
    }
    // A runner reads commands from stderr too.
    if !matches!(format, Format::Github) {
        err(&format!("error: {}\n", text::visible(reason)));
    }
    ExitCode::from(2)
}

// A reader that has gone, such as `head`, is no reason to panic or to change the exit status.
fn out(text: &str) {
    anstream::stdout().write_all(text.as_bytes()).ok();
}

fn err(text: &str) {
    anstream::stderr().write_all(text.as_bytes()).ok();
}
