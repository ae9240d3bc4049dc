//! What becomes of each argument of an operation: a caller gives it, the spec fixes it, a handle fills it, or it is hidden.

use serde_json::json;

use super::{
    Joiner,
    lists::Entry,
    machine::{Found, fields, is_required},
    narrow::Side,
    request::{Fills, Request},
};
use crate::compile::{model::are_alike, names, source::Span, yaml::Node};

/// The keys of `paging` that name a parameter.
pub const PAGE_PARAMETERS: [&str; 4] = ["cursor", "page", "offset", "size"];

pub struct Arguments<'a> {
    pub operation: &'a Node,
    pub written: &'a Node,
    pub entries: Vec<Entry<'a>>,
    pub fills: Fills<'a>,
}

impl<'a> Arguments<'a> {
    pub fn all(&self) -> impl Iterator<Item = (&'a str, &'a Node)> + use<'a> {
        self.operation.get("input").into_iter().flat_map(fields)
    }

    pub fn get(&self, name: &str) -> Option<(&'a str, &'a Node)> {
        self.all().find(|(other, _)| *other == name)
    }

    /// An imported request has a default only for what the API wants sent in any case.
    pub fn preset(&self, name: &str) -> Option<Node> {
        let default = self.get(name)?.1.get("default").filter(|_| self.operation.get("http").is_some())?;
        let text = default.text().filter(|text| text.contains(['{', '}']));
        Some(text.map_or(default.clone(), |it| Node::word(default.span, it.replace('{', "{{").replace('}', "}}"))))
    }

    /// Where a name that is missing belongs.
    pub fn span(&self) -> Span {
        self.written.get("input").or(self.written.get("operation")).map_or(self.written.span, |it| it.span)
    }
}

impl<'a> Joiner<'a> {
    /// Reads `input` and `fixed`.
    pub(super) fn arguments(&mut self, operation: &'a Node, written: &'a Node) -> Arguments<'a> {
        let lists = Vec::from_iter(written.get("input").and_then(|list| self.resolved(list)));
        let mut arguments = Arguments { operation, written, entries: self.entries(&lists), fills: Fills::new() };
        let given = arguments
            .entries
            .iter()
            .map(|it| (it.span().on(it.source().to_owned()), Node::word(it.name.span, format!("{{{}}}", it.name))));
        let given: Vec<_> = given.filter(|(name, _)| arguments.get(name).is_some()).collect();
        if let Some(fixed) = written.get("fixed").filter(|it| it.text().is_some() || !it.items().is_empty()) {
            let message = format!("expected a mapping, found {}", fixed.describe());
            self.diagnostics.error("wrong-type", fixed.span, message).help("write `fixed: {NAME: VALUE}`");
        }
        for (name, fill) in given.iter().chain(written.entries_of("fixed")) {
            let Some((argument, _)) = arguments.get(name) else {
                let message = format!("the API has no argument `{name}` here");
                self.lost(name.span, message, true).suggest(name, arguments.all().map(|(name, _)| name));
                continue;
            };
            if let Some(first) = arguments.fills.insert(argument, fill.clone()) {
                self.diagnostics.duplicate(name, first.span);
            }
        }
        arguments
    }

    /// Fills the parameters of the path from the argument `handle`, where the entity's own request has its id.
    pub(super) fn fill_from(&self, arguments: &mut Arguments<'a>, request: &Request, handle: &str, entity: &Node) {
        let Some(entity) = entity.text().and_then(|name| self.entities.get(name)) else { return };
        let (id, http) = (entity.entries_of("id"), entity.get("http"));
        let load = http.and_then(|http| http.text().or(http.text_of("load"))).unwrap_or_default();
        let is_part = |part: &str| id.iter().any(|(name, _)| **name == part) || id.is_empty() && part == "id";
        for (argument, part) in request.parts(load).into_iter().filter(|(_, part)| is_part(part)) {
            let fill = if id.len() > 1 { format!("{{{handle}.{part}}}") } else { format!("{{{handle}}}") };
            let (span, argument) = (arguments.span(), arguments.get(argument));
            argument
                .into_iter()
                .for_each(|(name, _)| _ = arguments.fills.entry(name).or_insert(Node::word(span, &fill)));
        }
    }

    /// The required arguments that nothing fills. `paging` is the binding's.
    pub(super) fn unfilled(
        &self,
        arguments: &Arguments<'a>,
        request: Option<&Request>,
        paging: Option<&Node>,
    ) -> Vec<&'a str> {
        let place = |name| request.map(|request| request.place(name));
        let has_body = arguments.fills.keys().any(|name| place(name).is_some_and(|(place, _)| place == "body"));
        let together = request.and_then(|it| it.binding.get("body_requires")).filter(|_| has_body);
        let is_supplied = |(place, wire): (&str, &str)| {
            let own = request.and_then(|it| arguments.written.get(it.key)).map_or(&[][..], |it| it.entries_of(place));
            own.iter().any(|(name, value)| are_alike(name, wire) && !value.is_null())
                || place == "headers" && self.headers.iter().any(|name| are_alike(name, wire))
                || PAGE_PARAMETERS.iter().any(|key| paging.is_some_and(|it| it.text_of(key) == Some(wire)))
        };
        let is_needed = |name, field| {
            is_required(field)
                || arguments.preset(name).is_some()
                || together.is_some_and(|it| it.texts().contains(&name))
        };
        let needed = arguments.all().filter(|(name, field)| is_needed(*name, field)).map(|(name, _)| name);
        needed.filter(|name| !arguments.fills.contains_key(name) && !place(name).is_some_and(is_supplied)).collect()
    }

    /// The tool's `input`. An argument that the API does not have needs a type, and a place in `request`.
    pub(super) fn input(&mut self, arguments: &Arguments<'a>, request: Option<&Request>) -> Node {
        let mut input = Node::map(arguments.span());
        for entry in &arguments.entries {
            let is_placed = request.is_none_or(|request| request.names(&entry.name));
            let field = match arguments.get(entry.source()) {
                Some((_, field)) => {
                    let found = Found { field, is_uncertain: false };
                    if let Some(objects) = self.own_fields(entry, &[found]) {
                        self.verify(&entry.lists, objects, "argument");
                    }
                    self.field(entry, found, Side::Input)
                }
                None if entry.from.is_none() && entry.has_type() && is_placed => {
                    let noun = entry
                        .key("handle")
                        .and_then(Node::text)
                        .map(|entity| names::singular(entity).replace('_', " "));
                    let about = noun.map_or(json!({}), |noun| json!({"description": format!("Which {noun}.")}));
                    Some(self.decided(Node::of(entry.name.span, &about), entry, false))
                }
                None => {
                    self.unknown("argument", entry, arguments.all().map(|(name, _)| name).collect());
                    None
                }
            };
            input.entries_mut().extend(field.map(|field| (entry.name.clone(), field)));
        }
        input
    }
}
