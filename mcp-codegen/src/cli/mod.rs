//! The command line.

mod diff;
mod generate;
mod github;
mod import;
mod lint;
mod report;

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, Parser, Subcommand};
use report::{Format, Report};

use crate::{Failure, spec};

/// Generates guarded MCP servers from YAML specs
#[derive(Parser)]
#[command(name = "mcp-codegen", version, after_help = "Exit status: 0 fine, 1 findings, 2 could not run.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    folders: Folders,
    /// How to print the outcome
    #[arg(long, global = true, default_value = "text")]
    format: Format,
}

#[derive(Args)]
struct Folders {
    /// The folder of specs
    #[arg(long, global = true, value_name = "DIR", default_value = "specs")]
    specs: PathBuf,
    /// The folder of generated crates
    #[arg(long, global = true, value_name = "DIR", default_value = "generated")]
    out: PathBuf,
}

#[derive(Subcommand)]
enum Command {
    /// Write a crate for each spec (the default)
    Generate,
    /// Fail on a faulty spec, a denied lint or stale output, and write nothing
    Check,
    /// Find what is unsafe, unclear or too much for some clients
    Lint,
    /// Say why a lint exists, with a bad and a good example
    Explain {
        /// Without one, all are explained
        rule: Option<String>,
    },
    /// Say whether a change breaks callers, lets a model do more harm, or costs more context
    Diff(diff::Diff),
    /// Write a spec from a saved tools/list reply
    Import(import::Import),
    /// Print the JSON Schema of a spec file, for editors
    Schema,
}

/// Runs the command on this process's command line.
pub fn main() -> ExitCode {
    let Cli { command, folders, format } = Cli::parse();
    let report = match command.unwrap_or(Command::Generate) {
        Command::Generate => generate::generate(&folders),
        Command::Check => generate::check(&folders),
        Command::Import(import) => import.run(&folders),
        Command::Lint => lint::lint(&folders),
        Command::Explain { rule } => lint::explain(rule.as_deref()),
        Command::Diff(diff) => diff.run(&folders),
        Command::Schema => Ok(Report::document(spec::editor_schema(), format!("{:#}\n", spec::editor_schema()))),
    };
    match report {
        Ok(report) => report.print(format),
        Err(Failure(reason)) => report::print_failure(&reason, format),
    }
}
