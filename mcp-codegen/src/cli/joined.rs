//! `show` and `eject`: a tool or an entity that names an imported operation, as a plain spec.

use std::collections::BTreeSet;

use clap::Args;
use serde_json::{Value, json};

use super::{Folders, Report, choose_server};
use crate::{
    Failure,
    compile::{diagnostic::Diagnostics, layers, text, yaml::Node},
    emit::{sections, writer},
    project::{
        Project, disk,
        draft::{self, Draft},
    },
};

#[derive(Args)]
pub struct Joined {
    /// A tool or an entity
    name: String,
    /// The spec that has it [default: the only one]
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
}

impl Joined {
    pub(super) fn show(self, folders: &Folders) -> Result<Report, Failure> {
        self.with_plain(folders, |_, _, _, plain| Ok(Report::document(plain.clone(), writer::document(plain))))
    }

    pub(super) fn eject(self, folders: &Folders) -> Result<Report, Failure> {
        self.with_plain(folders, |present, home, section, plain| {
            let (name, mut files) = (&self.name, present.files.clone());
            let documents = present.documents().unwrap_or_default();
            if !layers::section(&documents, section).any(|(own, it)| **own == **name && layers::is_layered(it)) {
                return Err(Failure(format!("`{name}` names no `operation`, so it is plain already")));
            }
            let taken = files.values_mut().flat_map(|text| sections::take(text, section, |own| own == name));
            let comments: String =
                taken.flat_map(|(_, lines)| sections::comments(&lines)).map(|line| line + "\n").collect();
            let path = present.new_path(&format!("{home}/{section}/{name}"));
            let text = writer::file(&path[home.len() + 1..], &(comments + &writer::document(plain)));
            let draft = present.with(files).with([(path.clone(), text)]);
            if !draft::compare(&present.load(), &draft.load())
                .is_some_and(|all| all.iter().all(|it| it.changes.is_empty()))
            {
                let remedy = format!("put what `mcp-codegen show {name}` prints in its place");
                return Err(Failure(format!("cannot move `{name}` without changing the spec; {remedy}")));
            }
            let written = draft.save(present)?;
            let line = format!(
                "`{name}` is now plain, in {}. It no longer follows the API.",
                present.folder.join(path).display()
            );
            Ok(Report::default().field("written", written).line(line))
        })
    }

    /// `work` gets the server's files, the name of its folder, the entry's section, and the entry as a plain spec.
    fn with_plain(
        &self,
        folders: &Folders,
        work: impl FnOnce(&Draft, &str, &'static str, &Value) -> Result<Report, Failure>,
    ) -> Result<Report, Failure> {
        let project = Project::load(disk::specs(&folders.specs)?);
        if project.diagnostics.errors() > 0 {
            return Ok(Report::of(project));
        }
        let server = choose_server(&project, self.server.as_deref())?;
        let mut draft = Draft::read(&folders.specs)?;
        let is_own = |path: &str| {
            server
                .files
                .iter()
                .any(|id| project.sources.get(*id).path == folders.specs.join(path).display().to_string())
        };
        let home =
            draft.files.keys().find(|path| is_own(path)).and_then(|path| disk::server_of(path)).unwrap_or_default();
        draft.files.retain(|path, _| disk::server_of(path).as_ref() == Some(&home));
        let documents = layers::join(draft.documents().unwrap_or_default(), &mut Diagnostics::default());
        let entries = || {
            ["tools", "entities"].into_iter().flat_map(|key| layers::section(&documents, key).map(move |it| (key, it)))
        };
        let Some((section, (_, entry))) = entries().find(|(_, (name, _))| **name == self.name) else {
            let nearest = text::nearest(&self.name, entries().map(|(_, (name, _))| name.as_str()));
            let nearest = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
            return Err(Failure(format!("there is no tool or entity `{}`{nearest}", self.name)));
        };
        let mut plain = json!({section: {&self.name: entry.to_json()}});
        documents.last().into_iter().for_each(|made| add_reached(&mut plain, entry, made));
        work(&draft, &home, section, &plain)
    }
}

/// Adds the types and entities that the join has `made`, and that `entry` needs.
fn add_reached(plain: &mut Value, entry: &Node, made: &Node) {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![entry]);
    while let Some(user) = pending.pop() {
        for name in user.texts().into_iter().filter(|name| seen.insert(*name)) {
            for (section, definition) in
                made.entries().iter().filter_map(|(section, all)| Some((section, all.get(name)?)))
            {
                plain[section.as_str()][name] = definition.to_json();
                pending.push(definition);
            }
        }
    }
}
