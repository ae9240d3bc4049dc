//! `mock`.

use clap::Args;

use super::{Folders, Report};
use crate::Failure;

#[derive(Args)]
pub struct Mock {
    /// The server [default: the only one]
    name: Option<String>,
    #[cfg(feature = "serve")]
    #[command(flatten)]
    serve: mcp_runtime::private::Serve,
}

impl Mock {
    #[cfg(feature = "serve")]
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        super::with_server(folders, self.name.as_deref(), |server| {
            let scratch = tempfile::tempdir()
                .map_err(|error| Failure(format!("cannot make a folder for the ledger: {error}")))?;
            let builder = crate::dev::mock::server(server).ledger(scratch.path().join("ledger.sqlite3")).root(".");
            self.serve.main(builder).map(|()| Report::default()).map_err(super::not_served)
        })
    }

    #[cfg(not(feature = "serve"))]
    pub(super) fn run(self, _: &Folders) -> Result<Report, Failure> {
        Err(super::needs_serve("`mock`"))
    }
}
