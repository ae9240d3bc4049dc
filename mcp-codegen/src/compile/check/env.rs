//! An environment variable holds one plain value.

use crate::compile::{
    diagnostic::Diagnostics,
    model::{Kind, Server},
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for field in &server.env {
        let name = &field.name;
        let is_portable = name.chars().all(|character| matches!(character, 'A'..='Z' | '0'..='9' | '_'));
        if !is_portable || !name.starts_with(char::is_alphabetic) {
            let help = "use capitals, digits and `_`, and begin with a letter";
            let message = format!("`{name}` cannot name an environment variable");
            diagnostics.error("bad-name", name.span, message).help(help);
        }
        let is_plain = matches!(
            server.underlying(&field.ty).kind,
            Kind::String | Kind::Integer | Kind::Number | Kind::Boolean | Kind::Enum(_)
        );
        let is_secret = matches!(field.ty.kind, Kind::Secret);
        if !(is_plain || is_secret) || field.ty.nullable {
            let help = "use `string`, `integer`, `number`, `boolean`, an `enum` or `secret`, and no `nullable`";
            diagnostics.error("misplaced-type", field.ty.span, format!("`{name}` cannot hold this type")).help(help);
        }
        if let Some(default) = field.default.as_ref().filter(|_| is_secret) {
            let message = "a secret in the spec is no secret";
            diagnostics.error("bad-value", default.span, message).help("remove the default");
        }
    }
}
