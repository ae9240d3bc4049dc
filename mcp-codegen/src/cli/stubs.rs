//! `stubs`.

use std::path::PathBuf;

use clap::Args;

use super::{Folders, Report, with_server};
use crate::{
    Failure, disk, emit,
    model::Server,
    stubs::{self, Written},
    text::{count, quoted},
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
        with_server(folders, self.name.as_deref(), |server| self.add(server, folders))
    }

    fn add(&self, server: &Server, folders: &Folders) -> Result<Report, Failure> {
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
        let inputs: Vec<_> = server.handled().flat_map(emit::root_types).collect();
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
        Ok(missing_traits(server, &all).fold(report, Report::line))
    }
}

/// No stub can stand in for these.
pub(super) fn missing_traits(server: &Server, all: &Written) -> impl Iterator<Item = String> {
    let needed = [("Authority", !server.permissions.is_empty()), ("SharedStorage", server.shares_storage())];
    let missing = needed.into_iter().filter(|(name, is_needed)| *is_needed && !all.traits.contains(*name));
    missing.map(|(name, _)| format!("the app still needs `impl mcp_runtime::{name}`"))
}
