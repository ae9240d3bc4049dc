//! Whether a response is the one that the spec describes at all. An error's body would otherwise read as an empty result.

use mcp_contract::Shape;
use serde_json::Value;

use super::Projector;

impl Projector<'_> {
    /// Whether any of `value` fits `shape`. In a response that tells of an error, a null or an empty object does not count.
    pub fn resembles(&self, value: &Value, shape: &Shape, counts_blanks: bool) -> bool {
        let within = |value: &Value, shape: &Shape| self.resembles(value, shape, counts_blanks);
        let resembles = || match (shape, value) {
            (_, Value::Null) => counts_blanks,
            (Shape::Nullable(inner) | Shape::Optional(inner), _) => within(value, inner),
            (Shape::From(place, inner), _) => self.find(value, place).is_some_and(|found| within(&found, inner)),
            (Shape::Named(name), _) => self.upstreams.shapes.get(name).is_some_and(|shape| within(value, shape)),
            (Shape::AnyOf(branches), _) => branches.iter().any(|branch| within(value, branch)),
            (Shape::Array(_), Value::Array(items)) if items.is_empty() => counts_blanks,
            (Shape::Array(item), Value::Array(items)) => items.iter().any(|value| within(value, item)),
            (Shape::Object(_), Value::Object(entries)) if entries.is_empty() => counts_blanks,
            (Shape::Object(fields), _) if fields.is_empty() => counts_blanks,
            (Shape::Object(fields), _) => fields.iter().any(|(name, shape)| {
                let (found, inner) = self.field(value, name, shape);
                found.is_some_and(|found| within(&found, inner))
            }),
            (Shape::Entity(entity), _) => self.upstreams.records.get(entity).is_some_and(|record| {
                let has_id = value.is_object() && self.own_parts(record, value).any(|part| part.is_some());
                has_id || record.fields.as_ref().is_some_and(|fields| within(value, fields))
            }),
            _ => self.fit(value, shape).is_ok(),
        };
        self.step(resembles) == Some(true)
    }
}
