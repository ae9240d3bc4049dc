//! The server that `list` and `call` speak to: a command, a URL, or else a spec's mock.

use std::time::Duration;

use clap::Args;

use crate::{
    Failure,
    cli::{Folders, Report, with_server},
    compile::model::Server,
    dev::live::{self, Channel, Deadline, Endpoint, Process, Session},
};

#[derive(Args)]
pub struct Target {
    /// The spec whose mock is used [default: the only one]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["url", "command"])]
    server: Option<String>,
    /// A server over HTTP, in place of the mock
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// A header for the URL, such as 'Authorization: Bearer …'
    #[arg(long, value_name = "NAME: VALUE", requires = "url")]
    header: Vec<String>,
    /// How long one answer may take
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// The command of a server on stdio, in place of the mock
    #[arg(last = true)]
    command: Vec<String>,
}

impl Target {
    pub fn is_mock(&self) -> bool {
        self.url.is_none() && self.command.is_empty()
    }

    /// Runs `work`, unless the spec of a mock is faulty.
    pub fn with(
        &self,
        folders: &Folders,
        work: impl FnOnce(Session<'_>) -> Result<Report, String>,
    ) -> Result<Report, Failure> {
        let timeout = Duration::from_secs(self.timeout.into());
        let (deadline, failed) =
            (Deadline::after(timeout), |reason| Failure(format!("cannot use the server: {reason}")));
        let channel: Box<dyn Channel> = match (&self.url, &self.command[..]) {
            (Some(url), _) => Box::new(Endpoint::new(url, live::headers(&self.header).map_err(Failure)?, deadline)),
            (_, [program, arguments @ ..]) => Box::new(Process::start(program, arguments, deadline).map_err(failed)?),
            _ => {
                return with_server(folders, self.server.as_deref(), |server| {
                    work(mock(folders, server, timeout)?).map_err(failed)
                });
            }
        };
        Session::open(channel).and_then(work).map_err(failed)
    }
}

/// This very program, as `mock`. No variable that is meant for a real server reaches it.
pub fn mock(folders: &Folders, server: &Server, timeout: Duration) -> Result<Session<'static>, Failure> {
    let start = || {
        let mut command = std::process::Command::new(std::env::current_exe().map_err(|error| error.to_string())?);
        command.arg("--specs").arg(&folders.specs).args(["mock", &server.name]);
        std::env::vars_os()
            .filter(|(name, _)| name.to_string_lossy().starts_with("MCP_"))
            .for_each(|(name, _)| _ = command.env_remove(name));
        Session::open(Box::new(Process::of(command, Deadline::after(timeout))?))
    };
    start().map_err(|reason: String| Failure(format!("cannot start the mock: {reason}")))
}
