//! Strings, numbers and booleans that fit a schema.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::Value;

use crate::schema::validator;

/// The longest text that is made up, whatever a schema asks for.
const LONGEST: usize = 60_000;

/// Different values of `variant` give different results where the schema allows.
pub fn scalar(schema: &Value, variant: usize) -> Value {
    let choices = schema["enum"].as_array().filter(|choices| !choices.is_empty());
    if let Some(fixed) = schema.get("const").or(choices.map(|choices| &choices[variant % choices.len()])) {
        return fixed.clone();
    }
    match schema["type"].as_str() {
        Some("string") => text(schema, variant).into(),
        Some("integer") => number(in_range(schema, 1.0, variant).ceil()),
        Some("number") => number(in_range(schema, 0.5, variant)),
        Some("boolean") => variant.is_multiple_of(2).into(),
        Some("null") => Value::Null,
        Some("array") => Value::Array(Vec::new()),
        _ => Value::Object(Default::default()),
    }
}

/// This many bytes, in Base64.
pub fn bytes(length: usize, variant: usize) -> Value {
    serde_json::json!(crate::Bytes::from(vec![b'a' + (variant % 26) as u8; length]))
}

/// A JSON number, written with no fraction if it is whole.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < i64::MAX as f64 { (value as i64).into() } else { value.into() }
}

/// Near 1, and at least `margin` inside an exclusive bound.
fn in_range(schema: &Value, margin: f64, variant: usize) -> f64 {
    let bound = |keyword: &str| schema[keyword].as_f64();
    let (above, below) = (bound("exclusiveMinimum"), bound("exclusiveMaximum"));
    let width = below.or(bound("maximum")).zip(above.or(bound("minimum"))).map(|(high, low)| high - low);
    let margin = width.map_or(margin, |width| margin.min(width / 2.0));
    let least = bound("minimum").or(above.map(|above| above + margin)).unwrap_or(f64::MIN);
    let most = bound("maximum").or(below.map(|below| below - margin)).unwrap_or(f64::MAX);
    let step = bound("multipleOf");
    let value = (1f64.max(least) + variant as f64 * step.unwrap_or(1.0)).min(most);
    let Some(step) = step else { return value };
    let up = (value / step).ceil() * step;
    if up <= most { up } else { up - step }
}

fn formatted(schema: &Value, variant: usize) -> Option<String> {
    let digit = variant % 9 + 1;
    Some(match schema["format"].as_str() {
        Some("date") => format!("2025-02-0{digit}"),
        Some("date-time") => format!("2025-02-0{digit}T10:00:00Z"),
        Some("time") => format!("10:0{digit}:00Z"),
        Some("duration") => format!("PT{digit}H"),
        Some("email") => format!("user{digit}@example.com"),
        Some("hostname") => format!("host{digit}.example"),
        Some("ipv4") => format!("192.0.2.{digit}"),
        Some("ipv6") => format!("2001:db8::{digit}"),
        Some("uri" | "iri") => format!("https://host.example/{digit}"),
        Some("uuid") => format!("00000000-0000-4000-8000-00000000000{digit}"),
        Some("json-pointer") => format!("/{digit}"),
        _ => return None,
    })
}

fn text(schema: &Value, variant: usize) -> String {
    let pattern = schema.get("pattern").map(|pattern| serde_json::json!({"pattern": pattern}));
    let fits =
        |text: &String| pattern.is_none_or(|it| validator(it).is_ok_and(|it| it.is_valid(&text.as_str().into())));
    if let Some(text) = formatted(schema, variant).filter(fits) {
        return text;
    }
    let length = |keyword: &str| schema[keyword].as_u64().map(|length| length as usize);
    let least = length("minLength").unwrap_or_default().min(LONGEST);
    if let Some(pattern) = schema["pattern"].as_str().and_then(|pattern| regex_syntax::parse(pattern).ok()) {
        return matching(&pattern, least.max(1));
    }
    let word = format!("{}{:x<least$}", char::from(b'a' + (variant % 26) as u8), " sample");
    word.chars().take(length("maxLength").unwrap_or(usize::MAX).min(least.max(8))).collect()
}

/// Each repetition occurs as near to `repeats` times as it may.
fn matching(pattern: &Hir, repeats: usize) -> String {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |plain: &char| class.iter().any(|range| (range.start()..=range.end()).contains(plain));
            let plain = ['a', 'A', '1'].into_iter().find(holds);
            plain.or(class.iter().next().map(|range| range.start())).into_iter().collect()
        }
        HirKind::Repetition(repetition) => {
            let most = repetition.max.map_or(usize::MAX, |most| most as usize);
            let once = matching(&repetition.sub, 1);
            once.repeat(repeats.min(most).max(repetition.min as usize).min(LONGEST / once.len().max(1)))
        }
        HirKind::Capture(group) => matching(&group.sub, repeats),
        HirKind::Concat(parts) => parts.iter().map(|part| matching(part, repeats)).collect(),
        HirKind::Alternation(choices) => matching(&choices[0], repeats),
    }
}
