//! Names for the types that a join makes. None takes the place of a person's own.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::narrow::Side;
use crate::compile::{
    names,
    source::{At, Span},
    yaml::Node,
};

/// An imported type, what an allow-list says of it, and how it is used.
pub type Key<'a> = (&'a str, Option<BTreeSet<String>>, Side, bool);

#[derive(Default)]
pub struct Types<'a> {
    /// By name in Rust. A name with a type can be shared by an equal type.
    taken: HashMap<String, Option<(String, Value)>>,
    /// A type has no name while it is being made, unless it holds itself.
    names: HashMap<Key<'a>, Option<String>>,
    pub made: Vec<(At<String>, Node)>,
}

impl<'a> Types<'a> {
    pub fn beside(documents: &[Node]) -> Self {
        let section = |key| documents.iter().flat_map(move |document| document.entries_of(key));
        let own = section("types").map(|(name, ty)| (names::declared(name), Some((name.value.clone(), ty.to_json()))));
        let others = ["entities", "forms"].into_iter().flat_map(section).map(|(name, _)| names::declared(name));
        let of_tools = ["tools", "resources", "prompts"].into_iter().flat_map(section).flat_map(|(name, tool)| {
            let stem = names::pascal(tool.text_of("rust_name").unwrap_or(name));
            ["", "Output", "Preview", "Error"].map(|suffix| format!("{stem}{suffix}"))
        });
        Self { taken: own.chain(others.chain(of_tools).map(|name| (name, None))).collect(), ..Self::default() }
    }

    /// The name of a type that is made or being made. Otherwise the caller is to make it, and then to call `finish`.
    pub fn begin(&mut self, key: &Key<'a>) -> Option<String> {
        let name = match self.names.get(key) {
            Some(Some(name)) => return Some(name.clone()),
            Some(None) => Some(self.fresh(key.0)),
            None => None,
        };
        self.names.insert(key.clone(), name.clone());
        name
    }

    pub fn finish(&mut self, key: Key<'a>, ty: Node) -> String {
        let (reserved, content) = (self.names[&key].clone(), ty.to_json());
        let fits = |name: &str| {
            let holder = self.taken.get(&names::declared(name));
            holder.is_none_or(|it| it.as_ref().is_some_and(|(other, ty)| other == name && *ty == content))
        };
        let name = reserved.clone().unwrap_or_else(|| names::unique(key.0, fits));
        if self.taken.insert(names::declared(&name), Some((name.clone(), content))).is_none() || reserved.is_some() {
            self.made.push((ty.span.on(name.clone()), ty));
        }
        self.names.insert(key, Some(name.clone()));
        name
    }

    pub fn fresh(&mut self, wish: &str) -> String {
        let name = names::unique(wish, |name| !self.taken.contains_key(&names::declared(name)));
        self.taken.insert(names::declared(&name), None);
        name
    }

    /// For the records of a tool's list.
    pub fn of_records(&mut self, tool: &str, span: Span) -> At<String> {
        let stem: String = names::pascal(tool).chars().take(52).collect();
        span.on(self.fresh(&format!("{stem}Record")))
    }
}
