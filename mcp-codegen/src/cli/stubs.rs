//! `stubs`.

use std::{collections::BTreeSet, path::PathBuf};

use clap::Args;
use serde_json::json;

use super::{Folders, Report, choose_server};
use crate::{
    Failure,
    compile::{
        model::{Server, root_types},
        text::{count, quoted},
    },
    emit,
    project::{
        Project, disk,
        stubs::{self, Written},
    },
};

#[derive(Args)]
pub struct Stubs {
    /// The server [default: the only one]
    name: Option<String>,
    /// The file to add them to [default: the one with the most of its handlers]
    #[arg(long, value_name = "FILE")]
    into: Option<PathBuf>,
    /// The app's type [default: that of the other handlers, or App]
    #[arg(long, value_name = "TYPE")]
    app: Option<String>,
}

impl Stubs {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        let project = Project::load(disk::specs(&folders.specs)?);
        if project.diagnostics.errors() > 0 {
            return Ok(Report::of(project));
        }
        self.add(choose_server(&project, self.name.as_deref())?, &project, folders)
    }

    fn add(&self, server: &Server, project: &Project, folders: &Folders) -> Result<Report, Failure> {
        let (mut all, mut files) = (Written::default(), Vec::new());
        for path in disk::dependent_sources(&folders.out, &server.name).into_iter().chain(self.into.clone()) {
            let text = disk::read_text(&path)?;
            let syntax = syn::parse_file(&text)
                .map_err(|error| disk::failed("read", &path, format!("it is not Rust yet: {error}")))?;
            let mut file = Written::default();
            file.add(&syntax);
            all.add(&syntax);
            files.push((path, text.contains("\r\n"), file));
        }
        let inputs: Vec<_> = server.handled().flat_map(root_types).collect();
        let own =
            |file: &Written| inputs.iter().filter_map(|input| file.handlers.get(input)).cloned().collect::<Vec<_>>();
        let chosen = match self.into {
            Some(_) => files.last(),
            // A file whose tools have all left the spec is still the place for handlers.
            None => {
                let with_handlers = files.iter().rev().filter(|(.., file)| !file.handlers.is_empty());
                with_handlers.max_by_key(|(.., file)| (own(file).len(), file.handlers.len()))
            }
        };
        let (path, has_crlf, file) = chosen.ok_or_else(|| {
            let package = emit::package(&server.name);
            let remedy = format!("name a file with --into, or run `init {}`", server.name);
            Failure(format!("no package that depends on {package} has a handler; {remedy}"))
        })?;
        let usual = own(file).pop().or(own(&all).pop()).or(file.handlers.values().next().cloned());
        let app = self.app.clone().or(usual).unwrap_or("App".to_owned());
        let stubs = stubs::write(server, &app, &all, file);
        disk::append(path, &stubs.text.replace('\n', if *has_crlf { "\r\n" } else { "\n" }))?;

        let report = Report::default().field("file", path).field("stubs", &stubs.names).line(match &stubs.names[..] {
            [] => "nothing lacks a handler".to_owned(),
            names => {
                format!("added {} to the end of {}: {}", count(names.len(), "stub"), path.display(), quoted(names))
            }
        });
        // One package may serve several specs.
        let known: Vec<_> = project.servers.iter().flat_map(Server::handled).flat_map(root_types).collect();
        let functions = files.iter().flat_map(|(path, _, file)| file.functions.iter().map(move |it| (path, it)));
        let orphans: BTreeSet<_> = functions.filter(|(_, (input, _))| !known.contains(input)).collect();
        let as_json =
            |(path, (input, name)): &(_, &(String, String))| json!({"file": path, "function": name, "input": input});
        let report = report.field("orphans", orphans.iter().map(as_json).collect::<Vec<_>>());
        Ok(orphans.iter().fold(report, |report, (path, (input, name))| {
            report.line(format!("`{name}` in {} takes `{input}`, and the spec has no such tool", path.display()))
        }))
    }
}
