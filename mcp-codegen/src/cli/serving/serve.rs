//! `serve`.

use clap::Args;

use super::not_served;
use crate::{
    Failure,
    cli::{Folders, Report, refusal, with_server},
};

#[derive(Args)]
pub struct Serve {
    /// The server [default: the only one]
    #[arg(id = "server", value_name = "NAME")]
    name: Option<String>,
    /// Serve tools whose effect `import` guessed, and nobody has checked
    #[arg(long)]
    allow_unreviewed: bool,
    #[command(flatten)]
    program: mcp_runtime::private::Program,
}

impl Serve {
    pub(in crate::cli) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        let mut builder = None;
        // The specs are dropped before it serves, since a large API's take much memory.
        let faults = with_server(folders, self.name.as_deref(), |server| {
            if let Some(reason) = refusal(server).filter(|_| self.program.is_serve() && !self.allow_unreviewed) {
                return Err(Failure(reason));
            }
            builder = Some(crate::dev::bound::server(server)?);
            Ok(Report::default())
        })?;
        let Some(builder) = builder else { return Ok(faults) };
        self.program.main(builder).map(|()| Report::default()).map_err(not_served)
    }
}
