//! An input schema, reduced to what mending needs to know.

use std::collections::HashMap;

use mcp_contract::{
    Amounts, Guards, Mark,
    schema::{Validator, escape_pointer},
};
use serde_json::Value;

use super::compile;
use crate::api::Result;

/// An object with only this key, set to true, stands for an argument that is left out. It is for a model that must fill in
/// every argument, where null would mean something else.
pub const LEAVE_OUT: &str = "__leave_out";

pub(super) struct Expectations {
    pub root: Expected,
    /// Recursive types, by their `$ref`.
    definitions: HashMap<String, Expected>,
}

pub(super) enum Expected {
    Text { takes_empty: bool },
    Integer,
    Number,
    Boolean,
    Array(Box<Expected>),
    Object { fields: Vec<Field>, rest: Option<Box<Expected>> },
    Nullable(Box<Expected>),
    AnyOf(Vec<(Expected, Validator)>),
    Reference(String),
    Json { takes_null: bool, takes_empty: bool },
    Handle(String),
    Time,
    Money(Amounts),
    Path,
    Secret,
    Bytes(usize),
}

pub(super) struct Field {
    pub name: String,
    pub expected: Expected,
    pub required: bool,
    pub default: Option<Value>,
}

impl Expectations {
    pub fn new(schema: &Value, guards: &Guards) -> Result<Self> {
        let reader = Reader { root: schema, guards };
        let mut definitions = HashMap::new();
        for (name, definition) in schema["$defs"].as_object().into_iter().flatten() {
            let pointer = format!("/$defs/{}", escape_pointer(name));
            definitions.insert(format!("#{pointer}"), reader.expected(definition, &pointer)?);
        }
        Ok(Self { root: reader.expected(schema, "")?, definitions })
    }

    pub fn resolve(&self, reference: &str) -> &Expected {
        self.definitions.get(reference).unwrap_or(&Expected::Json { takes_null: true, takes_empty: true })
    }

    /// Whether `value` can only mean "not given", as a null or an empty string often does.
    pub fn means_absent(&self, expected: &Expected, value: &Value) -> bool {
        if value.as_object().is_some_and(|object| object.len() == 1) && value[LEAVE_OUT] == true {
            return true;
        }
        let is_empty = value == "";
        if !is_empty && !value.is_null() {
            return false;
        }
        match expected {
            Expected::Nullable(inner) => is_empty && self.means_absent(inner, value),
            Expected::AnyOf(branches) => branches.iter().all(|(branch, _)| self.means_absent(branch, value)),
            Expected::Reference(reference) => self.means_absent(self.resolve(reference), value),
            Expected::Text { takes_empty } | Expected::Json { takes_empty, .. } if is_empty => !takes_empty,
            Expected::Json { takes_null, .. } => !takes_null,
            _ => true,
        }
    }
}

struct Reader<'a> {
    root: &'a Value,
    guards: &'a Guards,
}

impl Reader<'_> {
    fn expected(&self, schema: &Value, pointer: &str) -> Result<Expected> {
        if let Some(mark) = self.guards.values.get(pointer) {
            return self.marked(schema, mark);
        }
        if let Some(reference) = schema["$ref"].as_str() {
            return Ok(Expected::Reference(reference.to_owned()));
        }
        if let Some(branches) = schema["anyOf"].as_array() {
            return self.any_of(branches, pointer);
        }
        let inner = |keyword| self.expected(&schema[keyword], &format!("{pointer}/{keyword}")).map(Box::new);
        Ok(match schema["type"].as_str() {
            Some("string") => {
                let is_free_text = ["enum", "const", "format", "pattern"].iter().all(|rule| schema.get(rule).is_none());
                Expected::Text { takes_empty: is_free_text || self.validator(schema)?.is_valid(&"".into()) }
            }
            Some("integer") => Expected::Integer,
            Some("number") => Expected::Number,
            Some("boolean") => Expected::Boolean,
            Some("array") => Expected::Array(inner("items")?),
            Some("object") => {
                let is_map = schema["additionalProperties"].is_object();
                let rest = is_map.then(|| inner("additionalProperties")).transpose()?;
                Expected::Object { fields: self.fields(schema, pointer)?, rest }
            }
            _ => self.marked(schema, &Mark::Json)?,
        })
    }

    fn marked(&self, schema: &Value, mark: &Mark) -> Result<Expected> {
        Ok(match mark {
            Mark::Handle(entity) => Expected::Handle(entity.clone()),
            Mark::Time => Expected::Time,
            Mark::Money(amounts) => Expected::Money(amounts.clone()),
            Mark::Secret => Expected::Secret,
            Mark::Path => Expected::Path,
            Mark::Bytes(most) => Expected::Bytes(*most),
            Mark::Opaque => Expected::Text { takes_empty: false },
            Mark::Json => {
                let validator = self.validator(schema)?;
                let [takes_null, takes_empty] = [Value::Null, "".into()].map(|value| validator.is_valid(&value));
                Expected::Json { takes_null, takes_empty }
            }
        })
    }

    fn fields(&self, schema: &Value, pointer: &str) -> Result<Vec<Field>> {
        let required = schema["required"].as_array().map(Vec::as_slice).unwrap_or_default();
        let field = |(name, field): (&String, &Value)| {
            Ok(Field {
                name: name.clone(),
                expected: self.expected(field, &format!("{pointer}/properties/{}", escape_pointer(name)))?,
                required: required.iter().any(|required| required == name),
                default: field.get("default").cloned(),
            })
        };
        schema["properties"].as_object().into_iter().flatten().map(field).collect()
    }

    /// The generator spells `nullable` as a last branch of type null.
    fn any_of(&self, branches: &[Value], pointer: &str) -> Result<Expected> {
        let branch = |index: usize| self.expected(&branches[index], &format!("{pointer}/anyOf/{index}"));
        match branches {
            [_, null] if null["type"] == "null" => Ok(Expected::Nullable(Box::new(branch(0)?))),
            [others @ .., null] if null["type"] == "null" => {
                Ok(Expected::Nullable(Box::new(self.any_of(others, pointer)?)))
            }
            _ => {
                let compile = |index| Ok((branch(index)?, self.validator(&branches[index])?));
                (0..branches.len()).map(compile).collect::<Result<_>>().map(Expected::AnyOf)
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
