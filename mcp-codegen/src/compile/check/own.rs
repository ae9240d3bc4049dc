//! What `rust` and `tag` need of the types around them.

use std::collections::HashSet;

use crate::compile::{
    diagnostic::Diagnostics,
    model::{Kind, Name, Server, Type},
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for entity in server.entities.values() {
        let Some(record) = &entity.rust else { continue };
        entity.fields.iter().flatten().for_each(|field| check_held(server, &field.ty, &record.path, diagnostics));
    }
    super::walk_all(server, &mut |ty| match (&ty.kind, &ty.tag, &ty.rust) {
        (Kind::AnyOf(branches), Some(tag), _) => check_tagged(server, ty, branches, tag, diagnostics),
        (Kind::AnyOf(branches), None, _) => {
            let help = "name the field that tells the branches apart, with `tag`";
            branches.iter().for_each(|branch| check_plain(server, branch, help, diagnostics));
        }
        (Kind::Object { fields, rest: Some(rest) }, ..) if !fields.is_empty() => {
            check_plain(server, rest, "make the map a field of its own", diagnostics);
        }
        (Kind::Object { fields, .. }, _, Some(holder)) => {
            fields.iter().for_each(|field| check_held(server, &field.ty, holder, diagnostics));
        }
        _ => {}
    });
}

fn check_tagged(server: &Server, union: &Type, branches: &[Type], tag: &Name, diagnostics: &mut Diagnostics) {
    let mut seen = HashSet::new();
    for branch in branches {
        match server.variant(branch, tag) {
            Some((value, _)) if !seen.insert(value) => {
                diagnostics.error("bad-value", branch.span, format!("two branches have the `{tag}` `{value}`"));
            }
            Some((_, fields)) => {
                let held = union.rust.iter().flat_map(|holder| fields.iter().map(move |field| (holder, field)));
                held.for_each(|(holder, field)| check_held(server, &field.ty, holder, diagnostics));
            }
            None => {
                let help = format!("make it an object with the required field `{tag}: {{const: WORD}}`");
                diagnostics.error("missing-key", branch.span, format!("this branch has no `{tag}`")).help(help);
            }
        }
    }
}

/// What is left of a type without the arrays, maps and names around it.
fn content<'a>(server: &'a Server, ty: &'a Type) -> &'a Type {
    match &ty.kind {
        Kind::Named(name) if server.graph[name].cycle.is_some() => server.underlying(ty),
        Kind::Named(name) => content(server, &server.types[name].ty),
        Kind::Array(item) => content(server, item),
        Kind::Object { rest: Some(value), .. } if !ty.needs_item() => content(server, value),
        _ => ty,
    }
}

/// `ty` is that of a field in the product's type `holder`, which can hold nothing that is generated.
fn check_held(server: &Server, ty: &Type, holder: &Name, diagnostics: &mut Diagnostics) {
    let content = content(server, ty);
    let help = match &content.kind {
        _ if server.is_own(content) => return,
        Kind::Handle(entity) => format!("give `{entity}` an `id`"),
        Kind::Entity(entity) => format!("give `{entity}` its `rust` too"),
        Kind::Path => "take the path as an argument of its own".to_owned(),
        Kind::Enum(_) | Kind::Object { .. } | Kind::AnyOf(_) | Kind::Array(_) => "give it its `rust` too".to_owned(),
        _ => return,
    };
    let message = format!("`{holder}` holds this `{}`, which names no Rust type", content.kind.word());
    diagnostics.error("missing-key", ty.span, message).help(help);
}

/// In these places a handler would meet the generated type after all.
fn check_plain(server: &Server, ty: &Type, help: &str, diagnostics: &mut Diagnostics) {
    if let Some(path) = &content(server, ty).rust {
        diagnostics.error("misplaced-type", ty.span, format!("`{path}` cannot stand here")).help(help);
    }
}
