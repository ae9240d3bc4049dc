//! Changes values in a YAML file, and leaves every other line, and every comment, as it was typed.

use mcp_contract::JsonObject;
use serde_json::Value;

use crate::import::{document, writer};

/// `None` if the result would not read as `new`, as when a changed value is shared through an anchor.
pub fn rewritten(text: &str, old: &Value, new: &Value) -> Option<String> {
    let (mark, body) = text.strip_prefix('\u{FEFF}').map_or(("", text), |body| ("\u{FEFF}", body));
    let mut lines = Vec::new();
    mapping(&body.lines().collect::<Vec<_>>(), old.as_object()?, new.as_object()?, &mut lines);
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let rewritten = format!("{mark}{}{end}", lines.join(end));
    // A file of which only comments are left would be refused as empty, and it is not ours to delete.
    match new.as_object()?.is_empty() {
        true if lines.iter().all(|line| line.trim().is_empty() || crate::compile::spec::is_modeline(line)) => {
            Some(String::new())
        }
        true => Some(format!("{rewritten}tools: {{}}{end}")),
        false => Some(rewritten).filter(|text| document(text).is_ok_and(|read| read == *new)),
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#') && line.trim_end() != "---"
}

/// `lines` are those of a mapping that is written with one key to a line.
fn mapping(lines: &[&str], old: &JsonObject, new: &JsonObject, written: &mut Vec<String>) {
    let level = lines.iter().find(|line| is_content(line)).map_or(0, |line| indent(line));
    // A list's dashes may stand as far left as its key.
    let begins =
        |line: &str| is_content(line) && indent(line) <= level && !line.trim_start().starts_with(['-', ']', '}']);
    let copy = |lines: &[&str], written: &mut Vec<String>| written.extend(lines.iter().map(|line| (*line).to_owned()));
    let mut rest = lines;
    while let Some(start) = rest.iter().position(|line| begins(line)) {
        let next = rest[start + 1..].iter().position(|line| begins(line)).map_or(rest.len(), |count| start + 1 + count);
        let is_own = |line: &&str| is_content(line) || indent(line) > level && !line.trim().is_empty();
        let end = rest[..next].iter().rposition(is_own).map_or(start, |last| last.max(start)) + 1;
        copy(&rest[..start], written);
        let (entry, (key, after_key)) = (&rest[start..end], split_key(rest[start]));
        match (old.get(&key), new.get(&key)) {
            (before, after) if before == after => copy(entry, written),
            (Some(Value::Object(before)), Some(Value::Object(after)))
                if !after.is_empty()
                    && !is_content(after_key)
                    && entry.len() > 1
                    && !entry[1].trim_start().starts_with('{') =>
            {
                copy(&entry[..1], written);
                mapping(&entry[1..], before, after, written);
            }
            (_, after) => {
                replace(entry, after.map(|value| writer::entry_at(&key, value, level)).unwrap_or_default(), written)
            }
        }
        rest = &rest[end..];
    }
    for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
        written.extend(writer::entry_at(key, value, level));
    }
    copy(rest, written);
}

/// A line's key, and what follows its colon.
fn split_key(line: &str) -> (String, &str) {
    let colons = line
        .match_indices(':')
        .map(|(at, _)| at)
        .filter(|at| line[at + 1..].chars().next().is_none_or(char::is_whitespace));
    let key = |at: usize| {
        let read = document(&format!("{}: 0", line[..at].trim())).ok()?;
        Some((read.as_object()?.keys().next()?.clone(), &line[at + 1..]))
    };
    colons.take(8).find_map(key).unwrap_or_default()
}

/// The comments of the old lines stay: at the end of the line if that is where the only one was, and else above.
fn replace(old: &[&str], mut new: Vec<String>, written: &mut Vec<String>) {
    let read = |lines: &[&str]| document(&lines.join("\n")).ok();
    let (value, mut comments) = (read(old), Vec::new());
    for (index, line) in old.iter().enumerate() {
        // A `#` begins a comment if the entry means the same without what follows it.
        let is_comment = |at: &usize| {
            line[..*at].chars().next_back().is_none_or(char::is_whitespace)
                && read(&[&old[..index], &[&line[..*at]], &old[index + 1..]].concat()) == value
        };
        comments.extend(line.match_indices('#').map(|(at, _)| at).find(is_comment).map(|at| &line[at..]));
    }
    match (&mut new[..], &comments[..]) {
        ([line], [comment]) if old.len() == 1 => *line += &format!(" {comment}"),
        _ => written.extend(comments.iter().map(|comment| format!("{}{comment}", " ".repeat(indent(old[0]))))),
    }
    written.extend(new);
}
