//! Joins a person's decisions with what `import` wrote, so that every later stage sees a plain spec.
//!
//! A decision about something that the API lacks is an error at its line. A tool that is still `unreviewed` holds what
//! `import` proposed, so there it is a warning, and the tool follows the API.

mod arguments;
mod clashes;
mod entity;
mod lists;
pub mod machine;
mod narrow;
pub mod request;
mod results;
mod tool;
mod types;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub use self::{lists::TYPE_KEYS, narrow::KEPT_KEYS, tool::INHERITED};
use self::{machine::Machine, types::Types};
use super::{
    diagnostic::{Diagnostic, Diagnostics},
    model::split_call,
    source::{At, Span},
    yaml::Node,
};

/// The section of allow-lists that have a name.
pub const LISTS: &str = "fields";

/// Marks an imported field that seems to hold a secret.
pub const SECRET: &str = "x-secret";

struct Joiner<'a> {
    machine: &'a Machine,
    lists: BTreeMap<&'a str, &'a Node>,
    /// Of the person's files: the server, the headers that upstreams send, and the codes of the top-level errors.
    server: Option<&'a Node>,
    headers: Vec<&'a str>,
    codes: Vec<&'a str>,
    /// As joined. Those that could not be joined are as written.
    entities: HashMap<&'a str, Node>,
    lost_entities: HashMap<&'a str, &'a Node>,
    /// By entity, the operation that loads it.
    loads: HashMap<&'a str, &'a Node>,
    types: Types<'a>,
    /// The entities that `lists: true` makes.
    listed: Vec<(At<String>, Node)>,
    verified: HashSet<(BTreeSet<usize>, BTreeSet<usize>, bool)>,
    is_lenient: bool,
    depth: usize,
    diagnostics: &'a mut Diagnostics,
}

/// The documents as a plain spec. The last of them has the types and entities that the join has made.
pub fn join(mut documents: Vec<Node>, diagnostics: &mut Diagnostics) -> Vec<Node> {
    let machine = Machine::take(&mut documents);
    let span = documents.first().map(|first| first.span).unwrap_or_default();
    let (mut joined, made) = Joiner::new(&machine, &documents, diagnostics).all(&documents, span);
    for document in &mut documents {
        document.remove(LISTS);
        for key in
            ["entities", "tools"].into_iter().filter(|key| !document.entries_of(key).is_empty()).collect::<Vec<_>>()
        {
            document.slot(key).entries_mut().retain_mut(|(name, written)| match is_layered(written) {
                true => joined.remove(&(key, name.value.clone(), name.span)).map(|it| *written = it).is_some(),
                false => true,
            });
        }
    }
    documents.push(made);
    documents
}

pub fn is_layered(written: &Node) -> bool {
    written.get("operation").is_some()
}

/// The entries of one section, in every document.
pub fn section<'a>(documents: &'a [Node], key: &'a str) -> impl Iterator<Item = &'a (At<String>, Node)> {
    documents.iter().flat_map(move |document| document.entries_of(key))
}

type Joined = HashMap<(&'static str, String, Span), Node>;

impl<'a> Joiner<'a> {
    fn new(machine: &'a Machine, documents: &'a [Node], diagnostics: &'a mut Diagnostics) -> Self {
        let mut lists = BTreeMap::new();
        for (name, list) in section(documents, LISTS) {
            lists.insert(name.as_str(), list).into_iter().for_each(|first| diagnostics.duplicate(name, first.span));
        }
        let headers = section(documents, "upstreams").flat_map(|(_, upstream)| upstream.entries_of("headers"));
        let plain = section(documents, "entities").filter(|(_, entity)| !is_layered(entity));
        Self {
            machine,
            lists,
            server: documents.iter().find_map(|document| document.get("server")),
            headers: headers.map(|(name, _)| name.as_str()).collect(),
            codes: section(documents, "errors").map(|(code, _)| code.as_str()).collect(),
            entities: plain.map(|(name, entity)| (name.as_str(), entity.clone())).collect(),
            lost_entities: HashMap::new(),
            loads: HashMap::new(),
            types: if machine.operations.is_empty() { Types::default() } else { Types::beside(documents) },
            listed: Vec::new(),
            verified: HashSet::new(),
            is_lenient: false,
            depth: 0,
            diagnostics,
        }
    }

    fn all(mut self, documents: &'a [Node], span: Span) -> (Joined, Node) {
        let (mut joined, mut made) = (Joined::new(), Node::map(span));
        let layered = |key| section(documents, key).filter(|(_, written)| is_layered(written));
        let mut reviewed = None;
        for (name, written) in layered("entities") {
            let reviewed = reviewed.get_or_insert_with(|| {
                let tools = section(documents, "tools").filter(|(_, tool)| !tool.is_true("unreviewed"));
                tools.flat_map(|(_, tool)| tool.texts()).collect::<HashSet<_>>()
            });
            self.is_lenient = !reviewed.contains(name.as_str());
            let Some(entity) = self.entity(written) else {
                self.lost_entities.insert(name, written);
                continue;
            };
            self.entities.insert(name, entity.clone());
            let load = written.text_of("operation").and_then(|key| self.machine.operation(key));
            self.loads.extend(load.map(|load| (name.as_str(), load)));
            joined.insert(("entities", name.value.clone(), name.span), entity);
        }
        for (name, written) in layered("tools") {
            self.is_lenient = written.is_true("unreviewed");
            joined.extend(self.tool(name, written).map(|tool| (("tools", name.value.clone(), name.span), tool)));
        }
        let is_gone = |tool: &str| {
            layered("tools")
                .any(|(name, _)| **name == tool && !joined.contains_key(&("tools", tool.to_owned(), name.span)))
        };
        let unfound: Vec<_> = joined
            .iter()
            .filter(|(_, it)| it.text_of("find").is_some_and(is_gone))
            .map(|(key, _)| key.clone())
            .collect();
        unfound.iter().for_each(|key| _ = joined.get_mut(key).and_then(|entity| entity.remove("find")));
        *made.slot("types").entries_mut() = self.types.made;
        *made.slot("entities").entries_mut() = self.listed;
        (joined, made)
    }

    /// An unreviewed tool follows an operation of its own `name` to another path.
    fn operation(&mut self, key: &Node, name: Option<&str>, is_decision: bool) -> Option<&'a Node> {
        let (text, operations) = (key.text().unwrap_or_default(), &self.machine.operations);
        if let Some(operation) = self.machine.operation(text) {
            return Some(operation);
        }
        let is_it = |it: &Node| {
            [name, Some(text)]
                .iter()
                .flatten()
                .any(|name| ["name", "id"].iter().any(|key| it.text_of(key) == Some(name)))
        };
        let moved = operations.iter().find(|(_, operation)| is_it(operation));
        let fault = self.lost(key.span, format!("the operation `{text}` is not among those imported"), is_decision);
        match moved {
            Some((now, _)) => fault.help(format!("review `{now}`, and then name it here")),
            None => fault.help("`mcp-codegen import --update` fetches it, if the API has it; otherwise remove this"),
        };
        moved.filter(|(now, _)| split_call(now).0 == split_call(text).0).map(|(_, operation)| operation)
    }

    /// `is_decision` says that `import` would not have written what is lost.
    fn lost(&mut self, span: Span, message: impl AsRef<str>, is_decision: bool) -> &mut Diagnostic {
        match self.is_lenient && !is_decision {
            true => self.diagnostics.warning("api-mismatch", span, message),
            false => self.diagnostics.error("api-mismatch", span, message),
        }
    }
}
