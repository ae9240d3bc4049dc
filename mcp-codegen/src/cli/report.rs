//! Prints what a command found. In text, findings go to stderr and the rest to stdout.

use std::{io::Write, process::ExitCode};

use clap::ValueEnum;
use serde_json::{Value, json};

use crate::{diagnostic::Diagnostic, project::Project, source::Sources, text};

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Default)]
pub struct Report {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    text: String,
    json: Value,
}

impl Report {
    pub fn of(project: Project) -> Self {
        let (sources, diagnostics) = (project.sources, project.diagnostics.sorted());
        let json = json!({"diagnostics": diagnostics.iter().map(|found| found.to_json(&sources)).collect::<Value>()});
        Self { sources, diagnostics, text: String::new(), json }
    }

    pub fn document(json: Value) -> Self {
        Self { text: format!("{json:#}\n"), json, ..Self::default() }
    }

    pub fn line(mut self, line: impl AsRef<str>) -> Self {
        self.text.extend([&text::visible(line.as_ref()), "\n"]);
        self
    }

    pub fn field(mut self, name: &str, value: impl serde::Serialize) -> Self {
        self.json[name] = json!(value);
        self
    }

    pub fn errors(&self) -> usize {
        self.diagnostics.iter().filter(|found| found.is_error()).count()
    }

    pub fn print(self, format: Format) -> ExitCode {
        match format {
            Format::Json => out(&format!("{:#}\n", self.json)),
            Format::Text => {
                self.diagnostics.iter().for_each(|found| err(&format!("{}\n\n", found.to_text(&self.sources))));
                out(&self.text);
            }
        }
        ExitCode::from(u8::from(self.errors() > 0))
    }
}

pub fn print_failure(reason: &str, format: Format) -> ExitCode {
    err(&format!("error: {}\n", text::visible(reason)));
    if let Format::Json = format {
        out(&format!("{:#}\n", json!({"error": reason})));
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
