//! What holds only for resources, prompts and tasks.

use std::collections::HashMap;

use crate::compile::{
    diagnostic::Diagnostics,
    model::{Effect, Kind, Part, Server, Storage, Tool},
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    let mut uris = HashMap::new();
    for tool in server.tools.values() {
        if let Part::Resource { uri, .. } = &tool.part
            && let Some(first) = uris.insert(uri.split(['{', '}']).step_by(2).collect::<Vec<_>>(), uri.span)
        {
            let message = "two resources match the same URIs";
            diagnostics.error("name-collision", uri.span, message).also(first, "the other one").help("change one");
        }
        if !tool.is_tool() {
            check_arguments(server, tool, diagnostics);
        }
        if server.holds(&tool.result).secret && (tool.task.is_some() || !tool.is_tool()) {
            let message = format!("the result of `{}` is kept or read again, so it cannot hold a `secret`", tool.name);
            diagnostics.error("misplaced-type", tool.name.span, message).help("return it from an ordinary tool");
        }
        if let Some(span) = tool.task.filter(|_| tool.effect != Effect::Read && tool.storage == Storage::Shared) {
            let message = "under `shared` storage a task would keep every other write waiting";
            diagnostics.error("misplaced-key", span, message).help("give this tool `storage: own`");
        }
    }
}

fn check_arguments(server: &Server, part: &Tool, diagnostics: &mut Diagnostics) {
    for field in part.input.fields() {
        let kind = &server.underlying(&field.ty).kind;
        if field.ty.nullable || matches!(kind, Kind::Array(_) | Kind::Object { .. } | Kind::AnyOf(_) | Kind::Json) {
            let message = format!("a {}'s argument arrives as one piece of text", part.part.word());
            diagnostics.error("misplaced-type", field.ty.span, message).help("give it a plain type, and no `nullable`");
        }
    }
    for name in part.complete.iter().filter(|name| part.argument(name).is_none()) {
        diagnostics.unknown("argument", name, part.argument_names());
    }
}
