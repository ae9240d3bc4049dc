//! Reads a YAML tree into typed records, and goes on after a fault so that one run finds them all.

use serde_json::{Number, Value};

use crate::compile::{
    diagnostic::Diagnostics,
    source::At,
    yaml::{Node, Scalar, Yaml},
};

pub type Name = At<String>;

/// With the deepest type around it, a literal still fits the 128 levels that JSON parsers take.
const MAX_LITERAL_DEPTH: usize = 16;

pub trait Read: Sized {
    /// `None` once a fault has been reported.
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self>;

    /// The value of a key that is left out, if it may be.
    fn absent() -> Option<Self> {
        None
    }
}

/// A mapping from names of the user's choosing, in the order written.
#[derive(Clone)]
pub struct Map<T>(pub Vec<(At<String>, T)>);

/// Text for a person or a model to read.
#[derive(Clone)]
pub struct Prose(pub At<String>);

pub fn mismatch<T>(node: &Node, expected: &str, diagnostics: &mut Diagnostics) -> Option<T> {
    let diagnostic =
        diagnostics.error("wrong-type", node.span, format!("expected {expected}, found {}", node.describe()));
    match (&node.value, expected) {
        (Yaml::Map(_) | Yaml::List(_), "text") => {
            diagnostic.help("quote text that holds `: `, or begins with `{` or `[`")
        }
        (Yaml::Scalar { value: Scalar::Null, .. }, _) => diagnostic.help("give it a value, or remove it"),
        (Yaml::Scalar { value: Scalar::Text, text }, _) if is_quoted(text, expected) => {
            diagnostic.help("remove the quotes")
        }
        (Yaml::Scalar { .. }, "a list") => diagnostic.help("write a list as `[one, two]`"),
        (Yaml::Scalar { .. }, "a mapping") => diagnostic.help("write `key: value`, with a space after the colon"),
        _ => diagnostic,
    };
    None
}

/// Whether `text` would be what is expected, had it no quotes.
fn is_quoted(text: &str, expected: &str) -> bool {
    match serde_json::from_str(text) {
        Ok(Value::Number(_)) => expected.contains("number"),
        Ok(Value::Bool(_)) => expected.contains("`true`"),
        _ => false,
    }
}

/// Reads every item before it gives up.
pub fn all<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

impl<T: Read> Read for At<T> {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        T::read(node, diagnostics).map(|value| node.span.on(value))
    }
}

impl<T: Read> Read for Option<T> {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        T::read(node, diagnostics).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Read> Read for Box<T> {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        T::read(node, diagnostics).map(Box::new)
    }
}

impl<T: Read> Read for Vec<T> {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match &node.value {
            Yaml::List(items) => all(items.iter().map(|item| T::read(item, diagnostics))),
            other if other.is_null() => Self::absent(),
            _ => mismatch(node, "a list", diagnostics),
        }
    }

    fn absent() -> Option<Self> {
        Some(Vec::new())
    }
}

impl<T: Read> Read for Map<T> {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        let entries = entries(node, diagnostics)?.iter();
        all(entries.map(|(name, value)| Some((name.clone(), T::read(value, diagnostics)?)))).map(Map)
    }

    fn absent() -> Option<Self> {
        Some(Map(Vec::new()))
    }
}

impl<T> Map<T> {
    pub fn names(&self) -> impl Iterator<Item = &At<String>> {
        self.0.iter().map(|(name, _)| name)
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|(key, _)| **key == name).map(|(_, value)| value)
    }
}

impl Read for String {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match &node.value {
            Yaml::Scalar { value, text } if *value != Scalar::Null => Some(text.clone()),
            _ => mismatch(node, "text", diagnostics),
        }
    }
}

impl Read for Prose {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        String::read(node, diagnostics).map(|text| Prose(node.span.on(text.trim_end_matches('\n').to_owned())))
    }
}

impl Read for bool {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match node.value {
            Yaml::Scalar { value: Scalar::Boolean(value), .. } => Some(value),
            _ => mismatch(node, "`true` or `false`", diagnostics),
        }
    }

    fn absent() -> Option<Self> {
        Some(false)
    }
}

impl Read for Number {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match &node.value {
            Yaml::Scalar { value: Scalar::Number(number), .. } => Some(number.clone()),
            _ => mismatch(node, "a number", diagnostics),
        }
    }
}

impl Read for u32 {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        let count = match &node.value {
            Yaml::Scalar { value: Scalar::Number(number), .. } => {
                number.as_u64().and_then(|count| count.try_into().ok())
            }
            _ => None,
        };
        count.or_else(|| mismatch(node, &format!("a whole number from 0 to {}", u32::MAX), diagnostics))
    }
}

impl Read for Value {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        let value = literal(node, MAX_LITERAL_DEPTH);
        if value.is_none() {
            diagnostics.error("too-large", node.span, format!("a value nests at most {MAX_LITERAL_DEPTH} deep"));
        }
        value
    }
}

fn literal(node: &Node, room: usize) -> Option<Value> {
    let inner = |node| literal(node, room.checked_sub(1)?);
    match &node.value {
        Yaml::Scalar { value: Scalar::Null, .. } => Some(Value::Null),
        Yaml::Scalar { value: Scalar::Boolean(value), .. } => Some((*value).into()),
        Yaml::Scalar { value: Scalar::Number(number), .. } => Some(number.clone().into()),
        Yaml::Scalar { text, .. } => Some(text.as_str().into()),
        Yaml::List(items) => items.iter().map(inner).collect(),
        Yaml::Map(entries) => entries.iter().map(|(key, value)| Some((key.value.clone(), inner(value)?))).collect(),
    }
}

pub fn entries<'a>(node: &'a Node, diagnostics: &mut Diagnostics) -> Option<&'a [(At<String>, Node)]> {
    match &node.value {
        Yaml::Map(entries) => Some(entries),
        other if other.is_null() => Some(&[]),
        _ => mismatch(node, "a mapping", diagnostics),
    }
}
