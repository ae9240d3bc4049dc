//! Characters that look like YAML's spaces, commas and colons, as an input method or a web page gives them.

use super::{Node, Yaml};
use crate::compile::{diagnostic::Diagnostics, source::Span, text};

/// A character that only looks like the indentation, colon or space of an entry, in the last lines of `text`. The parser
/// stumbles over it there, or in the line after it.
pub fn near(text: &str) -> Option<(usize, char)> {
    let mut end = text.len() + 1;
    let lines = text.rsplit('\n').map(|line| {
        end -= line.len() + 1;
        (end, line)
    });
    lines.filter(|(_, line)| !line.trim().is_empty()).take(3).find_map(|(start, line)| {
        let key = line.find(": ").map_or(line, |colon| &line[..colon + 2]);
        let is_structural = |&(at, character): &(usize, char)| {
            let (before, is_space) = (&line[..at], character.is_whitespace());
            is_space && (before.trim().is_empty() || before.trim_end_matches(' ').ends_with([':', '-']))
                || character == '：' && at < key.len() && before.is_ascii()
        };
        let (at, character) = line.char_indices().filter(|it| text::lookalike(it.1).is_some()).find(is_structural)?;
        Some((start + at, character))
    })
}

pub fn mistyped(character: char, span: Span, diagnostics: &mut Diagnostics) {
    let message = format!("this holds {}, which YAML reads as text", text::lookalike(character).unwrap_or_default());
    diagnostics
        .error("syntax", span, message)
        .help("type the ASCII space, comma or colon; quote the text if it is meant");
}

/// Finds those that would change a name or a choice with no error of any other kind.
pub fn check(source: &str, key: &str, span: Span, value: &Node, diagnostics: &mut Diagnostics) {
    let is_odd_space = |character: &char| character.is_whitespace() && text::lookalike(*character).is_some();
    let is_plain = |text: &str, span: Span| source.get(span.range()) == Some(text);
    let edge = |text: &str| text.chars().take(1).chain(text.chars().next_back()).find(is_odd_space);
    if let Some(space) = edge(key).filter(|_| is_plain(key, span)) {
        mistyped(space, span, diagnostics);
    }
    let ("enum", Yaml::List(choices)) = (key, &value.value) else { return };
    for choice in choices {
        let Yaml::Scalar { text, .. } = &choice.value else { continue };
        let is_in_brackets =
            source.get(..choice.span.range().start).is_some_and(|it| it.trim_end().ends_with(['[', ',']));
        let comma = text.chars().find(|character| "、，".contains(*character)).filter(|_| is_in_brackets);
        match (edge(text), comma) {
            _ if !is_plain(text, choice.span) => {}
            (Some(space), _) => mistyped(space, choice.span, diagnostics),
            (None, Some(comma)) if choices.len() == 1 => mistyped(comma, choice.span, diagnostics),
            // Beside ASCII commas, it may well be meant.
            (None, Some(comma)) => {
                let message =
                    format!("this is one value, since {} parts nothing", text::lookalike(comma).unwrap_or_default());
                diagnostics.warning("syntax", choice.span, message).help("type `,`, or quote the value if it is meant");
            }
            (None, None) => {}
        }
    }
}
