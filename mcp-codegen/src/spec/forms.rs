//! Values that can be written in more than one form.

use std::time::Duration;

use serde_json::Value;

use super::{
    Error, Field, Map, Name,
    read::{Read, all, entries, mismatch},
};
use crate::{
    diagnostic::Diagnostics,
    source::At,
    yaml::{Node, Scalar, Yaml},
};

const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 24 * 3600);

/// An `input`, `output` or `preview`.
#[derive(Clone)]
pub enum Fields {
    Named(Name),
    Listed(Map<At<Field>>),
}

/// A tool's error codes, each with its definition unless that is at the top level.
#[derive(Clone)]
pub struct Errors(pub Vec<(Name, Option<Error>)>);

/// `additionalProperties`
#[derive(Clone)]
pub enum Rest {
    Closed,
    Any,
    Typed(Box<Field>),
}

/// One value of an `enum`.
#[derive(Clone)]
pub struct Choice {
    pub text: String,
    /// The number or boolean that it is, if JSON would spell it the same way.
    pub plain: Option<Value>,
}

#[derive(Clone)]
pub struct Timeout(pub Duration);

/// How long a person is waited for.
#[derive(Clone)]
pub struct Wait(pub Duration);

impl Read for Fields {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match &node.value {
            Yaml::Scalar { .. } if !node.is_null() => Name::read(node, diagnostics).map(Self::Named),
            Yaml::Map(entries) if is_json_schema(entries) => {
                let help = "list the fields directly, as in `city: {type: string}`";
                diagnostics.error("wrong-type", node.span, "expected fields, found a JSON Schema").help(help);
                None
            }
            _ => Map::read(node, diagnostics).map(Self::Listed),
        }
    }
}

fn is_json_schema(entries: &[(Name, Node)]) -> bool {
    let is_object = |node: &Node| matches!(&node.value, Yaml::Scalar { text, .. } if text == "object");
    entries.iter().any(|(key, value)| **key == "type" && is_object(value))
}

impl Read for Errors {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        let listed = match &node.value {
            Yaml::List(items) => all(items.iter().map(|item| match item.value {
                Yaml::Map(_) => Self::read(item, diagnostics).map(|errors| errors.0),
                _ => Name::read(item, diagnostics).map(|code| vec![(code, None)]),
            }))?
            .concat(),
            Yaml::Scalar { .. } if !node.is_null() => return mismatch(node, "a list", diagnostics),
            _ => all(entries(node, diagnostics)?.iter().map(|(code, definition)| match definition.is_null() {
                true => Some((code.clone(), None)),
                false => Error::read(definition, diagnostics).map(|error| (code.clone(), Some(error))),
            }))?,
        };
        super::check_unique(listed.iter().map(|(code, _)| code), diagnostics);
        Some(Self(listed))
    }

    fn absent() -> Option<Self> {
        Some(Self(Vec::new()))
    }
}

impl Read for Rest {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match node.value {
            Yaml::Scalar { value: Scalar::Boolean(false), .. } => Some(Self::Closed),
            Yaml::Scalar { value: Scalar::Boolean(true), .. } => Some(Self::Any),
            _ => Box::read(node, diagnostics).map(Self::Typed),
        }
    }
}

impl Read for Choice {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        if node.is_null() {
            let help = "write `nullable: true` beside `enum`, or quote it if the word is meant";
            diagnostics.error("wrong-type", node.span, "null is not a value of an enum").help(help);
            return None;
        }
        let (text, value) = (String::read(node, diagnostics)?, Value::read(node, diagnostics)?);
        let spelling = value.to_string();
        Some(Self { plain: (!value.is_string() && spelling == text).then_some(value), text })
    }
}

impl Read for Wait {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        let span = String::read(node, diagnostics)?.parse::<jiff::Span>().ok();
        let wait =
            span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok());
        let wait = wait.filter(|wait| (Duration::from_secs(60)..=LONGEST_WAIT).contains(wait));
        wait.map(Self).or_else(|| mismatch(node, "a time from `1m` to `30d`, such as `2h`", diagnostics))
    }
}

impl Read for Timeout {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        let text = String::read(node, diagnostics)?;
        let seconds = text.parse().ok().or_else(|| Some(text.parse::<jiff::SignedDuration>().ok()?.as_secs_f64()));
        let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let timeout = timeout.filter(|timeout| (Duration::from_millis(1)..=LONGEST_TIMEOUT).contains(timeout));
        timeout.map(Self).or_else(|| mismatch(node, "a time from `1ms` to `24h`, such as `30s`", diagnostics))
    }
}
