//! From JSON Schema, in any of its dialects, to the spec's types.

use std::collections::{HashMap, HashSet};

use mcp_contract::{
    JsonObject,
    schema::{references, target, validator},
};
use serde_json::{Value, json};

use super::{Importer, dialect, marks};
use crate::compile::{
    credentials,
    layers::SECRET,
    names,
    resolve::{MAX_DEPTH, check_raw_schema},
};

/// Through `$ref`s a small document can nest without end.
const MAX_NESTING: usize = 4 * MAX_DEPTH;

/// Keywords by which the views of an OpenAPI document speak to the converter: keys of the spec that JSON Schema has no
/// word for, and notes by the path of the field that each is about.
pub const SPEC_KEYS: &str = "x-spec";
pub const NOTES: &str = "x-notes";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Input,
    Output,
}

pub struct Converter<'a> {
    importer: &'a mut Importer,
    /// What `$ref`s point into.
    document: &'a Value,
    /// Whether the schemas are views of an OpenAPI document, in which a reference means the same for every tool.
    has_views: bool,
    side: Side,
    /// The named type of each `$ref` met so far, and whether it takes null.
    references: HashMap<String, (String, bool)>,
    nesting: usize,
}

impl<'a> Converter<'a> {
    /// `$ref`s point into the definitions of `views`, or else into `schema`.
    pub(super) fn new(importer: &'a mut Importer, views: Option<&'a Value>, schema: &'a Value, side: Side) -> Self {
        let (document, has_views) = (views.unwrap_or(schema), views.is_some());
        Self { importer, document, has_views, side, references: HashMap::new(), nesting: 0 }
    }

    /// The name of a result that is just a named type of a view, and has none of these fields.
    pub fn shared(&mut self, schema: &Value, reserved: &[&str], at: &str) -> Option<Value> {
        let reference = schema["$ref"].as_str().filter(|_| self.has_views)?;
        let fields = target(reference, self.document)?["properties"].as_object()?;
        reserved
            .iter()
            .all(|name| !fields.contains_key(*name))
            .then(|| shortest(self.reference(reference, &mut false, at)))
    }

    /// The fields of an input or output; `None` for an output that can be any object.
    pub fn root(&mut self, schema: &Value, at: &str) -> Option<JsonObject> {
        let mut source = dialect::inline(schema, self.document);
        source.retain(|keyword, _| !["type", "title"].contains(&keyword.as_str()));
        if self.has_views {
            self.importer.take_notes(&mut source, at);
            source.retain(|keyword, _| !["description", "nullable"].contains(&keyword.as_str()));
        }
        let rest = source.shift_remove("additionalProperties").filter(|rest| *rest != false);
        let is_open = rest.is_some() || !source.contains_key("properties");
        let fields = self.fields(&mut source, at);
        if rest.is_some() && (self.side == Side::Input || !fields.is_empty()) {
            self.importer.note(at, "took fields that it did not list; now only the listed ones are allowed");
        }
        self.importer.note_dropped(at, &source);
        (!(fields.is_empty() && is_open)).then_some(fields)
    }

    /// Every generated `outputSchema` has an error branch of its own.
    pub fn without_error_branch(&mut self, schema: &Value, at: &str) -> Value {
        let source = dialect::inline(schema, self.document);
        let tells_error = |branch: &&Value| {
            let required = dialect::inline(branch, self.document).shift_remove("required").unwrap_or_default();
            let requires = |name: &str| required.as_array().is_some_and(|required| required.contains(&name.into()));
            requires("error") || (requires("code") && requires("message"))
        };
        let branches = source.get("anyOf").and_then(Value::as_array);
        match branches.map(|branches| branches.iter().partition::<Vec<_>, _>(tells_error)) {
            Some((errors, results)) if errors.len() == 1 && results.len() == 1 => {
                self.importer.note(at, "its error branch gives way to the runtime's; declare its codes under `errors`");
                results[0].clone()
            }
            _ => schema.clone(),
        }
    }

    fn fields(&mut self, source: &mut JsonObject, at: &str) -> JsonObject {
        let mut properties = source.shift_remove("properties").and_then(into_object).unwrap_or_default();
        let required = source.shift_remove("required").unwrap_or_default();
        let required: Vec<_> = required.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        for name in &required {
            properties.entry(*name).or_insert(json!({}));
        }
        let (required, mut in_rust) = (HashSet::<_>::from_iter(required), HashSet::new());
        let mut numbers = names::Numbering::default();
        let convert = |(name, schema): (String, Value)| {
            let mut field = self.field(&schema, required.contains(name.as_str()), &format!("{at}.{name}"));
            let is_plain = field.get("type").is_some_and(|it| it == "string")
                && !["format", "const", "default"].iter().any(|key| field.contains_key(*key));
            if self.side == Side::Input && is_plain && is_secret(&name, &schema) {
                field["type"] = "secret".into();
            }
            let is_hidden =
                self.side == Side::Output && !self.has_views && marks::is_secret(&name, &schema, self.document);
            field.extend(is_hidden.then(|| (SECRET.to_owned(), true.into())));
            let wish = if names::field(&name).is_empty() { "field" } else { &name };
            let rust_name = numbers.unique(wish, |wish| in_rust.insert(names::field(wish)));
            field.extend((rust_name != name).then(|| ("rust_name".to_owned(), rust_name.into())));
            (name, shortest(field))
        };
        properties.into_iter().map(convert).collect()
    }

    fn field(&mut self, schema: &Value, is_required: bool, at: &str) -> JsonObject {
        let mut field = self.ty(schema, at);
        let default = schema.get("default").filter(|_| self.side == Side::Input).filter(|default| {
            let fault = if is_required { "it is required" } else { "its type refuses it" };
            let fits = !is_required && self.takes(schema, &field, default);
            // `default: null` on a type without null only says that the field is optional.
            if !fits && !default.is_null() {
                self.importer.note(at, format!("its default, {default}, is dropped: {fault}"));
            }
            fits
        });
        let description = field.shift_remove("description");
        match default {
            Some(default) => field.insert("default".to_owned(), default.clone()),
            None if !is_required => field.insert("optional".to_owned(), true.into()),
            None => None,
        };
        field.extend(description.map(|description| ("description".to_owned(), description)));
        field
    }

    fn takes(&self, schema: &Value, field: &JsonObject, value: &Value) -> bool {
        if value.is_null() {
            return field.contains_key("nullable") || field.get("type").is_some_and(|kind| kind == "json");
        }
        let mut whole = dialect::normalise(schema, self.document);
        let has_references = schema.to_string().contains("$ref");
        let homes = ["$defs", "definitions", "components"].iter().filter(|_| has_references);
        whole.extend(homes.filter_map(|key| Some(((*key).to_owned(), self.document.get(key)?.clone()))));
        whole.retain(|keyword, value| keyword != "pattern" || field.get("pattern") == Some(value));
        validator(whole.into()).is_ok_and(|validator| validator.is_valid(value))
    }

    fn ty(&mut self, schema: &Value, at: &str) -> JsonObject {
        if self.nesting == MAX_NESTING {
            self.importer.note(at, "nests too deep, and is now `json`");
            return named("json");
        }
        self.nesting += 1;
        let mut source = dialect::normalise(schema, self.document);
        let (description, title) = (source.shift_remove("description"), source.shift_remove("title"));
        let mut nullable = source.shift_remove("nullable").is_some_and(|nullable| nullable == true);
        source.shift_remove("default");
        let mut keys = JsonObject::new();
        if self.has_views {
            self.importer.take_notes(&mut source, at);
            keys = source.shift_remove(SPEC_KEYS).and_then(into_object).unwrap_or_default();
        }
        let mut ty = self.kind(&mut source, &mut nullable, at);
        ty.extend(keys);
        self.importer.note_dropped(at, &source);
        ty.extend((nullable && ty != named("json")).then(|| ("nullable".to_owned(), true.into())));
        // Pydantic titles every field with its own name.
        let name = at.rsplit(['.', ' ']).next().map(names::pascal).unwrap_or_default();
        let title =
            title.filter(|title| title.as_str().is_some_and(|title| !names::pascal(title).eq_ignore_ascii_case(&name)));
        for (key, text) in [("title", title), ("description", description)] {
            let text = text.filter(|text| text.as_str().is_some_and(|text| !text.is_empty()));
            ty.extend(text.map(|text| (key.to_owned(), text)));
        }
        self.nesting -= 1;
        ty
    }

    /// Takes from `source` the keywords that it carries over.
    fn kind(&mut self, source: &mut JsonObject, nullable: &mut bool, at: &str) -> JsonObject {
        if let Some(Value::String(reference)) = source.shift_remove("$ref") {
            source.shift_remove("type");
            return self.reference(&reference, nullable, at);
        }
        if !dialect::is_expressible(source) {
            let whole = Value::Object(source.clone());
            if check_raw_schema(&whole).is_ok() {
                source.clear();
                return JsonObject::from_iter([("schema".to_owned(), whole)]);
            }
        }
        if let Some(Value::Array(branches)) =
            source.get("anyOf").filter(|_| !source.contains_key("properties")).cloned()
        {
            source.retain(|keyword, _| keyword != "anyOf" && keyword != "type");
            let branches = branches.iter().map(|branch| shortest(self.ty(branch, at)));
            return JsonObject::from_iter([("anyOf".to_owned(), branches.collect())]);
        }
        let kind = source.shift_remove("type").and_then(|kind| Some(kind.as_str()?.to_owned())).unwrap_or_default();
        let mut ty = match kind.as_str() {
            "object" => self.object(source, at),
            "array" => {
                let items = shortest(self.ty(&source.shift_remove("items").unwrap_or_default(), at));
                named("array").into_iter().chain([("items".to_owned(), items)]).collect()
            }
            "string" | "integer" | "number" | "boolean" => named(&kind),
            _ => return named("json"),
        };
        let long = match (kind.as_str(), source.get("format").and_then(Value::as_str)) {
            ("integer", Some("int64" | "uint64")) => Some("int64"),
            ("number", Some("decimal")) => Some("decimal"),
            _ => None,
        };
        ty.extend(dialect::take_constraints(source, &kind));
        let is_open = self.side == Side::Input
            && !["maximum", "exclusiveMaximum", "enum", "const"].iter().any(|it| ty.contains_key(*it));
        ty.extend(long.filter(|_| is_open).map(|format| ("format".to_owned(), format.into())));
        if kind == "string" && ty.contains_key("enum") {
            ty.shift_remove("type");
        }
        ty
    }

    fn object(&mut self, source: &mut JsonObject, at: &str) -> JsonObject {
        let fields = self.fields(source, at);
        let rest = match source.shift_remove("additionalProperties") {
            Some(Value::Bool(false)) => None,
            None if !fields.is_empty() => None,
            rest => Some(shortest(self.ty(&rest.unwrap_or_default(), at))),
        };
        let fields = (!fields.is_empty() || rest.is_none()).then(|| ("properties".to_owned(), fields.into()));
        let rest = rest.map(|rest| ("additionalProperties".to_owned(), rest));
        named("object").into_iter().chain(fields).chain(rest).collect()
    }

    fn reference(&mut self, reference: &str, nullable: &mut bool, at: &str) -> JsonObject {
        let Some(target) = target(reference, self.document) else {
            self.importer.decide(at, format!("`{reference}` leads nowhere in its own schema, and is now `json`"));
            return named("json");
        };
        if !self.references.contains_key(reference) {
            self.define(reference, target, at);
        }
        let (name, takes_null) = &self.references[reference];
        *nullable |= takes_null;
        named(name)
    }

    /// Tools that define the same type in the same way share it.
    fn define(&mut self, reference: &str, target: &Value, at: &str) {
        let mut origin = match self.has_views {
            true => reference.to_owned(),
            false => dialect::origin(reference, self.document, self.side == Side::Input),
        };
        // A secret argument is not the same type as a result's field of that name.
        let reached = || references([target], |inner| mcp_contract::schema::target(inner, self.document)).into_values();
        if self.side == Side::Input && !self.has_views && reached().flatten().chain([target]).any(holds_secret) {
            origin += " with secrets";
        }
        let takes_null = dialect::normalise(target, self.document).contains_key("nullable");
        if let Some(name) = self.importer.origins.get(&origin) {
            self.references.insert(reference.to_owned(), (name.clone(), takes_null));
            return;
        }
        let original = reference.rsplit('/').next().unwrap_or_default();
        let mut wish = names::pascal(&original.replace(|character: char| !character.is_ascii(), " "));
        wish = wish.trim_end_matches('_').chars().take(56).collect();
        if !wish.starts_with(|first: char| first.is_ascii_uppercase()) || wish == "Self" {
            wish += "Type";
        }
        // As when an operation and its result have one name.
        if self.has_views && self.importer.taken.contains(&wish) && !self.importer.types.contains_key(&wish) {
            wish += "Type";
        }
        let name = self.importer.type_numbers.unique(&wish, |name| self.importer.taken.insert(name.to_owned()));
        if name != wish && !self.has_views {
            self.importer.note(at, format!("its type `{original}` is named `{name}`, since that name is taken"));
        }
        self.importer.origins.insert(origin, name.clone());
        self.references.insert(reference.to_owned(), (name.clone(), takes_null));
        let mut ty = self.ty(target, &format!("type {name}"));
        ty.shift_remove("nullable");
        self.importer.types.insert(name, shortest(ty));
    }
}

fn is_secret(name: &str, schema: &Value) -> bool {
    let mut forms = [schema].into_iter().chain(schema["anyOf"].as_array().into_iter().flatten());
    credentials::is_secret_name(name) || forms.any(|form| form["format"] == "password")
}

fn holds_secret(schema: &Value) -> bool {
    let mut fields = schema["properties"].as_object().into_iter().flatten();
    let mut inner =
        schema.as_object().into_iter().flat_map(|it| it.values()).chain(schema.as_array().into_iter().flatten());
    fields.any(|(name, field)| is_secret(name, field) || marks::is_secret(name, field, &Value::Null))
        || inner.any(holds_secret)
}

fn named(name: &str) -> JsonObject {
    JsonObject::from_iter([("type".to_owned(), name.into())])
}

/// A type with nothing but a name is written as that name.
pub(super) fn shortest(mut ty: JsonObject) -> Value {
    if ty.len() == 1 { ty.shift_remove("type") } else { None }.unwrap_or_else(|| ty.into())
}

fn into_object(value: Value) -> Option<JsonObject> {
    if let Value::Object(fields) = value { Some(fields) } else { None }
}
