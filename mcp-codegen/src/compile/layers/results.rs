//! What a tool shows of an operation's response.

use mcp_contract::HEADER_PLACE;
use serde_json::json;

use super::{
    Joiner,
    arguments::{Arguments, PAGE_PARAMETERS},
    machine::fields,
    narrow::{Pick, Side},
    request::Request,
};
use crate::compile::{source::Span, yaml::Node};

impl<'a> Joiner<'a> {
    /// The part of the response that the binding's `result` names.
    pub(super) fn part(&mut self, operation: &'a Node, result: Option<&Node>, span: Span) -> Option<&'a Node> {
        let Some(whole) = operation.get("output") else {
            self.lost(span, "the API describes no result here", false)
                .help("remove this, or write the tool's `output`");
            return None;
        };
        let Some(path) = result else { return Some(whole) };
        self.place(whole, path, false)
    }

    fn place(&mut self, whole: &'a Node, path: &Node, is_decision: bool) -> Option<&'a Node> {
        let text = path.text()?;
        let found = self.machine.find(whole, text).first().map(|found| found.field);
        if found.is_none() && !text.starts_with(HEADER_PLACE) {
            let known = self.machine.forms(whole).into_iter().flat_map(fields).map(|(name, _)| name);
            self.lost(path.span, format!("the API's response has no `{text}`"), is_decision).suggest(text, known);
        }
        found
    }

    /// The fields of `holder` that `show` names.
    pub(super) fn shown(&mut self, holder: &'a Node, show: &'a Node) -> Node {
        let pick = self.pick(holder, show);
        self.select(holder, &pick)
    }

    /// As `shown`, but a response that is a named type stays one.
    pub(super) fn output(&mut self, holder: &'a Node, show: &'a Node) -> Node {
        let pick = self.pick(holder, show);
        let is_closed = |ty: &Node| ty.get("properties").is_some() && ty.get("additionalProperties").is_none();
        match holder.text().and(self.machine.named(holder)) {
            Some((_, ty)) if is_closed(ty) => self.narrow(holder, &pick),
            _ => self.select(holder, &pick),
        }
    }

    fn pick(&mut self, holder: &'a Node, show: &'a Node) -> Pick<'a> {
        let lists = Vec::from_iter(self.resolved(show));
        self.verify(&lists, vec![holder], "field");
        Pick { lists: Some(lists), side: Side::Output, span: show.span }
    }

    /// The type of a list's records.
    pub(super) fn records(&mut self, operation: &'a Node, result: Option<&Node>, span: Span) -> Option<&'a Node> {
        let list = self.part(operation, result, span)?;
        let list = self.machine.find(list, ".").first()?.field;
        let items = self.machine.items(list).or_else(|| self.machine.find(list, "0").first().map(|it| it.field));
        if items.is_none() {
            let help = "say where the list is, as in `http: {result: data}`, or remove `lists`";
            self.lost(span, "the API's response is no list", false).help(help);
        }
        items
    }

    /// Makes an entity for records that are only listed, and returns its name.
    pub(super) fn listed(&mut self, tool: &str, records: &'a Node, show: &'a Node) -> Node {
        let (name, mut entity) = (self.types.of_records(tool, show.span), Node::map(show.span));
        entity.set("fields", self.shown(records, show));
        entity.set("http", Node::of(show.span, &json!({"bare": true})));
        self.listed.push((name.clone(), entity));
        Node::word(name.span, name.value)
    }

    /// Reports the parameters and the places in a response that a person's `http` names and the API lacks.
    pub(super) fn verify_binding(&mut self, arguments: &Arguments<'a>, request: &Request, written: &Node) {
        let known: Vec<_> = arguments.all().map(|(name, _)| request.place(name).1).collect();
        let (parameters, places): (Vec<_>, Vec<_>) =
            written.entries_of("paging").iter().partition(|(key, _)| PAGE_PARAMETERS.contains(&key.as_str()));
        for (name, span) in parameters.iter().filter_map(|(_, name)| Some((name.text()?, name.span))) {
            if !known.contains(&name) {
                self.lost(span, format!("the API has no parameter `{name}` here"), true).suggest(name, &known);
            }
        }
        let places = places.into_iter().filter(|(key, _)| ["next", "more", "total"].contains(&key.as_str()));
        let revision =
            written.get("revision").filter(|it| !it.text().is_some_and(|it| it.eq_ignore_ascii_case("etag")));
        let Some(whole) = arguments.operation.get("output") else { return };
        places.for_each(|(_, path)| _ = self.place(whole, path, true));
        let record = written.get("result").map_or(Some(whole), |path| self.place(whole, path, false));
        record.zip(revision).into_iter().for_each(|(record, path)| _ = self.place(record, path, true));
    }
}
