//! `serve`.

use clap::Args;

use super::{Folders, Report};
use crate::Failure;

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
            let unreviewed: Vec<_> =
                server.tools.values().filter(|tool| tool.unreviewed.is_some()).map(|it| &it.name).collect();
            if !unreviewed.is_empty() && self.program.is_serve() && !self.allow_unreviewed {
                return Err(Failure(format!(
                    "nobody has checked the effect of {}; set each and remove its `unreviewed`, or pass --allow-unreviewed",
                    crate::text::some_of(&unreviewed)
                )));
            }
            builder = Some(crate::bound::server(server)?);
            Ok(Report::default())
        })?;
        let Some(builder) = builder else { return Ok(faults) };
        self.program.main(builder).map(|()| Report::default()).map_err(super::not_served)
    }
}
