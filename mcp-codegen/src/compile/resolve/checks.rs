//! How a spec sets `lint` and `diff`.

use std::collections::BTreeMap;

use super::Resolver;
use crate::{
    compile::{
        model::{Allowed, Lint, Name, Severity},
        source::At,
        spec::{Map, Prose},
    },
    rules::changes,
};

/// A lint that a spec may set or allow.
#[derive(Clone, Copy)]
pub struct KnownLint {
    pub id: &'static str,
    pub has_limit: bool,
}

impl Resolver<'_> {
    pub(super) fn allowed(&mut self, allow: &Map<Prose>) -> Allowed {
        for (rule, reason) in allow.0.iter().filter(|(_, reason)| reason.0.trim().is_empty()) {
            self.diagnostics.error("bad-value", reason.0.span, format!("say why `{rule}` is allowed here"));
        }
        self.reasons.extend(allow.0.iter().map(|(rule, reason)| (rule.clone(), reason.0.value.clone())));
        allow.0.iter().filter(|(name, _)| self.lint(name).is_some()).map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn lints(&mut self, lints: &Map<Lint>) -> Vec<(Name, Lint)> {
        for (name, lint) in &lints.0 {
            if let (Some(KnownLint { has_limit: false, .. }), Some(limit)) = (self.lint(name), &lint.limit) {
                self.diagnostics.error("misplaced-key", limit.span, format!("`{name}` has no limit")).help("remove it");
            }
        }
        lints.0.clone()
    }

    fn lint(&mut self, name: &Name) -> Option<KnownLint> {
        let rule = self.known_lints.iter().copied().find(|rule| rule.id == **name);
        if rule.is_none() {
            self.diagnostics.unknown("lint", name, self.known_lints.iter().map(|rule| rule.id));
        }
        rule
    }

    pub(super) fn severities(&mut self, written: &Map<Severity>) -> BTreeMap<changes::Rule, At<Severity>> {
        let mut severities = BTreeMap::new();
        for (name, severity) in &written.0 {
            match changes::ALL.iter().find(|known| known.id == **name).map(|known| known.rule) {
                Some(changes::Rule::SeverityLowered) => {
                    let help = "remove it; with it, any other rule could be lowered unseen";
                    self.diagnostics.error("bad-value", name.span, format!("`{name}` is always risky")).help(help);
                }
                Some(rule) => _ = severities.insert(rule, name.span.on(*severity)),
                None => self.diagnostics.unknown("diff rule", name, changes::ALL.iter().map(|known| known.id)),
            }
        }
        severities
    }
}
