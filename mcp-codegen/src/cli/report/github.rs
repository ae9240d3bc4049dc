//! Findings as annotations for GitHub Actions. A spec's text can start no command in them.

use super::finding::{Finding, Level};
use crate::compile::text;

pub fn annotations(findings: &[Finding], summary: &[String]) -> String {
    let mut commands = String::new();
    // GitHub shows ten of each level, so none is spent on a safe change.
    for finding in findings.iter().filter(|finding| finding.level != Level::Note) {
        let level = if finding.level == Level::Error { "error" } else { "warning" };
        let place =
            finding.place.iter().map(|at| format!("file={},line={},col={},", property(&at.file), at.line, at.column));
        let message = finding.in_one_line();
        commands += &format!("::{level} {}title={}::{}\n", place.collect::<String>(), finding.rule, data(&message));
    }
    let summary: Vec<_> = summary.iter().map(|line| data(line)).collect();
    commands + &format!("::notice title=mcp-codegen::{}\n", summary.join("%0A"))
}

pub fn failure(reason: &str) -> String {
    format!("::error title=mcp-codegen::{}\n", data(reason))
}

fn data(text: &str) -> String {
    text::visible(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
