//! What changed between two versions of a server, for its callers and for what a model can do.

mod added;
mod bindings;
mod change;
mod checks;
mod contracts;
mod origin;
mod parts;
mod routine;
mod schemas;
mod servers;
mod steering;
mod surface;
mod tools;
mod unknown;
mod verdicts;
mod words;

pub use change::Change;
use change::Changes;
use semver::Version;
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};
pub use surface::Surface;

use crate::{emit::tokens::Cost, rules::changes::Rule};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    None,
    Patch,
    Minor,
    Major,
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
        let (all, renames) = tools::compare(old, new);
        let servers = [old, new].map(|side| side?.server);
        let mut changes = Changes { span: servers[1].map(|server| server.name.span), all, ..Changes::default() };
        // A `tools/list` says nothing of the server as a whole.
        if let Some((new, server)) = new.zip(servers[1]).filter(|_| old.is_some() == servers[0].is_some()) {
            servers::compare(servers[0], server, &renames, &mut changes);
            checks::compare(old, new, server, &mut changes);
        }
        for change in &mut changes.all {
            let [old, new] =
                servers.map(|server| server.map(|it| it.severities.get(&change.rule).map(|set| set.value)));
            change.weigh([old.flatten(), new.or(old).flatten()]);
        }
        let mut changes = change::merge(changes.all);
        changes.sort_by(|a, b| (a.severity(), a.tools.first()).cmp(&(b.severity(), b.tools.first())));
        let versions = [old, new].map(|side| side?.server?.version.parse().ok());
        let breaks = changes.iter().any(|change| change.breaks);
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
        let bump = |change: &Change| match change.rule {
            _ if change.breaks => Bump::Major,
            Rule::WordingChanged | Rule::PunctuationChanged | Rule::ExamplesChanged | Rule::CheckTightened => {
                Bump::Patch
            }
            _ => Bump::Minor,
        };
        self.changes.iter().map(bump).max().unwrap_or(Bump::None)
    }
}

/// The id by which a reviewer accepts exactly the risky changes, if there are any. It does not depend on their places, so it
/// outlives a rebase. It is long enough that nobody can make two sets of changes with the same id.
pub fn acceptance_id(comparisons: &[Comparison]) -> Option<String> {
    let facts = |server: &str, it: &Change| {
        json!([server, it.rule.id(), it.tools, it.message(), it.before, it.after, it.covers]).to_string()
    };
    let all = || comparisons.iter().flat_map(|of| of.changes.iter().map(|change| (of.server.as_str(), change)));
    all().find(|(_, change)| change.is_risky)?;
    // These two say what the names in other changes stand for.
    let seen = all().filter(|(_, it)| it.is_risky || matches!(it.rule, Rule::ToolRenamed | Rule::PermissionDeclared));
    let mut risky: Vec<_> = seen.map(|(server, change)| facts(server, change)).collect();
    risky.sort();
    Some(Sha256::digest(risky.join("\n")).iter().take(16).map(|byte| format!("{byte:02x}")).collect())
}

/// Before 1.0, the minor version is the one that tells of a break.
fn after_break(version: &Version) -> Version {
    match version.major {
        0 => Version::new(0, version.minor.saturating_add(1), 0),
        major => Version::new(major.saturating_add(1), 0, 0),
    }
}
