//! YAML as a person writes it: a field on one line where it fits, and quotes only where needed.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::compile::{layers::LISTS, spec, text::is_hidden};

const WIDTH: usize = 120;

pub fn document(document: &Value) -> String {
    let mut text = String::new();
    for (index, (key, value)) in document.as_object().into_iter().flatten().enumerate() {
        text += if index > 0 { "\n" } else { "" };
        entry(&mut text, &format!("{key}:"), value, 0);
    }
    text
}

/// The comments above each entry, by its section and name, as `tools.get_order`. Those under `""` begin the file.
pub type Comments = BTreeMap<String, Vec<String>>;

/// A file of a person's. `path` is from the server's folder.
pub fn file(path: &str, text: &str) -> String {
    spec::with_modeline(&format!("/{path}"), text)
}

/// As `file`, for tools and entities that name an operation, and for named allow-lists.
pub fn decisions(path: &str, document: &Value, comments: &Comments) -> String {
    let above = |key: &str, indent: &str| {
        comments.get(key).into_iter().flatten().map(|line| format!("{indent}{line}\n")).collect::<String>()
    };
    let section = |(section, entries): (&String, &Value)| {
        let one = |(name, value): (&String, &Value)| {
            let mut text = above(&format!("{section}.{name}"), "  ");
            let Value::Object(keys) = value else { return text + &allow_list(&format!("  {}:", scalar(name)), value) };
            text += &format!("  {}:\n", scalar(name));
            for (key, value) in keys {
                match key.as_str() {
                    "input" | "show" | "id" => text += &allow_list(&format!("    {key}:"), value),
                    _ => entry(&mut text, &format!("{}:", scalar(key)), value, 2),
                }
            }
            text
        };
        let entries: Vec<_> = entries.as_object().into_iter().flatten().map(one).collect();
        format!("{section}:\n{}", entries.join(if section == LISTS { "" } else { "\n" }))
    };
    file(
        path,
        &(above("", "") + &document.as_object().into_iter().flatten().map(section).collect::<Vec<_>>().join("\n")),
    )
}

/// On as few lines as it takes.
fn allow_list(lead: &str, list: &Value) -> String {
    let indent = " ".repeat(lead.len() - lead.trim_start().len() + 2);
    let (mut text, mut width) = (lead.to_owned(), lead.len());
    for word in words(list) {
        if width + 1 + word.chars().count() > WIDTH && text != lead {
            (text, width) = (format!("{text}\n{}", &indent[1..]), indent.len() - 1);
        }
        (text, width) = (format!("{text} {word}"), width + 1 + word.chars().count());
    }
    text + "\n"
}

/// The parts between which a line of an allow-list may end.
fn words(list: &Value) -> Vec<String> {
    let Some(items) = list.as_array().filter(|items| !items.is_empty()) else { return vec![flow(list)] };
    let mut all = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let pair = item.as_object().and_then(|pair| pair.iter().next());
        let mut own = words(pair.map_or(item, |(_, value)| value));
        let name = pair.map(|(name, _)| format!("{}: ", scalar(name))).unwrap_or_default();
        own[0] = format!("{}{name}{}", if index == 0 { "[" } else { "" }, own[0]);
        own.last_mut().into_iter().for_each(|last| last.push(if index + 1 == items.len() { ']' } else { ',' }));
        all.append(&mut own);
    }
    all
}

/// `lead` is a key with its colon, or a dash.
fn entry(text: &mut String, lead: &str, value: &Value, depth: usize) {
    let indent = "  ".repeat(depth);
    let inline = match value {
        Value::String(string) if is_plain(string, &[]) => string.clone(),
        Value::String(string) if is_block(string) => {
            let lines = string
                .lines()
                .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("\n{indent}  {line}") });
            format!("|-{}", lines.collect::<String>())
        }
        _ => flow(value),
    };
    let fits = indent.len() + lead.len() + inline.chars().count() < WIDTH && !inline.contains("\\n");
    let holds_fields =
        depth < 2 || ["input:", "output:", "properties:"].contains(&lead) || inline.contains("properties: {");
    match value {
        Value::Object(fields) if !fields.is_empty() && (!fits || holds_fields) => {
            *text += &format!("{indent}{lead}\n");
            fields.iter().for_each(|(key, value)| entry(text, &format!("{}:", scalar(key)), value, depth + 1));
        }
        Value::Array(items) if !items.is_empty() && (!fits || holds_fields) => {
            *text += &format!("{indent}{lead}\n");
            for item in items {
                let mut block = String::new();
                entry(&mut block, "-", item, depth + 1);
                // A mapping begins on the line of its dash.
                *text += &if item.is_object() { block.replacen(&format!("-\n{indent}    "), "- ", 1) } else { block };
            }
        }
        _ => *text += &format!("{indent}{lead} {inline}\n"),
    }
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(string) => scalar(string),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// Text that is safe as a key and inside `{…}` or `[…]`.
fn scalar(string: &str) -> String {
    if is_plain(string, &[',', '[', ']', '{', '}', ':', '?']) {
        return string.to_owned();
    }
    let escape = |character: char| match character {
        '"' | '\\' | '\n' | '\t' | '\r' => character.escape_default().to_string(),
        _ if needs_escape(character) => format!("\\U{:08X}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("\"{}\"", string.chars().map(escape).collect::<String>())
}

fn is_plain(string: &str, signs: &[char]) -> bool {
    // Some are values only in YAML 1.1, which other tools still read.
    const VALUES: &[&str] = &["true", "false", "null", "yes", "no", "on", "off", "y", "n", "inf", "infinity", "nan"];
    string.starts_with(char::is_alphabetic)
        && !VALUES.contains(&string.to_lowercase().as_str())
        && !string.ends_with(|last: char| last.is_whitespace() || last == ':')
        && !string.contains(|character| needs_escape(character) || signs.contains(&character))
        && !string.contains(": ")
        && !string.contains(" #")
}

fn is_block(string: &str) -> bool {
    string.contains('\n')
        && string.trim() == string
        && !string.contains(|character| character != '\n' && needs_escape(character))
        && string.lines().all(|line| line.trim_end() == line)
}

fn needs_escape(character: char) -> bool {
    is_hidden(character) || matches!(character, '\u{FFFE}' | '\u{FFFF}')
}
