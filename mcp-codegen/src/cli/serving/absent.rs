//! Without the `serve` feature, each of these commands takes any arguments and says what it needs.

pub use self::{Serve as Call, Serve as Eval, Serve as List, Serve as Mock};
use super::{Failure, Folders, Report, needs_serve};

#[derive(clap::Args)]
pub struct Serve {
    #[arg(hide = true, allow_hyphen_values = true)]
    _arguments: Vec<String>,
}

impl Serve {
    pub(super) fn run(self, _: &Folders) -> Result<Report, Failure> {
        Err(needs_serve("this command"))
    }
}
