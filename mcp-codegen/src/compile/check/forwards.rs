//! The `forward` of a tool: every argument has a name at the upstream, and nothing about the tool needs a handler.

use mcp_contract::{CALLER_PLACEHOLDERS, Feature};

use super::upstreams::{check_chosen, check_template, variables};
use crate::compile::{
    diagnostic::Diagnostics,
    model::{Forward, Kind, Role, Server, Storage, Subject, Tool},
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for tool in server.tools.values() {
        tool.forward.iter().for_each(|forward| check_tool(server, tool, forward, diagnostics));
    }
}

fn check_tool(server: &Server, tool: &Tool, forward: &Forward, diagnostics: &mut Diagnostics) {
    let span = forward.tool.span;
    check_chosen(server, forward.upstream.as_ref(), span, diagnostics);
    let mut names_records = !matches!(tool.subject, Subject::None);
    names_records |= server.reaches(&tool.result, |ty| matches!(ty.kind, Kind::Entity(_)));
    let for_handlers = [
        ("an entity as its subject or in its result", names_records),
        ("`preview`", tool.preview.is_some()),
        ("`asks`", !tool.asks.is_empty()),
        ("`uses: [logging]`", tool.uses.iter().any(|feature| feature.value == Feature::Logging)),
        ("`storage: shared`", tool.storage == Storage::Shared),
        ("a `path`", server.holds(&tool.input).path),
    ];
    for (what, _) in for_handlers.into_iter().filter(|(_, is_used)| *is_used) {
        diagnostics
            .error("misplaced-key", span, format!("{what} needs a handler"))
            .help("remove it, or remove `forward`");
    }
    if tool.http.is_some() {
        diagnostics.error("misplaced-key", span, "a tool has `http` or `forward`, and not both");
    }
    if tool.writes() && (forward.may_ask || !tool.uses.is_empty()) {
        let help = "the call is made again once the client has answered, which only a read can bear";
        diagnostics.error("misplaced-key", span, "the upstream of a write cannot ask the client anything").help(help);
    }
    let arguments = tool.input.fields().iter().filter(|field| field.role == Role::Declared).map(|field| &field.name);
    let known: Vec<_> =
        arguments.clone().map(|name| name.as_str()).chain(variables(server)).chain(CALLER_PLACEHOLDERS).collect();
    forward.templates().into_iter().for_each(|(text, span)| check_template(text, span, &known, diagnostics));
    for name in arguments.filter(|name| variables(server).chain(CALLER_PLACEHOLDERS).any(|other| ***name == *other)) {
        diagnostics
            .error("name-collision", name.span, format!("`{name}` also names a variable"))
            .help("rename the argument");
    }
    for field in
        forward.others(tool).into_iter().filter(|field| forward.arguments.names().any(|name| **name == *field.name))
    {
        let message = format!("`{}` is fixed under `arguments`, so a caller's value would go nowhere", field.name);
        diagnostics.error("misplaced-key", field.name.span, message).help("remove it from `input`");
    }
}
