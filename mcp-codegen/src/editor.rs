//! Completion and hover in an editor, which need the spec's JSON Schema beside the specs and a comment that points to it.

use std::path::Path;

use crate::{Failure, disk, spec};

pub const SCHEMA_FILE: &str = "spec.schema.json";
const MODELINE: &str = "# yaml-language-server: $schema=";

pub fn schema() -> String {
    format!("{:#}\n", spec::editor_schema())
}

/// `path` is the spec file's, from the folder of specs.
pub fn with_modeline(path: &str, text: &str) -> String {
    format!("{MODELINE}{}{SCHEMA_FILE}\n{text}", "../".repeat(path.matches('/').count()))
}

pub fn is_modeline(line: &str) -> bool {
    line.starts_with(MODELINE)
}

pub fn write_schema(specs: &Path) -> Result<(), Failure> {
    let (path, schema) = (specs.join(SCHEMA_FILE), schema());
    let is_current = disk::read_text(&path).is_ok_and(|present| present.lines().eq(schema.lines()));
    if is_current { Ok(()) } else { disk::write(&path, &schema) }
}

/// Only a project that has the file wants it.
pub fn refresh_schema(specs: &Path) -> Result<(), Failure> {
    if specs.join(SCHEMA_FILE).is_file() { write_schema(specs) } else { Ok(()) }
}
