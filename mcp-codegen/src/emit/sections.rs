//! Takes entries out of a person's file, and leaves every other line as it is.

use std::collections::BTreeMap;

use crate::compile::{document::document, spec::is_modeline};

/// By name, the lines of each entry, with the comments above it.
pub type Taken = BTreeMap<String, String>;

/// Removes the `wanted` entries of a top-level `section` that is written in block style. A file with nothing left is emptied,
/// and its comments go with the last entry.
pub fn take(text: &mut String, section: &str, wanted: impl Fn(&str) -> bool) -> Taken {
    let (mut kept, mut taken, mut above) = (String::new(), Taken::new(), String::new());
    let (mut heading, mut indent, mut current, mut is_within) = (String::new(), None, None::<String>, false);
    for line in text.split_inclusive('\n') {
        let content = line.trim_start_matches(['\u{FEFF}', ' ']);
        let depth = line.trim_start_matches('\u{FEFF}').len() - content.len();
        if content.trim().is_empty() || content.starts_with('#') && indent.is_none_or(|indent| depth <= indent) {
            above += line;
            continue;
        }
        let (key, rest) = content.split_once(':').unwrap_or_default();
        let key = key.trim_matches(['"', '\'', ' ']);
        if depth == 0 {
            is_within = key == section && (rest.trim().is_empty() || rest.trim_start().starts_with('#'));
            (indent, current) = (None, None);
            heading.clear();
        } else if is_within && *indent.get_or_insert(depth) == depth && !content.starts_with(['}', ']']) {
            current = Some(key.to_owned()).filter(|key| wanted(key));
        }
        let lines = std::mem::take(&mut above) + line;
        match &current {
            Some(name) => *taken.entry(name.clone()).or_default() += &lines,
            // The section's own line stays only if an entry does.
            None if depth == 0 && is_within => {
                kept += &lines[..lines.len() - line.len()];
                let (own, comment) = line.split_at(line.find('#').unwrap_or(line.len()));
                kept += comment;
                heading = if comment.is_empty() { line.to_owned() } else { format!("{}\n", own.trim_end()) };
            }
            None => kept.extend([std::mem::take(&mut heading), lines]),
        }
    }
    kept += &above;
    if let Some(last) = taken.values_mut().next_back() {
        let is_empty = kept
            .lines()
            .all(|line| line.trim().is_empty() || line.trim_start_matches(['\u{FEFF}', ' ']).starts_with(['#', '-']));
        *last = if is_empty { std::mem::take(&mut kept) + last } else { std::mem::take(last) };
        *text = kept;
    }
    taken
}

/// The comments in `lines`. One that ends a line keeps that line's key.
pub fn comments(lines: &str) -> Vec<String> {
    let whole = document(lines).ok();
    let comment = |line: &str| {
        // Only a parser can tell a comment from a `#` within a text.
        let is_comment = |at: &usize| document(&lines.replacen(line, &line[..*at], 1)).ok() == whole;
        let at = line
            .match_indices('#')
            .map(|(at, _)| at)
            .filter(|at| *at == 0 || line[..*at].ends_with([' ', '\t']))
            .find(is_comment)?;
        let key = line[..at].split_once(':').map(|(key, _)| format!(" {}:", key.trim()));
        Some(format!("#{}{}", key.unwrap_or_default(), line[at + 1..].trim_end()))
    };
    lines.lines().filter(|line| !is_modeline(line)).filter_map(comment).collect()
}
