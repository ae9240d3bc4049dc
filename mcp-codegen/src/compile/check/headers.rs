//! `x-mcp-header`. A client drops a tool that misuses it.

use std::collections::{BTreeSet, HashSet};

use crate::compile::{
    diagnostic::Diagnostics,
    model::{HEADER, Kind, Server, Type},
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    let mut in_place = BTreeSet::new();
    for tool in server.only_tools() {
        let mut taken = HashSet::new();
        for ty in tool.input.fields().iter().map(|field| &field.ty) {
            let Some(header) = ty.keywords.get(HEADER).and_then(|header| header.as_str()) else { continue };
            let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
            if header.is_empty() || !header.chars().all(is_plain) || !taken.insert(header.to_ascii_lowercase()) {
                let help = "use ASCII letters, digits, `-` and `_`, and another name for each argument";
                diagnostics.error("bad-name", ty.span, format!("`{header}` cannot name this header")).help(help);
            }
            let kind = &server.underlying(ty).kind;
            if !ty.nullable
                && matches!(kind, Kind::String | Kind::Integer | Kind::Boolean | Kind::Enum(_) | Kind::Handle(_))
            {
                in_place.insert(ty.span);
            }
        }
    }
    let mut look = |ty: &Type| {
        if ty.keywords.contains_key(HEADER) && !in_place.contains(&ty.span) {
            let help = "put it on a tool's own argument that is a string, an integer or a boolean, and not nullable";
            diagnostics.error("misplaced-key", ty.span, format!("`{HEADER}` cannot stand here")).help(help);
        }
    };
    let fields = super::all_field_lists(server).into_iter().flatten().map(|field| &field.ty);
    fields.chain(server.types.values().map(|named| &named.ty)).for_each(|ty| ty.walk(&mut look));
}
