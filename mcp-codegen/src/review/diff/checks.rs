//! Changes to the checks that a spec is held to, `diff` among them.

use std::collections::{BTreeSet, HashMap};

use serde_json::json;

use super::{
    Surface,
    change::{Change, Changes, risky_if},
};
use crate::{
    compile::{
        model::{Example, Server, Severity, TokenBudget, Tool},
        source::At,
    },
    review::lint,
    rules::changes::Rule,
};

pub fn compare(old: Option<&Surface<'_>>, new: &Surface<'_>, server: &Server, changes: &mut Changes<'_>) {
    let reasons: HashMap<_, _> = server.reasons.iter().map(|(rule, reason)| (rule.span, reason)).collect();
    for (key @ (on, rule), span) in &new.allowed {
        if old.is_none_or(|old| !old.allowed.contains_key(key)) {
            let change = changes.add(Severity::Risky, Rule::AllowAdded, format!("`{rule}` is now allowed on {on}"));
            change.at(Some(*span)).after = reasons.get(span).map(|&reason| reason.clone());
        }
    }
    for (on, rule) in old.iter().flat_map(|old| old.allowed.keys()).filter(|key| !new.allowed.contains_key(key)) {
        report(Direction::Tightened, format!("`{rule}` is no longer allowed on {on}"), changes);
    }
    let old = old.and_then(|old| old.server);
    lints(old, server, changes);
    severities(old, server, changes);
    waivers(old, server, changes);
    let Some(old) = old else { return };
    budgets([old, server].map(|server| server.token_budget.as_ref()), changes);
    for (name, tool) in &server.tools {
        let change = match (old.tools.get(name).map(|old| old.unreviewed), tool.unreviewed) {
            (Some(Some(_)), None) => report(
                Direction::Relaxed,
                format!("`{name}` now counts as reviewed, with the effect `{}`", tool.effect),
                changes,
            ),
            (Some(None), Some(_)) => {
                report(Direction::Tightened, format!("`{name}` is now marked `unreviewed`"), changes)
            }
            _ => continue,
        };
        change.at(Some(tool.name.span));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Relaxed,
    Tightened,
}

impl Direction {
    /// Of a limit, where greater lets more pass.
    fn of<T: Ord>(old: T, new: T) -> Option<Self> {
        (old != new).then_some(if new > old { Self::Relaxed } else { Self::Tightened })
    }
}

fn report<'c>(direction: Direction, message: String, changes: &'c mut Changes<'_>) -> &'c mut Change {
    let is_relaxed = direction == Direction::Relaxed;
    changes.add(risky_if(is_relaxed), if is_relaxed { Rule::CheckRelaxed } else { Rule::CheckTightened }, message)
}

fn spell(value: Option<impl ToString>) -> String {
    value.map_or("none".to_owned(), |value| value.to_string())
}

fn lints(old: Option<&Server>, new: &Server, changes: &mut Changes<'_>) {
    for rule in lint::rules() {
        let span = new.lints.iter().find(|(id, _)| **id == rule.id).map(|(id, _)| id.span);
        let (was, is) = (old.map_or(rule.level, |old| rule.level_in(old)), rule.level_in(new));
        if let Some(direction) = Direction::of(is, was) {
            let message = format!("the level of the lint `{}` went from {} to {}", rule.id, spell(was), spell(is));
            report(direction, message, changes).at(span);
        }
        let (was, is) = (old.map_or(rule.limit, |old| rule.limit_in(old)), rule.limit_in(new));
        if let Some(direction) = Direction::of(was, is) {
            let message = format!("the limit of the lint `{}` went from {} to {}", rule.id, spell(was), spell(is));
            report(direction, message, changes).at(span);
        }
    }
}

fn waivers(old: Option<&Server>, new: &Server, changes: &mut Changes<'_>) {
    for (name, tool) in &new.tools {
        let before = old.and_then(|old| old.tools.get(name)).map_or(&[][..], |old| &old.waived);
        for (test, reason) in &tool.waived {
            let earlier = before.iter().find(|(other, _)| **other == **test).map(|(_, reason)| reason);
            if earlier != Some(reason) {
                let change =
                    changes.add(Severity::Risky, Rule::TestWaived, format!("the test `{name}::{test}` is waived"));
                (change.before, change.after) = (earlier.cloned(), Some(reason.clone()));
                change.at(Some(test.span));
            }
        }
        for (test, _) in before.iter().filter(|(test, _)| tool.waived.iter().all(|(other, _)| **other != **test)) {
            report(Direction::Tightened, format!("the test `{name}::{test}` is no longer waived"), changes);
        }
    }
}

/// An example that expects an error is the only test of that refusal.
pub fn compare_refusals([old, new]: [&Tool; 2], changes: &mut Changes<'_>) {
    // An argument that came, went or was renamed has a finding of its own.
    let kept = |example: &Example| {
        let mut arguments = example.arguments.value.clone();
        arguments.retain(|name, _| old.argument(name).is_some() && new.argument(name).is_some());
        arguments
    };
    for example in &old.examples {
        let Some(code) = example.error.as_deref() else { continue };
        if !new.examples.iter().any(|it| it.error.as_deref() == Some(code) && kept(it) == kept(example)) {
            let message = format!("an example that expects `{code}` is gone");
            changes.add(Severity::Risky, Rule::TestWaived, message).before =
                Some(json!(*example.arguments).to_string());
        }
    }
}

fn budgets(budgets: [Option<&TokenBudget>; 2], changes: &mut Changes<'_>) {
    let mut compare = |what: &str, of: fn(&TokenBudget) -> &Option<At<u32>>| {
        let [was, is] = budgets.map(|budget| of(budget?).as_deref().copied());
        if let Some(direction) = Direction::of(was.unwrap_or(u32::MAX), is.unwrap_or(u32::MAX)) {
            let message = format!("the token budget for {what} went from {} to {}", spell(was), spell(is));
            report(direction, message, changes);
        }
    };
    compare("all tools", |budget| &budget.total);
    compare("a toolset", |budget| &budget.toolset);
    compare("a tool", |budget| &budget.tool);
    let [was, is] = budgets.map(|budget| budget.is_some_and(|budget| budget.with_output_schema));
    if let Some(direction) = Direction::of(is, was) {
        let message = format!("the token budget {} counts `outputSchema`", if is { "now" } else { "no longer" });
        report(direction, message, changes);
    }
}

fn severities(old: Option<&Server>, new: &Server, changes: &mut Changes<'_>) {
    let rules: BTreeSet<_> = old.into_iter().chain([new]).flat_map(|server| server.severities.keys()).collect();
    for rule in rules {
        let settings = [old, Some(new)].map(|server| server?.severities.get(rule));
        let [was, is] = settings.map(|setting| setting.map(|setting| setting.value));
        let is_lowered = match (was, is) {
            _ if was == is => continue,
            (Some(Severity::Safe), _) | (None, Some(Severity::Breaking)) => false,
            (None, Some(Severity::Risky)) => rule.explanation().severities.contains(&Severity::Breaking),
            _ => true,
        };
        let [was, is] = [was, is].map(|severity| severity.map_or("its default".to_owned(), |it| it.to_string()));
        let message = format!("the severity of `{}` went from {was} to {is}", rule.id());
        let finding = if is_lowered { Rule::SeverityLowered } else { Rule::CheckTightened };
        changes.add(risky_if(is_lowered), finding, message).at(settings[1].map(|setting| setting.span));
    }
}
