//! `config`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Folders, Report, with_server};
use crate::{
    Failure,
    compile::model::Server,
    emit::clients::{self, Client, Launch},
    project::disk,
};

#[derive(Args)]
pub struct Config {
    client: Client,
    /// The server [default: the only one]
    name: Option<String>,
    /// The server's program [default: target/debug/NAME, unless the spec has a `url` or needs no Rust]
    #[arg(long, value_name = "PATH", conflicts_with = "url")]
    command: Option<String>,
    /// The server's address over HTTP
    #[arg(long)]
    url: Option<String>,
    /// Leave out the `Authorization` header, so that the client signs in through OAuth
    #[arg(long, conflicts_with = "command")]
    oauth: bool,
    /// With --oauth: the id under which the client is registered already
    #[arg(long, value_name = "ID", requires = "oauth")]
    client_id: Option<String>,
}

impl Config {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        with_server(folders, self.name.as_deref(), |server| {
            let usual = program(Path::new("."), server)?;
            let own = std::env::current_exe().map_or("mcp-codegen".to_owned(), |path| path.display().to_string());
            let specs = in_full(&folders.specs)?;
            let serve = ["--specs", &specs, "serve", &server.name];
            let url = self.url.as_ref().or(server.url.as_deref().filter(|_| self.client != Client::ClaudeDesktop));
            let mut refusal = None;
            let launch = match (&self.command, url) {
                (None, Some(url)) if self.oauth => Launch::OAuth(url, self.client_id.as_deref()),
                (None, None) if self.oauth => {
                    return Err(Failure(
                        "--oauth needs the server's address: pass --url, or give the spec a `url`".to_owned(),
                    ));
                }
                (None, Some(url)) => Launch::Url(url),
                (None, None) if server.needing_rust().next().is_none() => {
                    refusal = super::refusal(server);
                    Launch::Command(&own, &serve)
                }
                (None, None) => {
                    let is_missing = self.client != Client::Registry && !Path::new(&usual).exists();
                    refusal = is_missing.then(|| "its program is missing, so run `cargo build`".to_owned());
                    Launch::Command(&usual, &["serve"])
                }
                (Some(command), _) => Launch::Command(command, &["serve"]),
            };
            let warning = refusal.map(|reason| format!("The server will not start: {reason}."));
            let configuration = clients::configuration(server, self.client, launch).map_err(Failure)?;
            let proofs =
                if self.client == Client::Registry { clients::proofs_of_ownership(server) } else { Vec::new() };
            let report = Report::document(configuration.clone(), clients::file(self.client, &configuration));
            Ok(proofs.into_iter().chain(warning).fold(report, Report::line))
        })
    }
}

/// Where `cargo build` puts the server. In full, since a client starts it from anywhere.
pub(super) fn program(workspace: &Path, server: &Server) -> Result<String, Failure> {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| workspace.join("target"), PathBuf::from);
    let program = target.join("debug").join(server.name.to_lowercase() + std::env::consts::EXE_SUFFIX);
    in_full(&program)
}

fn in_full(path: &Path) -> Result<String, Failure> {
    Ok(std::path::absolute(path).map_err(|error| disk::failed("find", path, error))?.display().to_string())
}
