//! The names that a generated crate takes at its root.

use super::{Kind, Tool, Type};

/// The enum of the top-level `errors`.
pub const SHARED_ERRORS: &str = "ToolError";

/// The struct of the spec's `env`.
pub const ENV: &str = "Env";

/// The types of a tool that the crate's root exports, its input first.
pub fn root_types(tool: &Tool) -> impl Iterator<Item = String> {
    let is_listed = |ty: &Option<Type>| matches!(ty, Some(Type { kind: Kind::Object { .. }, .. }));
    let others = [
        ("Completion", !tool.complete.is_empty()),
        ("Error", !tool.own_errors.is_empty()),
        ("Filter", tool.subject.filter().is_some()),
        ("Output", is_listed(&tool.output)),
        ("Preview", is_listed(&tool.preview)),
    ];
    let others = others.into_iter().filter(|(_, exists)| *exists).map(|(suffix, _)| suffixed(tool, suffix));
    tool.text.is_none().then(|| tool.rust_name.clone()).into_iter().chain(others)
}

pub fn suffixed(tool: &Tool, suffix: &str) -> String {
    format!("{}{suffix}", tool.rust_name.trim_end_matches('_'))
}
