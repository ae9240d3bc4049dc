//! The comparisons of all servers, with the verdict on them.

use serde_json::{Value, json};

use crate::{
    cli::report::{Finding, Level, Report},
    compile::{model::Severity, source::Sources, text::count},
    review::diff::{Bump, Change, Comparison},
};

pub struct Review<'a> {
    pub comparisons: &'a [Comparison],
    /// Of the new version, if that is a spec.
    pub sources: Option<&'a Sources>,
    pub base: Option<String>,
    pub denies_risk: bool,
    /// That by which the risky changes are accepted, if there are any.
    pub id: Option<String>,
    pub is_accepted: bool,
}

/// In the order of reading.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Powers,
    Words,
    Breaking,
    Safe,
}

impl Section {
    fn of(change: &Change) -> Self {
        match (change.is_risky, change.breaks) {
            (true, _) if change.is_wording() => Self::Words,
            (true, _) => Self::Powers,
            (false, true) => Self::Breaking,
            (false, false) => Self::Safe,
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Powers => "risky: what a model can do",
            Self::Words => "risky: words that a model reads",
            Self::Breaking => "breaking",
            Self::Safe => "safe",
        }
    }
}

impl<'a> Review<'a> {
    /// For a change that is only told of.
    pub fn of(comparisons: &'a [Comparison], sources: &'a Sources) -> Self {
        Self { comparisons, sources: Some(sources), base: None, denies_risk: false, id: None, is_accepted: false }
    }

    pub fn changed(&self) -> impl Iterator<Item = &Comparison> {
        self.comparisons.iter().filter(|of| !of.changes.is_empty())
    }

    fn changes(&self) -> Vec<(&Comparison, &Change)> {
        self.comparisons.iter().flat_map(|of| of.changes.iter().map(move |change| (of, change))).collect()
    }

    pub fn awaits_acceptance(&self) -> bool {
        self.denies_risk && self.id.is_some() && !self.is_accepted
    }

    /// By section, and gravest first within each.
    pub fn findings(&self) -> Vec<(Section, Finding)> {
        let (mut changes, names_servers) = (self.changes(), self.changed().count() > 1);
        changes.sort_by_key(|(_, change)| (Section::of(change), change.rule));
        let finding = |(of, change): (&Comparison, &Change)| {
            let level = match change.severity() {
                _ if change.breaks && of.unowned.is_some() || change.is_risky && self.awaits_acceptance() => {
                    Level::Error
                }
                Severity::Safe => Level::Note,
                _ => Level::Warning,
            };
            let (subject, reaches) = match &change.tools[..] {
                [tool] if names_servers => (format!("{}/{tool}", of.server), Vec::new()),
                [tool] => (tool.clone(), Vec::new()),
                tools => (of.server.clone(), tools.to_vec()),
            };
            let finding = Finding {
                heading: Section::of(change).heading(),
                level,
                rule: change.rule.id(),
                subject,
                place: self.sources.zip(change.span).map(|(sources, span)| sources.place(span)),
                message: change.message() + if change.breaks && change.is_risky { " (also breaking)" } else { "" },
                reaches,
                before: change.before.clone(),
                after: change.after.clone(),
                call: change.call.clone(),
            };
            (Section::of(change), finding)
        };
        changes.into_iter().map(finding).collect()
    }

    pub fn report(&self) -> Report {
        let mut changes = self.changes();
        changes.sort_by_key(|(_, change)| change.severity());
        let mut report = Report::default()
            .field("bump", self.comparisons.iter().map(Comparison::bump).max().unwrap_or(Bump::None))
            .field("changes", changes.iter().map(|(of, change)| self.change_json(of, change)).collect::<Value>())
            .field("servers", self.comparisons.iter().map(server_json).collect::<Value>())
            .field("acceptance", self.id.as_ref().map(|id| json!({"id": id, "accepted": self.is_accepted})));
        report = self.findings().into_iter().fold(report, |report, (_, finding)| report.change(finding));
        for of in self.changed() {
            let lines = [summary(of), tokens(of)].into_iter().chain(unowned(of));
            report = lines.fold(report, |report, line| report.line(named(of, &line)));
        }
        let since = self.base.as_ref().map(|base| format!(" since {base}")).unwrap_or_default();
        report = report.line(format!("{}{since}", count(changes.len(), "change")));
        match &self.id {
            Some(_) if self.is_accepted => report = report.line("the risky changes are accepted"),
            Some(id) if self.denies_risk => {
                report = report.line(format!("to accept exactly these risky changes: --accept {id}"))
            }
            _ => {}
        }
        report.failing(self.awaits_acceptance() || self.changed().any(|of| of.unowned.is_some()))
    }

    fn change_json(&self, of: &Comparison, change: &Change) -> Value {
        let place = self.sources.zip(change.span).map(|(sources, span)| sources.place(span));
        let mut json = json!({
            "rule": change.rule.id(),
            "severity": change.severity(),
            "risky": change.is_risky,
            "wording": change.is_wording(),
            "server": of.server,
            "tool": change.tools.first().map_or("", String::as_str),
            "tools": change.tools,
            "message": change.message(),
            "before": change.before,
            "after": change.after,
            "call": change.call,
            "file": place.as_ref().map(|place| &place.file),
            "line": place.as_ref().map(|place| place.line),
        });
        json.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        json
    }
}

fn server_json(of: &Comparison) -> Value {
    let [old, new] = of.versions.each_ref().map(|version| version.as_ref().map(ToString::to_string));
    let (version, tokens) = (json!({"old": old, "new": new}), json!({"old": of.tokens[0], "new": of.tokens[1]}));
    json!({"name": of.server, "bump": of.bump(), "version": version, "tokens": tokens, "unowned_break": of.unowned.is_some()})
}

/// A line about one server, after its name if it has one.
pub fn named(of: &Comparison, line: &str) -> String {
    if of.server.is_empty() { line.to_owned() } else { format!("{}: {line}", of.server) }
}

pub fn summary(of: &Comparison) -> String {
    let number = |is_counted: fn(&&Change) -> bool| of.changes.iter().filter(is_counted).count();
    let (breaking, risky, safe) =
        (number(|it| it.breaks), number(|it| it.is_risky), number(|it| !it.breaks && !it.is_risky));
    let bump = format!("{:?}", of.bump()).to_lowercase();
    let version = match &of.versions {
        [Some(old), Some(new)] if old == new => format!(", and the version stays {old}"),
        [Some(old), Some(new)] => format!(", and the version goes from {old} to {new}"),
        _ => String::new(),
    };
    format!("{breaking} breaking, {risky} risky, {safe} safe: a {bump} change{version}")
}

pub fn tokens(of: &Comparison) -> String {
    let moved = |old: usize, new: usize| format!("{old} → {new} ({:+})", new as i64 - old as i64);
    let [old, new] = of.tokens;
    format!("about {} tokens; with `outputSchema`, {}", moved(old.input, new.input), moved(old.whole, new.whole))
}

pub fn unowned(of: &Comparison) -> Option<String> {
    of.unowned.as_ref().map(|remedy| format!("this breaks callers; {remedy}"))
}
