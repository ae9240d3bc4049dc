//! `diff`.

mod comment;
mod review;
mod version;

use std::path::PathBuf;

use clap::Args;
pub(super) use review::Review;
use version::Version;

use super::{Folders, Report};
use crate::{
    Failure,
    emit::tokens,
    project::{Project, disk, git},
    review::diff,
};

#[derive(Args)]
pub struct Diff {
    /// A folder of specs, one server's spec, a tools/list file or an OpenAPI document
    #[arg(requires = "new", conflicts_with = "base")]
    old: Option<PathBuf>,
    /// The same, after the change
    new: Option<PathBuf>,
    /// Compare with the merge base of HEAD and this [default: origin/HEAD, main or master]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Exit 1 on a risky change too, such as a tool that loses its confirm step
    #[arg(long)]
    deny_risky: bool,
    /// Let the risky changes pass if they are exactly those for which an earlier run printed this id
    #[arg(long, value_name = "ID", requires = "deny_risky")]
    accept: Vec<String>,
    /// What the links of a comment begin with, such as https://github.com/OWNER/REPO/blob/COMMIT
    #[arg(long, value_name = "URL")]
    links: Option<String>,
}

impl Diff {
    pub(super) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        tokens::prepare();
        let (versions, base) = match (&self.old, &self.new) {
            (Some(old), Some(new)) => ([Version::read(old)?, Version::read(new)?], None),
            _ => {
                let (new, base) = (disk::specs(&folders.specs)?, git::base(&folders.specs, self.base)?);
                ([base.files, new].map(|files| Version::Specs(Project::load(files))), Some(base.name))
            }
        };
        let [old, new] = match versions {
            [_, Version::Specs(project) | Version::OpenApi(project, _)]
            | [Version::Specs(project) | Version::OpenApi(project, _), _]
                if project.diagnostics.errors() > 0 =>
            {
                return Ok(Report::of(project).line("a faulty spec cannot be compared"));
            }
            versions => versions,
        };
        if matches!(old, Version::OpenApi(..)) != matches!(new, Version::OpenApi(..)) {
            return Err(Failure("an OpenAPI document can be compared only with another; `import` it first".to_owned()));
        }
        let comparisons = diff::compare(old.surfaces()?, new.surfaces()?).map_err(Failure)?;
        let id = diff::acceptance_id(&comparisons);
        let review = Review {
            comparisons: &comparisons,
            sources: if let Version::Specs(project) = &new { Some(&project.sources) } else { None },
            base,
            denies_risk: self.deny_risky,
            is_accepted: self.accept.iter().any(|accepted| Some(accepted) == id.as_ref()),
            id,
        };
        Ok(review.report().commenting(comment::write(&review, self.links.as_deref())))
    }
}
