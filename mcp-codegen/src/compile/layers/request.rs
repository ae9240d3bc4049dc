//! An imported binding, once a person has renamed, fixed or hidden its arguments.

use std::collections::HashMap;

use mcp_contract::template::{self, Piece};

use super::machine::fields;
use crate::compile::{
    model::{split_call, takes_body},
    source::Span,
    yaml::Node,
};

/// The keys of a binding that map an API's names to templates.
pub const PLACES: [&str; 6] = ["query", "headers", "cookies", "body", "files", "arguments"];

/// Parameters that only shape a response.
const OF_FORM: [&str; 8] = ["fields", "expand", "include", "embed", "pretty", "format", "$select", "$expand"];

/// By the imported name of an argument, the template that takes its place. One that is not here is not sent.
pub type Fills<'a> = HashMap<&'a str, Node>;

/// The `http` or the `forward` of an operation or a tool.
pub struct Request {
    pub key: &'static str,
    pub binding: Node,
}

/// Where an argument goes: `call`, or one of the [`PLACES`], and under which name. A whole body has no name.
pub type Place<'a> = (&'static str, &'a str);

impl Request {
    pub fn of(operation: &Node) -> Option<Self> {
        let request = |(key, short)| Some(Self { key, binding: operation.get(key)?.spelt_out(short) });
        [("http", "call"), ("forward", "tool")].into_iter().find_map(request)
    }

    pub fn short_key(&self) -> &'static str {
        if self.key == "http" { "call" } else { "tool" }
    }

    pub fn call(&self) -> (&str, &str) {
        split_call(self.binding.text_of("call").unwrap_or_default())
    }

    /// Where the arguments go that no template names.
    pub fn usual_place(&self) -> &'static str {
        let has_body = ["body", "body_type"].iter().any(|key| self.binding.get(key).is_some());
        match self.key {
            "forward" => "arguments",
            _ if has_body || takes_body(self.call().0) => "body",
            _ => "query",
        }
    }

    pub fn place<'a>(&'a self, argument: &'a str) -> Place<'a> {
        self.named_place(argument).unwrap_or((self.usual_place(), argument))
    }

    fn named_place(&self, argument: &str) -> Option<Place<'_>> {
        let in_place = |place: &'static str| {
            let named = self.binding.entries_of(place).iter().find(|(_, template)| names(template, argument));
            let whole = self.binding.get(place).filter(|it| it.text().is_some() && names(it, argument)).map(|_| "");
            Some((place, named.map(|(wire, _)| wire.as_str()).or(whole)?))
        };
        ["call"].into_iter().chain(PLACES).find_map(in_place)
    }

    pub fn names(&self, argument: &str) -> bool {
        self.named_place(argument).is_some()
    }

    /// `input` is the operation's. Faults in the request are told at `span`.
    pub fn filled(&self, input: Option<&Node>, fills: &Fills<'_>, span: Span) -> Self {
        let (mut binding, usual) = (self.binding.clone(), self.usual_place());
        let others: Vec<_> = input.into_iter().flat_map(fields).map(|it| it.0).filter(|it| !self.names(it)).collect();
        for name in others.iter().filter(|name| fills.contains_key(**name)) {
            let is_named_elsewhere = fills.iter().any(|(other, fill)| other != name && names(fill, name));
            if sole(&fills[name]) != Some(name) || is_named_elsewhere {
                binding.slot(usual).set(name, Node::word(span, format!("{{{name}}}")));
            }
        }
        let is_argument = |name: &&str| input.into_iter().flat_map(fields).any(|(other, _)| other == *name);
        let fill = |template: &mut Node| match sole(template).filter(is_argument).map(|name| fills.get(name)) {
            Some(fill) => fill.map(|fill| *template = fill.clone()).is_some(),
            None => true,
        };
        binding.entries_mut().retain_mut(|(key, value)| match key.as_str() {
            "body" if value.text().is_some() => fill(value),
            place if PLACES.contains(&place) => {
                value.entries_mut().retain_mut(|(_, template)| fill(template));
                !value.entries().is_empty()
            }
            "styles" | "body_requires" => self.rename(value, fills),
            _ => true,
        });
        let piece = |piece| match piece {
            Piece::Placeholder(name) => fills.get(name).and_then(Node::text).map_or(format!("{{{name}}}"), Into::into),
            Piece::Text(text) | Piece::Stray(text) => text.to_owned(),
        };
        let short = self.binding.text_of(self.short_key()).unwrap_or_default();
        let short = if self.key == "http" { template::pieces(short).map(piece).collect() } else { short.to_owned() };
        binding.set(self.short_key(), Node::word(span, short));
        // An API that requires a body wants `{}` when none of its fields is sent.
        let is_emptied = usual == "body" && !others.is_empty() && !others.iter().any(|it| fills.contains_key(it));
        if is_emptied
            && ["body", "body_type"].iter().all(|key| binding.get(key).is_none())
            && self.binding.get("body_requires").is_none()
        {
            binding.set("body_type", Node::word(span, "json"));
        }
        Self { binding, ..*self }
    }

    /// For a list of arguments, or a mapping by argument. False if none is left.
    fn rename(&self, by_argument: &mut Node, fills: &Fills<'_>) -> bool {
        if let crate::compile::yaml::Yaml::List(items) = &mut by_argument.value {
            let renamed = |item: &Node| sole(fills.get(item.text()?)?).filter(|name| !name.contains('.'));
            *items = items.iter().filter_map(|item| Some(Node::word(item.span, renamed(item)?))).collect();
            return !items.is_empty();
        }
        by_argument.entries_mut().retain_mut(|(name, _)| {
            let renamed = fills.get(name.as_str()).and_then(|fill| match fill.text() {
                Some(text) => template::placeholders(text).next().map(str::to_owned),
                None => Some(self.place(name).1.to_owned()),
            });
            renamed.map(|renamed| name.value = renamed).is_some()
        });
        !by_argument.entries().is_empty()
    }

    /// Lays a person's keys over it. Mappings are merged, but for a way of paging, which replaces the imported one.
    pub fn lay_over(&mut self, written: &Node) {
        for entry @ (key, value) in written.entries() {
            let is_whole =
                **key == "paging" && ["cursor", "page", "offset", "link"].iter().any(|it| value.get(it).is_some());
            if value.entries().is_empty() || is_whole || self.binding.entries_of(key).is_empty() {
                self.binding.replace(entry);
            } else {
                value.entries().iter().for_each(|inner| self.binding.slot(key).replace(inner));
            }
        }
    }

    /// The arguments in its path that stand where `load` has the parts of a record's id, each with that part.
    pub fn parts<'s>(&'s self, load: &'s str) -> Vec<(&'s str, &'s str)> {
        let (mut own, mut parts) = (self.call().1.split('/'), Vec::new());
        for step in split_call(load).1.trim_end_matches('/').split('/') {
            let asked = own.next().unwrap_or("{}{}");
            match [asked, step].map(|it| template::placeholders(it).collect::<Vec<_>>()) {
                [arguments, names] if arguments.len() == names.len() && !names.is_empty() => {
                    parts.extend(arguments.into_iter().zip(names));
                }
                // The entity may fix a parameter of its own path.
                [arguments, names] if asked == step || arguments.len() == 1 && names.is_empty() => {}
                _ => return Vec::new(),
            }
        }
        parts
    }
}

/// The parameters outside the path that an operation shares with the one that loads its record, and so may choose the record.
pub fn scope<'a>(operation: &'a Node, load: &Node) -> Vec<(&'a str, &'static str, String)> {
    fn parameters(operation: &Node) -> Vec<(&str, &'static str, String)> {
        let Some(request) = Request::of(operation) else { return Vec::new() };
        let placed = operation.get("input").into_iter().flat_map(fields).map(|(name, _)| (name, request.place(name)));
        let placed = placed.filter(|(_, (place, wire))| PLACES[..3].contains(place) && !OF_FORM.contains(wire));
        placed.map(|(name, (place, wire))| (name, place, wire.to_owned())).collect()
    }
    let (mut own, theirs) = (parameters(operation), parameters(load));
    own.retain(|(_, place, wire)| theirs.iter().any(|it| (it.1, &it.2) == (*place, wire)));
    own
}

pub fn sole(template: &Node) -> Option<&str> {
    template::sole_placeholder(template.text()?)
}

/// Whether a placeholder within `template` is the argument, or a part of it.
pub fn names(template: &Node, argument: &str) -> bool {
    let mut placeholders = template.texts().into_iter().flat_map(template::placeholders);
    placeholders.any(|name| name == argument || name.split('.').next() == Some(argument))
}
