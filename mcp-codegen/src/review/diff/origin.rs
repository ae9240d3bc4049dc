//! Where in a spec a difference between two schemas comes from.

use super::schemas::compare::{Step, What};
use crate::compile::{
    model::{Entity, Kind, Server, Type},
    source::Span,
};

/// A type of the old spec and of the new.
pub type Types<'a> = [(&'a Server, &'a Type); 2];

#[derive(Default)]
pub struct Origin<'a> {
    /// In the new spec.
    pub span: Option<Span>,
    pub shared: Option<Shared<'a>>,
}

/// The innermost definition that both versions use at the place.
#[derive(Clone, Copy)]
pub enum Shared<'a> {
    /// A named type or an entity, and the number of steps that lead to it.
    Type(&'a str, usize),
    /// The handles of an entity.
    Handles(&'a str),
}

#[derive(Clone, Copy)]
enum Node<'a> {
    Type(&'a Type),
    Entity(&'a Entity),
    Handle(&'a Entity),
}

pub fn locate<'a>([(old_server, old), (server, new)]: Types<'a>, route: &[Step], what: &What) -> Origin<'a> {
    let (mut origin, mut nodes) = (Origin::default(), [Some(Node::Type(old)), Some(Node::Type(new))]);
    let servers = [old_server, server];
    for at in 0..=route.len() {
        if at == route.len() && !is_in_definition(nodes, what) {
            break;
        }
        loop {
            let [old, new] = [0, 1].map(|side| nodes[side].and_then(|node| definition(servers[side], node)));
            if let (Some((old_name, ..)), Some((name, span, node))) = (old, new)
                && old_name == name
            {
                let is_handle = matches!(node, Node::Handle(_));
                origin.shared = Some(if is_handle { Shared::Handles(name) } else { Shared::Type(name, at) });
                origin.span = Some(span);
            }
            nodes = [old.map(|it| it.2).or(nodes[0]), new.map(|it| it.2).or(nodes[1])];
            if old.is_none() && new.is_none()
                || matches!(nodes, [Some(Node::Handle(_)), _] | [_, Some(Node::Handle(_))])
            {
                break;
            }
        }
        let Some(step) = route.get(at) else { break };
        let renamed = match what {
            What::Renamed { to } if at + 1 == route.len() => &Step::Field(to.clone()),
            _ => step,
        };
        nodes = [(0, step), (1, renamed)].map(|(side, step)| inner(servers[side], nodes[side]?, step, 0));
        if let Some(Node::Type(ty)) = nodes[1] {
            origin.span = Some(ty.span);
        }
    }
    origin
}

/// Whether a difference at the end of a route lies in the named type there, and not in the field that has the type.
fn is_in_definition(nodes: [Option<Node<'_>>; 2], what: &What) -> bool {
    let [Some(Node::Type(old)), Some(Node::Type(new))] = nodes else {
        return matches!(what, What::Narrowed(_) | What::Widened(_) | What::Lengthened(_) | What::Replaced(_));
    };
    match what {
        What::Removed
        | What::Added { .. }
        | What::Renamed { .. }
        | What::Required
        | What::Optional
        | What::Default(_) => false,
        What::Noted { keyword, .. } if keyword == "description" => {
            old.description.is_none() && new.description.is_none()
        }
        _ => old.nullable == new.nullable && old.keywords == new.keywords,
    }
}

/// The name that `node` refers to, where that is defined, and what it stands for.
fn definition<'a>(server: &'a Server, node: Node<'a>) -> Option<(&'a str, Span, Node<'a>)> {
    let of = |entity: &'a Entity, node| Some((entity.name.as_str(), entity.name.span, node));
    match node {
        Node::Type(Type { kind: Kind::Named(name), .. }) => {
            Some((name, server.types[name].name.span, Node::Type(&server.types[name].ty)))
        }
        Node::Type(Type { kind: Kind::Entity(name), .. }) => {
            of(&server.entities[name], Node::Entity(&server.entities[name]))
        }
        Node::Type(Type { kind: Kind::Handle(name), .. }) => {
            of(&server.entities[name], Node::Handle(&server.entities[name]))
        }
        Node::Handle(entity) => of(entity, node),
        _ => None,
    }
}

fn inner<'a>(server: &'a Server, node: Node<'a>, step: &Step, depth: usize) -> Option<Node<'a>> {
    let field = |fields: &'a [crate::compile::model::Field], name: &str| {
        fields.iter().find(|field| *field.name == name).map(|field| Node::Type(&field.ty))
    };
    match (node, step) {
        (Node::Entity(entity), Step::Field(name)) if *name == entity.handle => Some(Node::Handle(entity)),
        (Node::Entity(entity), Step::Field(name)) => field(entity.fields.as_deref()?, name),
        (Node::Type(ty), _) => match (&server.underlying(ty).kind, step) {
            (Kind::Object { fields, .. }, Step::Field(name)) => field(fields, name),
            (Kind::Object { rest, .. }, Step::Rest) => rest.as_deref().map(Node::Type),
            (Kind::Array(item), Step::Item) => Some(Node::Type(item)),
            (Kind::AnyOf(branches), _) if depth == 0 => {
                branches.iter().find_map(|it| inner(server, Node::Type(it), step, 1))
            }
            _ => None,
        },
        _ => None,
    }
}
