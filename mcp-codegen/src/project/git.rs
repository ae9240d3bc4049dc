//! The specs as they were where this branch left its base.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use super::{SpecFile, disk};
use crate::Failure;

const USUAL_BASES: [&str; 5] = ["origin/HEAD", "origin/main", "main", "origin/master", "master"];
const OR_FOLDERS: &str = "or compare two folders with `diff OLD NEW`";

pub struct Base {
    /// The branch, and the start of the commit's id.
    pub name: String,
    pub files: Vec<SpecFile>,
}

pub fn base(specs: &Path, branch: Option<String>) -> Result<Base, Failure> {
    let git = Git(specs);
    if let Err(cause) = git.run(&["rev-parse", "--git-dir"], "")? {
        let specs = specs.display();
        return Err(Failure(format!("{specs} is not in a git repository ({cause}); commit it, {OR_FOLDERS}")));
    }
    let deepen = "fetch its history with `git fetch --unshallow`, or `fetch-depth: 0` in actions/checkout";
    let is_shallow = git.line(&["rev-parse", "--is-shallow-repository"]).is_some_and(|answer| answer == "true");
    let commit = |name: &str| git.line(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
    let candidates = branch.as_deref().map_or(USUAL_BASES.to_vec(), |branch| vec![branch]);
    let Some((name, tip)) = candidates.iter().find_map(|name| Some((name, commit(name)?))) else {
        let remedy = if is_shallow {
            format!("this clone is shallow: {deepen}")
        } else {
            format!("name one with --base, {OR_FOLDERS}")
        };
        return Err(Failure(format!("there is no base to compare with (tried {}); {remedy}", candidates.join(", "))));
    };
    // In a shallow clone the remote's only branch may be this one, against which nothing has changed.
    let is_doubtful = is_shallow && branch.is_none() && *name == "origin/HEAD" && commit("HEAD").as_ref() == Some(&tip);
    let Some(base) = git.line(&["merge-base", &tip, "HEAD"]).filter(|_| !is_doubtful) else {
        return Err(Failure(match is_shallow {
            true => format!("this clone is too shallow to find where it left {name}; {deepen}"),
            false => format!("HEAD and {name} share no commit; name another with --base, {OR_FOLDERS}"),
        }));
    };
    Ok(Base { name: format!("{name} ({})", &base[..base.len().min(8)]), files: git.specs(&base, name)? })
}

/// Run in the specs' folder.
struct Git<'a>(&'a Path);

impl Git<'_> {
    /// What it printed, or its complaint.
    fn run(&self, arguments: &[&str], input: &str) -> Result<Result<Vec<u8>, String>, Failure> {
        let failed = |error| Failure(format!("cannot run git: {error}; install it, {OR_FOLDERS}"));
        let mut command = Command::new("git");
        command.current_dir(self.0).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(failed)?;
        let stdin = child.stdin.take();
        // It answers while it reads, and would wait on a full pipe.
        let output = std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            child.wait_with_output().map_err(failed)
        })?;
        let complaint = String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned();
        Ok(if output.status.success() { Ok(output.stdout) } else { Err(complaint) })
    }

    fn line(&self, arguments: &[&str]) -> Option<String> {
        Some(String::from_utf8(self.run(arguments, "").ok()?.ok()?).ok()?.trim().to_owned())
    }

    fn specs(&self, commit: &str, label: &str) -> Result<Vec<SpecFile>, Failure> {
        let failed =
            |cause: String| Failure(format!("cannot read the specs of {label}: {cause}; fetch it, {OR_FOLDERS}"));
        let listing = self.run(&["ls-tree", "-r", "-z", commit], "")?.map_err(failed)?;
        let listing = String::from_utf8_lossy(&listing);
        let mut entries = Vec::new();
        for (head, path) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
            // Left out, the specs behind a link or in a submodule would all look new.
            if !head.starts_with("100") && self.0.join(path).is_dir() {
                return Err(Failure(format!(
                    "git does not hold what is in {path}; pass its real folder as --specs, {OR_FOLDERS}"
                )));
            }
            entries.extend(disk::server_of(path).map(|server| (server, path)));
        }
        let names: String = entries.iter().map(|(_, path)| format!("{commit}:./{path}\0")).collect();
        let blobs = self.run(&["cat-file", "--batch", "--follow-symlinks", "-z"], &names)?.map_err(failed)?;
        let (mut rest, mut files) = (&blobs[..], Vec::new());
        for (server, path) in entries {
            let blob = take_blob(&mut rest).ok_or_else(|| failed(format!("{path} is not a file there")))?;
            let path = format!("{label}:{}", self.0.join(path).display());
            files.push(SpecFile { server, path, text: disk::decode(blob.to_vec()) });
        }
        Ok(files)
    }
}

/// Each is `ID blob SIZE`, a line break, its bytes and another.
fn take_blob<'a>(output: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (head, rest) = output.split_at(output.iter().position(|&byte| byte == b'\n')?);
    let size = str::from_utf8(head).ok()?.split_once(" blob ")?.1.parse().ok()?;
    let (blob, rest) = rest[1..].split_at_checked(size)?;
    *output = rest.get(1..)?;
    Some(blob)
}
