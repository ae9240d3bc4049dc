//! Placeholders, and the calls that `next` suggests.

use mcp_contract::{
    TIME_PARTS,
    template::{self, Piece},
};
use serde_json::Value;

use super::{links::tool_named, values};
use crate::compile::{
    diagnostic::Diagnostics,
    model::{Field, Kind, Next, Role, Server, Subject, Type, schema::Use},
    source::Span,
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for error in super::all_errors(server) {
        let values = Type::object(error.fields.clone(), error.code.span);
        let mut templates = Templates { server, values: &values, diagnostics };
        for text in [&error.message].into_iter().chain(&error.hint) {
            templates.text(text, text.span);
        }
        error.next.iter().for_each(|next| templates.next(next));
    }
    for tool in server.tools.values() {
        tool.next.iter().for_each(|next| Templates { server, values: &tool.result, diagnostics }.next(next));
        if let Some(summary) = &tool.summary {
            let target = tool.subject.entity().filter(|_| matches!(tool.subject, Subject::Target { .. }));
            let target = target
                .map(|it| Field::new("target", Type::new(Kind::Entity(it.to_owned()), summary.span), Role::Implied));
            let values = Type::object(tool.input.fields().iter().cloned().chain(target).collect(), summary.span);
            Templates { server, values: &values, diagnostics }.text(summary, summary.span);
        }
        if let Some(text) = &tool.text {
            Templates { server, values: &tool.input, diagnostics }.text(text, text.span);
        }
    }
}

struct Templates<'a> {
    server: &'a Server,
    /// What placeholders are filled from.
    values: &'a Type,
    diagnostics: &'a mut Diagnostics,
}

impl Templates<'_> {
    fn next(&mut self, next: &Next) {
        if let Some(hint) = &next.hint {
            self.text(hint, hint.span);
        }
        let Some(tool) = tool_named(self.server, &next.tool, self.diagnostics) else { return };
        for (name, template) in &next.arguments {
            let Some(argument) = tool.argument(name) else {
                self.diagnostics.unknown("argument", name, tool.argument_names());
                continue;
            };
            let filled = self.value(template, template.span);
            let is_sole = template.as_str().and_then(template::sole_placeholder).is_some();
            let faults = match &filled[..] {
                [] => values::faults(self.server, &argument.ty, template, Use::Input),
                [Some(found)] if is_sole => Vec::from_iter(self.mismatch(found, &argument.ty)),
                _ => Vec::new(),
            };
            for fault in faults {
                let message = format!("this does not fit `{name}` of `{}`: {fault}", tool.name);
                let diagnostic = self.diagnostics.error("bad-placeholder", template.span, message);
                if template.is_object() {
                    diagnostic.help("a placeholder needs quotes, as in `\"{name}\"`");
                }
            }
        }
    }

    fn mismatch(&self, found: &Type, wanted: &Type) -> Option<String> {
        let (found, wanted) = (&self.server.underlying(found).kind, &self.server.underlying(wanted).kind);
        let fits = match (found, wanted) {
            (Kind::Json | Kind::AnyOf(_), _) | (_, Kind::Json | Kind::AnyOf(_)) | (Kind::Integer, Kind::Number) => true,
            (Kind::Handle(found), Kind::Handle(wanted)) if found != wanted => {
                return Some(format!("it is a handle of `{found}`, not of `{wanted}`"));
            }
            (Kind::Array(found), Kind::Array(wanted)) => return self.mismatch(found, wanted),
            (Kind::String, other) | (other, Kind::String) => is_string(other),
            _ => found.word() == wanted.word(),
        };
        (!fits).then(|| format!("it is of type `{}`, not `{}`", found.word(), wanted.word()))
    }

    /// The type of each placeholder within, where it has one.
    fn value(&mut self, template: &Value, span: Span) -> Vec<Option<Type>> {
        match template {
            Value::String(text) => self.text(text, span),
            Value::Array(items) => items.iter().flat_map(|item| self.value(item, span)).collect(),
            Value::Object(fields) => fields.values().flat_map(|field| self.value(field, span)).collect(),
            _ => Vec::new(),
        }
    }

    fn text(&mut self, template: &str, span: Span) -> Vec<Option<Type>> {
        let mut found = Vec::new();
        for piece in template::pieces(template) {
            match piece {
                Piece::Text(_) => {}
                Piece::Placeholder(path) => found.push(self.look_up(path, span)),
                Piece::Stray(brace) => {
                    let help = format!("write `{brace}{brace}` for a brace that is only text");
                    self.diagnostics
                        .error("bad-placeholder", span, format!("this `{brace}` has no partner"))
                        .help(help);
                    return vec![None];
                }
            }
        }
        found
    }

    fn look_up(&mut self, path: &str, span: Span) -> Option<Type> {
        let mut ty = self.values.clone();
        for name in path.split('.') {
            let fields = match &self.server.underlying(&ty).kind {
                Kind::Json => break,
                Kind::Object { fields, .. } => {
                    fields.iter().filter(|field| field.role != Role::Runtime).cloned().collect()
                }
                Kind::Entity(entity) => self.server.presented_fields(entity),
                Kind::Time => {
                    let part = |name: &&str| Field::new(*name, Type::new(Kind::String, span), Role::Implied);
                    TIME_PARTS.iter().map(part).collect()
                }
                _ => Vec::new(),
            };
            let Some(field) = fields.iter().find(|field| *field.name == name) else {
                let diagnostic =
                    self.diagnostics.error("bad-placeholder", span, format!("`{{{path}}}` has no `{name}` to fill it"));
                match fields.is_empty() {
                    true => {
                        diagnostic.help("placeholders are filled from an error's `fields`, a tool's result, or the `input` beside a `text` or a `summary`")
                    }
                    false => diagnostic.suggest(name, fields.iter().map(|field| &*field.name)),
                };
                return None;
            };
            ty = field.ty.clone();
        }
        let holds = self.server.holds(&ty);
        if holds.untrusted || holds.secret {
            let message = format!("`{{{path}}}` holds untrusted text or a secret, which must not be quoted");
            self.diagnostics.error("bad-placeholder", span, message).help("quote a handle instead");
        }
        Some(ty)
    }
}

fn is_string(kind: &Kind) -> bool {
    use Kind::{Date, Enum, Handle, Money, Opaque, Path, String, Time, Version};
    matches!(kind, String | Enum(_) | Handle(_) | Time | Date | Money(_) | Path | Version | Opaque)
}
