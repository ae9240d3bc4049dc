//! What a sound spec should still not say. A rule, its reason and its examples stand together, and
//! `explain` and the manual's page are made from them.

mod arguments;
mod clients;
mod descriptions;
mod effects;
mod hygiene;
mod language;
mod requests;
mod secrets;
mod shape;
mod sites;
mod size;
mod steering;
mod third_parties;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use sites::Sites;

use crate::compile::{
    diagnostic::{Diagnostics, Severity},
    model::{Allowed, Level, Server},
    source::{Sources, Span},
};

pub struct Rule {
    pub id: &'static str,
    /// `None` for one that runs only where the spec gives it a level.
    pub level: Option<Level>,
    /// For a rule that counts something, the most that it lets pass.
    pub limit: Option<u32>,
    pub reason: &'static str,
    pub remedy: &'static str,
    /// Each is a spec less its `spec`, and less its `server` where any will do.
    pub bad: &'static str,
    pub good: &'static str,
    check: fn(&Sites<'_>, &mut Findings<'_>),
}

/// What a rule leaves unsaid.
const WARNING: Rule =
    Rule { id: "", level: Some(Level::Warn), limit: None, reason: "", remedy: "", bad: "", good: "", check: |_, _| {} };

const DENIED: Rule = Rule { level: Some(Level::Deny), ..WARNING };

pub const GROUPS: &[(&str, &[&[Rule]])] = &[
    ("Safety", &[arguments::RULES, secrets::RULES, effects::RULES, third_parties::RULES]),
    ("Wording", &[descriptions::RULES, steering::RULES, requests::RULES]),
    ("Shape", &[shape::RULES, size::RULES]),
    ("Client limits", &[clients::RULES]),
    ("The spec itself", &[hygiene::RULES]),
];

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    GROUPS.iter().flat_map(|(_, lists)| lists.iter().copied().flatten())
}

/// Which rules a command runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    All,
    /// Those that fail the command, and `Lost`.
    Denied,
    /// Those that say that some of what the spec says is lost. They only warn.
    Lost,
}

pub fn run(server: &Server, sources: &Sources, selection: Selection, diagnostics: &mut Diagnostics) {
    let (sites, mut used) = (Sites::of(server, sources), BTreeSet::new());
    for rule in rules() {
        let Some(level) = rule.level_in(server) else { continue };
        let is_denied = level == Level::Deny && selection != Selection::Lost;
        let is_shown = is_denied || selection == Selection::All || hygiene::LOSSES.contains(&rule.id);
        let severity = if is_denied { Severity::Error } else { Severity::Warning };
        let shown = is_shown.then_some((severity, &mut *diagnostics));
        // A rule that is not shown still runs where it is allowed, to learn whether it needs to be.
        if is_shown || sites.allowed.iter().any(|(_, allowed)| ***allowed == *rule.id) {
            let limit = rule.limit_in(server).unwrap_or_default() as usize;
            (rule.check)(&sites, &mut Findings { rule, limit, server: &server.allow, used: &mut used, shown });
        }
    }
}

/// Those of these rules that find something.
pub fn firing(server: &Server, sources: &Sources, ids: &[&str]) -> Vec<&'static str> {
    let sites = Sites::of(server, sources);
    let fires = |rule: &&'static Rule| {
        let (mut diagnostics, limit) = (Diagnostics::default(), rule.limit_in(server).unwrap_or_default() as usize);
        let shown = Some((Severity::Error, &mut diagnostics));
        (rule.check)(&sites, &mut Findings { rule, limit, server: &server.allow, used: &mut BTreeSet::new(), shown });
        !diagnostics.sorted().is_empty()
    };
    let active = rules().filter(|rule| ids.contains(&rule.id) && rule.level_in(server).is_some());
    active.filter(fires).map(|rule| rule.id).collect()
}

/// The place of every `allow` in the spec, by what it stands on and its lint.
pub fn allowed(server: &Server, sources: &Sources) -> BTreeMap<(String, String), Span> {
    Sites::of(server, sources).allowed.into_iter().map(|(on, rule)| ((on, rule.value.clone()), rule.span)).collect()
}

impl Rule {
    pub fn level_in(&self, server: &Server) -> Option<Level> {
        let set = server.lints.iter().find(|(id, _)| **id == self.id);
        set.and_then(|(_, lint)| lint.level).or(self.level)
    }

    pub fn limit_in(&self, server: &Server) -> Option<u32> {
        let set = server.lints.iter().find(|(id, _)| **id == self.id);
        set.and_then(|(_, lint)| lint.limit.as_deref().copied()).or(self.limit)
    }
}

/// Where one rule reports.
struct Findings<'a> {
    rule: &'static Rule,
    limit: usize,
    server: &'a Allowed,
    /// The places of each `allow` that has silenced something.
    used: &'a mut BTreeSet<Span>,
    shown: Option<(Severity, &'a mut Diagnostics)>,
}

impl Findings<'_> {
    /// `scope` holds the `allow` of everything around the place, outermost first.
    fn add(&mut self, scope: &[&Allowed], span: Span, message: impl AsRef<str>) {
        self.report(Severity::Error, scope, span, message.as_ref());
    }

    /// A finding that does not fail the command, whatever the rule's level.
    fn warn(&mut self, scope: &[&Allowed], span: Span, message: impl AsRef<str>) {
        self.report(Severity::Warning, scope, span, message.as_ref());
    }

    fn report(&mut self, gravest: Severity, scope: &[&Allowed], span: Span, message: &str) {
        let mut allowed = scope.iter().rev().chain([&self.server]).flat_map(|allowed| allowed.iter());
        if let Some(allow) = allowed.find(|allow| ***allow == *self.rule.id) {
            self.used.insert(allow.span);
        } else if let Some((severity, diagnostics)) = &mut self.shown {
            let severity = if gravest == Severity::Warning { gravest } else { *severity };
            diagnostics.push(severity, self.rule.id, span, message).help(self.rule.remedy);
        }
    }
}
