//! What a tool tells a model: its own words, its errors, and the calls that it points to.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;

use super::{
    change::{Changes, risky_if},
    verdicts::{self, Purpose},
    words,
};
use crate::{
    compile::model::{Error, Name, Next, Part, Server, Severity::Safe, Subject, Tool, Type},
    rules::changes::Rule,
};

/// The new name of each renamed tool, by the old.
pub type Renames = HashMap<String, String>;

pub fn compare(sides: [(&Server, &Tool); 2], renames: &Renames, changes: &mut Changes<'_>) {
    let [(old_server, old), (server, new)] = sides;
    words::compare_written("its title", [old, new].map(|tool| tool.title.as_ref()), changes);
    words::compare_written("its description", [old, new].map(|tool| tool.description.as_ref()), changes);
    words::compare_written("its summary for approvers", [old, new].map(|tool| tool.summary.as_ref()), changes);
    if let Some(change) = words::compare_written("its text", [old, new].map(|tool| tool.text.as_ref()), changes)
        && change.is_risky
        && matches!(new.part, Part::Prompt)
    {
        change.rule = Rule::PromptChanged;
    }
    let steps = Steps { server, renames };
    steps.compare("its next step", [old, new].map(|tool| tool.next.as_ref()), changes);
    let updates =
        [old, new].map(|tool| if let Subject::Create { update, .. } = &tool.subject { update.as_ref() } else { None });
    steps.compare_tools("the next step after a duplicate", updates, changes);
    deprecation([old, new], &steps, changes);

    for error in old_server.errors_of(old).filter(|error| server.errors_of(new).all(|it| *it.code != *error.code)) {
        let shared = old_server.errors.contains_key(error.code.as_str()).then(|| error.code.value.clone());
        changes.add(Safe, Rule::ErrorRemoved, format!("it no longer fails with `{}`", error.code)).shared = shared;
    }
    for error in server.errors_of(new) {
        let before = old_server.errors_of(old).find(|before| *before.code == *error.code);
        let shared = server.errors.contains_key(error.code.as_str()).then_some(error.code.as_str());
        changes.within(shared, error.code.span, |changes| {
            compare_errors((old_server, before), error, new, &steps, changes);
        });
    }
}

fn compare_errors(
    (old_server, old): (&Server, Option<&Error>),
    new: &Error,
    tool: &Tool,
    steps: &Steps<'_>,
    changes: &mut Changes<'_>,
) {
    let name = format!("the error `{}`", new.code);
    if old.is_none() {
        changes.add(Safe, Rule::ErrorAdded, format!("it can now fail with `{}`", new.code));
    }
    let messages = [old.map(|old| &old.message), Some(&new.message)];
    words::compare_written(&format!("the message of {name}"), messages, changes);
    let hints = [old.and_then(|old| old.hint.as_ref()), new.hint.as_ref()];
    words::compare_written(&format!("the hint of {name}"), hints, changes);
    let next = [old.and_then(|old| old.next.as_ref()), new.next.as_ref()];
    steps.compare(&format!("the next step after {name}"), next, changes);
    if old.is_some_and(|old| old.retry) != new.retry {
        let message =
            format!("{name} {} says that the same call can be made again", if new.retry { "now" } else { "no longer" });
        changes.add(risky_if(new.retry && tool.writes()), Rule::RetryChanged, message);
    }
    let [before, after] =
        [old, Some(new)].map(|it| Type::object(it.map(|it| it.fields.clone()).unwrap_or_default(), new.code.span));
    let noun = format!("`{}` detail", new.code);
    verdicts::compare_types(Purpose::Result, &noun, [(old_server, &before), (steps.server, &after)], changes);
}

fn deprecation(tools: [&Tool; 2], steps: &Steps<'_>, changes: &mut Changes<'_>) {
    let [old, new] = tools.map(|tool| tool.deprecated.as_ref());
    let successors = [old, new].map(|it| it?.successor.as_ref());
    if steps.are_same(successors) && old.map(|it| &it.removal) == new.map(|it| &it.removal) {
        return;
    }
    let [was, is] = [old, new].map(|it| {
        let Some(it) = it else { return "not deprecated".to_owned() };
        let successor = it.successor.iter().map(|tool| format!(" in favour of `{tool}`"));
        let removal = it.removal.iter().map(|it| format!(" until {it}"));
        ["deprecated".to_owned()].into_iter().chain(successor).chain(removal).collect()
    });
    let steers = !steps.are_same(successors) && steps.writes(successors[1]);
    changes.add(risky_if(steers), Rule::DeprecationChanged, format!("it was {was}, and is {is}"));
}

/// Judges the calls that a model is pointed to.
pub struct Steps<'a> {
    /// The new one.
    pub server: &'a Server,
    pub renames: &'a Renames,
}

impl Steps<'_> {
    fn compare(&self, topic: &str, steps: [Option<&Next>; 2], changes: &mut Changes<'_>) {
        words::compare_written(&format!("the hint of {topic}"), steps.map(|step| step?.hint.as_ref()), changes);
        let tools = steps.map(|step| Some(&step?.tool));
        let arguments = steps.map(|step| {
            let arguments = step.into_iter().flat_map(|step| &step.arguments);
            json!(arguments.map(|(name, value)| (name.as_str(), &value.value)).collect::<BTreeMap<_, _>>()).to_string()
        });
        let change = match self.are_same(tools) {
            true if arguments[0] == arguments[1] => return,
            true => {
                let message = format!("{topic} has other arguments for {}", self.spell(tools[1]));
                changes
                    .add(risky_if(self.writes(tools[1])), Rule::NextStepChanged, message)
                    .at(tools[1].map(|it| it.span))
            }
            false => self.report(topic, tools, changes),
        };
        [change.before, change.after] = [0, 1].map(|side| Some(format!("{} {}", tools[side]?, arguments[side])));
    }

    pub fn compare_tools(&self, topic: &str, tools: [Option<&Name>; 2], changes: &mut Changes<'_>) {
        if !self.are_same(tools) {
            self.report(topic, tools, changes);
        }
    }

    fn report<'c>(
        &self,
        topic: &str,
        [old, new]: [Option<&Name>; 2],
        changes: &'c mut Changes<'_>,
    ) -> &'c mut super::Change {
        let was = old.map_or("none".to_owned(), |old| format!("`{old}`"));
        let message = format!("{topic} went from {was} to {}", self.spell(new));
        changes.add(risky_if(self.writes(new)), Rule::NextStepChanged, message).at(new.map(|new| new.span))
    }

    fn are_same(&self, [old, new]: [Option<&Name>; 2]) -> bool {
        old.map(|old| self.renames.get(old.as_str()).unwrap_or(old)) == new.map(|new| &new.value)
    }

    fn writes(&self, tool: Option<&Name>) -> bool {
        tool.is_some_and(|name| self.server.tools[name.as_str()].writes())
    }

    fn spell(&self, tool: Option<&Name>) -> String {
        tool.map_or("none".to_owned(), |name| {
            format!("`{name}`, whose effect is `{}`", self.server.tools[name.as_str()].effect)
        })
    }
}
