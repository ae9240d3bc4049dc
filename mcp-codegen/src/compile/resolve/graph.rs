//! Which named types contain which: recursion, and what inlining them would cost.

use std::collections::HashMap;

use petgraph::{algo::kosaraju_scc, graph::DiGraph};

use crate::compile::{
    diagnostic::Diagnostics,
    model::{Kind, Reach, Server, Type, measure},
    source::Span,
};

pub const MAX_DEPTH: usize = 24;
pub const MAX_SIZE: usize = 10_000;

struct Group {
    names: Vec<String>,
    is_cycle: bool,
}

/// Fills in `server.graph`. A type that nothing could be generated for is reported and emptied.
pub fn analyse(server: &mut Server, diagnostics: &mut Diagnostics) {
    for group in groups(server, bare_references).into_iter().filter(|group| group.is_cycle) {
        let name = &server.types[&group.names[0]].name;
        let help = "a type can contain itself only within an array or an object";
        diagnostics.error("bad-recursion", name.span, format!("`{name}` is defined as itself")).help(help);
        empty(server, &group);
    }
    for (index, group) in groups(server, all_references).into_iter().enumerate() {
        let mut reach = Reach { cycle: group.is_cycle.then_some(index), ..Reach::default() };
        for ty in group.names.iter().flat_map(|name| contents(server, name)) {
            let (size, depth) = measure(ty, &server.graph);
            // A name for a name adds no level to the schema, but is one more step to follow.
            let depth =
                depth + usize::from(ty.kind.reference().is_some() || server.entities.contains_key(&group.names[0]));
            let (size, holds) = (reach.size.saturating_add(size), reach.holds.and(server.holds(ty)));
            reach = Reach { size, depth: reach.depth.max(depth), holds, ..reach };
        }
        if reach.size > MAX_SIZE || reach.depth > MAX_DEPTH {
            let first = &group.names[0];
            let span = server.types.get(first).map_or_else(|| server.entities[first].name.span, |ty| ty.name.span);
            too_large(first, span, diagnostics);
            empty(server, &group);
            reach = Reach::default();
        }
        server.graph.extend(group.names.into_iter().map(|name| (name, reach)));
    }
}

pub fn too_large(name: &str, span: Span, diagnostics: &mut Diagnostics) {
    let help = format!("with named types inlined, a schema holds at most {MAX_SIZE} types and nests {MAX_DEPTH} deep");
    diagnostics.error("too-large", span, format!("`{name}` is too large")).help(help);
}

fn contents<'a>(server: &'a Server, name: &str) -> Vec<&'a Type> {
    match server.entities.get(name) {
        Some(entity) => entity.fields.iter().flatten().map(|field| &field.ty).collect(),
        None => vec![&server.types[name].ty],
    }
}

fn all_references<'a>(server: &'a Server, name: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    contents(server, name).into_iter().for_each(|ty| ty.walk(&mut |inner| names.extend(inner.kind.reference())));
    names
}

/// Those that no array or object stands around.
fn bare_references<'a>(server: &'a Server, name: &str) -> Vec<&'a str> {
    let (mut names, mut pending) = (Vec::new(), Vec::from_iter(server.types.get(name).map(|named| &named.ty)));
    while let Some(ty) = pending.pop() {
        match &ty.kind {
            Kind::AnyOf(branches) => pending.extend(branches),
            kind => names.extend(kind.reference()),
        }
    }
    names
}

/// The names that contain one another, each group after all that it contains.
fn groups(server: &Server, references: for<'a> fn(&'a Server, &str) -> Vec<&'a str>) -> Vec<Group> {
    let mut graph = DiGraph::<&str, ()>::new();
    let names = || server.types.keys().chain(server.entities.keys()).map(String::as_str);
    let nodes: HashMap<_, _> = names().map(|name| (name, graph.add_node(name))).collect();
    for name in names() {
        graph.extend_with_edges(references(server, name).into_iter().map(|inner| (nodes[name], nodes[inner])));
    }
    let group = |mut members: Vec<_>| {
        members.sort();
        let is_cycle = members.len() > 1 || graph.contains_edge(members[0], members[0]);
        Group { names: members.into_iter().map(|member| graph[member].to_owned()).collect(), is_cycle }
    };
    kosaraju_scc(&graph).into_iter().map(group).collect()
}

fn empty(server: &mut Server, group: &Group) {
    for name in &group.names {
        if let Some(named) = server.types.get_mut(name) {
            named.ty = Type::new(Kind::Json, named.ty.span);
        }
        if let Some(fields) = server.entities.get_mut(name).and_then(|entity| entity.fields.as_mut()) {
            fields.clear();
        }
    }
}
