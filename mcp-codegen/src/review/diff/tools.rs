//! Pairs the tools of two versions, and takes each pair through every comparison.

use std::collections::{BTreeMap, HashMap};

use super::{
    added::{self, Seen},
    bindings,
    change::{Change, Changes},
    checks, contracts, parts, routine,
    schemas::{fields::letters, witness},
    steering::{self, Renames},
    surface::{self, Surface, Tool},
    unknown,
    verdicts::{self, Purpose, Schemas},
    words,
};
use crate::{
    compile::model::{
        Severity::{Breaking, Safe},
        Type,
    },
    rules::changes::Rule,
};

type Tools<'a> = BTreeMap<&'a str, &'a Tool<'a>>;

/// Also returns the new name of each tool that was renamed.
pub fn compare(old: Option<&Surface<'_>>, new: Option<&Surface<'_>>) -> (Vec<Change>, Renames) {
    let [mut gone, mut added]: [Tools<'_>; 2] =
        [old, new].map(|side| side.iter().flat_map(|side| side.tools.values()).map(|tool| (tool.name, tool)).collect());
    let mut pairs = Vec::new();
    let identities: [fn(&Tool<'_>) -> Option<String>; 4] = [
        |tool| Some(tool.name.to_owned()),
        |tool| Some(letters(tool.name)),
        |tool| {
            let template = tool.contract["resource"]["uriTemplate"].as_str();
            tool.entry()["description"].as_str().or(template).map(str::to_owned)
        },
        |tool| {
            Some(format!("{} {}", tool.input(), tool.entry()["annotations"]))
                .filter(|text| text.contains("\"required\"") && !tool.entry().is_null())
        },
    ];
    for identity in identities {
        let (olds, news) = (unique(&gone, identity), unique(&added, identity));
        let matches = olds.iter().filter_map(|(key, from)| from.zip(*news.get(key)?));
        pairs.extend(matches.filter_map(|(from, to)| Some((gone.remove(from)?, added.remove(to)?))));
    }

    // The order decides how merged findings read, and so the id of an acceptance.
    pairs.sort_by_key(|(old, _)| old.name);
    pairs.retain(|(old, new)| !(old.is_built_in() && new.is_built_in()));
    let [gone, added] = [gone, added].map(|tools| Vec::from_iter(tools.into_values().filter(|it| !it.is_built_in())));
    let renamed = pairs.iter().filter(|(old, new)| old.name != new.name);
    let renames: Renames = renamed.map(|(old, new)| (old.name.to_owned(), new.name.to_owned())).collect();

    let mut all = Vec::new();
    for (old, new) in pairs {
        let mut changes = Changes::of(old.name, new.span());
        compare_pair(old, new, &renames, &mut changes);
        all.extend(changes.all);
    }
    for tool in &gone {
        let mut changes = Changes::of(tool.name, new.and_then(|new| Some(new.server?.name.span)));
        let message = if tool.is_deprecated() { "it is removed" } else { "it is removed, and was never deprecated" };
        changes.add(Breaking, Rule::ToolRemoved, message).call = witness::any_call(&tool.input());
        all.extend(changes.all);
    }
    let seen = Seen::in_reads_of(old.and_then(|old| old.server).filter(|_| !added.is_empty()));
    for (tool, forerunner) in added.iter().zip(added::forerunners(&gone, &added)) {
        let mut changes = Changes::of(tool.name, tool.span());
        forerunner.into_iter().for_each(|old| added::compare_with_forerunner(old, tool, &mut changes));
        added::introduce(tool, &seen, &mut changes);
        old.and_then(|old| old.server).into_iter().for_each(|old| added::compare_entities(old, tool, &mut changes));
        all.extend(changes.all);
    }
    (all, renames)
}

/// The tool that has each identity, or `None` if several do.
fn unique<'a>(tools: &Tools<'a>, identity: fn(&Tool<'_>) -> Option<String>) -> HashMap<String, Option<&'a str>> {
    let mut unique = HashMap::new();
    for (key, name) in tools.iter().filter_map(|(name, tool)| Some((identity(tool)?, *name))) {
        unique.entry(key).and_modify(|name| *name = None).or_insert(Some(name));
    }
    unique
}

fn compare_pair(old: &Tool<'_>, new: &Tool<'_>, renames: &Renames, changes: &mut Changes<'_>) {
    if old.name != new.name {
        let message = format!("it is renamed to `{}`", new.name);
        let change = changes.add(Breaking, Rule::ToolRenamed, message);
        change.call = witness::any_call(&old.input());
        // Without a description, only its name says what a write does.
        let is_described =
            new.declared.map_or(new.entry()["description"].is_string(), |(_, it)| it.description.is_some());
        change.is_risky =
            !is_described && purpose_of_arguments(new) == Purpose::Write && letters(old.name) != letters(new.name);
    }
    contracts::compare_guards(old, new, changes);
    let (Some(before), Some(after)) = (old.declared, new.declared) else { return compare_entries(old, new, changes) };
    let (sides, tools) = ([before, after], [before.1, after.1]);
    contracts::compare_settings(sides, changes);
    bindings::compare_tools([&old.contract, &new.contract], sides, changes);
    parts::compare(sides, changes);
    routine::compare_subjects(sides, changes);
    steering::compare(sides, renames, changes);

    let (inputs, types) = ([old.input(), new.input()], sides.map(|(server, tool)| (server, &tool.input)));
    let purpose = purpose_of_arguments(new);
    Schemas { purpose, noun: "argument", values: inputs.each_ref(), types: Some(types), tools: Some(tools) }
        .compare(changes);

    let results = sides.map(|(server, tool)| surface::result(server, tool));
    let types = Some(sides.map(|(server, tool)| (server, tool.output.as_ref().unwrap_or(&tool.result))));
    Schemas { purpose: Purpose::Result, noun: "result field", values: results.each_ref(), types, tools: None }
        .compare(changes);

    if tools[1].approval.is_some() {
        let nothing = Type::object(Vec::new(), tools[1].name.span);
        let types = sides.map(|(server, tool)| (server, tool.preview.as_ref().unwrap_or(&nothing)));
        verdicts::compare_types(Purpose::Preview, "preview field", types, changes);
    }
    checks::compare_refusals(tools, changes);
    // Examples follow other changes, and are then not worth a line.
    if changes.all.is_empty() && old.contract["examples"] != new.contract["examples"] {
        changes.add(Safe, Rule::ExamplesChanged, "its examples changed");
    }
    words::sweep([&old.labels(), &new.labels()], changes);
    unknown::compare([&old.contract, &new.contract], unknown::CONTRACT, &mut Vec::new(), changes);
}

/// Where either side is from a `tools/list`, only what such a list says can be compared.
fn compare_entries(old: &Tool<'_>, new: &Tool<'_>, changes: &mut Changes<'_>) {
    let entries = [old.entry(), new.entry()];
    let titles = entries.map(|entry| {
        let mut titles =
            Vec::from_iter([&entry["title"], &entry["annotations"]["title"]].iter().filter_map(|it| it.as_str()));
        titles.dedup();
        titles.join("\n")
    });
    words::compare("its title", [&titles[0], &titles[1]], changes);
    words::compare("its description", entries.map(|entry| entry["description"].as_str().unwrap_or_default()), changes);
    unknown::report("its icons", entries.map(|entry| &entry["icons"]), Rule::AddressChanged, changes);
    for (purpose, noun, values) in [
        (purpose_of_arguments(new), "argument", [old, new].map(Tool::advertised_input)),
        (Purpose::Result, "result field", [old, new].map(Tool::advertised_result)),
    ] {
        Schemas { purpose, noun, values: values.each_ref(), types: None, tools: None }.compare(changes);
    }
    unknown::compare(entries, unknown::CONTRACT, &mut vec!["tool"], changes);
}

fn purpose_of_arguments(tool: &Tool<'_>) -> Purpose {
    match tool.declared {
        Some((_, tool)) if tool.writes() => Purpose::Write,
        Some((_, tool)) if tool.is_bound() => Purpose::BoundRead,
        Some((_, tool)) if tool.external => Purpose::ExternalRead,
        None if !contracts::hints(tool)[0] => Purpose::Write,
        None if tool.entry()["annotations"]["openWorldHint"] == true => Purpose::ExternalRead,
        _ => Purpose::Read,
    }
}
