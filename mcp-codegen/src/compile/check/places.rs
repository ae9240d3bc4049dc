//! Some types may stand only on one side of a call.

use crate::compile::{
    diagnostic::Diagnostics,
    model::{Holds, Kind, Server, Type},
};

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Input,
    Output,
    /// An entity, a preview or an error, all of which the ledger may store.
    Stored,
}

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    let entities = server.entities.values().flat_map(|entity| entity.fields.iter().flatten());
    for field in entities.chain(super::all_errors(server).flat_map(|error| &error.fields)) {
        check_place(server, &field.ty, Place::Stored, diagnostics);
    }
    for tool in server.tools.values() {
        check_place(server, &tool.input, Place::Input, diagnostics);
        tool.output.iter().for_each(|output| check_place(server, output, Place::Output, diagnostics));
        tool.preview.iter().for_each(|preview| check_place(server, preview, Place::Stored, diagnostics));
    }
    let returned = server.names_within(server.tools.values().filter_map(|tool| tool.output.as_ref()));
    for named in returned.into_iter().filter_map(|name| server.types.get(name)) {
        check_secrets(&named.ty, diagnostics);
    }
    for output in server.tools.values().filter_map(|tool| tool.output.as_ref()) {
        check_secrets(output, diagnostics);
    }
}

fn check_place(server: &Server, ty: &Type, place: Place, diagnostics: &mut Diagnostics) {
    ty.walk(&mut |inner| {
        let (holds, within) = match &inner.kind {
            Kind::Named(name) => (server.graph[name].holds, format!(", and `{name}` holds one")),
            kind => (Holds::of(kind), String::new()),
        };
        let (rule, help) = match place {
            Place::Input if holds.entity => ("an entity stands only in outputs", "an input takes `{handle: Entity}`"),
            Place::Input if holds.untrusted => ("`untrusted_text` stands only in outputs", "an input takes `string`"),
            Place::Stored if holds.secret => (
                "a `secret` stands only in a tool's own `input` and `output`",
                "anywhere else it could be stored or logged",
            ),
            Place::Output | Place::Stored if holds.path => {
                ("a `path` stands only in inputs", "return it as a `string`")
            }
            _ => return,
        };
        diagnostics.error("misplaced-type", inner.span, format!("{rule}{within}")).help(help);
    });
}

/// A replay leaves a secret out, which only a field can be.
fn check_secrets(ty: &Type, diagnostics: &mut Diagnostics) {
    let mut of_fields = Vec::new();
    ty.walk(&mut |inner| {
        of_fields.extend(inner.fields().iter().filter(|field| !field.ty.nullable).map(|field| &raw const field.ty));
        if matches!(inner.kind, Kind::Secret) && !of_fields.contains(&&raw const *inner) {
            let message = "a `secret` must be the type of a field, and not a nullable one";
            diagnostics.error("misplaced-type", inner.span, message).help("write `name: secret` within an object");
        }
    });
}
