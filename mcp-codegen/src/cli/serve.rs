//! `serve`.

use clap::Args;

use super::{Folders, Report};
use crate::{
    Failure,
    compile::{model::Server, text},
};

#[derive(Args)]
pub struct Serve {
    /// The server [default: the only one]
    #[arg(id = "server", value_name = "NAME")]
    name: Option<String>,
    /// Serve tools whose effect `import` guessed, and nobody has checked
    #[arg(long)]
    allow_unreviewed: bool,
    #[cfg(feature = "serve")]
    #[command(flatten)]
    program: mcp_runtime::private::Program,
}

impl Serve {
    #[cfg(not(feature = "serve"))]
    pub(super) fn run(self, _: &Folders) -> Result<Report, Failure> {
        Err(super::needs_serve("`serve`"))
    }

    #[cfg(feature = "serve")]
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        let mut builder = None;
        // The specs are dropped before it serves, since a large API's take much memory.
        let faults = super::with_server(folders, self.name.as_deref(), |server| {
            if let Some(reason) = refusal(server).filter(|_| self.program.is_serve() && !self.allow_unreviewed) {
                return Err(Failure(reason));
            }
            builder = Some(crate::dev::bound::server(server)?);
            Ok(Report::default())
        })?;
        let Some(builder) = builder else { return Ok(faults) };
        self.program.main(builder).map(|()| Report::default()).map_err(super::not_served)
    }
}

/// Why `serve` does not start without `--allow-unreviewed`.
pub(super) fn refusal(server: &Server) -> Option<String> {
    let unreviewed: Vec<_> = server.tools.values().filter(|it| it.unreviewed.is_some()).map(|it| &it.name).collect();
    (!unreviewed.is_empty()).then(|| {
        let names = text::some_of(&unreviewed);
        format!(
            "nobody has checked the effect of {names}; set each and remove its `unreviewed`, or pass --allow-unreviewed"
        )
    })
}
