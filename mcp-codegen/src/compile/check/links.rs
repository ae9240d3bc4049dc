//! Where one part of a spec names a tool or an argument.

use crate::compile::{
    diagnostic::Diagnostics,
    model::{Effect, Name, Role, Server, Subject, Tool},
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for find in server.entities.values().filter_map(|entity| entity.find.as_ref()) {
        if tool_named(server, find, diagnostics).is_some_and(|tool| tool.effect != Effect::Read) {
            let help = "`not_found` sends a model there, so it must be safe to call";
            diagnostics.error("effect-mismatch", find.span, format!("`{find}` is not a read")).help(help);
        }
    }
    for tool in server.tools.values() {
        if let Some(successor) = tool.deprecated.as_ref().and_then(|deprecated| deprecated.successor.as_ref()) {
            tool_named(server, successor, diagnostics);
        }
        let Subject::Create { entity, duplicate, update } = &tool.subject else { continue };
        let declared =
            || tool.input.fields().iter().filter(|field| field.role == Role::Declared).map(|field| &*field.name);
        for key in duplicate.iter().flat_map(|duplicate| &duplicate.key) {
            if !declared().any(|name| *name == **key) {
                diagnostics.unknown("argument", key, declared());
            }
        }
        let Some(update) = update else { continue };
        let changes_it = |other: &Tool| {
            !matches!(other.effect, Effect::Read | Effect::Delete)
                && matches!(&other.subject, Subject::Target { entity: target, .. } if *target == **entity)
        };
        if tool_named(server, update, diagnostics).is_some_and(|other| !changes_it(other)) {
            let help = format!("name a write that has `updates: {entity}`");
            let message = format!("`{update}` does not update `{entity}`");
            diagnostics.error("effect-mismatch", update.span, message).help(help);
        }
    }
}

pub fn tool_named<'a>(server: &'a Server, name: &Name, diagnostics: &mut Diagnostics) -> Option<&'a Tool> {
    let tool = server.tools.get(&**name).filter(|tool| tool.is_tool());
    if tool.is_none() {
        diagnostics.unknown("tool", name, server.only_tools().map(|tool| tool.name.as_str()));
    }
    tool
}
