//! One finding of `diff`, and how those with one cause become one.

use std::collections::{HashMap, hash_map::Entry};

use serde_json::Value;

use crate::{
    compile::{model::Severity, source::Span},
    rules::changes::Rule,
};

pub struct Change {
    pub rule: Rule,
    /// Whether a caller that worked may now fail.
    pub breaks: bool,
    /// Whether a reviewer must see it. A new version number owns up to a break, but not to this.
    pub is_risky: bool,
    /// Those that it reaches. None, for a change to the server as a whole.
    pub tools: Vec<String>,
    /// The type, error or other definition that changed, where that is not a tool's own.
    pub shared: Option<String>,
    /// What the message is about, such as "the argument `note`", and what it says of that.
    pub(super) topic: String,
    pub(super) said: Vec<String>,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Arguments that were valid and no longer are.
    pub call: Option<Value>,
    /// In the new spec.
    pub span: Option<Span>,
    /// Changes to one topic that have the same aspect are one change, whatever they say.
    pub(super) aspect: Option<&'static str>,
    /// What an acceptance of it vouches for, beyond what it says.
    pub covers: Vec<String>,
}

impl Change {
    pub fn severity(&self) -> Severity {
        match (self.breaks, self.is_risky) {
            (true, _) => Severity::Breaking,
            (false, true) => Severity::Risky,
            (false, false) => Severity::Safe,
        }
    }

    /// Whether it is about words to read, and not about what a model can do.
    pub fn is_wording(&self) -> bool {
        matches!(self.rule, Rule::WordingChanged | Rule::PromptChanged | Rule::PunctuationChanged)
    }

    pub fn message(&self) -> String {
        let is_in_another = |said: &&String| self.said.iter().any(|other| other.starts_with(&format!("{said}, ")));
        let said: Vec<_> = self.said.iter().filter(|said| !is_in_another(said)).map(String::as_str).collect();
        format!("{} {}", self.topic, said.join(", and ")).trim_start().to_owned()
    }

    pub(super) fn at(&mut self, span: Option<Span>) -> &mut Self {
        self.span = span.or(self.span);
        self
    }

    /// Applies the severities that the old and the new spec set for its rule, and keeps the stricter outcome. So a
    /// raised severity holds at once, and a lowered one only when it is in both.
    pub(super) fn weigh(&mut self, settings: [Option<Severity>; 2]) {
        let [old, new] = settings.map(|setting| match setting {
            None => (self.breaks, self.is_risky),
            Some(Severity::Breaking) => (true, self.is_risky),
            Some(severity) => (false, severity == Severity::Risky),
        });
        (self.breaks, self.is_risky) = (old.0 || new.0, old.1 || new.1);
    }

    fn absorb(&mut self, other: Self) {
        if (other.severity(), other.rule) < (self.severity(), self.rule) {
            self.rule = other.rule;
        }
        self.breaks |= other.breaks;
        self.is_risky |= other.is_risky;
        // A call is for the first of its tools.
        if self.call.is_none() && other.call.is_some() {
            self.call = other.call;
            self.tools.splice(0..0, other.tools);
        } else {
            self.tools.extend(other.tools);
        }
        self.after = self.after.take().or(other.after);
        self.covers.extend(other.covers);
        for said in other.said {
            if !self.said.contains(&said) {
                self.said.push(said);
            }
        }
    }
}

pub(super) fn merge(changes: Vec<Change>) -> Vec<Change> {
    let (mut merged, mut places) = (Vec::<Change>::new(), HashMap::<_, usize>::new());
    for change in changes {
        let owner = change.shared.clone().ok_or_else(|| change.tools.clone());
        let what = change.aspect.ok_or_else(|| (change.said.clone(), change.before.clone(), change.after.clone()));
        match places.entry((owner, change.topic.clone(), what)) {
            Entry::Occupied(place) => merged[*place.get()].absorb(change),
            Entry::Vacant(place) => {
                place.insert(merged.len());
                merged.push(change);
            }
        }
    }
    for change in &mut merged {
        let first = change.tools.first().filter(|_| change.call.is_some()).cloned();
        change.tools.sort_by_key(|tool| (Some(tool) != first.as_ref(), tool.clone()));
        change.tools.dedup();
    }
    merged
}

/// Gathers the changes to one tool, or to the server as a whole.
#[derive(Default)]
pub(super) struct Changes<'a> {
    pub tool: Option<&'a str>,
    pub span: Option<Span>,
    pub shared: Option<String>,
    pub all: Vec<Change>,
}

impl<'a> Changes<'a> {
    pub fn of(tool: &'a str, span: Option<Span>) -> Self {
        Self { tool: Some(tool), span, ..Self::default() }
    }

    pub fn add(&mut self, severity: Severity, rule: Rule, message: impl Into<String>) -> &mut Change {
        self.all.push_mut(Change {
            rule,
            breaks: severity == Severity::Breaking,
            is_risky: severity == Severity::Risky,
            tools: self.tool.iter().map(|&tool| tool.to_owned()).collect(),
            shared: self.shared.clone(),
            topic: String::new(),
            said: vec![message.into()],
            before: None,
            after: None,
            call: None,
            span: self.span,
            aspect: None,
            covers: Vec::new(),
        })
    }

    /// What `compare` adds is about the definition at `span`. If that is `shared`, other tools may add the same.
    pub fn within(&mut self, shared: Option<&str>, span: Span, compare: impl FnOnce(&mut Self)) {
        let outer = (std::mem::replace(&mut self.shared, shared.map(str::to_owned)), self.span.replace(span));
        compare(self);
        (self.shared, self.span) = outer;
    }
}

pub(super) fn risky_if(is_risky: bool) -> Severity {
    if is_risky { Severity::Risky } else { Severity::Safe }
}
