//! An entity that names the operation which loads it.

use mcp_contract::template;
use serde_json::json;

use super::{
    Joiner,
    arguments::Arguments,
    machine::{fields, type_name},
    request::Request,
};
use crate::compile::yaml::Node;

impl<'a> Joiner<'a> {
    /// `None` once a fault has been reported.
    pub(super) fn entity(&mut self, written: &'a Node) -> Option<Node> {
        let key = written.get("operation")?;
        let operation = self.operation(key, None, false)?;
        let is_plain_get = |request: &Request| {
            request.call().0 == "GET"
                && ["response_type", "anonymous"].iter().all(|it| request.binding.get(it).is_none())
        };
        let Some(request) = Request::of(operation).filter(is_plain_get) else {
            self.lost(key.span, "a record is loaded by a GET that answers with JSON", false);
            return None;
        };
        let (own, mut arguments) = (written.get("http"), self.arguments(operation, written));
        let record = self.part(operation, own.and_then(|http| http.get("result")), key.span)?;
        let id = self.id(&mut arguments, &request, record)?;
        for name in self.unfilled(&arguments, Some(&request), None) {
            arguments.fills.extend(arguments.preset(name).map(|preset| (name, preset)));
        }
        let filled = request.filled(operation.get("input"), &arguments.fills, key.span);
        let unfilled = self.unfilled(&arguments, Some(&request), None).first().copied();
        let header = ["headers", "cookies"].iter().find_map(|it| filled.binding.entries_of(it).first());
        if let Some(name) = unfilled.or(header.map(|(name, _)| name.as_str())) {
            let help = "give a query parameter its value under `fixed`, and a header under the upstream's `headers`";
            self.lost(key.span, format!("the API requires `{name}`"), false).help(help);
            return None;
        }
        let mut http = Request { binding: Node::map(key.span), ..filled };
        http.binding.set("load", filled.binding.get("call")?.clone());
        filled.binding.get("query").into_iter().for_each(|query| http.binding.set("query", query.clone()));
        own.inspect(|own| self.verify_binding(&arguments, &request, own)).inspect(|own| http.lay_over(own));

        let mut entity = Node::map(written.span);
        let is_own = |key: &str| !["operation", "id", "show", "fixed", "http"].contains(&key);
        written.entries().iter().filter(|(key, _)| is_own(key)).for_each(|entry| entity.replace(entry));
        entity.entries_mut().extend((!id.entries().is_empty()).then(|| (id.span.on("id".to_owned()), id)));
        if let Some(show) = written.get("show") {
            entity.set("fields", self.shown(record, show));
        }
        for implied in ["handle", "version"] {
            let is_taken = entity.get("fields").is_some_and(|fields| fields.get(implied).is_some());
            if is_taken && !entity.entries_of("names").iter().any(|(name, _)| name.ends_with(implied)) {
                entity.slot("names").set(&format!("output.{implied}"), Node::word(key.span, format!("mcp_{implied}")));
            }
        }
        entity.set("http", http.binding.shortened("load"));
        Some(entity)
    }

    /// The parts of the id stand for the parameters of the path, in their order. A part is a field of the record, or else has
    /// the name of its parameter.
    fn id(&mut self, arguments: &mut Arguments<'a>, request: &Request, record: &'a Node) -> Option<Node> {
        let written = arguments.written.get("id");
        let (span, lists) = (written.map_or(arguments.span(), |id| id.span), Vec::from_iter(written));
        let parameters = template::placeholders(request.call().1).filter_map(|name| arguments.get(name));
        let parameters: Vec<_> = parameters.filter(|(name, _)| !arguments.fills.contains_key(name)).collect();
        let (parts, mut id) = (self.entries(&lists), Node::map(span));
        if parameters.len() != parts.len().max(1) {
            let message = format!("the path has {}", crate::compile::text::count(parameters.len(), "parameter"));
            self.lost(span, message, false).help("give `id` a part for each, as in `id: [owner, name]`");
            return None;
        }
        for (index, (parameter, field)) in parameters.iter().enumerate() {
            let name = parts.get(index).map_or("id", |part| &part.name);
            arguments.fills.insert(parameter, Node::word(span, format!("{{{name}}}")));
            let Some(part) = parts.get(index) else { continue };
            let own = self.machine.find(record, part.source()).first().map(|found| found.field);
            let is_of_parent = part.from.is_none() && *part.name == *parameter && index + 1 < parts.len();
            let Some(field) = own.or(is_of_parent.then_some(field)) else {
                let known = self.machine.forms(record).into_iter().flat_map(fields).map(|(name, _)| name);
                let message = format!("the API has no field `{}` here", part.source());
                self.lost(part.span(), message, false).suggest(part.source(), known);
                return None;
            };
            let is_integer = self.machine.forms(field).iter().all(|form| type_name(form) == Some("integer"));
            let mut ty = Node::of(part.name.span, &json!({"type": if is_integer { "integer" } else { "string" }}));
            part.from.into_iter().for_each(|from| ty.set("from", from.clone()));
            id.entries_mut().push((part.name.clone(), self.decided(ty, part, false)));
        }
        Some(id)
    }
}
