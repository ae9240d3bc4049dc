//! Names that differ on the wire and would not in Rust.

use std::collections::HashMap;

use crate::compile::{
    diagnostic::Diagnostics,
    model::{ENV, Name, Role, SHARED_ERRORS, Server, root_types},
    names,
};

const RENAME: &str = "give one of them a `rust_name`";

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    let filters = server.tools.values().filter_map(|tool| Some(&tool.subject.filter()?.fields[..]));
    let ids = server.entities.values().map(|entity| &entity.id[..]);
    for fields in super::all_field_lists(server).into_iter().chain(filters).chain(ids) {
        let in_rust = fields.iter().filter(|field| field.role != Role::Runtime);
        check_distinct(in_rust.map(|field| (&field.name, field.rust_name.clone())), RENAME, diagnostics);
    }

    let declared =
        server.types.values().map(|named| &named.name).chain(server.entities.values().map(|entity| &entity.name));
    let declared = declared.chain(server.forms.values().map(|form| &form.name));
    let shared_errors = server.errors.values().take(1).map(|error| (&error.code, SHARED_ERRORS.to_owned()));
    let env = server.env.iter().take(1).map(|field| (&field.name, ENV.to_owned()));
    let of_tools = server.handled().flat_map(|tool| root_types(tool).map(|ty| (&tool.name, ty)));
    let root = declared.map(|name| (name, names::declared(name))).chain(shared_errors).chain(env).chain(of_tools);
    let help = "give the tool a `rust_name`, or rename the type";
    if diagnostics.stage(|diagnostics| check_distinct(root, help, diagnostics)).is_some() {
        check_distinct(server.tools.values().map(|tool| (&tool.name, tool.module.clone())), RENAME, diagnostics);
    }

    let forms = server.forms.values().map(|form| (&form.name, names::singular(&form.name)));
    check_distinct(forms, "rename one", diagnostics);

    let mut files = HashMap::new();
    for name in server.tools.values().map(|tool| &tool.name) {
        if let Some(first) = files.insert(name.to_lowercase(), name) {
            let message = format!("`{name}` and `{first}` differ only in case, so their contracts would be one file");
            diagnostics
                .error("name-collision", name.span, message)
                .also(first.span, "the other one")
                .help("rename one");
        }
    }
}

fn check_distinct<'a>(
    names: impl Iterator<Item = (&'a Name, String)>,
    help: &str,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let mut seen = HashMap::new();
    for (name, in_rust) in names {
        if in_rust.is_empty() {
            let message = format!("`{name}` has no letter or digit to make a Rust name from");
            diagnostics.error("bad-name", name.span, message).help("give it a `rust_name` that has");
        } else if let Some(first) = seen.insert(in_rust.clone(), name)
            // The same name twice has been reported as that.
            && **first != **name
        {
            let message = format!("`{name}` and `{first}` would both be `{in_rust}` in Rust");
            diagnostics.error("name-collision", name.span, message).also(first.span, "the other one").help(help);
        }
    }
    Some(())
}
