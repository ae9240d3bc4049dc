//! The first version of the file that belongs to a person: a tool for each operation, with every guess spelt out.

mod entities;
mod lists;

use std::collections::HashSet;

use mcp_contract::{JsonObject, template};
use serde_json::{Value, json};

use self::{entities::Record, lists::Lists};
use super::notes::{Kind, Note};
use crate::{
    compile::{
        layers::{
            self, LISTS,
            machine::{Machine, fields},
            request::Request,
        },
        names,
        yaml::Node,
    },
    emit::present,
};

/// What `import` guesses, and a person decides.
const GUESSES: [&str; 4] = ["effect", "approval", "idempotent", "rust_name"];

struct Proposer<'a> {
    machine: &'a Machine,
    lists: Lists<'a>,
    /// Each with its entity's name.
    records: Vec<(String, Record<'a>)>,
}

/// The sections of a spec with a tool for each of the operations `keys`. `present` are the documents that it is to join.
pub fn propose(machine: &Machine, keys: &[&str], documents: &[Node], notes: &mut Vec<Note>) -> Value {
    let names_in = |key| layers::section(documents, key).map(|(name, _)| name.value.clone());
    let mut taken: HashSet<_> = ["tools", "resources", "prompts"].into_iter().flat_map(names_in).collect();
    let name = |key: &&str| {
        names::unique(machine.operations[*key].text_of("name").unwrap_or_default(), |name| {
            taken.insert(name.to_owned())
        })
    };
    let tools: Vec<_> = keys.iter().map(name).collect();
    let of_tools =
        taken.iter().flat_map(|name| ["", "Output", "Preview", "Error"].map(|end| names::pascal(name) + end));
    let mut taken: HashSet<_> = ["types", "entities", "forms"].into_iter().flat_map(names_in).chain(of_tools).collect();

    let mut proposer = Proposer { machine, lists: Lists::new(machine, names_in(LISTS).collect()), records: Vec::new() };
    let mut entities = JsonObject::new();
    let tool_of = |key: &str| keys.iter().position(|it| *it == key).map(|index| &tools[index]);
    for mut record in keys.iter().filter_map(|key| entities::deleted_by(machine, key)) {
        record.list = record.list.filter(|list| keys.contains(list));
        let Some(name) =
            entity_name(machine, &record, &mut taken).filter(|_| record.id.len() == 1 || record.list.is_some())
        else {
            continue;
        };
        let entity = present([
            ("operation", record.load.into()),
            ("id", json!(record.id)),
            ("find", json!(record.list.and_then(tool_of))),
            ("http", present([("result", record.result.into())])),
            ("show", proposer.lists.of_object(record.ty, &name, true)),
        ]);
        entities.insert(name.clone(), entity);
        proposer.records.push((name, record));
    }
    let tools: Value = keys.iter().zip(&tools).map(|(key, name)| (name, proposer.tool(key, name))).collect();
    let message = "seems to be a secret, so no result shows it until you list it";
    notes.extend(proposer.lists.secrets.iter().map(|at| Note::new(Kind::Decision, at, message)));
    proposer.lists.named.sort_keys();
    present([("tools", tools), ("entities", entities.into()), (LISTS, proposer.lists.named.into())])
}

/// Its argument, which has its name, must not be one that the delete has already.
fn entity_name(machine: &Machine, record: &Record<'_>, taken: &mut HashSet<String>) -> Option<String> {
    let operation = &machine.operations[record.delete];
    let request = Request::of(operation)?;
    let others =
        operation.get("input").into_iter().flat_map(fields).filter(|(name, _)| request.place(name).0 != "call");
    let others: Vec<_> = others.map(|(name, _)| name).chain(["error", "result", "self", "version", "handle"]).collect();
    let mut wishes =
        (1..=record.nouns.len()).map(|count| names::pascal(&record.nouns[record.nouns.len() - count..].join("_")));
    wishes.find(|name| {
        name.is_ascii()
            && name.len() < 56
            && !others.contains(&names::singular(name).as_str())
            && taken.insert(name.clone())
    })
}

impl<'a> Proposer<'a> {
    fn tool(&mut self, key: &'a str, name: &str) -> Value {
        let (operation, mut tool) = (&self.machine.operations[key], json!({"operation": key}));
        let request = Request::of(operation);
        request.iter().filter_map(|it| it.binding.get("pin")).for_each(|pin| tool["pin"] = pin.to_json());
        GUESSES
            .iter()
            .filter_map(|key| Some((key, operation.get(key)?)))
            .for_each(|(key, it)| tool[key] = it.to_json());
        operation.get("http").and(operation.get("blocks")).inspect(|it| tool["blocks"] = it.to_json());
        tool["unreviewed"] = true.into();

        let page = operation.get("page").filter(|_| tool["effect"] == "read");
        let mut supplied = page.and_then(|page| page.get("arguments")).map(Node::texts).unwrap_or_default();
        let entity = |is_its: fn(&Record<'_>, &str) -> bool| {
            self.records.iter().find(|(_, it)| is_its(it, key)).map(|it| it.0.clone())
        };
        let has_own = |name: &str| {
            operation.get("input").into_iter().flat_map(fields).any(|it| it.0 == name && !supplied.contains(&name))
        };
        let listed = entity(|record, key| record.list == Some(key)).filter(|_| !has_own("limit") && !has_own("cursor"));
        if let Some(entity) = entity(|record, key| record.delete == key) {
            tool["target"] = entity.into();
            supplied.extend(request.iter().flat_map(|request| template::placeholders(request.call().1)));
        }
        let is_list = page.is_some() || listed.is_some();
        if is_list {
            tool["lists"] = listed.as_deref().map_or(true.into(), Value::from);
        }
        let arguments =
            operation.get("input").into_iter().flat_map(fields).filter(|(name, _)| !supplied.contains(name));
        let input: Vec<_> =
            arguments.flat_map(|(argument, field)| self.lists.entries(argument, field, name, false)).collect();
        input.first().inspect(|_| tool["input"] = json!(input));

        let at = page.and_then(|page| page.text_of("result")).unwrap_or(".");
        match operation.get("output").filter(|_| listed.is_none()) {
            Some(output) if output.text() == Some("json") => tool["output"] = "json".into(),
            Some(output) if is_list => {
                let records = self.machine.find(output, at).first().and_then(|list| self.machine.items(list.field));
                records.into_iter().for_each(|records| tool["show"] = self.records_shown(records, name));
            }
            Some(output) => tool["show"] = self.lists.of_object(output, name, request.is_some()),
            None => {}
        }
        tool
    }

    /// A record that is no plain object is shown as the one field of one.
    fn records_shown(&mut self, records: &'a Node, tool: &str) -> Value {
        if entities::object(self.machine, records).is_some() {
            return self.lists.of_object(records, tool, true);
        }
        let mut entries: Vec<_> = self
            .lists
            .whole(records, tool, true)
            .into_iter()
            .map(|list| json!({"value": {"from": ".", "fields": list}}))
            .collect();
        entries.extend(entries.is_empty().then(|| json!({"value": {"from": "."}})));
        entries.into()
    }
}
