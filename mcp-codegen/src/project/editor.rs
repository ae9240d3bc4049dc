//! Completion and hover in an editor, which need the spec's JSON Schema beside the specs.

use std::path::Path;

use super::disk;
use crate::{
    Failure,
    compile::spec::{self, SCHEMA_FILE},
};

pub fn schema() -> String {
    format!("{:#}\n", spec::editor_schema())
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
