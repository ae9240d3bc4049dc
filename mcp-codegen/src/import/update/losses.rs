//! What a spec reads from a response by a path that a person wrote: an entity's fields, a `from`, a `result` or `paging`.
//! An update never edits such a path. But it can tell when the API takes away what the path leads to.

use std::collections::BTreeSet;

use mcp_contract::template::{self, Piece};
use serde_json::Value;

use super::{
    Lock, Spec, call, fields,
    shape::{Shape, source, type_name},
};
use crate::import::{
    SOURCE_KEY,
    notes::{Kind, Note},
};

/// One part of a response, in the last import and in the new one.
type Versions<'a> = (Shape<'a>, Shape<'a>);

struct Search<'a> {
    spec: &'a Spec,
    /// The places at which the merge has already asked for a decision.
    reported: BTreeSet<&'a str>,
    /// The names of the types and entities that are still to be looked at, and what each is read from.
    pending: Vec<(&'a str, Versions<'a>)>,
    notes: Vec<Note>,
}

/// `spec` has been merged already, and `merged` is what the merge had to say.
pub fn losses(spec: &Spec, old: &Lock, new: &Lock, merged: &[Note]) -> Vec<Note> {
    let reported = merged.iter().filter(|note| note.kind != Kind::Change).map(|note| note.at.as_str()).collect();
    let mut search = Search { spec, reported, pending: Vec::new(), notes: Vec::new() };
    for (name, entity) in spec.section("entities") {
        let Some(load) = entity["http"].as_str().or(entity["http"]["load"].as_str()) else { continue };
        let at = format!("entity {name}");
        match [old, new].map(|lock| response(lock, load, None)) {
            [Some(before), Some(after)] => {
                let record = search.follow(&at, entity["http"]["result"].as_str(), (before, after));
                search.pending.extend(record.map(|record| (name.as_str(), record)));
            }
            [Some(_), None] => search.decide(&at, "the API no longer has the operation that loads it".to_owned()),
            [None, _] => {}
        }
    }
    for (name, tool) in spec.section("tools").filter(|(_, tool)| tool.get("http").is_some()) {
        if let [Some(before), Some(after)] = [old, new].map(|lock| response(lock, call(tool)?, tool.get(SOURCE_KEY))) {
            search.tool(name, tool, (before, after));
        }
    }
    let mut seen = BTreeSet::new();
    while let Some((name, versions)) = search.pending.pop() {
        if seen.insert((name, versions.0.identity(), versions.1.identity())) {
            search.named(name, versions);
        }
    }
    search.notes
}

impl<'a> Search<'a> {
    fn tool(&mut self, at: &str, tool: &'a Value, response: Versions<'a>) {
        for key in ["next", "more", "total"] {
            self.follow(&format!("{at}.http.paging.{key}"), tool["http"]["paging"][key].as_str(), response);
        }
        let Some(result) = self.follow(at, tool["http"]["result"].as_str(), response) else { return };
        if let Some(entity) = tool["lists"].as_str().or(tool["lists"]["entity"].as_str()) {
            let record = self.item(at, result);
            self.pending.extend(record.map(|record| (entity, record)));
        }
        match &tool["output"] {
            named @ Value::String(_) => self.value(&format!("{at}.output"), named, None, result),
            output => self.fields(&format!("{at}.output"), output, result),
        }
    }

    fn named(&mut self, name: &str, versions: Versions<'a>) {
        if let Some(entity) = self.spec.get("entities", name) {
            ["id", "fields"].iter().for_each(|key| self.fields(&format!("entity {name}"), &entity[key], versions));
        } else if let Some(ty) = self.spec.get("types", name) {
            self.value(&format!("type {name}"), ty, ty["from"].as_str(), versions);
        }
    }

    fn fields(&mut self, at: &str, map: &'a Value, holder: Versions<'a>) {
        for (name, field) in fields(map) {
            self.value(&format!("{at}.{name}"), field, Some(source((name, field))), holder);
        }
    }

    fn value(&mut self, at: &str, ty: &'a Value, path: Option<&str>, holder: Versions<'a>) {
        let Some(versions) = self.follow(at, path, holder) else { return };
        self.pending.extend(type_name(ty).map(|name| (name, versions)));
        self.fields(at, &ty["properties"], versions);
        if let Some(item) = ty.get("items")
            && let Some(holder) = self.item(at, versions)
        {
            self.value(at, item, item["from"].as_str(), holder);
        }
    }

    fn follow(&mut self, at: &str, path: Option<&str>, holder: Versions<'a>) -> Option<Versions<'a>> {
        let path = path.unwrap_or(".");
        self.step(at, holder, |shape| shape.at(path), || format!("the API no longer describes `{path}` there"))
    }

    fn item(&mut self, at: &str, list: Versions<'a>) -> Option<Versions<'a>> {
        self.step(at, list, Shape::item, || "the API no longer describes a list there".to_owned())
    }

    /// What the last import did not describe cannot have been lost.
    fn step(
        &mut self,
        at: &str,
        (old, new): Versions<'a>,
        inner: impl Fn(Shape<'a>) -> Option<Shape<'a>>,
        loss: impl FnOnce() -> String,
    ) -> Option<Versions<'a>> {
        let (old, new) = (inner(old).filter(|_| !self.reported.contains(at))?, inner(new));
        if new.is_none() {
            self.decide(at, format!("{}; correct the spec by hand", loss()));
        }
        Some((old, new?))
    }

    fn decide(&mut self, at: &str, message: String) {
        self.notes.push(Note { kind: Kind::Decision, at: at.to_owned(), message });
    }
}

/// That of the imported tool which makes this request, whatever it calls the placeholders, or else has this `x-source`.
fn response<'a>(lock: &'a Lock, request: &str, source: Option<&Value>) -> Option<Shape<'a>> {
    let tools = || lock.section("tools").map(|(_, tool)| tool);
    let by_route = tools().find(|tool| call(tool).is_some_and(|call| route(call).eq(route(request))));
    let tool = by_route.or_else(|| tools().find(|tool| Some(&tool[SOURCE_KEY]) == source))?;
    Some(Shape::of_output(lock, &tool["output"]))
}

fn route(call: &str) -> impl Iterator<Item = &str> {
    template::pieces(call).map(|piece| if let Piece::Text(text) = piece { text } else { "{}" })
}
