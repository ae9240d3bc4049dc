//! Findings as a pull request's comment. A spec's text can make no link, mention or markup in it.

use super::finding::Finding;
use crate::compile::text;

/// GitHub takes a comment of 65,536 characters.
pub const COMMENT_BYTES: usize = 60_000;
const TEXT_BYTES: usize = 4000;

pub fn comment(findings: &[Finding], summary: &[String]) -> String {
    let mut comment: String = summary.iter().map(|line| format!("- {}\n", inert(line))).collect();
    for (index, finding) in findings.iter().enumerate() {
        let item = format!("- {}: {} ({})\n", code(&finding.subject), inert(&finding.message), finding.rule);
        if comment.len() + item.len() > COMMENT_BYTES {
            return comment + &format!("\nAnd {} more, none of them worse.\n", findings.len() - index);
        }
        if index == 0 || findings[index - 1].heading != finding.heading {
            let (first, rest) = finding.heading.split_at(1);
            comment += &format!("\n### {}{rest}\n\n", first.to_uppercase());
        }
        comment += &item;
    }
    comment
}

/// A code span, in which GitHub interprets nothing.
pub fn code(text: &str) -> String {
    let (text, note) = cut(text::visible(text));
    let fence = "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or_default() + 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}{note}")
}

/// GitHub makes links of addresses, `@names` and `#numbers`, and pictures of `:names:`, even where they are escaped.
pub fn inert(text: &str) -> String {
    let is_live = |word: &str| {
        let word = word.to_lowercase();
        word.contains(['@', '#'])
            || ["://", "www.", "gh-"].iter().any(|it| word.contains(it))
            || word.matches(':').count() > 1
    };
    let word = |word: &str| if is_live(word) { code(&word.replace('`', "")) } else { text::markdown(word) };
    let (text, note) = cut(text.to_owned());
    text.split_whitespace().map(word).collect::<Vec<_>>().join(" ") + &note
}

/// The start of a long text, and a note that says how much is missing.
fn cut(mut text: String) -> (String, String) {
    let rest = text.split_off(text.floor_char_boundary(TEXT_BYTES)).chars().count();
    (text, if rest == 0 { String::new() } else { format!(" … and {rest} more characters, which the log has") })
}
