//! Imports again into a spec that a person has edited.
//!
//! The lock holds what the last import gave. What differs between that and the new import is the API's change, and what
//! differs between that and the spec is the person's.

mod described;
mod edits;
mod fills;
mod lock;
mod losses;
mod merge;
mod place;
mod renames;
mod rewrite;
mod spec;
mod tool;
mod usage;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

pub use self::lock::{LOCK_FILE, Lock};
use self::{
    edits::Edits,
    merge::{Merger, Part},
    spec::Spec,
};
use super::{
    Imported, SOURCE_KEY, Selection, document,
    notes::{Kind, Note},
};
use crate::{compile::names, emit::Files};

pub struct Update {
    /// The new text of each file that changes. `None` is for one that has nothing left in it.
    pub files: BTreeMap<String, Option<String>>,
    pub lock: Lock,
    pub notes: Vec<Note>,
    /// The spec needs something that the API no longer has. Only the old lock shows that, so nothing may be written.
    pub is_blocked: bool,
}

impl Update {
    pub fn applied_to(&self, files: &Files) -> Files {
        let kept = files.iter().filter(|(path, _)| !self.files.contains_key(*path));
        let changed = self.files.iter().filter_map(|(path, text)| Some((path, text.as_ref()?)));
        kept.chain(changed).map(|(path, text)| (path.clone(), text.clone())).collect()
    }
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn call(tool: &Value) -> Option<&str> {
    [&tool["http"], &tool["http"]["call"], &tool["x-http"]["call"]].into_iter().find_map(Value::as_str)
}

/// Whether a tool's reviewed effect may no longer be true: its method, its path or its pin has changed.
fn may_do_otherwise((old, new): (&Value, &Value)) -> bool {
    call(old) != call(new) || old["forward"]["pin"] != new["forward"]["pin"]
}

struct Updater<'a> {
    spec: Spec,
    old: &'a Lock,
    new: Lock,
    merger: Merger<'a>,
    frozen: &'a [String],
}

/// `keeps_mine` settles every conflict as the spec has it. In the `frozen` files, every change is a conflict.
pub fn update(
    files: &Files,
    old: &Lock,
    imported: &Imported,
    selection: &Selection,
    keeps_mine: bool,
    frozen: &[String],
) -> Result<Update, String> {
    let read = |(path, text): (&String, &String)| {
        Ok((path.clone(), document(text).map_err(|reason| format!("{path}: {reason}"))?))
    };
    let before: BTreeMap<_, _> = files.iter().map(read).collect::<Result<_, String>>()?;
    let (spec, new) = (Spec(before.clone()), Lock::new(&imported.spec, selection, old.purpose));
    let merger = Merger { edits: Edits::new(&spec, old, &imported.spec), notes: Vec::new(), keeps_mine };
    let mut updater = Updater { spec, frozen, old, new: new.clone(), merger };
    for section in ["env", "upstreams"] {
        if imported.given.contains(&section) {
            updater.new.entries.retain(|key, _| !key.starts_with(section));
            updater
                .new
                .entries
                .extend(old.section(section).map(|(name, entry)| (format!("{section}.{name}"), entry.clone())));
        } else {
            updater.named(section, &imported.spec);
        }
    }
    let added = updater.tools(imported);
    updater.types(&imported.spec);
    let Updater { spec, new: lock, merger: Merger { mut notes, .. }, .. } = updater;
    let losses = losses::losses(&spec, old, &new, &notes);
    let is_blocked = !losses.is_empty() && !keeps_mine;
    notes.extend(losses.into_iter().map(|loss| if keeps_mine { Note { kind: Kind::Decision, ..loss } } else { loss }));
    // Of what the import has to say, only what is about a new tool is news.
    let is_of_added = |note: &&Note| note.at.split(['.', ' ']).next().is_some_and(|tool| added.contains(tool));
    notes.extend(imported.notes.iter().filter(is_of_added).cloned());
    notes.sort();
    notes.dedup();
    let text = |(path, after): (&String, &Value)| {
        let text = match (files.get(path), before.get(path)) {
            (Some(text), Some(before)) => rewrite::rewritten(text, before, after).ok_or_else(|| {
                format!(
                    "{path} cannot be edited without changing more than the API did; write out its anchors and aliases"
                )
            })?,
            _ => super::new_file(path, after),
        };
        Ok((path.clone(), Some(text).filter(|text| !text.trim().is_empty())))
    };
    let changed = spec.0.iter().filter(|(path, after)| before.get(*path) != Some(after));
    Ok(Update { files: changed.map(text).collect::<Result<_, String>>()?, lock, notes, is_blocked })
}

impl Updater<'_> {
    /// Brings one entry up to date. Its names in the lock, the spec and the new import can all differ.
    fn entry(&mut self, section: &str, [old, mine, new]: [&str; 3], part: Part) {
        let (base, key) = (self.old.get(section, old), format!("{section}.{new}"));
        let (written, theirs) = (self.spec.get(section, mine).cloned(), self.new.entries.remove(&key));
        let at = if section == "types" { format!("type {mine}") } else { mine.to_owned() };
        let notes = self.merger.notes.len();
        let mut merged = match (base, &written, &theirs) {
            (Some(base), Some(mine), Some(theirs)) if part == Part::Tool => {
                self.merger.tool(&at, [base, mine, theirs], self.spec.upstream_of(mine))
            }
            _ => self.merger.merge(&at, part, base, written.as_ref(), theirs.as_ref()),
        };
        if let Some(Value::Object(tool)) =
            merged.mine.as_mut().filter(|_| base.zip(theirs.as_ref()).is_some_and(may_do_otherwise))
        {
            tool.insert("unreviewed".to_owned(), true.into());
        }
        let is_frozen =
            self.frozen.iter().any(|path| self.spec.0.get(path).is_some_and(|it| it[section].get(mine).is_some()));
        if is_frozen && merged.mine != written {
            let message =
                format!("following the API would leave the spec with a fault: {}", self.merger.withdraw(notes));
            merged = self.merger.conflict(&at, message, base, written.as_ref(), theirs.as_ref());
        }
        self.new.entries.extend(merged.base.map(|base| (key, base)));
        if merged.mine != written {
            self.spec.set(section, mine, merged.mine);
        }
    }

    fn named(&mut self, section: &str, theirs: &Value) {
        let old = self.old;
        let new_names = fields(&theirs[section]).map(|(name, _)| name.as_str());
        let names: BTreeSet<_> = old.section(section).map(|(name, _)| name).chain(new_names).collect();
        names.into_iter().for_each(|name| self.entry(section, [name; 3], Part::Plain));
    }

    /// Returns the names that the new tools have in the import.
    fn tools(&mut self, imported: &Imported) -> BTreeSet<String> {
        let (old, mut unmatched) = (self.old, imported.tools().collect::<Vec<_>>());
        let mut pairs: Vec<_> = old.section("tools").map(|(name, base)| (name, base, None)).collect();
        // The call goes first, since a framework that numbers equal ids can give an old id to a new operation.
        let keys: [for<'t> fn(&'t str, &'t Value) -> Option<&'t str>; 3] =
            [|_, it| call(it), |_, it| it[SOURCE_KEY].as_str(), |name, _| Some(name)];
        let sources: Vec<_> =
            self.spec.section("tools").map(|(name, tool)| (name.clone(), tool[SOURCE_KEY].clone())).collect();
        for key in keys {
            for (name, base, theirs) in
                pairs.iter_mut().filter(|(name, base, theirs)| theirs.is_none() && key(name, base).is_some())
            {
                let found = unmatched.iter().position(|(other, tool)| key(other, tool) == key(name, base));
                *theirs = found.map(|index| unmatched.remove(index).0.as_str());
            }
        }
        for (name, base, theirs) in pairs {
            let sourced = sources.iter().filter(|(_, source)| base.get(SOURCE_KEY) == Some(source));
            let sourced: Vec<_> = sourced.map(|(name, _)| name.clone()).collect();
            // A person may have made two tools of one operation. Operations that share an id have a tool each.
            let is_shared =
                old.section("tools").any(|(other, tool)| other != name && tool[SOURCE_KEY] == base[SOURCE_KEY]);
            let (key, mut lock) = (format!("tools.{}", theirs.unwrap_or(name)), None);
            for mine in if sourced.is_empty() || is_shared { vec![name.to_owned()] } else { sourced } {
                self.new.entries.remove(&key);
                self.new.entries.extend(theirs.map(|theirs| (key.clone(), imported.spec["tools"][theirs].clone())));
                self.entry("tools", [name, &mine, theirs.unwrap_or(name)], Part::Tool);
                // A conflict in any of them must be found again next time.
                let kept = self.new.entries.remove(&key);
                lock = lock.or(kept.filter(|kept| theirs.is_none_or(|it| imported.spec["tools"][it] != *kept)));
            }
            self.new
                .entries
                .extend(lock.or(theirs.map(|it| imported.spec["tools"][it].clone())).map(|base| (key, base)));
        }
        for (name, tool) in &unmatched {
            let free = names::unique(name, |name| {
                self.spec.section("tools").all(|(other, _)| !other.eq_ignore_ascii_case(name))
            });
            let tool = self.merger.new_tool(&free, tool, self.spec.upstream_of(tool));
            self.spec.set("tools", &free, Some(tool));
        }
        unmatched.into_iter().map(|(name, _)| name.clone()).collect()
    }

    /// A type comes and goes with what uses it.
    fn types(&mut self, theirs: &Value) {
        let (old, shown) = (self.old, usage::types(&self.spec, theirs, &["output", "preview"], []));
        let kept = old.section("types").map(|(name, _)| name).filter(|name| theirs["types"].get(name).is_some());
        for name in kept {
            self.entry("types", [name; 3], if shown.contains(name) { Part::Shown } else { Part::Taken });
        }
        // A type that no tool uses, as after an entity has replaced it, still needs the types that it names.
        let is_obsolete = |name: &str, ty| theirs["types"].get(name).is_none() && old.get("types", name) == Some(ty);
        let staying = self.spec.section("types").filter(|(name, ty)| !is_obsolete(name, ty)).map(|(_, ty)| ty);
        let used = usage::types(&self.spec, theirs, &["input", "output", "preview", "errors"], staying);
        for (name, ty) in fields(&theirs["types"]).filter(|(name, _)| used.contains(*name)) {
            if self.spec.get("types", name).is_none() {
                self.spec.set("types", name, Some(ty.clone()));
            }
        }
        for (name, base) in old.section("types").filter(|(name, _)| theirs["types"].get(name).is_none()) {
            if used.contains(name) {
                // The next update must still know which of its lines are edits.
                self.new.entries.insert(format!("types.{name}"), base.clone());
            } else if self.spec.get("types", name) == Some(base) {
                self.spec.set("types", name, None);
            }
        }
    }
}
