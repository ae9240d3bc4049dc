use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

pub type Files = BTreeMap<String, String>;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn files_in(folder: &Path) -> Files {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
    files
        .map(|file| (name(file.path()), String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned()))
        .collect()
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

/// A user's project folder.
pub struct Project(TempDir);

pub struct Run(pub Output);

impl Project {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("my project é").tempdir().unwrap())
    }

    pub fn with_spec(spec: impl AsRef<[u8]>) -> Self {
        let project = Self::new();
        project.write("specs/spec.yaml", spec);
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.path(path), content);
    }

    pub fn copy(&self, from: &Path, to: &str) {
        files_in(from).iter().for_each(|(path, text)| self.write(&format!("{to}/{path}"), text));
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        run_in(self.0.path(), arguments)
    }

    /// Generates, and returns all of the output.
    #[track_caller]
    pub fn generate(&self) -> Files {
        self.run(&[]).exits(0);
        files_in(&self.path("generated"))
    }

    pub fn contract(&self, server: &str, tool: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(&format!("generated/{server}/tools/{tool}.json"))).unwrap()).unwrap()
    }
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn run_in(folder: &Path, arguments: &[&str]) -> Run {
    Run(Command::new(env!("CARGO_BIN_EXE_test-codegen")).current_dir(folder).args(arguments).output().unwrap())
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.0.status.code(), Some(code), "{}", self.text());
        self
    }

    /// Stderr, then stdout.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&[&self.0.stderr[..], &self.0.stdout].concat()).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.0.stdout).unwrap()
    }
}

/// A Cargo workspace outside this one, which shares its lock file, profiles and target folder.
pub struct Workspace(pub PathBuf);

impl Workspace {
    /// `manifest` is the part of `Cargo.toml` that is its own.
    pub fn new(name: &str, manifest: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::remove_dir_all(&folder).ok();
        let ours = fs::read_to_string(repository().join("Cargo.toml")).unwrap();
        let (runtime, profiles) = (repository().join("mcp-runtime"), &ours[ours.find("[profile.").unwrap()..]);
        let product = repository().join("tests/product");
        let shared = format!(
            "[workspace.dependencies]\nmcp-runtime.path = {runtime:?}\ntest-product.path = {product:?}\n\n{profiles}"
        );
        write(&folder.join("Cargo.toml"), format!("{manifest}\n{shared}"));
        fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        Self(folder)
    }

    pub fn cargo(&self, arguments: &[&str]) -> Run {
        let mut cargo = Command::new(env!("CARGO"));
        // Cargo sets these for a test, and a build script may watch them. Passed on, they would make this Cargo build its crate
        // again, and the next outer one build all that depends on it.
        let is_for_tests = |name: &String| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        for name in std::env::vars().map(|(name, _)| name).filter(is_for_tests).chain(["OUT_DIR".to_owned()]) {
            cargo.env_remove(name);
        }
        cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
        Run(cargo.env("RUSTDOCFLAGS", "-D warnings").current_dir(&self.0).args(arguments).output().unwrap())
    }
}
