//! Decisions that each fit the API, and together send something other than they say.

use super::{
    Joiner,
    arguments::{Arguments, PAGE_PARAMETERS},
    request::{self, Request},
};
use crate::compile::yaml::Node;

/// A tool's request as it was imported, with its arguments filled in, and with the person's `http` laid over that.
pub struct Stages<'r> {
    pub imported: &'r Request,
    pub filled: &'r Request,
    pub sent: &'r Request,
}

impl<'a> Joiner<'a> {
    pub(super) fn verify_request(&mut self, tool: &Node, arguments: &Arguments<'a>, stages: &Stages<'_>) {
        let Stages { imported, filled, sent } = stages;
        let template = |request: &Request, name: &str| {
            let (place, wire) = imported.place(name);
            request
                .binding
                .get(place)
                .and_then(|it| if wire.is_empty() { Some(it) } else { it.get(wire) })
                .map(Node::to_json)
        };
        for (name, _) in arguments.written.entries_of("fixed") {
            if template(filled, name) != template(sent, name) {
                let message = format!("`{}` takes the place of this value", sent.key);
                self.diagnostics.error("duplicate-key", name.span, message).help("keep one of them");
            }
        }
        let paging = sent.binding.get("paging");
        let is_paging = |wire| PAGE_PARAMETERS.iter().any(|key| paging.is_some_and(|it| it.text_of(key) == Some(wire)));
        let beside = |name: &str| imported.place(name).0 == imported.usual_place();
        for (name, fill) in arguments.all().filter_map(|(name, _)| Some((name, arguments.fills.get(name)?))) {
            if beside(name) && is_paging(imported.place(name).1) {
                self.lost(fill.span, format!("`lists` gives `{name}` its value"), false).help("remove it here");
            }
        }
        self.verify_spread(arguments, imported);
        self.verify_scope(tool, arguments, sent);
    }

    /// In a query, each key of an object becomes a parameter.
    fn verify_spread(&mut self, arguments: &Arguments<'a>, imported: &Request) {
        let in_query = || arguments.all().filter(|(name, _)| imported.place(name).0 == "query");
        let has_style = |name| imported.binding.get("styles").is_some_and(|styles| styles.get(name).is_some());
        let spread = in_query().filter(|(name, field)| self.machine.is_open(field) && !has_style(*name));
        let spread = spread.filter_map(|(name, _)| arguments.entries.iter().find(|it| it.source() == name));
        let paged = arguments.operation.get("page").map(Node::texts).unwrap_or_default();
        let hidden = in_query().find(|(name, _)| !arguments.fills.contains_key(name) && !paged.contains(name));
        if let Some((entry, (hidden, _))) = spread.into_iter().find(|it| !it.has_type()).zip(hidden) {
            let message = format!("`{hidden}` is not listed, but a key of `{}` could set it", entry.name);
            self.lost(entry.span(), message, false).help(format!("list `{hidden}`, or give it a value under `fixed`"));
        }
    }

    /// A preview must show the very record that the request acts on.
    fn verify_scope(&mut self, tool: &Node, arguments: &Arguments<'a>, sent: &Request) {
        let Some(entity) = ["target", "updates"].into_iter().find_map(|key| tool.text_of(key)) else { return };
        let Some(load) = self.loads.get(entity) else { return };
        for (name, place, wire) in request::scope(arguments.operation, load) {
            let value = |http: Option<&Node>| http?.get(place)?.get(&wire).map(Node::to_json);
            let own = value(Some(&sent.binding)).or(arguments.fills.get(name).map(Node::to_json));
            if own != value(self.entities[entity].get("http")) {
                let span = arguments.fills.get(name).map_or(arguments.span(), |fill| fill.span);
                let message = format!("`{name}` may choose another record than the one that `{entity}` loads");
                self.lost(span, message, false)
                    .help("give it the same value under `fixed` in both, or remove the target");
            }
        }
    }
}
