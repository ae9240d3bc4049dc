//! `mock` and `config`: one server of the specs, put before a client.

use std::path::{Path, PathBuf};

use clap::Args;
use mcp_runtime::tooling::Serve;

use super::{Folders, Report};
use crate::{
    Failure,
    clients::{self, Client, Launch},
    disk, mock,
    model::Server,
    project::Project,
    text,
};

#[derive(Args)]
pub struct Mock {
    /// The server [default: the only one]
    name: Option<String>,
    #[command(flatten)]
    serve: Serve,
}

#[derive(Args)]
pub struct Config {
    client: Client,
    /// The server [default: the only one]
    name: Option<String>,
    /// The server's program [default: target/debug/NAME, unless the spec has a `url`]
    #[arg(long, value_name = "PATH", conflicts_with = "url")]
    command: Option<String>,
    /// The server's address over HTTP
    #[arg(long)]
    url: Option<String>,
}

/// Runs `work` on the named server, unless a spec is faulty.
pub(super) fn with_server(
    folders: &Folders,
    name: Option<&str>,
    work: impl FnOnce(&Server) -> Result<Report, Failure>,
) -> Result<Report, Failure> {
    let project = Project::load(disk::specs(&folders.specs)?);
    let known = text::quoted(project.servers.iter().map(|server| &server.name));
    match (name, &project.servers[..]) {
        _ if project.diagnostics.errors() > 0 => Ok(Report::of(project)),
        (None, [server]) => work(server),
        (None, _) => Err(Failure(format!("name one of the servers: {known}"))),
        (Some(name), servers) => {
            let server = servers.iter().find(|server| *server.name == name);
            work(server.ok_or_else(|| Failure(format!("there is no server `{name}`; there are {known}")))?)
        }
    }
}

impl Mock {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        with_server(folders, self.name.as_deref(), |server| {
            let scratch = tempfile::tempdir()
                .map_err(|error| Failure(format!("cannot make a folder for the ledger: {error}")))?;
            let builder = mock::server(server).ledger(scratch.path().join("ledger.sqlite3")).root(".");
            self.serve.main(builder).map(|()| Report::default()).map_err(|error| Failure(error.to_string()))
        })
    }
}

impl Config {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        with_server(folders, self.name.as_deref(), |server| {
            let usual = program(Path::new("."), server)?;
            let url = self.url.as_ref().or(server.url.as_deref().filter(|_| self.client != Client::ClaudeDesktop));
            let launch = match (&self.command, url) {
                (None, Some(url)) => Launch::Url(url),
                (command, _) => Launch::Command(command.as_ref().unwrap_or(&usual)),
            };
            let configuration = clients::configuration(server, self.client, launch).map_err(Failure)?;
            Ok(Report::document(configuration.clone(), format!("{configuration:#}\n")))
        })
    }
}

/// Where `cargo build` puts the server. In full, since a client starts it from anywhere.
pub(super) fn program(workspace: &Path, server: &Server) -> Result<String, Failure> {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| workspace.join("target"), PathBuf::from);
    let program = target.join("debug").join(server.name.to_lowercase() + std::env::consts::EXE_SUFFIX);
    Ok(std::path::absolute(&program).map_err(|error| disk::failed("find", &program, error))?.display().to_string())
}
