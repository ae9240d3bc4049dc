//! Notes the git URL and commit that `cargo install --git` built from, for `init` to depend on.

use std::{fs, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Some((url, commit)) = origin(Path::new(env!("CARGO_MANIFEST_DIR"))) {
        println!("cargo::rustc-env=MCP_GIT_URL={url}\ncargo::rustc-env=MCP_GIT_COMMIT={commit}");
    }
}

/// Cargo checks a repository out to `git/checkouts/NAME/COMMIT`, from a clone in `git/db/NAME`.
fn origin(package: &Path) -> Option<(String, String)> {
    let checkout = package.parent().filter(|checkout| checkout.join(".cargo-ok").exists())?;
    let clone = checkout.ancestors().nth(3)?.join("db").join(checkout.parent()?.file_name()?);
    let fetched = fs::read_to_string(clone.join("FETCH_HEAD")).ok()?;
    let url = fetched.lines().next()?.split(['\t', ' ']).next_back()?;
    Some((url.to_owned(), checkout.file_name()?.to_str()?.to_owned()))
}
