//! YAML as a person writes it: a field on one line where it fits, and quotes only where needed.

use serde_json::Value;

use crate::compile::text::is_hidden;

const WIDTH: usize = 120;

pub fn document(document: &Value) -> String {
    let mut text = String::new();
    for (index, (key, value)) in document.as_object().into_iter().flatten().enumerate() {
        text += if index > 0 { "\n" } else { "" };
        entry(&mut text, &format!("{key}:"), value, 0);
    }
    text
}

/// The lines of one key and its value, for a place that is `indent` spaces in.
pub fn entry_at(key: &str, value: &Value, indent: usize) -> Vec<String> {
    let (mut text, depth) = (String::new(), indent / 2);
    entry(&mut text, &format!("{}:", scalar(key)), value, depth);
    text.lines().map(|line| if line.is_empty() { String::new() } else { " ".repeat(indent % 2) + line }).collect()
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
