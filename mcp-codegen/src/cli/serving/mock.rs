//! `mock`.

use clap::Args;

use super::not_served;
use crate::{
    Failure,
    cli::{Folders, Report, with_server},
};

#[derive(Args)]
pub struct Mock {
    /// The server [default: the only one]
    name: Option<String>,
    #[command(flatten)]
    serve: mcp_runtime::private::Serve,
}

impl Mock {
    pub(in crate::cli) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        with_server(folders, self.name.as_deref(), |server| {
            let scratch = tempfile::tempdir()
                .map_err(|error| Failure(format!("cannot make a folder for the ledger: {error}")))?;
            let builder = crate::dev::mock::server(server).ledger(scratch.path().join("ledger.sqlite3")).root(".");
            self.serve.main(builder).map(|()| Report::default()).map_err(not_served)
        })
    }
}
