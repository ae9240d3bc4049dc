//! Notes the git URL and commit that `cargo install --git` built from, for `init` to depend on. Lists the files in
//! `languages`, so that adding one is all that a language takes.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs\ncargo::rerun-if-changed=languages");
    if let Some((url, commit)) = origin(Path::new(env!("CARGO_MANIFEST_DIR"))) {
        println!("cargo::rustc-env=MCP_GIT_URL={url}\ncargo::rustc-env=MCP_GIT_COMMIT={commit}");
    }
    let mut files =
        fs::read_dir("languages")?.map(|file| file?.path().canonicalize()).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    files.sort();
    let texts: String = files.iter().map(|file| format!("include_str!({file:?}),")).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("languages.rs"), format!("[{texts}]"))
}

/// Cargo checks a repository out to `git/checkouts/NAME/COMMIT`, from a clone in `git/db/NAME`.
fn origin(package: &Path) -> Option<(String, String)> {
    let checkout = package.parent().filter(|checkout| checkout.join(".cargo-ok").exists())?;
    let clone = checkout.ancestors().nth(3)?.join("db").join(checkout.parent()?.file_name()?);
    let fetched = fs::read_to_string(clone.join("FETCH_HEAD")).ok()?;
    let url = fetched.lines().next()?.split(['\t', ' ']).next_back()?;
    Some((url.to_owned(), checkout.file_name()?.to_str()?.to_owned()))
}
