//! Whether a model can tell what a tool is for, and what to send it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Findings, Rule, WARNING, language, sites::Sites, words};
use crate::compile::model::{CONFIRM_ACTION, Kind, LIST_RECENT_CHANGES, Name, Tool};

pub const RULES: &[Rule] = &[
    Rule {
        id: "missing-description",
        reason: "A model chooses a tool by its description.",
        remedy: "say what it does and what it returns",
        bad: "tools:\n  get_order: {effect: read}",
        good: "tools:\n  get_order:\n    effect: read\n    description: Reads one order, with its lines and total.",
        check: missing,
        ..WARNING
    },
    Rule {
        id: "vague-description",
        reason: "A description that only repeats the name cannot tell the tool from its neighbours.",
        remedy: "say what it acts on, what it returns, and when to choose it",
        bad: "tools:\n  get_order:\n    effect: read\n    description: Gets an order.",
        good: "tools:\n  get_order:\n    effect: read\n    description: Reads one order, with its lines and total.",
        check: vague,
        ..WARNING
    },
    Rule {
        id: "duplicate-description",
        reason: "Between two tools that read the same, a model picks by chance.",
        remedy: "say in each what sets it apart",
        bad: "tools:\n  find_orders: {effect: read, description: Finds the orders of a customer.}\n  \
            list_orders: {effect: read, description: Finds a customer's orders.}",
        good: "tools:\n  find_orders: {effect: read, description: Finds the orders of a customer.}\n  \
            list_orders: {effect: read, description: Lists today's unpaid orders.}",
        check: duplicate,
        ..WARNING
    },
    Rule {
        id: "buried-purpose",
        limit: Some(200),
        reason: "Tool pickers and tool search see only the start of a description. \
            The rule looks there for any word of the tool's name.",
        remedy: "begin with what the tool does",
        bad: "server: {name: shop, lints: {buried-purpose: {limit: 30}}}\ntools:\n  refund_order:\n    effect: notify\n    \
            description: Part of the billing suite since version two. Refunds an order.",
        good: "server: {name: shop, lints: {buried-purpose: {limit: 30}}}\ntools:\n  refund_order:\n    effect: notify\n    \
            description: Refunds an order. Part of the billing suite since version two.",
        check: buried_purpose,
        ..WARNING
    },
    Rule {
        id: "unknown-tool",
        reason: "A model calls the tools that it is told of, also those that were renamed or never written.",
        remedy: "name a tool of this server, or leave it out",
        bad: "tools:\n  find_orders: {effect: read, description: Finds the ids that get_order takes.}",
        good: "tools:\n  find_orders: {effect: read, description: Finds the ids that get_order takes.}\n  get_order: {effect: read}",
        check: unknown_tool,
        ..WARNING
    },
    Rule {
        id: "undescribed-argument",
        reason: "From a name and a type alone, a model guesses the unit, the form and the meaning.",
        remedy: "give it a `description`",
        bad: "tools:\n  list_orders:\n    effect: read\n    input: {age: integer}",
        good: "tools:\n  list_orders:\n    effect: read\n    input: {age: {type: integer, description: Days since it was placed.}}",
        check: undescribed_argument,
        ..WARNING
    },
    Rule {
        id: "options-in-prose",
        reason: "An `enum` is enforced, shown in errors and matched in Rust. A list in prose is none of these.",
        remedy: "list the values as an `enum`",
        bad: "tools:\n  list_orders:\n    effect: read\n    input: {state: {type: string, description: One of open or paid.}}",
        good: "tools:\n  list_orders:\n    effect: read\n    input: {state: {enum: [open, paid]}}",
        check: options_in_prose,
        ..WARNING
    },
];

/// From this length, two descriptions that differ in one word read the same.
const LONG_WORDS: usize = 8;

fn described<'a>(sites: &Sites<'a>) -> impl Iterator<Item = (&'a Tool, &'a Name)> + use<'a> {
    sites.parts().filter_map(|tool| Some((tool, tool.description.as_ref().filter(|text| !text.trim().is_empty())?)))
}

fn name_stems(tool: &Tool) -> Vec<String> {
    words::content(&words::of_name(&tool.name).join(" "))
}

fn missing(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for tool in sites.parts().filter(|tool| tool.description.as_ref().is_none_or(|text| text.trim().is_empty())) {
        findings.add(&[&tool.allow], tool.name.span, format!("`{}` has no description", tool.name));
    }
}

fn vague(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let empty: Vec<_> = language::all().iter().flat_map(|language| words::content(&language.empty.join(" "))).collect();
    for (tool, description) in described(sites) {
        let name = name_stems(tool);
        if words::content(description).iter().all(|word| name.contains(word) || empty.contains(word)) {
            findings.add(&[&tool.allow], description.span, format!("this says no more than the name `{}`", tool.name));
        }
    }
}

fn duplicate(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let mut seen = HashMap::new();
    for (tool, description) in described(sites) {
        let (all, name) = (BTreeSet::from_iter(words::content(description)), name_stems(tool));
        let without = |left: Option<&String>| {
            all.iter().filter(|word| Some(*word) != left).fold(String::new(), |all, word| all + word + " ")
        };
        // A word of the tool's own name is the one that sets it apart.
        let incidental = all.iter().filter(|word| all.len() > LONG_WORDS && !name.contains(word));
        let keys = [None].into_iter().chain(incidental.map(Some)).map(without);
        let firsts: Vec<_> = keys.map(|key| *seen.entry(key).or_insert(&tool.name)).collect();
        if let Some(first) = firsts.into_iter().find(|first| ***first != *tool.name) {
            findings.add(&[&tool.allow], description.span, format!("`{}` reads the same as `{first}`", tool.name));
        }
    }
}

fn buried_purpose(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (tool, description) in described(sites) {
        let Some((end, _)) = description.char_indices().nth(findings.limit) else { continue };
        let name = name_stems(tool);
        let names_it = |text: &str| words::content(text).iter().any(|word| name.contains(word));
        if !names_it(&description[..end]) && names_it(&description[end..]) {
            let message = format!("the purpose of `{}` is not in the first {} characters", tool.name, findings.limit);
            findings.add(&[&tool.allow], description.span, message);
        }
    }
}

fn unknown_tool(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let server = sites.server;
    let mut known: HashSet<&str> = [CONFIRM_ACTION, LIST_RECENT_CHANGES].into();
    known.extend(mcp_contract::search::NAMES.into_iter().filter(|_| sites.server.search));
    for tool in sites.parts() {
        known.extend(tool.input.fields().iter().map(|field| field.name.as_str()).chain([tool.name.as_str()]));
        known.extend(server.errors_of(tool).map(|error| error.code.as_str()));
    }
    for site in &sites.fields {
        known.insert(site.name());
        for ty in site.types(server) {
            match &ty.kind {
                Kind::Enum(values) => known.extend(values.iter().map(String::as_str)),
                _ => known.extend(ty.keywords.get("const").and_then(|constant| constant.as_str())),
            }
        }
    }
    for (scope, text) in sites.texts.iter().filter(|(_, text)| text.contains('_')) {
        for word in text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_') {
            let is_tool = |(verb, rest): (&str, &str)| {
                words::is_verb(verb) && !["email", "page"].contains(&verb) && !rest.is_empty() && !rest.ends_with('_')
            };
            if word.split_once('_').is_some_and(is_tool) && !known.contains(word) {
                findings.add(scope, text.span, format!("this names `{word}`, and there is no such tool"));
            }
        }
    }
}

fn undescribed_argument(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (_, site) in sites.arguments().filter(|(_, site)| site.depth == 0) {
        if site.description().is_none_or(|text| text.trim().is_empty()) {
            findings.add(&site.scope, site.name().span, format!("`{}` has no description", site.name()));
        }
    }
}

fn options_in_prose(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (_, site) in sites.arguments().filter(|(_, site)| site.is_free_text()) {
        let Some(description) = site.description() else { continue };
        let spaced = words::spaced(description);
        let lists = |lead: &str| {
            let rest = spaced.split_once(lead).map_or("", |(_, rest)| rest);
            !rest.is_empty() && !rest.starts_with("the ") && (rest.contains(" or ") || description.contains(", "))
        };
        // Elsewhere in a sentence, quoted words are as often the names of arguments and tools.
        let quotes_two = ['\'', '"', '`'].iter().any(|quote| {
            let holds = |form: &&str| description.contains(&form.replace('Q', &quote.to_string()));
            [": Q", "(Q", "ither Q"].iter().any(holds) && ["Q or Q", "Q, or Q"].iter().any(holds)
        });
        let has_options = words::phrase_in(description, |language| &language.options).is_some()
            || lists(" one of ")
            || description.contains("Options:")
            || quotes_two;
        if has_options && words::phrase_in(description, |language| &language.open_ended).is_none() {
            findings.add(&site.scope, description.span, format!("`{}` lists its values in prose", site.name()));
        }
    }
}
