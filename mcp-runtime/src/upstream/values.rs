//! What the placeholders of a binding stand for in one call.

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use mcp_contract::{RecordShape, Shape, template};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Upstreams;
use crate::{
    JsonObject,
    api::{Caller, Error, Frame, Result, Time},
    base::{digest, numbers, secrets},
};

/// Whom a request is written for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Upstream,
    /// A preview shows no secret, and only the size and a hash of bytes.
    Caller,
}

pub struct Values<'a> {
    pub reader: Reader,
    /// In the forms that an API takes. For a loader, these are the parts of an id.
    pub arguments: JsonObject,
    /// The tool's input schema, which has the defaults.
    schema: Option<&'a JsonObject>,
    caller: &'a Caller,
    variables: &'a JsonObject,
    secrets: &'a [String],
}

impl Upstreams {
    pub fn values<'a>(&'a self, caller: &'a Caller, arguments: JsonObject) -> Result<Values<'a>> {
        let variables = &self.connected()?.variables;
        Ok(Values { reader: Reader::Upstream, arguments, schema: None, caller, variables, secrets: &self.secrets })
    }

    /// `input` has the arguments that an upstream wants in another form.
    pub fn values_of_call<'a, 's>(
        &'a self,
        input: impl IntoIterator<Item = (&'s String, &'s Shape)>,
        frame: &Frame<'a>,
        reader: Reader,
    ) -> Result<Values<'a>> {
        let mut arguments = frame.arguments.as_object().cloned().unwrap_or_default();
        for (name, shape) in input {
            if let Some(value) = frame.arguments.get(name) {
                let unknown = || Error::invalid_argument(name, "this is no handle that a result has shown");
                arguments.insert(name.clone(), self.converted(value, shape, reader).ok_or_else(unknown)?);
            }
        }
        Ok(Values {
            reader,
            schema: Some(frame.dialogue.contract.tool.input_schema.object()),
            ..self.values(frame.caller, arguments)?
        })
    }

    /// `None` if it holds a handle that spells no id.
    fn converted(&self, value: &Value, shape: &Shape, reader: Reader) -> Option<Value> {
        let within = |value, shape| self.converted(value, shape, reader);
        match (shape, value) {
            (Shape::Nullable(inner) | Shape::Optional(inner) | Shape::From(_, inner), _) => within(value, inner),
            (Shape::Named(name), _) => within(value, self.shapes.get(name)?),
            (Shape::AnyOf(branches), Value::Object(tagged)) => {
                within(tagged.get("value")?, branches.get(tagged.get(crate::api::BRANCH_TAG)?.as_u64()? as usize)?)
            }
            (Shape::Handle(entity), Value::String(handle)) => {
                let parts = self.id_of(entity, handle)?;
                Some(if parts.len() == 1 { parts.into_values().next()? } else { parts.into() })
            }
            (Shape::Time, Value::String(text)) => {
                Some(text.parse::<Time>().ok()?.zoned().strftime("%Y-%m-%dT%H:%M:%S%.f%:z").to_string().into())
            }
            (Shape::Secret, Value::String(_)) if reader == Reader::Caller => Some(secrets::MARK.into()),
            (Shape::Bytes(_), Value::String(text)) if reader == Reader::Caller => {
                let size = BASE64.decode(text).ok()?.len();
                Some(format!("({size} bytes, hash {})", &digest::of(&[text])[..16]).into())
            }
            (Shape::Array(item), Value::Array(items)) => items.iter().map(|value| within(value, item)).collect(),
            (Shape::Object(fields) | Shape::Map(fields, _), Value::Object(entries)) => {
                let rest = if let Shape::Map(_, rest) = shape { &**rest } else { &Shape::Json };
                entries
                    .iter()
                    .map(|(key, value)| Some((key.clone(), within(value, fields.get(key).unwrap_or(rest))?)))
                    .collect()
            }
            _ => Some(value.clone()),
        }
    }
}

impl Values<'_> {
    pub fn get(&self, name: &str) -> Option<Value> {
        let part = || name.split_once('.').and_then(|(argument, part)| self.arguments.get(argument)?.get(part));
        match name {
            "caller.tenant" => Some(self.caller.tenant.as_str().into()),
            "caller.person" => Some(self.caller.person.as_str().into()),
            _ if self.reader == Reader::Caller && self.secrets.iter().any(|secret| secret == name) => {
                self.variables.get(name).map(|_| secrets::MARK.into())
            }
            // The generator lets no argument have a variable's name.
            _ => self.variables.get(name).or(self.arguments.get(name)).or_else(part).cloned(),
        }
    }

    /// Whether the caller has chosen this argument, which has another value than its default.
    pub fn is_chosen(&self, name: &str) -> bool {
        let default = || self.schema?.get("properties")?.get(name)?.get("default");
        self.arguments.get(name).is_some_and(|value| Some(value) != default())
    }

    /// Refuses an argument that would go unsent, since it shares a text with one that has no value.
    pub fn require_sent(&self, template: &Value) -> Result<()> {
        match template {
            Value::String(text) if template::sole_placeholder(text).is_none() => {
                let lacking = template::placeholders(text).find(|name| self.get(name).is_none_or(|it| it.is_null()));
                let given = template::placeholders(text).find(|name| self.is_chosen(name) && Some(*name) != lacking);
                let unsent =
                    |(given, lacking)| Error::invalid_argument(given, format!("it can be sent only with `{lacking}`"));
                given.zip(lacking).map_or(Ok(()), |names| Err(unsent(names)))
            }
            Value::Array(items) => items.iter().try_for_each(|item| self.require_sent(item)),
            Value::Object(fields) => fields.values().try_for_each(|field| self.require_sent(field)),
            _ => Ok(()),
        }
    }

    /// `None` where a placeholder has no value, and for an object of which that leaves nothing.
    pub fn fill(&self, template: &Value) -> Option<Value> {
        Some(match template {
            Value::String(text) => match template::sole_placeholder(text) {
                Some(name) => self.get(name)?,
                None => fill_text(text, |name| self.get(name))?.into(),
            },
            Value::Array(items) if !items.is_empty() => {
                Some(items.iter().filter_map(|item| self.fill(item)).collect::<Vec<_>>())
                    .filter(|it| !it.is_empty())?
                    .into()
            }
            Value::Object(fields) if !fields.is_empty() => {
                let filled = fields.iter().filter_map(|(name, field)| Some((name.clone(), self.fill(field)?)));
                Some(filled.collect::<JsonObject>()).filter(|it| !it.is_empty())?.into()
            }
            fixed => fixed.clone(),
        })
    }
}

pub fn fill_text(template: &str, get: impl Fn(&str) -> Option<Value>) -> Option<String> {
    template::fill(template, |name| get(name).filter(|value| !value.is_null()).map(|value| as_text(&value)))
}

/// What has no form of its own in a URL or a header is written as JSON.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => numbers::marked(value).unwrap_or(text).to_owned(),
        Value::Null => String::new(),
        other => numbers::write(other),
    }
}

/// A path is `.`, a key, or keys and indexes joined by dots. The index -1 is a list's last item.
pub fn at<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    let step = |value: &'v Value, step: &str| match value {
        Value::Array(items) if step == "-1" => items.last(),
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    };
    if path == "." { Some(value) } else { value.get(path).or_else(|| path.split('.').try_fold(value, step)) }
}

impl Upstreams {
    /// The handle with these parts, by name.
    pub fn handle_of(&self, entity: &str, parts: &JsonObject) -> Option<String> {
        let shape = self.records.get(entity)?;
        let texts: Option<Vec<_>> = shape.id.keys().map(|name| parts.get(name).map(as_text)).collect();
        let handle = if shape.id.is_empty() { as_text(parts.get("id")?) } else { spell_handle(shape, &texts?) };
        Some(handle).filter(|it| it.starts_with(&shape.prefix) && self.id_of(entity, it).is_some())
    }

    /// The parts of the id that a handle spells, by name.
    pub fn id_of(&self, entity: &str, handle: &str) -> Option<JsonObject> {
        let shape = self.records.get(entity)?;
        if shape.id.is_empty() {
            return Some(JsonObject::from_iter([("id".to_owned(), handle.into())]));
        }
        let text = handle.strip_prefix(&shape.prefix)?;
        let texts: Vec<_> = match shape.id.len() {
            1 => vec![text.into()],
            _ => text.split(':').map(|part| percent_decode_str(part).decode_utf8().ok()).collect::<Option<_>>()?,
        };
        let is_digits = |text: &str| text.parse::<i128>().is_ok_and(|it| it.to_string() == text);
        let part = |((name, shape), text): ((&String, &Shape), &str)| match is_integer(shape) {
            // One record must not have several handles, such as `7` and `+07`.
            true => Some((name.clone(), numbers::parse(text).ok().filter(|_| is_digits(text))?)),
            false => Some((name.clone(), text.into())),
        };
        (texts.len() == shape.id.len())
            .then(|| shape.id.iter().zip(texts.iter().map(AsRef::as_ref)).map(part).collect())?
    }
}

pub fn spell_handle(shape: &RecordShape, parts: &[String]) -> String {
    let escaped = || parts.iter().map(|it| it.replace('%', "%25").replace(':', "%3A")).collect::<Vec<_>>().join(":");
    match parts {
        [whole] if shape.id.is_empty() => whole.clone(),
        [sole] => format!("{}{sole}", shape.prefix),
        _ => shape.prefix.clone() + &escaped(),
    }
}

pub fn is_integer(shape: &Shape) -> bool {
    matches!(shape, Shape::Integer) || matches!(shape, Shape::From(_, inner) if is_integer(inner))
}
