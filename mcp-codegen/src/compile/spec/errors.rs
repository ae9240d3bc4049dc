//! The keys of errors, and of the calls that they suggest.

use serde_json::Value;

use super::{
    Field, Map, Name, Prose,
    read::{Read, all, entries, mismatch},
    record::record,
};
use crate::compile::{
    diagnostic::Diagnostics,
    source::At,
    yaml::{Node, Yaml},
};

record! {
    pub struct Error {
        /// Values that the handler supplies, for placeholders and `details`.
        pub fields: Map<At<Field>>,
        /// The cause, in a sentence. `{field}` is a placeholder.
        pub message: Prose,
        /// The remedy.
        pub hint: Option<Prose>,
        /// The call to make instead.
        pub next: Option<Next>,
        /// Whether the identical call may succeed later.
        pub retry: bool,
    }

    pub struct Next or "tool" {
        /// The tool to call.
        pub tool: Name,
        /// Its arguments. A placeholder that is the whole string keeps its type.
        pub arguments: Map<At<Value>>,
        /// When to make the call.
        pub hint: Option<Prose>,
    }
}

/// A tool's error codes, each with its definition unless that is at the top level.
#[derive(Clone)]
pub struct Errors(pub Vec<(Name, Option<Error>)>);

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
