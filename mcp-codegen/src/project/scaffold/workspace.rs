//! A new package's place in a Cargo workspace.

use toml_edit::{DocumentMut, Item, Table};

use super::Origin;

/// Where most of the workspace's members are, such as `crates/`. It is empty for the root. `out` is the folder of
/// generated crates, which is no place for a package.
pub fn member_folder(manifest: &str, out: &str) -> String {
    let (members, out) = (members(manifest), out.trim_start_matches("./").trim_end_matches('/'));
    let is_plain = |folder: &&str| !folder.contains(['*', '?', '[', '.', '\\']) && !folder.starts_with('/');
    let is_for_products =
        |folder: &&str| ![out, "examples", "tests", "benches"].contains(&folder.trim_end_matches('/'));
    let folders: Vec<_> =
        members.iter().map(|member| parent(member)).filter(is_plain).filter(is_for_products).collect();
    // A pattern stands for any number of members.
    let weight =
        |folder: &&str| (members.contains(&format!("{folder}*")), folders.iter().filter(|it| *it == folder).count());
    folders.iter().copied().rev().max_by_key(weight).unwrap_or_default().to_owned()
}

fn members(manifest: &str) -> Vec<String> {
    let document: DocumentMut = manifest.parse().unwrap_or_default();
    let members = document.get("workspace").and_then(|workspace| workspace.get("members")?.as_array());
    let members = members.into_iter().flatten().filter_map(|member| member.as_str());
    members.map(|member| member.trim_start_matches("./").trim_end_matches('/').to_owned()).collect()
}

/// With its slash.
fn parent(member: &str) -> &str {
    &member[..member.rfind('/').map_or(0, |at| at + 1)]
}

/// Gives a workspace's manifest the member and the runtime. All that it has stays as it is.
pub fn join(manifest: &str, member: &str, origin: &Origin) -> Result<String, String> {
    let mut document: DocumentMut = manifest.parse().map_err(|error| format!("{error}"))?;
    let odd = || "its `[workspace]` is not as Cargo describes it".to_owned();
    let workspace = document.entry("workspace").or_insert(table(false)).as_table_like_mut().ok_or_else(odd)?;
    let is_matched = |pattern: &String| pattern.strip_suffix('*').is_some_and(|folder| parent(member) == folder);
    if !member.is_empty() && !members(manifest).iter().any(is_matched) {
        let members = workspace.entry("members").or_insert(toml_edit::value(toml_edit::Array::new()));
        let members = members.as_array_mut().ok_or_else(odd)?;
        let last = members
            .iter()
            .last()
            .map(|last| last.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default());
        // On a line of its own, if the others are.
        match last.and_then(|prefix| Some(prefix[prefix.rfind('\n')?..].to_owned())) {
            Some(indent) => members.push_formatted(toml_edit::Value::from(member).decorated(indent, "")),
            None => members.push(member),
        }
    }
    let dependencies = workspace.entry("dependencies").or_insert(table(false)).as_table_like_mut().ok_or_else(odd)?;
    if !dependencies.contains_key("mcp-runtime") {
        dependencies.insert("mcp-runtime", toml_edit::value(origin.runtime()));
        patch(&mut document, origin).ok_or_else(odd)?;
    }
    Ok(ending_as(manifest, document.to_string()))
}

pub fn patch(document: &mut DocumentMut, origin: &Origin) -> Option<()> {
    for (name, patch) in origin.patches() {
        let patches = document.entry("patch").or_insert(table(true)).as_table_like_mut()?;
        let patches = patches.entry("crates-io").or_insert(table(false)).as_table_like_mut()?;
        patches.entry(name).or_insert(toml_edit::value(patch));
    }
    Some(())
}

fn table(is_implicit: bool) -> Item {
    let mut table = Table::new();
    table.set_implicit(is_implicit);
    Item::Table(table)
}

/// `new`, with the line endings of `old`.
pub fn ending_as(old: &str, new: String) -> String {
    if old.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new }
}

/// A package may have a `[workspace]` only to stay out of the one above it.
pub fn has_members(manifest: &str) -> bool {
    manifest.parse::<DocumentMut>().is_ok_and(|it| it.get("workspace").is_some_and(|it| it.get("members").is_some()))
}
