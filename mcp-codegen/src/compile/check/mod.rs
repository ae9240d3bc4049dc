//! The rules that need the whole model: links between tools, where a type may stand, names in Rust,
//! and the values and placeholders that the spec writes out.

mod bindings;
mod env;
mod forms;
mod forwards;
mod headers;
mod links;
mod overrides;
mod own;
mod parts;
mod places;
mod rust_names;
mod templates;
mod upstreams;
mod values;
mod waivers;

pub use upstreams::{is_own_header, is_token};

use super::{
    diagnostic::Diagnostics,
    model::{Error, Field, Kind, Server, Tool, Type, measure},
    resolve::{MAX_DEPTH, MAX_SIZE, too_large},
};

/// A few named types under many tools could otherwise fill the disk.
const MAX_SERVER_SIZE: usize = 1_000_000;

pub fn server(server: &Server, diagnostics: &mut Diagnostics) {
    env::check(server, diagnostics);
    upstreams::check(server, diagnostics);
    forwards::check(server, diagnostics);
    bindings::check(server, diagnostics);
    overrides::check(server, diagnostics);
    forms::check(server, diagnostics);
    headers::check(server, diagnostics);
    parts::check(server, diagnostics);
    links::check(server, diagnostics);
    own::check(server, diagnostics);
    places::check(server, diagnostics);
    waivers::check(server, diagnostics);
    rust_names::check(server, diagnostics);
    // These two write schemas out.
    if diagnostics.stage(|diagnostics| check_size(server, diagnostics)).is_some() {
        values::check(server, diagnostics);
        templates::check(server, diagnostics);
    }
}

fn check_size(server: &Server, diagnostics: &mut Diagnostics) -> Option<()> {
    let mut total = 0;
    for tool in server.tools.values() {
        let details = server.errors_of(tool).flat_map(|error| &error.fields).map(|field| &field.ty);
        let parts = [&tool.input, &tool.result].into_iter().chain(&tool.preview).chain(details);
        let parts: Vec<_> = parts.map(|ty| measure(ty, &server.graph)).collect();
        if parts.iter().any(|&(size, depth)| size > MAX_SIZE || depth > MAX_DEPTH) {
            too_large(&tool.name, tool.name.span, diagnostics);
        }
        total += parts.iter().map(|(size, _)| size).sum::<usize>();
    }
    if total > MAX_SERVER_SIZE {
        let help = format!("with named types inlined, its schemas together hold at most {MAX_SERVER_SIZE} types");
        diagnostics.error("too-large", server.name.span, format!("`{}` is too large", server.name)).help(help);
    }
    Some(())
}

fn all_errors(server: &Server) -> impl Iterator<Item = &Error> {
    server.errors.values().chain(server.tools.values().flat_map(|tool| &tool.own_errors))
}

fn declared_types(tool: &Tool) -> impl Iterator<Item = &Type> {
    [&tool.input].into_iter().chain(&tool.output).chain(&tool.preview)
}

/// The fields of every entity, error and form, and the spec's `env`.
fn outer_field_lists(server: &Server) -> impl Iterator<Item = &[Field]> {
    let entities = server.entities.values().filter_map(|entity| entity.fields.as_deref());
    let lists = entities.chain(all_errors(server).map(|error| &error.fields[..])).chain([&server.env[..]]);
    lists.chain(server.forms.values().map(|form| &form.fields[..]))
}

/// Visits every type that the spec writes.
fn walk_all<'a>(server: &'a Server, visit: &mut impl FnMut(&'a Type)) {
    let within = outer_field_lists(server).flatten().map(|field| &field.ty);
    let named = server.types.values().map(|named| &named.ty);
    within.chain(named).chain(server.tools.values().flat_map(declared_types)).for_each(|ty| ty.walk(visit));
}

/// The fields of every object, entity and error, wherever it is written.
fn all_field_lists(server: &Server) -> Vec<&[Field]> {
    let mut lists: Vec<_> = outer_field_lists(server).collect();
    walk_all(server, &mut |ty| {
        if let Kind::Object { fields, .. } = &ty.kind {
            lists.push(fields);
        }
    });
    lists
}
