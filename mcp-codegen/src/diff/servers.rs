//! The settings of a server as a whole, and the checks that its spec is held to.

use super::{
    Change, Changes,
    Severity::{Breaking, Risky, Safe},
    Surface, WORDING,
};
use crate::{lint, model::Server};

pub fn compare(old: &Surface<'_>, new: &Surface<'_>) -> Vec<Change> {
    let (Some(before), Some(after)) = (old.server, new.server) else { return Vec::new() };
    let mut changes = Changes { tool: "", span: Some(after.name.span), all: Vec::new() };
    for (on, rule) in new.allowed.difference(&old.allowed) {
        changes.add(Risky, "allow-added", format!("`{rule}` is now allowed on {on}"));
    }
    checks(before, after, &mut changes);
    for ((bucket, was), is) in before.rate_limits.iter().zip(after.rate_limits.values()) {
        if was != is {
            let message = format!("the limit on {bucket} went from {was} to {is} a minute");
            changes.add(if is > was { Risky } else { Safe }, "rate-limit-changed", message);
        }
    }
    for key in before.ignore_arguments.iter().filter(|key| !after.ignore_arguments.contains(key)) {
        changes.add(Breaking, "argument-removed", format!("the argument `{key}` is no longer ignored, and so refused"));
    }
    for key in after.ignore_arguments.iter().filter(|key| !before.ignore_arguments.contains(key)) {
        changes.add(Safe, "argument-added", format!("the argument `{key}` is now ignored"));
    }
    for setting in after.env.iter().filter(|setting| setting.is_required()) {
        if !before.env.iter().any(|known| *known.name == *setting.name && known.is_required()) {
            changes.add(Risky, "setting-required", format!("it no longer starts without `{}`", setting.name));
        }
    }
    if (before.page_size, before.cache) != (after.page_size, after.cache) {
        let message = format!("its lists have pages of {}, and may be kept for {:?}", after.page_size, after.cache);
        changes.add(Safe, "cache-changed", message);
    }
    let texts = |server: &Server| {
        [&server.title, &server.description, &server.instructions].map(|text| text.as_deref().cloned())
    };
    if texts(before) != texts(after) || before.icons != after.icons {
        changes.add(Safe, WORDING, "its title, description, instructions or icons changed");
    }
    changes.all
}

fn checks(old: &Server, new: &Server, changes: &mut Changes<'_>) {
    for rule in lint::rules() {
        if rule.level_in(new) < rule.level_in(old) || rule.limit_in(new) > rule.limit_in(old) {
            changes.add(Risky, "check-relaxed", format!("the lint `{}` now lets more pass", rule.id));
        }
    }
    let Some(before) = &old.token_budget else { return };
    let after = new.token_budget.as_ref().filter(|after| after.with_output_schema || !before.with_output_schema);
    let is_kept = after.is_some_and(|after| {
        let mut pairs =
            [(&before.total, &after.total), (&before.toolset, &after.toolset), (&before.tool, &after.tool)].into_iter();
        pairs.all(|(was, is)| was.as_deref().is_none_or(|was| is.as_deref().is_some_and(|is| is <= was)))
    });
    if !is_kept {
        changes.add(Risky, "check-relaxed", "the token budget now lets more pass");
    }
}
