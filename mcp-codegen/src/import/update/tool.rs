//! The merge of one tool, whose keys depend on each other.

use serde_json::Value;

use super::{
    fields,
    fills::{Fill, Fills},
    merge::{Merged, Merger, Part},
    place::Place,
    renames::Renames,
};
use crate::import::notes::{Kind, Note};

impl Merger<'_> {
    pub fn tool(&mut self, at: &str, [base, mine, theirs]: [&Value; 3], upstream: &Value) -> Merged {
        let renames = Renames::of_arguments(base, mine);
        let as_imported = renames.reversed().in_tool(mine);
        let fills = Fills { base, mine: &as_imported, upstream };
        let [old, new] = [base, theirs].map(|tool| fills.left_out_of(tool));
        let obstacle = lost_parameter(&fills, theirs)
            .or_else(|| self.obstacle(&old, mine, &new, &renames))
            .or_else(|| successor(&old, &as_imported, &new, &renames));
        let notes = self.notes.len();
        self.note_fills(at, &fills, theirs);
        let merged = self.merge(at, Part::Tool, Some(&old), Some(&as_imported), Some(&new));
        renames.in_notes(&format!("{at}.input"), &mut self.notes[notes..]);
        if let Some(reason) = obstacle {
            let message = match self.withdraw(notes) {
                held if held.is_empty() => reason,
                held => format!("{reason}. So the whole tool stays as it is, without these changes: {held}"),
            };
            return self.conflict(at, message, Some(base), Some(mine), Some(theirs));
        }
        let renamed = |tool| if tool == as_imported { mine.clone() } else { renames.in_tool(&tool) };
        Merged { mine: merged.mine.map(renamed), base: merged.base.map(|lock| fills.put_back(lock, theirs)) }
    }

    pub fn new_tool(&mut self, at: &str, theirs: &Value, upstream: &Value) -> Value {
        let fills = Fills { base: &Value::Null, mine: &Value::Null, upstream };
        let message = "is new; check its effect".to_owned();
        self.notes.push(Note { kind: Kind::Decision, at: at.to_owned(), message });
        self.note_fills(at, &fills, theirs);
        fills.left_out_of(theirs)
    }

    fn note_fills(&mut self, at: &str, fills: &Fills<'_>, theirs: &Value) {
        for Fill { argument: name, .. } in fills.within(theirs) {
            let (kind, message) = match fills.base["input"].get(name) {
                None => (Kind::Change, "is no argument, since the spec fills it in"),
                Some(old) if !self.edits.has_changed(old, &theirs["input"][name]) => continue,
                Some(_) => (Kind::Decision, "has changed in the API; check the value that the spec fills in"),
            };
            self.notes.push(Note { kind, at: format!("{at}.input.{name}"), message: message.to_owned() });
        }
    }

    /// Why a tool cannot follow the API one key at a time.
    fn obstacle(&self, base: &Value, mine: &Value, theirs: &Value, renames: &Renames) -> Option<String> {
        let [old, written, new] = [base, mine, theirs].map(|tool| &tool["http"]["response_type"]);
        // Its `output` is written for the old type, so the two can only change together.
        if old != new && written != new {
            let new = new.as_str().unwrap_or("JSON");
            return Some(format!("its `response_type` is now {new}, and its `output` must change with that"));
        }
        if let Some((name, renamed)) = renames.clash(base, theirs) {
            return Some(format!("the API has a new argument `{name}`, which is also your name for `{renamed}`"));
        }
        let (edited, other) = self.edits.bypass(base, mine, theirs)?;
        Some(format!(
            "you edited or removed `{edited}`, but the API now takes that value through the argument `{other}`"
        ))
    }
}

/// Most APIs ignore a parameter that they do not know, so a lost tenant or page number would cause no error.
fn lost_parameter(fills: &Fills<'_>, theirs: &Value) -> Option<String> {
    let is_lost = |fill: &Fill<'_>| Place::Named(fill.part, fill.sent_as).argument_of(theirs).is_none();
    let Fill { part, sent_as, .. } = fills.within(fills.base).find(is_lost)?;
    Some(format!("the spec fills in `{sent_as}` under `{part}`, but the API no longer takes it there"))
}

/// An argument that the API has renamed would come back without the person's bounds or handle, and a value that the
/// person has fixed in the path would come back as the model's to choose.
fn successor(base: &Value, mine: &Value, theirs: &Value, renames: &Renames) -> Option<String> {
    let has = |tool: &Value, name: &str| tool["input"].get(name).is_some();
    let is_fixed = |name: &str| !has(mine, name) && Place::of(base, name).is_in_path();
    let is_edited = |name: &str| has(mine, name) && mine["input"][name] != base["input"][name];
    let names = |tool| fields(tool).map(|(name, _)| name.as_str());
    let added = names(&theirs["input"]).find(|name| !has(base, name) && !has(mine, name));
    names(&base["input"]).find_map(|name| {
        if has(theirs, name) {
            let has_moved = is_fixed(name) && !Place::of(theirs, name).is_in_path();
            return has_moved
                .then(|| format!("the spec fills in `{name}` in the path, but the API now takes it elsewhere"));
        }
        let (added, name) = (added.filter(|_| is_fixed(name) || is_edited(name))?, renames.name(name));
        Some(format!("the API may have renamed `{name}` to `{added}`, which would lack your edits"))
    })
}
