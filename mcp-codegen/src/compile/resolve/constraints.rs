//! The keys that narrow a type.

use mcp_contract::{
    JsonObject,
    schema::{MAX_INTEGER, validator},
};
use serde_json::{Value, json};

use super::Resolver;
use crate::compile::{
    model::{FORMATS, HEADER, Kind, Name},
    source::At,
    spec,
};

/// These point within a document, and a raw schema is only part of one.
const REFERENCES: &[&str] = &["$ref", "$dynamicRef", "$defs", "$id", "$schema", "$anchor", "$dynamicAnchor"];

impl Resolver<'_> {
    pub(super) fn constraints(&mut self, written: &spec::Field, kind: &Kind) -> JsonObject {
        const NUMERIC: &[&str] = &["integer", "number"];
        const MEASURED: &[&str] = &["integer", "number", "money"];
        fn key<T: Clone + Into<Value>>(written: &Option<At<T>>) -> Option<At<Value>> {
            written.as_ref().map(|written| written.span.on(written.value.clone().into()))
        }
        fn structural<T>(written: &Option<At<T>>) -> Option<At<Value>> {
            written.as_ref().map(|written| written.span.on(Value::Null))
        }
        // The bounds of an amount are in its kind, since no JSON Schema can state them.
        let bound = |written: &Option<At<spec::Bound>>| match kind {
            Kind::Money(_) => structural(written),
            _ => written.as_ref().map(|written| written.span.on(written.0.clone())),
        };
        let keys = [
            ("minLength", key(&written.min_length), &["string", "enum", "secret"][..]),
            ("maxLength", key(&written.max_length), &["string", "enum", "secret", "untrusted_text", "untrusted_json"]),
            ("maxBytes", structural(&written.max_bytes), &["bytes"]),
            ("mediaType", key(&written.media_type), &["bytes"]),
            ("tag", structural(&written.tag), &["anyOf"]),
            ("getters", structural(&written.getters), &["object"]),
            ("pattern", key(&written.pattern), &["string", "enum", "secret"]),
            ("format", key(&written.format), &["string", "enum", "integer", "number"]),
            ("domains", structural(&written.domains), &["string"]),
            ("sites", structural(&written.sites), &["string"]),
            ("currency", structural(&written.currency), &["money"]),
            ("minimum", bound(&written.minimum), MEASURED),
            ("maximum", bound(&written.maximum), MEASURED),
            ("exclusiveMinimum", key(&written.above), NUMERIC),
            ("exclusiveMaximum", key(&written.below), NUMERIC),
            ("multipleOf", key(&written.multiple_of), NUMERIC),
            ("const", key(&written.constant), &["string", "integer", "number", "boolean"]),
            ("minItems", key(&written.min_items), &["array"]),
            ("maxItems", key(&written.max_items), &["array"]),
            ("uniqueItems", key(&written.unique_items), &["array"]),
            ("items", structural(&written.items), &["array"]),
            ("properties", structural(&written.properties), &["object"]),
            ("additionalProperties", structural(&written.rest), &["object"]),
        ];
        let mut keywords = written.schema.as_ref().map(|schema| self.raw_schema(schema)).unwrap_or_default();
        for (keyword, value, types) in keys {
            let Some(value) = value else { continue };
            if !types.contains(&kind.word()) {
                let message = format!("`{keyword}` does not apply to `{}`", kind.word());
                let help = match kind {
                    Kind::Named(_) => "constrain the type where it is defined".to_owned(),
                    _ => format!("it is for {}", crate::compile::text::quoted(types)),
                };
                self.diagnostics.error("misplaced-key", value.span, message).help(help);
            } else if self.is_sound(keyword, &value, kind, &keywords) && !value.is_null() {
                let in_schema = if keyword == "mediaType" { "contentMediaType" } else { keyword };
                keywords.insert(in_schema.to_owned(), value.value);
            }
        }
        if let Some(pattern) = self.address_pattern(written).filter(|_| matches!(kind, Kind::String)) {
            keywords.insert("pattern".to_owned(), pattern.into());
        }
        if let Kind::Untrusted { .. } = kind {
            keywords.clear();
        }
        keywords.extend(written.header.as_ref().map(|header| (HEADER.to_owned(), header.as_str().into())));
        keywords.extend(written.title.as_ref().map(|title| ("title".to_owned(), title.0.as_str().into())));
        keywords
    }

    /// `earlier` holds the lower bounds, which are listed before the upper.
    pub(super) fn is_sound(&mut self, keyword: &str, value: &At<Value>, kind: &Kind, earlier: &JsonObject) -> bool {
        let number = value.as_f64().unwrap_or_default();
        let bound = |keyword: &str| earlier.get(keyword).and_then(Value::as_f64);
        let text = value.span.on(value.as_str().unwrap_or_default().to_owned());
        let leaves_nothing = match keyword {
            "maxLength" => bound("minLength").is_some_and(|least| least > number),
            "maxItems" => bound("minItems").is_some_and(|least| least > number),
            "maximum" => bound("minimum").is_some_and(|least| least > number),
            "exclusiveMinimum" => bound("maximum").is_some_and(|most| most <= number),
            "exclusiveMaximum" => {
                bound("minimum").into_iter().chain(bound("exclusiveMinimum")).any(|least| least >= number)
            }
            _ => false,
        };
        let fault = match (keyword, kind) {
            ("pattern", _) => return self.is_sound_pattern(&text),
            ("format", Kind::Integer) if *text != "int64" => "the only format of an integer is `int64`".to_owned(),
            ("format", Kind::Number) if *text != "decimal" => "the only format of a number is `decimal`".to_owned(),
            ("format", Kind::Integer | Kind::Number) => return true,
            ("format", _) if !FORMATS.contains(&text.as_str()) => {
                self.diagnostics.unknown("format", &text, FORMATS);
                return false;
            }
            ("mediaType", _) if !is_media_type(&text) => "write a media type such as `image/png`".to_owned(),
            _ if leaves_nothing => "no value fits between these bounds".to_owned(),
            ("minimum" | "maximum", _) if value.is_string() => "only `money` is bounded by an amount".to_owned(),
            ("multipleOf", _) if number <= 0.0 => "`multipleOf` must be above zero".to_owned(),
            (_, Kind::Integer) if number.abs() > MAX_INTEGER as f64 => {
                format!("integers stay within ±{MAX_INTEGER}, since JavaScript rounds larger ones")
            }
            ("const", _) if !validator(json!({"type": kind.word()})).is_ok_and(|fits| fits.is_valid(value)) => {
                format!("this is not of type `{}`", kind.word())
            }
            _ => return true,
        };
        self.diagnostics.error("bad-value", value.span, fault);
        false
    }

    fn is_sound_pattern(&mut self, pattern: &Name) -> bool {
        let Err((message, help)) = check_pattern(pattern) else { return true };
        self.diagnostics.error("bad-pattern", pattern.span, message).help(help);
        false
    }

    fn raw_schema(&mut self, schema: &At<Value>) -> JsonObject {
        match check_raw_schema(schema) {
            Ok(()) => schema.as_object().cloned().unwrap_or_default(),
            Err(fault) => {
                self.diagnostics.error("bad-value", schema.span, fault);
                JsonObject::new()
            }
        }
    }
}

fn is_media_type(text: &str) -> bool {
    let is_word = |word: &str| {
        (1..=127).contains(&word.len()) && word.chars().all(|it| it.is_ascii_alphanumeric() || "+-.*_".contains(it))
    };
    text.split_once('/').is_some_and(|(kind, subtype)| is_word(kind) && is_word(subtype))
}

/// On failure, the cause and the remedy.
pub fn check_pattern(pattern: &str) -> Result<(), (String, &'static str)> {
    const MAX_LENGTH: usize = 2000;
    if pattern.len() > MAX_LENGTH {
        return Err((format!("a pattern is at most {MAX_LENGTH} bytes long"), "check the rest in the service"));
    }
    if let Err(error) = regress::Regex::with_flags(pattern, "u") {
        let help =
            "clients compile it with the `u` flag, and drop every tool if that fails; `(?i)` and a stray `\\-` do";
        return Err((format!("this is not an ECMAScript pattern: {error}"), help));
    }
    let help = "leave out look-around, back-references and huge repeats, and check those in the service";
    let linear = validator(json!({"pattern": pattern}));
    linear.map(drop).map_err(|_| ("this pattern cannot be matched in linear time".to_owned(), help))
}

pub fn check_raw_schema(schema: &Value) -> Result<(), String> {
    if !schema.is_object() {
        return Err("`schema` holds a JSON Schema, which is a mapping".to_owned());
    }
    let mut pending = vec![schema];
    while let Some(value) = pending.pop() {
        if let Some(keyword) = REFERENCES.iter().find(|keyword| value.get(keyword).is_some()) {
            return Err(format!("a raw schema cannot use `{keyword}`; inline it, or declare it under `types`"));
        }
        if let Some(pattern) = value.get("pattern").and_then(Value::as_str) {
            check_pattern(pattern).map_err(|(cause, _)| cause)?;
        }
        pending.extend(
            value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values())),
        );
    }
    validator(schema.clone()).map(drop).map_err(|error| format!("this is not a valid JSON Schema: {error}"))
}
