//! One server's files in memory, so that a change can be tried before it is written.

use std::path::{Path, PathBuf};

use super::{Project, SpecFile, disk};
use crate::{
    Failure,
    compile::{diagnostic::Diagnostics, source::Sources, spec, yaml::Node},
    emit::Files,
    import::layer::FOLDER,
    review::diff::{self, Comparison, Surface},
};

#[derive(Clone)]
pub struct Draft {
    pub folder: PathBuf,
    /// By path from the folder.
    pub files: Files,
}

impl Draft {
    pub fn empty(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), files: Files::new() }
    }

    pub fn read(folder: &Path) -> Result<Self, Failure> {
        Ok(Self { folder: folder.to_owned(), files: disk::spec_texts(folder)? })
    }

    /// With these files added or replaced. An empty one is removed.
    pub fn with(&self, changed: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut files = self.files.clone();
        files.extend(changed);
        files.retain(|_, text| !text.is_empty());
        Self { folder: self.folder.clone(), files }
    }

    /// Without what `import` owns.
    pub fn own(&self) -> Self {
        let own = self.files.iter().filter(|(path, _)| !path.starts_with(FOLDER));
        Self::empty(&self.folder).with(own.map(|(path, text)| (path.clone(), text.clone())))
    }

    /// A path that no file has.
    pub fn new_path(&self, stem: &str) -> String {
        let is_free = |stem: &str| self.files.keys().all(|path| !path.eq_ignore_ascii_case(&format!("{stem}.yaml")));
        crate::compile::names::unique(stem, is_free) + ".yaml"
    }

    pub fn load(&self) -> Project {
        let file = |(path, text): (&String, &String)| SpecFile {
            server: String::new(),
            path: self.folder.join(path).display().to_string(),
            text: Ok(text.clone()),
        };
        Project::load(self.files.iter().map(file).collect())
    }

    /// As they are written. `None` if one is not valid YAML, which `load` reports.
    pub fn documents(&self) -> Option<Vec<Node>> {
        let mut sources = Sources::default();
        let mut add = |text: &String| sources.add(String::new(), text.trim_start_matches('\u{FEFF}').to_owned());
        let files: Vec<_> = self.files.values().map(&mut add).collect();
        spec::parse(&files, &sources, &mut Diagnostics::default())
    }

    /// Writes what differs from `present`, and returns those paths.
    pub fn save(&self, present: &Self) -> Result<Vec<String>, Failure> {
        let stale = present.files.keys().filter(|path| !self.files.contains_key(*path));
        let (of_import, own): (Vec<_>, Vec<_>) = stale.partition(|path| path.starts_with(FOLDER));
        // On a file system that ignores case, a renamed operation's new file would otherwise go with the old.
        of_import.iter().try_for_each(|path| disk::remove(&self.folder.join(path)))?;
        let differs =
            |(path, text): &(&String, &String)| present.files.get(*path).is_none_or(|old| old.lines().ne(text.lines()));
        let (mut changed, mut written) = (Vec::from_iter(self.files.iter().filter(differs)), Vec::new());
        // A person's lines are in their new file before they leave the old one.
        changed.sort_by_key(|(path, _)| present.files.contains_key(*path));
        for (file, text) in changed.into_iter().map(|(path, text)| (self.folder.join(path), text)) {
            disk::write(&file, text)?;
            written.push(file.display().to_string());
        }
        for file in own.into_iter().map(|path| self.folder.join(path)) {
            disk::remove(&file)?;
            // Only an empty folder can be removed.
            file.parent().and_then(|folder| std::fs::remove_dir(folder).ok());
        }
        Ok(written)
    }
}

/// `None` unless both are sound.
pub fn compare(old: &Project, new: &Project) -> Option<Vec<Comparison>> {
    let [old, new] = [old, new].map(|it| {
        Some(vec![Surface::of_spec(it.servers.first().filter(|_| it.diagnostics.errors() == 0)?, &it.sources)])
    });
    diff::compare(old?, new?).ok()
}
