//! What changed between two versions of a server, for its callers and for what a model can do.

mod constraints;
mod contracts;
mod fields;
mod parts;
mod schemas;
mod servers;
mod shape;
mod surface;
mod tools;
mod witness;

use semver::Version;
use serde::Serialize;
use serde_json::Value;
pub use surface::Surface;

use crate::{source::Span, tokens::Cost};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Breaking,
    Risky,
    Safe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    None,
    Patch,
    Minor,
    Major,
}

#[derive(Serialize)]
pub struct Change {
    pub rule: &'static str,
    pub severity: Severity,
    /// Empty for a change to the server as a whole.
    pub tool: String,
    pub message: String,
    /// Arguments that were valid and no longer are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Value>,
    /// In the new spec.
    #[serde(skip)]
    pub span: Option<Span>,
}

/// One server, before and after.
pub struct Comparison {
    pub server: String,
    pub versions: [Option<Version>; 2],
    /// Worst first.
    pub changes: Vec<Change>,
    pub tokens: [Cost; 2],
    /// What it would take to own up to a break, if there is one that is not owned up to.
    pub unowned: Option<String>,
}

/// Pairs servers by name. A `tools/list` has none, and is paired with the other side's only server.
pub fn compare(mut old: Vec<Surface>, new: Vec<Surface>) -> Result<Vec<Comparison>, String> {
    let has_list = old.iter().chain(&new).any(|surface| surface.server.is_none());
    if has_list && (old.len() > 1 || new.len() > 1) {
        return Err("a tools/list file is one server's; compare it with that server's own spec".to_owned());
    }
    let mut comparisons = Vec::new();
    for after in &new {
        let before = old.iter().position(|before| has_list || before.name() == after.name()).map(|at| old.remove(at));
        comparisons.push(Comparison::of(before.as_ref(), Some(after)));
    }
    comparisons.extend(old.iter().map(|before| Comparison::of(Some(before), None)));
    Ok(comparisons)
}

impl Comparison {
    fn of(old: Option<&Surface>, new: Option<&Surface>) -> Self {
        let mut changes = tools::compare(old, new);
        if let (Some(old), Some(new)) = (old, new) {
            changes.extend(servers::compare(old, new));
        }
        changes.sort_by(|a, b| (a.severity, &a.tool).cmp(&(b.severity, &b.tool)));
        let versions = [old, new].map(|side| side?.server?.version.parse().ok());
        let breaks = changes.iter().any(|change| change.severity == Severity::Breaking);
        let unowned = match &versions {
            _ if !breaks => None,
            [Some(before), Some(after)] => {
                let least = after_break(before);
                let is_owned = (after.major, after.minor) >= (least.major, least.minor);
                (!is_owned).then(|| format!("raise `server.version` to {least}"))
            }
            _ if new.is_none() => {
                let was_announced = old.iter().flat_map(|old| old.tools.values()).all(|tool| tool.is_deprecated());
                (!was_announced)
                    .then(|| "deprecate its tools in one change, and remove the server in a later one".to_owned())
            }
            _ => Some("a tools/list has no version to own up to that".to_owned()),
        };
        let server = [new, old].into_iter().flatten().find_map(Surface::name).unwrap_or_default().to_owned();
        Self { server, versions, changes, tokens: surface::costs(old, new), unowned }
    }

    pub fn bump(&self) -> Bump {
        let bump = |change: &Change| match change.severity {
            Severity::Breaking => Bump::Major,
            Severity::Safe if change.rule == WORDING => Bump::Patch,
            _ => Bump::Minor,
        };
        self.changes.iter().map(bump).max().unwrap_or(Bump::None)
    }
}

const WORDING: &str = "wording-changed";

/// Before 1.0, the minor version is the one that tells of a break.
fn after_break(version: &Version) -> Version {
    match version.major {
        0 => Version::new(0, version.minor.saturating_add(1), 0),
        major => Version::new(major.saturating_add(1), 0, 0),
    }
}

/// The changes to one tool, or to the server as a whole.
struct Changes<'a> {
    tool: &'a str,
    span: Option<Span>,
    all: Vec<Change>,
}

impl Changes<'_> {
    fn add(&mut self, severity: Severity, rule: &'static str, message: impl Into<String>) -> &mut Change {
        let (tool, message) = (self.tool.to_owned(), message.into());
        self.all.push_mut(Change { rule, severity, tool, message, call: None, span: self.span })
    }
}
