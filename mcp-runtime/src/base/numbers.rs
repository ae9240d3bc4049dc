//! Numbers that a parser would round.
//!
//! serde_json holds 64-bit integers and doubles, and its feature for more would change how the app's own types are read.
//! So any other number is held as a *marked* string of its digits. A caller is shown plain digits in a string, which
//! JavaScript cannot round, and an upstream is sent a number again.

use std::borrow::Cow;

use mcp_contract::schema::{MAX_INTEGER, escape_pointer};
use serde::{Serialize, Serializer};
use serde_json::{Value, value::RawValue};

/// A noncharacter, which Unicode keeps for a program's own use.
const MARK: &str = "\u{FDD0}";

/// A double keeps any number of this many digits.
const SAFE_DIGITS: usize = 15;

/// The JSON, with each number that serde_json would round as a marked string.
pub fn mark_all(json: &[u8]) -> Cow<'_, [u8]> {
    let (mut marked, mut copied, mut at, mut in_string) = (Vec::new(), 0, 0, false);
    while let Some(byte) = json.get(at) {
        let start = at;
        at += 1;
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => at += 1,
            (b'-' | b'0'..=b'9', false) => {
                at += json[at..].iter().take_while(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte)).count();
                if at - start > SAFE_DIGITS && str::from_utf8(&json[start..at]).is_ok_and(is_rounded) {
                    marked.extend([&json[copied..start], b"\"", MARK.as_bytes(), &json[start..at], b"\""].concat());
                    copied = at;
                }
            }
            _ => {}
        }
    }
    if marked.is_empty() { json.into() } else { [&marked, &json[copied..]].concat().into() }
}

fn is_rounded(number: &str) -> bool {
    let significant = |number: &str| {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    number.parse::<i64>().is_err()
        && number.parse::<u64>().is_err()
        && number.parse::<f64>().is_ok_and(|double| {
            // An integer would be written again with an exponent.
            !number.contains(['.', 'e', 'E']) || significant(&format!("{double:e}")) != significant(number)
        })
}

pub fn parse(json: &str) -> serde_json::Result<Value> {
    serde_json::from_slice(&mark_all(json.as_bytes()))
}

pub fn mark(digits: &str) -> Value {
    format!("{MARK}{digits}").into()
}

/// The digits of a marked string.
pub fn marked(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix(MARK).filter(|digits| digits.parse::<serde_json::Number>().is_ok())
}

/// An integer that serde_json holds, and JavaScript would round.
pub fn wide(value: &Value) -> Option<i128> {
    value.as_number()?.as_i128().filter(|integer| integer.abs() > MAX_INTEGER.into())
}

/// Writes each number that JavaScript would round as a string of its digits.
pub fn spell_out(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(spell_out),
        Value::Object(fields) => fields.values_mut().for_each(spell_out),
        _ => {
            if let Some(digits) = marked(value).map(str::to_owned).or_else(|| wide(value).map(|it| it.to_string())) {
                *value = digits.into();
            }
        }
    }
}

/// Puts the nearest number in place of each marked string, and lists its digits by a JSON pointer that begins with `at`.
pub fn approximate(value: &mut Value, at: &mut String, exact: &mut Vec<(String, String)>) {
    let mut enter = |step: &dyn Fn() -> String, inner: &mut Value| {
        if inner.is_object() || inner.is_array() || marked(inner).is_some() {
            let outer = at.len();
            at.extend(["/", &step()]);
            approximate(inner, at, exact);
            at.truncate(outer);
        }
    };
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| enter(&|| escape_pointer(name), field)),
        Value::Array(items) => (0..).zip(items).for_each(|(index, item)| enter(&|| index.to_string(), item)),
        _ => {
            if let Some(digits) = marked(value).map(str::to_owned) {
                *value = digits.parse().map(Value::Number).unwrap_or_default();
                exact.push((at.clone(), digits));
            }
        }
    }
}

/// JSON text in which each marked string is a number again.
#[cfg_attr(not(feature = "upstream"), allow(dead_code, reason = "only upstreams are sent such numbers"))]
pub fn write(value: &Value) -> String {
    struct Exact<'a>(&'a Value);
    impl Serialize for Exact<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match (self.0, marked(self.0).and_then(|digits| serde_json::from_str::<&RawValue>(digits).ok())) {
                (_, Some(number)) => number.serialize(serializer),
                (Value::Array(items), _) => serializer.collect_seq(items.iter().map(Exact)),
                (Value::Object(fields), _) => serializer.collect_map(fields.iter().map(|(name, it)| (name, Exact(it)))),
                (other, _) => other.serialize(serializer),
            }
        }
    }
    serde_json::to_string(&Exact(value)).unwrap_or_default()
}
