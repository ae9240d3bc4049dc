//! Fields and their types.

use std::collections::HashSet;

use serde_json::Value;

use super::{Resolver, text};
use crate::compile::{
    model::{Field, Kind, Name, Role, Type, USUAL_JSON_CUT},
    names,
    source::{At, Span},
    spec::{self, Choice, Map, Rest},
};

const BUILT_IN_TYPES: &[&str] = &[
    "string",
    "integer",
    "number",
    "boolean",
    "array",
    "object",
    "json",
    "time",
    "date",
    "money",
    "bytes",
    "untrusted_text",
    "untrusted_json",
    "secret",
    "path",
];

impl Resolver<'_> {
    pub(super) fn fields(&mut self, fields: &Map<At<spec::Field>>) -> Vec<Field> {
        fields.0.iter().map(|(name, field)| self.field(name, field)).collect()
    }

    fn field(&mut self, name: &Name, written: &At<spec::Field>) -> Field {
        let is_optional = written.optional.as_ref().is_some_and(|optional| optional.value);
        if let (Some(optional), Some(_), false) = (&written.optional, &written.default, is_optional) {
            let help = "remove `optional: false`, or the default";
            self.diagnostics.error("misplaced-key", optional.span, "a field with a default may be left out").help(help);
        }
        Field {
            name: name.clone(),
            rust_name: names::field(written.rust_name.as_ref().unwrap_or(name)),
            ty: self.ty(written, written.span),
            optional: is_optional && written.default.is_none(),
            default: written.default.clone(),
            role: Role::Declared,
            allow: self.allowed(&written.allow),
        }
    }

    pub(super) fn named_type(&mut self, written: &At<spec::Field>) -> Type {
        if let Some(nullable) = &written.nullable {
            self.only_on_fields("nullable", nullable.span);
        }
        Type { nullable: false, ..self.unnamed(written, written.span) }
    }

    /// A type that is not a field's: an item, a branch or a map's value.
    fn unnamed(&mut self, written: &spec::Field, span: Span) -> Type {
        let keys = [
            ("optional", written.optional.as_ref().map(|key| key.span)),
            ("default", written.default.as_ref().map(|key| key.span)),
            ("rust_name", written.rust_name.as_ref().map(|key| key.span)),
            ("getter", written.getter.as_ref().map(|key| key.span)),
            ("allow", written.allow.0.first().map(|(rule, _)| rule.span)),
        ];
        for (key, span) in keys.into_iter().filter_map(|(key, span)| Some((key, span?))) {
            self.only_on_fields(key, span);
        }
        self.ty(written, span)
    }

    fn only_on_fields(&mut self, key: &str, span: Span) {
        let help = "move it to the field that has this type";
        self.diagnostics.error("misplaced-key", span, format!("`{key}` belongs on a field")).help(help);
    }

    fn ty(&mut self, written: &spec::Field, span: Span) -> Type {
        let Some(mut kind) = self.kind(written, span) else { return Type::new(Kind::Json, span) };
        let mut keywords = self.constraints(written, &kind);
        if let (Some(choices), Kind::Integer | Kind::Number | Kind::Boolean) = (&written.choices, &kind) {
            keywords.insert("enum".to_owned(), choices.iter().filter_map(|choice| choice.plain.clone()).collect());
        }
        let is_any_value = matches!(kind, Kind::Json) && written.schema.is_none();
        let nullable = !is_any_value && written.nullable.as_ref().is_some_and(|nullable| nullable.value);
        let (rust, tag) = (self.own_type(written, &kind), written.tag.clone());
        if let (Some(getters), Kind::Object { fields, .. }) = (&written.getters, &mut kind) {
            self.getters(getters.span.on(getters.value), rust.is_some(), fields);
        }
        Type {
            kind,
            getter: written.getter.as_deref().copied(),
            nullable,
            description: text(&written.description),
            keywords,
            rust,
            tag,
            from: written.from.clone(),
            span,
        }
    }

    fn kind(&mut self, written: &spec::Field, span: Span) -> Option<Kind> {
        let name = written.name.as_ref();
        let others = [
            ("enum", written.choices.as_ref().map(|key| key.span), &["string", "integer", "number", "boolean"][..]),
            ("handle", written.handle.as_ref().map(|key| key.span), &["string"]),
            ("anyOf", written.any_of.as_ref().map(|key| key.span), &[]),
            ("schema", written.schema.as_ref().map(|key| key.span), &["json"]),
        ];
        let mut others = others.into_iter().filter_map(|(key, span, types)| Some((key, span?, types)));
        if let Some((key, span, types)) = others.next() {
            let wrong_type = name.filter(|name| !types.contains(&name.as_str())).map(|name| format!("type: {name}"));
            if let Some(rival) = others.next().map(|(rival, ..)| rival.to_owned()).or(wrong_type) {
                let message = format!("`{key}` cannot stand beside `{rival}`");
                self.diagnostics.error("misplaced-key", span, message).help("keep one of them");
                return None;
            }
        }
        match written {
            spec::Field { choices: Some(choices), .. } => self.choices(choices, name),
            spec::Field { handle: Some(entity), .. } => {
                self.entity_named(entity).map(|_| Kind::Handle(entity.value.clone()))
            }
            spec::Field { any_of: Some(branches), .. } => self.any_of(branches),
            spec::Field { schema: Some(_), .. } => Some(Kind::Json),
            spec::Field { name: Some(name), .. } => self.named(name, written),
            spec::Field { items: Some(_), .. } => self.named(&span.on("array".to_owned()), written),
            spec::Field { properties: Some(_), .. } | spec::Field { rest: Some(_), .. } => self.object(written, span),
            spec::Field { constant: Some(At { value: Value::String(_), .. }), .. } => Some(Kind::String),
            spec::Field { constant: Some(At { value: Value::Bool(_), .. }), .. } => Some(Kind::Boolean),
            spec::Field { constant: Some(At { value: Value::Number(number), .. }), .. } => {
                Some(if number.is_i64() { Kind::Integer } else { Kind::Number })
            }
            _ => {
                let help = "give it a `type` such as `string`, or an `enum`, `handle` or `anyOf`";
                self.diagnostics.error("missing-key", span, "this has no type").help(help);
                None
            }
        }
    }

    fn named(&mut self, name: &Name, written: &spec::Field) -> Option<Kind> {
        Some(match name.as_str() {
            "string" => Kind::String,
            "integer" => Kind::Integer,
            "number" => Kind::Number,
            "boolean" => Kind::Boolean,
            "json" => Kind::Json,
            "time" => Kind::Time,
            "date" => Kind::Date,
            "money" => Kind::Money(self.amounts(written)?),
            "bytes" => {
                let Some(most) = &written.max_bytes else {
                    let help = "write `{type: bytes, maxBytes: 65536}`";
                    self.diagnostics.error("missing-key", name.span, "`bytes` needs `maxBytes`").help(help);
                    return None;
                };
                Kind::Bytes { most: most.value }
            }
            "secret" => Kind::Secret,
            "path" => Kind::Path,
            "untrusted_text" | "untrusted_json" => {
                let is_json = name.as_str() == "untrusted_json";
                Kind::Untrusted {
                    cut: written.max_length.as_deref().copied().or(is_json.then_some(USUAL_JSON_CUT)),
                    is_json,
                }
            }
            "object" => self.object(written, name.span)?,
            "array" => {
                let Some(item) = &written.items else {
                    let help = "write `{type: array, items: string}`";
                    self.diagnostics.error("missing-key", name.span, "an array needs `items`").help(help);
                    return None;
                };
                Kind::Array(Box::new(self.unnamed(item, item.span)))
            }
            _ => self.reference(name)?,
        })
    }

    pub(super) fn reference(&mut self, name: &Name) -> Option<Kind> {
        match self.entities.get(name.as_str()) {
            Some(entity) if entity.fields.is_some() => return Some(Kind::Entity(name.value.clone())),
            Some(_) => return Some(Kind::Handle(name.value.clone())),
            None if self.types.contains_key(name.as_str()) => return Some(Kind::Named(name.value.clone())),
            None => {}
        }
        let usual = match name.to_lowercase().as_str() {
            "float" | "double" | "decimal" => Some("number"),
            "text" => Some("string"),
            "list" => Some("array"),
            "map" | "dict" => Some("object"),
            "any" => Some("json"),
            "datetime" | "date-time" | "timestamp" => Some("time"),
            _ => None,
        };
        let declared =
            self.spec.types.0.iter().map(|(name, _)| name).chain(self.spec.entities.0.iter().map(|(name, _)| name));
        let known = BUILT_IN_TYPES.iter().copied().chain(declared.map(|name| name.as_str()));
        self.diagnostics
            .error("unknown-name", name.span, format!("unknown type `{name}`"))
            .suggest(usual.unwrap_or(name), known);
        None
    }

    pub(super) fn entity_named(&mut self, name: &Name) -> Option<&spec::Entity> {
        let entity = self.entities.get(name.as_str()).copied();
        if entity.is_none() {
            self.diagnostics.unknown("entity", name, self.spec.entities.0.iter().map(|(name, _)| name.as_str()));
        }
        entity
    }

    fn object(&mut self, written: &spec::Field, span: Span) -> Option<Kind> {
        if written.properties.is_none() && written.rest.is_none() {
            let help = "list its `properties`, or write `additionalProperties: json` for any object";
            self.diagnostics.error("missing-key", span, "this object could hold nothing").help(help);
            return None;
        }
        let fields = written.properties.as_ref().map(|fields| self.fields(fields)).unwrap_or_default();
        let rest = written.rest.as_ref().and_then(|rest| match &rest.value {
            Rest::Closed => None,
            Rest::Any => Some(Type::new(Kind::Json, rest.span)),
            Rest::Typed(ty) => Some(self.unnamed(ty, rest.span)),
        });
        Some(Kind::Object { fields, rest: rest.map(Box::new) })
    }

    fn any_of(&mut self, written: &At<Vec<At<spec::Field>>>) -> Option<Kind> {
        let branches: Vec<_> = written.iter().map(|branch| self.unnamed(branch, branch.span)).collect();
        let is_null = |branch: &Type| branch.keywords.get("type").is_some_and(|kind| kind == "null");
        if branches.len() < 2 || branches.iter().any(is_null) {
            let help = "for a value that may be null, write `nullable: true`";
            let message = "`anyOf` needs two or more types, none of them null";
            self.diagnostics.error("bad-value", written.span, message).help(help);
            return None;
        }
        Some(Kind::AnyOf(branches))
    }

    fn choices(&mut self, choices: &At<Vec<At<Choice>>>, name: Option<&Name>) -> Option<Kind> {
        let mut seen = HashSet::new();
        for choice in choices.iter().filter(|choice| !seen.insert(&choice.text)) {
            self.diagnostics.error("bad-value", choice.span, format!("`{}` is listed twice", choice.text));
        }
        if choices.is_empty() {
            self.diagnostics.error("bad-value", choices.span, "an `enum` needs at least one value");
            return None;
        }
        let all = |fits: fn(&Value) -> bool| choices.iter().all(|choice| choice.plain.as_ref().is_some_and(fits));
        match name.map(|name| name.as_str()) {
            None | Some("integer") if all(Value::is_i64) => Some(Kind::Integer),
            None | Some("number") if all(Value::is_number) => Some(Kind::Number),
            None | Some("boolean") if all(Value::is_boolean) => Some(Kind::Boolean),
            None | Some("string") => Some(Kind::Enum(choices.iter().map(|choice| choice.text.clone()).collect())),
            Some(name) => {
                self.diagnostics.error("bad-value", choices.span, format!("not every value here is of type `{name}`"));
                None
            }
        }
    }
}
