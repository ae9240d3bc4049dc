//! An entity is written by hand, so an update never edits it. But it can tell when the API takes away what one loads.

use mcp_contract::template::{self, Piece};
use serde_json::Value;

use super::{Lock, Spec, call, fields};
use crate::import::notes::{Kind, Note};

/// A note for each entity whose request has gone since the `old` import, and for each field that its response has lost.
pub fn losses(spec: &Spec, old: &Lock, new: &Lock) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut decide = |at, message: &str| notes.push(Note { kind: Kind::Decision, at, message: message.to_owned() });
    for (name, entity) in spec.section("entities") {
        let Some(load) = entity["http"].as_str().or(entity["http"]["load"].as_str()) else { continue };
        let Some(before) = output(old, load) else { continue };
        let Some(after) = output(new, load) else {
            decide(format!("entity {name}"), "the API no longer has the operation that loads it");
            continue;
        };
        for (key, field) in fields(&entity["id"]).chain(fields(&entity["fields"])) {
            let paths = entity["http"]["result"].as_str().into_iter().chain([field["from"].as_str().unwrap_or(key)]);
            let path: Vec<_> = paths.flat_map(|path| path.split('.')).collect();
            if has(old, before, &path) && !has(new, after, &path) {
                decide(format!("entity {name}.{key}"), "the API no longer sends it; remove it from the entity");
            }
        }
    }
    notes
}

/// The `output` of the imported tool that makes this request, whatever it calls the placeholders.
fn output<'a>(lock: &'a Lock, load: &str) -> Option<&'a Value> {
    let (_, tool) = lock.section("tools").find(|(_, tool)| call(tool).map(route) == Some(route(load)))?;
    Some(&tool["output"])
}

fn route(call: &str) -> String {
    template::pieces(call).map(|piece| if let Piece::Text(text) = piece { text } else { "{}" }).collect()
}

/// Whether a path leads to a field of `output`, which is a map of fields or the name of a type.
fn has(lock: &Lock, output: &Value, path: &[&str]) -> bool {
    let Some((first, rest)) = path.split_first() else { return true };
    let root = if output.is_string() { properties(lock, output) } else { output };
    root.get(first).and_then(|field| rest.iter().try_fold(field, |ty, step| properties(lock, ty).get(step))).is_some()
}

fn properties<'a>(lock: &'a Lock, ty: &'a Value) -> &'a Value {
    let named = ty.as_str().or(ty["type"].as_str()).and_then(|name| lock.entries.get(&format!("types.{name}")));
    &named.unwrap_or(ty)["properties"]
}
