//! A new file of tools, for operations that have none.

use std::collections::BTreeMap;

use super::trial;
use crate::{
    compile::{layers::machine::Machine, yaml::Node},
    emit::writer,
    import::{
        notes::{Kind, Note},
        proposal,
    },
    project::{Project, draft::Draft},
};

/// `draft` with a tool for each of the operations `names`, and that spec as loaded. An operation that would make it
/// faulty is skipped.
pub fn add(
    draft: &Draft,
    machine: &Machine,
    names: &[String],
    documents: &[Node],
    notes: &mut Vec<Note>,
) -> (Draft, Project) {
    let keys: BTreeMap<_, _> =
        machine.operations.iter().filter_map(|(key, it)| Some((it.text_of("name")?, key.as_str()))).collect();
    let names: Vec<_> = names.iter().map(String::as_str).filter(|name| keys.contains_key(name)).collect();
    let path = draft.new_path("tools");
    let attempt = |names: &[&str], notes: &mut Vec<Note>| {
        let tools = proposal::propose(machine, &Vec::from_iter(names.iter().map(|name| keys[name])), documents, notes);
        let draft =
            draft.with(names.first().map(|_| (path.clone(), writer::decisions(&path, &tools, &Default::default()))));
        let project = draft.load();
        (draft, project)
    };
    let before = notes.len();
    let whole = attempt(&names, notes);
    if whole.1.diagnostics.errors() == 0 || draft.load().diagnostics.errors() > 0 {
        return whole;
    }
    let mut reasons = BTreeMap::new();
    let sound = trial::sound(&names, &mut |names| {
        let faults = trial::faults(attempt(names, &mut Vec::new()).1);
        let blamed: Vec<_> = faults.iter().map(|(name, _)| name.clone()).collect();
        reasons
            .extend(faults.first().zip(names.last()).map(|((_, reason), last)| ((*last).to_owned(), reason.clone())));
        reasons.extend(faults);
        if blamed.is_empty() { Ok(()) } else { Err(blamed) }
    });
    notes.truncate(before);
    let skipped = names.iter().filter(|name| !sound.contains(name));
    let reason = |name: &str| reasons.get(name).map_or("", String::as_str);
    notes.extend(skipped.map(|name| {
        Note::new(Kind::Decision, name, format!("is skipped, since its tool would be faulty: {}", reason(name)))
    }));
    attempt(&sound, notes)
}
