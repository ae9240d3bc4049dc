//! Tools that came, went or were renamed, and what their schemas say.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::{
    Change, Changes,
    Severity::{Breaking, Risky, Safe},
    WORDING, contracts,
    fields::letters,
    schemas::{self, Difference, Side, Step, What},
    surface::{Surface, Tool},
    witness,
};

type Tools<'a> = BTreeMap<&'a str, &'a Tool<'a>>;

pub fn compare(old: Option<&Surface<'_>>, new: Option<&Surface<'_>>) -> Vec<Change> {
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

    let server_span = new.and_then(|new| Some(new.server?.name.span));
    let place = |tool: &'_ Tool<'_>| tool.declared.map(|(_, tool)| tool.name.span);
    let mut all = Vec::new();
    for (old, new) in pairs.into_iter().filter(|(old, new)| !(old.is_built_in() && new.is_built_in())) {
        let mut changes = Changes { tool: old.name, span: place(new), all: Vec::new() };
        if old.name != new.name {
            changes.add(Breaking, "tool-renamed", format!("it is renamed to `{}`", new.name)).call =
                witness::any_call(&old.input());
        }
        contracts::compare(old, new, &mut changes);
        compare_schemas(old, new, &mut changes);
        all.extend(changes.all);
    }
    for tool in gone.into_values().filter(|tool| !tool.is_built_in()) {
        let mut changes = Changes { tool: tool.name, span: server_span, all: Vec::new() };
        let message = if tool.is_deprecated() { "it is removed" } else { "it is removed, and was never deprecated" };
        changes.add(Breaking, "tool-removed", message).call = witness::any_call(&tool.input());
        all.extend(changes.all);
    }
    for tool in added.into_values().filter(|tool| !tool.is_built_in()) {
        let mut changes = Changes { tool: tool.name, span: place(tool), all: Vec::new() };
        contracts::introduce(tool, &mut changes);
        all.extend(changes.all);
    }
    all
}

/// The tool that has each identity, or `None` if several do.
fn unique<'a>(tools: &Tools<'a>, identity: fn(&Tool<'_>) -> Option<String>) -> HashMap<String, Option<&'a str>> {
    let mut unique = HashMap::new();
    for (key, name) in tools.iter().filter_map(|(name, tool)| Some((identity(tool)?, *name))) {
        unique.entry(key).and_modify(|name| *name = None).or_insert(Some(name));
    }
    unique
}

fn compare_schemas(old: &Tool<'_>, new: &Tool<'_>, changes: &mut Changes<'_>) {
    let (before, after) = (old.input(), new.input());
    let find_call = witness::finder(&before, &after);
    for difference in schemas::compare(&before, &after, Side::Input) {
        let span = match (difference.route.first(), new.declared) {
            (Some(Step::Field(name)), Some((_, tool))) => tool.argument(name).map(|field| field.name.span),
            _ => None,
        };
        let Some(change) = report(&difference, Side::Input, "argument", changes) else { continue };
        change.span = span.or(change.span);
        change.call = (change.severity == Breaking).then(|| find_call(&difference)).flatten();
    }
    if old.declared.is_some() && new.declared.is_some() {
        compare_output(&old.result(), &new.result(), "result field", changes);
    } else {
        compare_output(&old.advertised_result(), &new.advertised_result(), "result field", changes);
    }
    if let (Some(before), Some(after)) = (old.preview(), new.preview()) {
        compare_output(&before, &after, "preview field", changes);
    }
}

pub fn compare_output(old: &Value, new: &Value, noun: &str, changes: &mut Changes<'_>) {
    for difference in schemas::compare(old, new, Side::Output) {
        report(&difference, Side::Output, noun, changes);
    }
}

fn report<'a>(
    difference: &Difference<'_>,
    side: Side,
    noun: &str,
    changes: &'a mut Changes<'_>,
) -> Option<&'a mut Change> {
    let of = |input, output| if side == Side::Input { input } else { output };
    let (rule, said) = match &difference.what {
        What::Removed => (of("argument-removed", "field-removed"), "is removed".to_owned()),
        What::Renamed { to } => (of("argument-renamed", "field-renamed"), format!("is renamed to `{to}`")),
        What::Added { required: true } if side == Side::Input => {
            ("argument-required", "is new, and required".to_owned())
        }
        What::Added { .. } => {
            (of("argument-added", "field-exposed"), of("is new", "is new, and models will see it").to_owned())
        }
        What::Required => {
            (of("argument-required", "result-narrowed"), of("is now required", "is now always there").to_owned())
        }
        What::Optional => {
            (of("argument-widened", "result-widened"), of("is now optional", "may now be absent").to_owned())
        }
        What::Narrowed(how) => (of("argument-narrowed", "result-narrowed"), how.clone()),
        What::Widened(how) => (of("argument-widened", "result-widened"), how.clone()),
        What::ValuesRemoved(values) => ("value-removed", format!("can no longer be {values}")),
        What::ValuesAdded(values) => ("value-added", format!("can now be {values}")),
        What::Default(how) => ("default-changed", format!("has a default that {how}")),
        What::Reworded => (WORDING, "has another description".to_owned()),
        What::Unguarded(kind) => ("guard-dropped", format!("is no longer guarded as a {kind}")),
        What::Unwrapped => ("untrusted-text-unwrapped", "is no longer marked as untrusted".to_owned()),
    };
    let severity = match rule {
        _ if difference.what.breaks(side) => Breaking,
        "field-exposed" | "default-changed" | "guard-dropped" | "untrusted-text-unwrapped" => Risky,
        _ => Safe,
    };
    let message = format!("{} {said}", subject(&difference.route, noun));
    // Each branch of a union may tell of the same change.
    let is_new = changes.all.iter().rev().take(64).all(|known| known.message != message);
    is_new.then(|| changes.add(severity, rule, message))
}

fn subject(route: &[Step], noun: &str) -> String {
    let path = |route: &[Step]| {
        let steps = route.iter().map(|step| match step {
            Step::Field(name) => format!(".{name}"),
            Step::Item => "[]".to_owned(),
            Step::Rest => ".*".to_owned(),
        });
        steps.collect::<String>().trim_start_matches('.').to_owned()
    };
    match route {
        [] => format!("the object of {noun}s"),
        [Step::Rest] => format!("any unlisted {noun}"),
        [within @ .., Step::Rest] => format!("any unlisted key of `{}`", path(within)),
        _ => format!("the {noun} `{}`", path(route)),
    }
}
