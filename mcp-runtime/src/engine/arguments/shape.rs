//! An input schema, reduced to what mending needs to know.

use std::collections::HashMap;

use mcp_contract::{
    Guards, Mark,
    schema::{Validator, escape_pointer},
};
use serde_json::Value;

use super::compile;
use crate::api::Result;

/// An object with only this key, set to true, stands for an argument that is left out. It is for a model that must fill in
/// every argument, where null would mean something else.
pub const LEAVE_OUT: &str = "__leave_out";

pub(super) struct Shapes {
    pub root: Shape,
    /// Recursive types, by their `$ref`.
    definitions: HashMap<String, Shape>,
}

pub(super) enum Shape {
    Text { takes_empty: bool },
    Integer,
    Number,
    Boolean,
    Array(Box<Shape>),
    Object { fields: Vec<Field>, rest: Option<Box<Shape>> },
    Nullable(Box<Shape>),
    AnyOf(Vec<(Shape, Validator)>),
    Reference(String),
    Json { takes_null: bool, takes_empty: bool },
    Handle(String),
    Time,
    Money,
    Path,
    Bytes(usize),
}

pub(super) struct Field {
    pub name: String,
    pub shape: Shape,
    pub required: bool,
    pub default: Option<Value>,
}

impl Shapes {
    pub fn new(schema: &Value, guards: &Guards) -> Result<Self> {
        let reader = Reader { root: schema, guards };
        let mut definitions = HashMap::new();
        for (name, definition) in schema["$defs"].as_object().into_iter().flatten() {
            let pointer = format!("/$defs/{}", escape_pointer(name));
            definitions.insert(format!("#{pointer}"), reader.shape(definition, &pointer)?);
        }
        Ok(Self { root: reader.shape(schema, "")?, definitions })
    }

    pub fn resolve(&self, reference: &str) -> &Shape {
        self.definitions.get(reference).unwrap_or(&Shape::Json { takes_null: true, takes_empty: true })
    }

    /// Whether `value` can only mean "not given", as a null or an empty string often does.
    pub fn means_absent(&self, shape: &Shape, value: &Value) -> bool {
        if value.as_object().is_some_and(|object| object.len() == 1) && value[LEAVE_OUT] == true {
            return true;
        }
        let is_empty = value == "";
        if !is_empty && !value.is_null() {
            return false;
        }
        match shape {
            Shape::Nullable(inner) => is_empty && self.means_absent(inner, value),
            Shape::AnyOf(branches) => branches.iter().all(|(branch, _)| self.means_absent(branch, value)),
            Shape::Reference(reference) => self.means_absent(self.resolve(reference), value),
            Shape::Text { takes_empty } | Shape::Json { takes_empty, .. } if is_empty => !takes_empty,
            Shape::Json { takes_null, .. } => !takes_null,
            _ => true,
        }
    }
}

struct Reader<'a> {
    root: &'a Value,
    guards: &'a Guards,
}

impl Reader<'_> {
    fn shape(&self, schema: &Value, pointer: &str) -> Result<Shape> {
        if let Some(mark) = self.guards.values.get(pointer) {
            return self.marked(schema, mark);
        }
        if let Some(reference) = schema["$ref"].as_str() {
            return Ok(Shape::Reference(reference.to_owned()));
        }
        if let Some(branches) = schema["anyOf"].as_array() {
            return self.any_of(branches, pointer);
        }
        let inner = |keyword| self.shape(&schema[keyword], &format!("{pointer}/{keyword}")).map(Box::new);
        Ok(match schema["type"].as_str() {
            Some("string") => {
                let is_free_text = ["enum", "const", "format", "pattern"].iter().all(|rule| schema.get(rule).is_none());
                Shape::Text { takes_empty: is_free_text || self.validator(schema)?.is_valid(&"".into()) }
            }
            Some("integer") => Shape::Integer,
            Some("number") => Shape::Number,
            Some("boolean") => Shape::Boolean,
            Some("array") => Shape::Array(inner("items")?),
            Some("object") => {
                let is_map = schema["additionalProperties"].is_object();
                let rest = is_map.then(|| inner("additionalProperties")).transpose()?;
                Shape::Object { fields: self.fields(schema, pointer)?, rest }
            }
            _ => self.marked(schema, &Mark::Json)?,
        })
    }

    fn marked(&self, schema: &Value, mark: &Mark) -> Result<Shape> {
        Ok(match mark {
            Mark::Handle(entity) => Shape::Handle(entity.clone()),
            Mark::Time => Shape::Time,
            Mark::Money => Shape::Money,
            Mark::Path => Shape::Path,
            Mark::Bytes(most) => Shape::Bytes(*most),
            Mark::Opaque => Shape::Text { takes_empty: false },
            Mark::Json => {
                let validator = self.validator(schema)?;
                let [takes_null, takes_empty] = [Value::Null, "".into()].map(|value| validator.is_valid(&value));
                Shape::Json { takes_null, takes_empty }
            }
        })
    }

    fn fields(&self, schema: &Value, pointer: &str) -> Result<Vec<Field>> {
        let required = schema["required"].as_array().map(Vec::as_slice).unwrap_or_default();
        let field = |(name, field): (&String, &Value)| {
            Ok(Field {
                name: name.clone(),
                shape: self.shape(field, &format!("{pointer}/properties/{}", escape_pointer(name)))?,
                required: required.iter().any(|required| required == name),
                default: field.get("default").cloned(),
            })
        };
        schema["properties"].as_object().into_iter().flatten().map(field).collect()
    }

    /// The generator spells `nullable` as a last branch of type null.
    fn any_of(&self, branches: &[Value], pointer: &str) -> Result<Shape> {
        let branch = |index: usize| self.shape(&branches[index], &format!("{pointer}/anyOf/{index}"));
        match branches {
            [_, null] if null["type"] == "null" => Ok(Shape::Nullable(Box::new(branch(0)?))),
            [others @ .., null] if null["type"] == "null" => {
                Ok(Shape::Nullable(Box::new(self.any_of(others, pointer)?)))
            }
            _ => {
                let compile = |index| Ok((branch(index)?, self.validator(&branches[index])?));
                (0..branches.len()).map(compile).collect::<Result<_>>().map(Shape::AnyOf)
            }
        }
    }

    fn validator(&self, schema: &Value) -> Result<Validator> {
        let mut schema = schema.clone();
        if let (Some(keywords), Some(definitions)) = (schema.as_object_mut(), self.root.get("$defs")) {
            keywords.insert("$defs".to_owned(), definitions.clone());
        }
        compile(schema)
    }
}
