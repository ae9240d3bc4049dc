//! `lint`.

use clap::Args;

use super::{Folders, Report};
use crate::{Failure, compile::text::count};

#[derive(Args)]
pub struct Lint {
    /// Exit 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

impl Lint {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        let report = Report::from(crate::lint(&folders.specs)?);
        let (errors, warnings) = (report.errors(), report.warnings());
        let summary = match errors + warnings {
            0 => "no findings".to_owned(),
            _ => format!(
                "{}, {}; `mcp-codegen explain RULE` says why",
                count(errors, "error"),
                count(warnings, "warning")
            ),
        };
        Ok(report.line(summary).failing(errors > 0 || self.deny_warnings && warnings > 0))
    }
}
