//! Single values, in the forms in which APIs send them.

use jiff::Timestamp;
use mcp_contract::{Shape, schema::whole};
use serde_json::{Value, json};

use super::{Fitted, Misfit, OTHER_TYPE, Projector, shown::Shown};
use crate::{
    api::{Date, Money, Untrusted},
    base::numbers,
    upstream::values::as_text,
};

impl Projector<'_> {
    pub(super) fn scalar(&self, value: &Value, shape: &Shape) -> Fitted {
        match (self.plain(value, shape), shape) {
            (Some(shown), _) => Ok(shown),
            (None, Shape::Enum(_)) => Err(Misfit("It is neither a value that the spec lists nor a single word.")),
            (None, _) => Err(OTHER_TYPE),
        }
    }

    /// The digits of an integer of any width.
    pub(super) fn integer(&self, value: &Value) -> Option<i128> {
        match value {
            Value::String(_) if self.is_strict.get() && numbers::marked(value).is_none() => None,
            Value::String(_) => as_text(value).parse().ok(),
            _ => whole(value).as_number()?.as_i128(),
        }
    }

    fn plain(&self, value: &Value, shape: &Shape) -> Option<Shown> {
        let (is_lenient, is_number) = (!self.is_strict.get(), is_number(value));
        let text = value.as_str().filter(|_| !is_number);
        let mut json = match (shape, value) {
            (Shape::Json, _) | (Shape::Boolean, Value::Bool(_)) => value.clone(),
            (Shape::Boolean, _) if is_lenient => text?.parse::<bool>().ok()?.into(),
            (Shape::Number, _) if is_number => value.clone(),
            (Shape::Number, _) if is_lenient => numbers::parse(text?).ok().filter(self::is_number)?,
            (Shape::String | Shape::Bytes(_), _) if text.is_some() => value.clone(),
            (Shape::String, _) if is_lenient && (is_number || value.is_boolean()) => as_text(value).into(),
            // An API may send a linked object where it can also send just its id.
            (Shape::String, Value::Object(linked)) if is_lenient => {
                linked.get("id").filter(|id| id.is_string())?.clone()
            }
            (Shape::Integer, _) => numbers::parse(&self.integer(value)?.to_string()).ok()?,
            (Shape::Enum(known), _) if known.contains(value) || is_lenient && is_like(value, known.first()?) => {
                value.clone()
            }
            (Shape::Date, _) => json!(text?.parse::<Date>().ok()?),
            (Shape::Money, _) => json!(text?.parse::<Money>().ok()?),
            (Shape::Time, Value::Number(seconds)) => {
                return Some(Shown::Time(Timestamp::from_second(seconds.as_i64()?).ok()?.into()));
            }
            (Shape::Time, _) => return Some(Shown::Time(text?.parse().ok()?)),
            // An object here could hold fields that the spec means to hide.
            (Shape::Untrusted(_), Value::Object(_) | Value::Array(_)) => return None,
            (Shape::Untrusted(_), _) if !is_lenient && text.is_none() => return None,
            (Shape::Untrusted(cut) | Shape::UntrustedJson(cut), _) => {
                return Some(Shown::Untrusted(Untrusted::cut_at(*cut, &as_text(value))));
            }
            (Shape::Secret, _) => return Some(Shown::Secret(text?.into())),
            _ => return None,
        };
        numbers::spell_out(&mut json);
        Some(Shown::cleaned(json))
    }
}

fn is_number(value: &Value) -> bool {
    value.is_number() || numbers::marked(value).is_some()
}

/// An API may add a value to an enum. It passes only if it is one word, so that an enum never carries free text.
fn is_like(value: &Value, known: &Value) -> bool {
    let is_word =
        |text: &str| text.len() <= 64 && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-./:+".contains(&it));
    std::mem::discriminant(value) == std::mem::discriminant(known) && is_word(&as_text(value))
}
