//! A schema in few words, for a finding about something new.

use serde_json::Value;

use super::{
    admitted::{Admitted, CUT, MARK},
    notes::PROSE,
};

const ANY: &str = "any value";

/// A value's type and constraints in a line, such as "integer, maximum 20".
pub fn outline(shape: &Admitted<'_>) -> String {
    let parts = shape.parts.iter().map(|part| outline_of(part));
    parts.reduce(|all, part| format!("{all}, {part}")).unwrap_or(ANY.to_owned())
}

fn outline_of(schema: &Value) -> String {
    if let Some(word) =
        schema[MARK].as_str().map(str::to_owned).or(schema.get(CUT).map(|it| format!("untrusted_text, cut at {it}")))
    {
        return schema.get("default").map_or(word.clone(), |default| format!("{word}, default {default}"));
    }
    let spelt = |(keyword, value): (&String, &Value)| match (keyword.as_str(), value) {
        ("type", Value::String(word)) => word.clone(),
        ("items" | "additionalProperties", Value::Object(_)) => format!("{keyword} ({})", outline_of(value)),
        ("anyOf", Value::Array(branches)) => {
            Vec::from_iter(branches.iter().map(|it| format!("({})", outline_of(it)))).join(" or ")
        }
        ("properties", Value::Object(fields)) => {
            format!(
                "{{{}}}",
                Vec::from_iter(fields.iter().map(|(name, it)| format!("{name}: {}", outline_of(it)))).join("; ")
            )
        }
        _ => format!("{keyword} {value}"),
    };
    let keywords = schema.as_object().into_iter().flatten().filter(|(keyword, _)| !PROSE.contains(&keyword.as_str()));
    keywords.map(spelt).reduce(|all, part| format!("{all}, {part}")).unwrap_or(ANY.to_owned())
}
