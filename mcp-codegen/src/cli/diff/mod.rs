//! `diff`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

use super::{
    Folders, Report,
    report::{Finding, Level},
};
use crate::{
    Failure,
    diff::{self, Bump, Change, Comparison, Severity, Surface},
    disk, git, import,
    project::{Project, SpecFile},
    source::Sources,
    text::count,
    tokens,
};

#[derive(Args)]
pub struct Diff {
    /// A folder of specs, one server's spec, or a tools/list file
    #[arg(requires = "new", conflicts_with = "base")]
    old: Option<PathBuf>,
    /// The same, after the change
    new: Option<PathBuf>,
    /// Compare with the merge base of HEAD and this [default: origin/HEAD, main or master]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Exit 1 on a risky change too, such as a tool that loses its confirm step
    #[arg(long)]
    deny_risky: bool,
}

enum Version {
    Specs(Project),
    List(PathBuf, Value),
}

impl Diff {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        tokens::prepare();
        let (versions, base) = match (&self.old, &self.new) {
            (Some(old), Some(new)) => ([Version::read(old)?, Version::read(new)?], None),
            _ => {
                let (new, base) = (disk::specs(&folders.specs)?, git::base(&folders.specs, self.base)?);
                ([base.files, new].map(|files| Version::Specs(Project::load(files))), Some(base.name))
            }
        };
        let (old, new) = match versions {
            [_, Version::Specs(project)] | [Version::Specs(project), _] if project.diagnostics.errors() > 0 => {
                return Ok(Report::of(project).line("a faulty spec cannot be compared"));
            }
            [old, new] => (old, new),
        };
        let comparisons = diff::compare(old.surfaces()?, new.surfaces()?).map_err(Failure)?;
        let sources = match &new {
            Version::Specs(project) => &project.sources,
            Version::List(..) => &Sources::default(),
        };
        Ok(report(&comparisons, sources, base, if self.deny_risky { Level::Error } else { Level::Warning }))
    }
}

impl Version {
    fn read(path: &Path) -> Result<Self, Failure> {
        if path.is_dir() {
            let mut files = disk::specs(path)?;
            // The files of one server's own folder have one `server` between them.
            let names_server = |file: &&SpecFile| {
                file.text.iter().filter_map(|text| import::document(text).ok()).any(|spec| spec.get("server").is_some())
            };
            if files.len() > 1 && files.iter().filter(names_server).take(2).count() == 1 {
                files.iter_mut().for_each(|file| file.server.clear());
            }
            return Ok(Self::Specs(Project::load(files)));
        }
        let text = disk::read_text(path)?;
        let document = import::document(&text).map_err(|reason| disk::failed("read", path, reason))?;
        let file = SpecFile { server: String::new(), path: path.display().to_string(), text: Ok(text) };
        Ok(match document.get("spec") {
            Some(_) => Self::Specs(Project::load(vec![file])),
            None => Self::List(path.to_owned(), document),
        })
    }

    fn surfaces(&self) -> Result<Vec<Surface<'_>>, Failure> {
        match self {
            Self::Specs(project) => {
                Ok(project.servers.iter().map(|server| Surface::of_spec(server, &project.sources)).collect())
            }
            Self::List(path, document) => {
                let surface = import::entries(document).and_then(Surface::of_list);
                Ok(vec![surface.map_err(|reason| disk::failed("read", path, reason))?])
            }
        }
    }
}

fn report(comparisons: &[Comparison], sources: &Sources, base: Option<String>, risky: Level) -> Report {
    let mut changes: Vec<_> =
        comparisons.iter().flat_map(|of| of.changes.iter().map(move |change| (of, change))).collect();
    changes.sort_by_key(|(_, change)| change.severity);
    let as_json = |(of, change): &(&Comparison, &Change)| {
        let mut json = json!(change);
        json["server"] = of.server.as_str().into();
        json
    };
    let server = |of: &Comparison| {
        let [old, new] = of.versions.each_ref().map(|version| version.as_ref().map(ToString::to_string));
        let tokens = json!({"old": of.tokens[0], "new": of.tokens[1]});
        json!({"name": of.server, "bump": of.bump(), "version": {"old": old, "new": new}, "tokens": tokens, "unowned_break": of.unowned.is_some()})
    };
    let mut report = Report::default()
        .field("bump", comparisons.iter().map(Comparison::bump).max().unwrap_or(Bump::None))
        .field("changes", changes.iter().map(as_json).collect::<Value>())
        .field("servers", comparisons.iter().map(server).collect::<Value>());
    let changed: Vec<_> = comparisons.iter().filter(|of| !of.changes.is_empty()).collect();
    let is_denied = risky == Level::Error && changes.iter().any(|(_, change)| change.severity == Severity::Risky);
    for (of, change) in changes {
        let (heading, level) = match change.severity {
            Severity::Breaking => ("breaking", if of.unowned.is_some() { Level::Error } else { Level::Warning }),
            Severity::Risky => ("risky", risky),
            Severity::Safe => ("safe", Level::Note),
        };
        let names = [(changed.len() > 1 || change.tool.is_empty()).then_some(&*of.server), Some(&*change.tool)];
        report = report.change(Finding {
            heading,
            level,
            rule: change.rule,
            subject: names.into_iter().flatten().filter(|name| !name.is_empty()).collect::<Vec<_>>().join("/"),
            place: change.span.map(|span| sources.place(span)),
            message: change.message.clone(),
            call: change.call.clone(),
        });
    }
    for of in &changed {
        let name = if of.server.is_empty() { String::new() } else { format!("{}: ", of.server) };
        report = summary(of).into_iter().fold(report, |report, line| report.line(format!("{name}{line}")));
    }
    let since = base.map(|base| format!(" since {base}")).unwrap_or_default();
    let total = changed.iter().map(|of| of.changes.len()).sum();
    report
        .line(format!("{}{since}", count(total, "change")))
        .failing(is_denied || changed.iter().any(|of| of.unowned.is_some()))
}

fn summary(of: &Comparison) -> Vec<String> {
    let number = |severity| of.changes.iter().filter(|change| change.severity == severity).count();
    let [breaking, risky, safe] = [Severity::Breaking, Severity::Risky, Severity::Safe].map(number);
    let bump = format!("{:?}", of.bump()).to_lowercase();
    let version = match &of.versions {
        [Some(old), Some(new)] if old == new => format!(", and the version stays {old}"),
        [Some(old), Some(new)] => format!(", and the version goes from {old} to {new}"),
        _ => String::new(),
    };
    let moved = |old: usize, new: usize| format!("{old} → {new} ({:+})", new as i64 - old as i64);
    let [old, new] = of.tokens;
    let lines = [
        format!("{breaking} breaking, {risky} risky, {safe} safe: a {bump} change{version}"),
        format!("about {} tokens; with `outputSchema`, {}", moved(old.input, new.input), moved(old.whole, new.whole)),
    ];
    lines.into_iter().chain(of.unowned.iter().map(|remedy| format!("this breaks callers; {remedy}"))).collect()
}
