//! All reading and writing of files.

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::{SpecFile, plan::Plan};
use crate::{
    Failure,
    compile::source::MAX_FILE_BYTES,
    emit::{Files, MARK},
    import::Origin,
};

pub fn failed(action: &str, path: &Path, cause: impl Display) -> Failure {
    Failure(format!("cannot {action} {}: {cause}", path.display()))
}

pub fn specs(folder: &Path) -> Result<Vec<SpecFile>, Failure> {
    if !folder.is_dir() {
        let remedy = "run this in the project's root, or name it with --specs";
        return Err(Failure(format!("there is no folder {}; {remedy}", folder.display())));
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let is_lock = |path: &Path| path.file_name().is_some_and(|name| is_hidden(&name.to_string_lossy()));
        let entry = match entry {
            // An editor's lock file is a link that leads nowhere.
            Err(error) if error.path().is_some_and(is_lock) => continue,
            entry => entry.map_err(|error| failed("read", folder, error))?,
        };
        if let Some(server) = server_of(&relative(entry.path(), folder)).filter(|_| entry.file_type().is_file()) {
            let (path, text) = (entry.path().display().to_string(), decode(read(entry.path())?));
            files.push(SpecFile { server, path, text });
        }
    }
    if files.is_empty() {
        let remedy = "a server is NAME.yaml, or a folder NAME/ of such files";
        return Err(Failure(format!("{} holds no spec; {remedy}", folder.display())));
    }
    Ok(files)
}

/// The server that the file at this path beneath the specs' folder belongs to, if it is a spec.
pub fn server_of(path: &str) -> Option<String> {
    let (stem, extension) = path.rsplit_once('.')?;
    let is_spec = ["yaml", "yml"].contains(&&*extension.to_lowercase()) && !path.split('/').any(is_hidden);
    stem.split('/').next().filter(|_| is_spec).map(str::to_owned)
}

/// At most one byte more than the limit.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| failed("read", path, error))
}

pub fn read_text(path: &Path) -> Result<String, Failure> {
    decode(read(path)?).map_err(|reason| failed("read", path, reason))
}

/// Lets a document name the files beneath its own folder.
pub fn beside(path: &Path) -> Origin<'_> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Origin::File { name, read: Box::new(|relative| read_beneath(&path.with_file_name("."), relative)) }
}

/// The text of a file beneath `folder`, or why it is not to be had. A link may not lead out of the folder.
fn read_beneath(folder: &Path, relative: &str) -> Result<String, String> {
    let real = |path: &Path| path.canonicalize().map_err(|error| error.to_string());
    let path = real(&folder.join(relative))?;
    if !path.starts_with(real(folder)?) || !path.is_file() {
        return Err("only files beneath the document's own folder are read".to_owned());
    }
    decode(read(&path).map_err(|Failure(reason)| reason)?)
}

/// The files of one server's folder, by their paths within it.
pub fn spec_texts(folder: &Path) -> Result<Files, Failure> {
    let text = |SpecFile { path, text, .. }| {
        let path = PathBuf::from(path);
        Ok((relative(&path, folder), text.map_err(|reason| failed("read", &path, reason))?))
    };
    specs(folder)?.into_iter().map(text).collect()
}

pub fn decode(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    String::from_utf8(bytes).map_err(|error| format!("the file is not UTF-8 ({error}); save it as UTF-8"))
}

pub const CRATE_ROOTS: [&str; 2] = ["src/lib.rs", "src/main.rs"];

/// The files in the crates beneath `out`. One that is not text counts as empty, and so does a link that leads to no file.
pub fn output(out: &Path) -> Result<Files, Failure> {
    let mut files = Files::new();
    let is_own = |entry: &DirEntry| is_visible(entry) && !(entry.depth() == 2 && entry.file_name() == "target");
    for entry in out.exists().then(|| WalkDir::new(out).into_iter().filter_entry(is_own)).into_iter().flatten() {
        let entry = entry.map_err(|error| failed("read", out, error))?;
        if !entry.file_type().is_dir() && entry.depth() > 1 {
            let bytes = if entry.path().is_file() { fs::read(entry.path()) } else { Ok(Vec::new()) };
            let bytes = bytes.map_err(|error| failed("read", entry.path(), error))?;
            files.insert(relative(entry.path(), out), String::from_utf8(bytes).unwrap_or_default());
        }
    }
    Ok(files)
}

/// The manifests beside or beneath the output's parent whose packages have `out/folder` as a dependency or as a module.
fn dependents(out: &Path, folder: &str) -> Vec<PathBuf> {
    let Ok(wanted) = out.join(folder).canonicalize() else { return Vec::new() };
    let names_it = |file: PathBuf, wanted: &Path| {
        let (text, home) = (fs::read_to_string(&file).unwrap_or_default(), file.with_file_name(""));
        let mut strings = text.split(['"', '\'']).filter(|string| string.contains(folder));
        strings.any(|path| home.join(path).canonicalize().is_ok_and(|path| path == wanted))
    };
    let depends = |manifest: &PathBuf| {
        let has_module = |root| names_it(manifest.with_file_name(root), &wanted.join("src/lib.rs"));
        names_it(manifest.clone(), &wanted) || CRATE_ROOTS.into_iter().any(has_module)
    };
    manifests(out).filter(depends).collect()
}

/// Those beside or beneath the output's parent.
pub fn manifests(out: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(project(out)).max_depth(4).sort_by_file_name().into_iter().filter_entry(is_source);
    entries.flatten().filter(|entry| entry.file_name() == "Cargo.toml").map(DirEntry::into_path)
}

/// One of them, as the user knows it.
pub fn dependent(out: &Path, folder: &str) -> Option<String> {
    dependents(out, folder).first().map(|manifest| relative(manifest, project(out)))
}

/// The Rust files beneath them that could hold a handler or a loader.
pub fn dependent_sources(out: &Path, folder: &str) -> BTreeSet<PathBuf> {
    let beneath =
        |manifest: PathBuf| WalkDir::new(manifest.with_file_name("")).into_iter().filter_entry(is_source).flatten();
    let files = dependents(out, folder).into_iter().flat_map(beneath).map(DirEntry::into_path);
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    let is_written = |text: String| text.contains("impl") && !text.contains(MARK) || text.contains("mcp_tool");
    let files = files.filter(|path| fs::read_to_string(path).is_ok_and(is_written));
    files.map(|path| path.strip_prefix(".").unwrap_or(&path).to_owned()).collect()
}

fn project(out: &Path) -> &Path {
    out.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn is_source(entry: &DirEntry) -> bool {
    is_visible(entry) && !["target", "node_modules"].iter().any(|folder| entry.file_name() == *folder)
}

pub fn append(path: &Path, text: &str) -> Result<(), Failure> {
    let appended = fs::File::options().append(true).open(path).and_then(|mut file| file.write_all(text.as_bytes()));
    appended.map_err(|error| failed("write", path, error))
}

pub fn apply(plan: &Plan, out: &Path) -> Result<(), Failure> {
    // First, or on a file system that ignores case a renamed tool's new file would go with the old.
    for path in &plan.remove {
        let file = out.join(path);
        remove(&file)?;
        // Only an empty folder can be removed.
        file.ancestors().skip(1).take_while(|folder| *folder != out).all(|folder| fs::remove_dir(folder).is_ok());
    }
    plan.write.iter().try_for_each(|(path, text, _)| write(&out.join(path), text))
}

pub fn remove(path: &Path) -> Result<(), Failure> {
    fs::remove_file(path).map_err(|error| failed("remove", path, error))
}

pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(path, text)).map_err(|error| failed("write", path, error))
}

fn is_visible(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !is_hidden(&entry.file_name().to_string_lossy())
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.')
}

fn relative(path: &Path, base: &Path) -> String {
    let parts = path.strip_prefix(base).unwrap_or(path).components();
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
