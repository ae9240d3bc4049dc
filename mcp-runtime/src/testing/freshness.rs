//! Notices a spec that has changed since its crate was generated. Every other test would pass on the old contracts.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use mcp_contract::checksums;

use super::Result;

/// The definitions in which the spec of `server` differs from `sums`, the text of the generated `spec.sums`. `None` if
/// `folder` has no such spec.
pub(super) fn changes(folder: &Path, server: &str, sums: &str) -> Result<Option<BTreeSet<String>>> {
    let declares = |text: &String| checksums::server_name(text).is_some_and(|name| name == server);
    let Some(files) = specs(folder)?.into_values().find(|files| files.iter().any(declares)) else { return Ok(None) };
    let lines: Vec<_> = sums.lines().skip(1).map(str::trim).collect();
    let generated: BTreeSet<_> = lines.chunks_exact(2).map(|pair| (pair[0].to_owned(), pair[1].to_owned())).collect();
    let present = checksums::of(files.iter().map(String::as_str));
    let present = present.into_iter().map(|(name, sum)| (name.escape_default().to_string(), sum)).collect();
    Ok(Some(generated.symmetric_difference(&present).map(|(name, _)| name.clone()).collect()))
}

/// The texts of each server's files, which are `NAME.yaml` or lie in a folder `NAME`.
fn specs(folder: &Path) -> Result<BTreeMap<String, Vec<String>>> {
    let mut specs = BTreeMap::<_, Vec<_>>::new();
    let is_visible = |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    for entry in
        walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_visible).flatten()
    {
        let path = entry.path();
        let is_yaml =
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("yaml") || it.eq_ignore_ascii_case("yml"));
        if is_yaml && path.is_file() {
            let stem = path.strip_prefix(folder)?.with_extension("");
            let server = stem.iter().next().unwrap_or_default().to_string_lossy().into_owned();
            specs.entry(server).or_default().push(String::from_utf8_lossy(&fs::read(path)?).into_owned());
        }
    }
    Ok(specs)
}
