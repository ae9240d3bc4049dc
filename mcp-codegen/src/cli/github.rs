//! Findings as annotations and as a pull request's comment. A spec's text can start no command,
//! link or mention in either.

use super::report::{Finding, Level};
use crate::text;

/// GitHub takes a comment of 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
const MESSAGE_CHARACTERS: usize = 600;

pub fn annotations(findings: &[Finding], summary: &[String]) -> String {
    let mut commands = String::new();
    // GitHub shows ten of each level, so none is spent on a safe change.
    for finding in findings.iter().filter(|finding| finding.level != Level::Note) {
        let level = if finding.level == Level::Error { "error" } else { "warning" };
        let place =
            finding.place.iter().map(|at| format!("file={},line={},col={},", property(&at.file), at.line, at.column));
        let mut message = format!("{}: {}", finding.subject, finding.message);
        message.extend(finding.call.iter().map(|call| format!("; now fails: {call}")));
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

pub fn comment(findings: &[Finding], summary: &[String]) -> String {
    let mut comment: String = summary.iter().map(|line| format!("- {}\n", inert(line))).collect();
    for (index, finding) in findings.iter().enumerate() {
        if comment.len() > COMMENT_BYTES {
            return comment + &format!("\nAnd {} more, none of them worse.\n", findings.len() - index);
        }
        if index == 0 || findings[index - 1].heading != finding.heading {
            let (first, rest) = finding.heading.split_at(1);
            comment += &format!("\n### {}{rest}\n\n", first.to_uppercase());
        }
        comment += &format!("- {}: {} ({})\n", code(&finding.subject), inert(&finding.message), finding.rule);
        comment.extend(finding.call.iter().map(|call| format!("  - Now fails: {}\n", code(&call.to_string()))));
    }
    comment
}

/// A code span, in which GitHub interprets nothing.
fn code(text: &str) -> String {
    let text = text::visible(text).chars().take(MESSAGE_CHARACTERS * 2).collect::<String>();
    let fence = "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or_default() + 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// GitHub makes links of addresses, `@names` and `#numbers` even where they are escaped.
fn inert(text: &str) -> String {
    let text: String = text.chars().take(MESSAGE_CHARACTERS).collect();
    let word =
        |word: &str| match word.contains(['@', '#']) || word.contains("://") || word.to_lowercase().contains("www.") {
            true => code(&word.replace('`', "")),
            false => text::markdown(word),
        };
    text.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}
