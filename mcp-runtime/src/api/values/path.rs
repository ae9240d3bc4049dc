use std::{
    fmt, fs, io,
    path::{Component, Path, PathBuf},
};

use cap_std::{ambient_authority, fs::Dir};
use serde::{Deserialize, Serialize};

/// A path relative to the server's [`Root`]. Open it through the root, which holds even if a link
/// is swapped in after the check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RootedPath(String);

impl RootedPath {
    /// The path below the root, with `/` between its parts.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for RootedPath {
    fn from(path: String) -> Self {
        Self(path)
    }
}

impl From<&str> for RootedPath {
    fn from(path: &str) -> Self {
        Self(path.to_owned())
    }
}

impl fmt::Display for RootedPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The folder that the server was started with. Nothing opened through it lies outside it.
#[derive(Debug)]
pub struct Root {
    folder: Dir,
    /// As given, and with links resolved: a caller may know it by either.
    locations: [PathBuf; 2],
}

impl Root {
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        let locations = [std::path::absolute(path)?, path.canonicalize()?];
        Ok(Self { folder: Dir::open_ambient_dir(path, ambient_authority())?, locations })
    }

    /// Opens a file to read.
    pub fn open(&self, path: &RootedPath) -> io::Result<fs::File> {
        Ok(self.folder.open(&path.0)?.into_std())
    }

    /// Creates or empties a file, to write.
    pub fn create(&self, path: &RootedPath) -> io::Result<fs::File> {
        Ok(self.folder.create(&path.0)?.into_std())
    }

    /// Reads a whole text file.
    pub fn read_to_string(&self, path: &RootedPath) -> io::Result<String> {
        self.folder.read_to_string(&path.0)
    }

    /// Creates a folder and its parents.
    pub fn create_dir_all(&self, path: &RootedPath) -> io::Result<()> {
        self.folder.create_dir_all(&path.0)
    }

    /// Removes a file.
    pub fn remove_file(&self, path: &RootedPath) -> io::Result<()> {
        self.folder.remove_file(&path.0)
    }

    /// The names in a folder, sorted.
    pub fn list(&self, path: &RootedPath) -> io::Result<Vec<String>> {
        let names = self.folder.read_dir(&path.0)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }

    /// The normal form of a path that stays beneath the root. It need not exist.
    pub(crate) fn admit(&self, path: &str) -> Result<String, &'static str> {
        const OUTSIDE: &str = "the path must stay beneath the server's root, with no `..` and no link that leads out";
        let path = Path::new(path);
        let relative = self.locations.iter().find_map(|root| path.strip_prefix(root).ok()).unwrap_or(path);
        let mut parts = Vec::new();
        for component in relative.components() {
            match component {
                Component::Normal(part) => parts.push(part.to_string_lossy()),
                Component::CurDir => {}
                _ => return Err(OUTSIDE),
            }
        }
        let normal = if parts.is_empty() { ".".to_owned() } else { parts.join("/") };
        match self.folder.metadata(&normal).map_err(|error| error.kind()) {
            Ok(_) | Err(io::ErrorKind::NotFound) => Ok(normal),
            Err(io::ErrorKind::PermissionDenied) => Err(OUTSIDE),
            Err(_) => Err("this is not a usable path"),
        }
    }
}
