//! How OpenAPI writes a value into a path, a query, a header or a form. A value that could be read as more than one is
//! refused, with the reason.

use mcp_contract::{Serialization, Slashes, Style};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::{base::numbers, upstream::values::as_text};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub type Written<T> = Result<T, &'static str>;

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The names and values of a query, a form or cookies. `escape` is applied to all but the signs between the parts.
pub fn pairs(name: &str, value: &Value, style: Style, escape: fn(&str) -> String) -> Written<Vec<(String, String)>> {
    let kind = style.style.unwrap_or(Serialization::Form);
    let pair = |name: &str, value: &Value| (escape(name), escape(&as_text(value)));
    let delimiter = delimiter(style);
    Ok(match (kind, value, style.explode.unwrap_or(kind == Serialization::Form)) {
        (Serialization::Json, ..) => vec![(escape(name), escape(&numbers::write(value)))],
        (Serialization::DeepObject, ..) => nested(name, value)?.iter().map(|(name, value)| pair(name, value)).collect(),
        (_, Value::Array(items), true) => items.iter().map(|item| pair(name, item)).collect(),
        (_, Value::Object(fields), true) => {
            let items = |field: &Value| field.as_array().cloned().unwrap_or_else(|| vec![field.clone()]);
            fields
                .iter()
                .flat_map(|(name, field)| items(field).into_iter().map(move |item| pair(name, &item)))
                .collect()
        }
        (_, Value::Array(_) | Value::Object(_), false) => {
            let parts: Vec<_> = parts(value, None, delimiter)?.iter().map(|part| escape(part)).collect();
            vec![(escape(name), parts.join(&if delimiter == "," { ",".to_owned() } else { escape(delimiter) }))]
        }
        _ => vec![pair(name, value)],
    })
}

/// Whether `style` would write nothing at all for some of `value`, which the API would take for no argument. An empty value
/// is no way out, since it tells some APIs to clear a field and others to match all.
pub fn vanishes(value: &Value, style: Style) -> bool {
    match value {
        _ if style.style == Some(Serialization::Json) => false,
        Value::Array(items) => items.is_empty() || items.iter().any(|item| vanishes(item, style)),
        Value::Object(fields) => fields.is_empty() || fields.values().any(|field| vanishes(field, style)),
        _ => false,
    }
}

fn delimiter(style: Style) -> &'static str {
    match style.style {
        Some(Serialization::SpaceDelimited) => " ",
        Some(Serialization::PipeDelimited) => "|",
        Some(Serialization::TabDelimited) => "\t",
        _ => ",",
    }
}

/// As `card[owner][name]` and `items[0]`, to any depth.
fn nested<'a>(name: &str, value: &'a Value) -> Written<Vec<(String, &'a Value)>> {
    let steps: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => return Ok(vec![(name.to_owned(), value)]),
    };
    let mut pairs = Vec::new();
    for (step, inner) in steps {
        if step.is_empty() || step.contains(['[', ']']) {
            return Err("a key here cannot be empty, or hold a square bracket");
        }
        pairs.extend(nested(&format!("{name}[{step}]"), inner)?);
    }
    Ok(pairs)
}

/// The items of a list, or the keys and values of an object, which `equals` joins if it is given.
fn parts(value: &Value, equals: Option<&str>, delimiter: &str) -> Written<Vec<String>> {
    let parts: Vec<_> = match (value, equals) {
        (Value::Array(items), _) => items.iter().map(as_text).collect(),
        (Value::Object(fields), None) => fields.iter().flat_map(|(key, field)| [key.clone(), as_text(field)]).collect(),
        (Value::Object(fields), Some(sign)) => {
            fields.iter().map(|(key, it)| format!("{key}{sign}{}", as_text(it))).collect()
        }
        _ => return Ok(vec![as_text(value)]),
    };
    match parts.iter().any(|part| part.contains(delimiter)) {
        true => Err("an item holds the sign that this API puts between items"),
        false => Ok(parts),
    }
}

pub fn header(value: &Value, style: Style) -> Written<String> {
    let text = match style.style {
        Some(Serialization::Json) => numbers::write(value),
        _ => parts(value, style.explode.unwrap_or_default().then_some("="), delimiter(style))?.join(delimiter(style)),
    };
    if text.contains(char::is_control) {
        Err("a header cannot hold a line break or another control character")
    } else if !text.is_ascii() {
        Err("it is sent as a header, so it can hold only ASCII")
    } else {
        Ok(text)
    }
}

/// Many servers decode a path before they route it, so even an escaped slash would begin another segment.
pub fn path(name: &str, value: &Value, style: Style) -> Written<String> {
    let explodes = style.explode.unwrap_or_default();
    let (lead, delimiter) = match (style.style, explodes, value) {
        (Some(Serialization::Label), ..) => (".".to_owned(), if explodes { "." } else { "," }),
        (Some(Serialization::Matrix), true, Value::Object(_)) => (";".to_owned(), ";"),
        (Some(Serialization::Matrix), ..) => (format!(";{}=", encode(name)), if explodes { ";" } else { "," }),
        _ => (String::new(), delimiter(style)),
    };
    let parts = match style.style {
        Some(Serialization::Json) => vec![numbers::write(value)],
        _ => parts(value, explodes.then_some("="), delimiter)?,
    };
    if style.slashes == Slashes::Refused && parts.iter().any(|part| part.contains(['/', '\\'])) {
        return Err("it is one segment of a path, so it cannot hold a slash");
    }
    let mut segments = parts.iter().flat_map(|part| part.split(['/', '\\']));
    if parts.is_empty() || segments.any(|segment| matches!(segment.trim(), "" | "." | "..")) {
        return Err("it is a part of a path, so it cannot be empty, `.` or `..`");
    }
    let escape = |part: &String| match part.split_once('=').filter(|_| explodes && value.is_object()) {
        Some((key, value)) => format!("{}={}", encode(key), encode(value)),
        None if style.slashes == Slashes::Kept => part.split('/').map(encode).collect::<Vec<_>>().join("/"),
        None => encode(part),
    };
    let between = match delimiter {
        ";" => lead.clone(),
        "," => delimiter.to_owned(),
        _ => encode(delimiter),
    };
    Ok(format!("{lead}{}", parts.iter().map(escape).collect::<Vec<_>>().join(&between)))
}

pub fn joined(pairs: &[(String, String)], between: &str) -> String {
    pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(between)
}
