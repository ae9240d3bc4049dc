//! What a person has written that depends on the API: an entity, or the path of a `from`, a `result` or `paging`. An
//! update never edits these. But it can tell when the API takes away what they need.

use std::{collections::BTreeSet, fmt::Display};

use mcp_contract::template::{self, Piece};
use serde_json::Value;

use super::{
    Lock, Spec, call,
    described::{Described, source, type_name},
    fields,
    place::Place,
};
use crate::import::{
    SOURCE_KEY,
    notes::{Kind, Note},
};

const REMEDY: &str = "correct the spec by hand";

/// One part of the response to a request, in the last import and in the new one.
#[derive(Clone, Copy)]
struct Versions<'a> {
    request: &'a str,
    old: Described<'a>,
    new: Described<'a>,
}

struct Search<'a> {
    spec: &'a Spec,
    locks: [&'a Lock; 2],
    /// The names of the types and entities that are still to be looked at, and what each is read from.
    pending: Vec<(&'a str, Versions<'a>)>,
    notes: Vec<Note>,
}

/// A conflict for each loss. `spec` has been merged already, and `merged` is what the merge had to say.
pub fn losses(spec: &Spec, old: &Lock, new: &Lock, merged: &[Note]) -> Vec<Note> {
    let mut search = Search { spec, locks: [old, new], pending: Vec::new(), notes: Vec::new() };
    spec.section("entities").for_each(|(name, entity)| search.entity(name, &entity["http"]));
    spec.section("tools")
        .filter(|(_, tool)| tool.get("http").is_some())
        .for_each(|(name, tool)| search.tool(name, tool));
    let mut seen = BTreeSet::new();
    while let Some((name, versions)) = search.pending.pop() {
        if seen.insert((name, versions.old.identity(), versions.new.identity())) {
            search.named(name, versions);
        }
    }
    search.notes.retain(|loss| merged.iter().all(|note| note.kind == Kind::Change || note.at != loss.at));
    search.notes
}

impl<'a> Search<'a> {
    fn entity(&mut self, name: &'a str, http: &Value) {
        let (at, Some(load)) = (format!("entity {name}"), http.as_str().or(http["load"].as_str())) else { return };
        let [Some(before), after] = self.locks.map(|lock| operation(lock, load, None)) else { return };
        let Some(after) = after else {
            return self.lose(&at, "the API no longer has the operation that loads it".to_owned());
        };
        for (parameter, _) in fields(&http["query"]) {
            if let [Some(_), None] = [before, after].map(|tool| Place::Named("query", parameter).argument_of(tool)) {
                self.lose(&format!("{at}.http.query.{parameter}"), format!("the API no longer takes it; {REMEDY}"));
            }
        }
        let response = self.responses(before, after);
        if let Some(record) = self.follow(&format!("{at}.http.result"), http["result"].as_str(), response) {
            self.follow(&format!("{at}.http.revision"), http["revision"].as_str(), record);
            self.pending.push((name, record));
        }
    }

    fn tool(&mut self, at: &str, tool: &'a Value) {
        let operations = self.locks.map(|lock| operation(lock, call(tool)?, tool.get(SOURCE_KEY)));
        let [Some(before), Some(after)] = operations else { return };
        let (response, of_result) = (self.responses(before, after), format!("{at}.http.result"));
        for key in ["next", "more", "total"] {
            self.follow(&format!("{at}.http.paging.{key}"), tool["http"]["paging"][key].as_str(), response);
        }
        let Some(result) = self.follow(&of_result, tool["http"]["result"].as_str(), response) else { return };
        let entity = |key: &str| tool[key].as_str().or(tool[key]["entity"].as_str());
        let records = match &tool["output"] {
            named @ Value::String(_) => return self.value(&format!("{at}.output"), named, None, result),
            output @ Value::Object(_) => return self.fields(&format!("{at}.output"), output, result),
            _ if entity("lists").is_some() => entity("lists").zip(self.item(&of_result, result)),
            // After a write, the target is loaded again.
            _ => entity("creates").or(entity("target").filter(|_| tool["effect"] == "read")).zip(Some(result)),
        };
        self.pending.extend(records);
    }

    fn responses(&self, before: &'a Value, after: &'a Value) -> Versions<'a> {
        let [old, new] = self.locks;
        let (old, new) = (Described::of_output(old, &before["output"]), Described::of_output(new, &after["output"]));
        Versions { request: call(after).unwrap_or_default(), old, new }
    }

    fn named(&mut self, name: &str, versions: Versions<'a>) {
        if let Some(entity) = self.spec.get("entities", name) {
            let at = format!("entity {name}");
            self.follow(&format!("{at}.id"), entity.get("id").is_none().then_some("id"), versions);
            ["id", "fields"].iter().for_each(|key| self.fields(&at, &entity[key], versions));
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
        self.step(at, format_args!("`{path}`"), holder, |shape| shape.at(path))
    }

    fn item(&mut self, at: &str, list: Versions<'a>) -> Option<Versions<'a>> {
        self.step(at, "a list", list, Described::item)
    }

    /// What the last import did not describe cannot have been lost.
    fn step(
        &mut self,
        at: &str,
        what: impl Display,
        Versions { request, old, new }: Versions<'a>,
        inner: impl Fn(Described<'a>) -> Option<Described<'a>>,
    ) -> Option<Versions<'a>> {
        let (old, new) = (inner(old)?, inner(new));
        if new.is_none() {
            self.lose(at, format!("the API no longer has {what} there, in its response to `{request}`; {REMEDY}"));
        }
        Some(Versions { request, old, new: new? })
    }

    fn lose(&mut self, at: &str, message: String) {
        self.notes.push(Note { kind: Kind::Conflict, at: at.to_owned(), message });
    }
}

/// The imported tool that makes this request, whatever it calls the placeholders, or else has this `x-source`.
fn operation<'a>(lock: &'a Lock, request: &str, source: Option<&Value>) -> Option<&'a Value> {
    let tools = || lock.section("tools").map(|(_, tool)| tool);
    let by_route = tools().find(|tool| call(tool).is_some_and(|call| route(call).eq(route(request))));
    by_route.or_else(|| tools().find(|tool| Some(&tool[SOURCE_KEY]) == source))
}

fn route(call: &str) -> impl Iterator<Item = &str> {
    template::pieces(call).map(|piece| if let Piece::Text(text) = piece { text } else { "{}" })
}
