//! Compiles the schemas of a contract.

use jsonschema::{Draft, PatternOptions, ValidationError, Validator, error::ValidationErrorKind};
use serde_json::Value;

use crate::{Error, Result};

/// The largest integer that JavaScript does not round.
pub const MAX_INTEGER: i64 = (1 << 53) - 1;

pub(crate) fn compile(schema: Value) -> Result<Validator> {
    validator(schema).map_err(|error| Error::defect(format!("a contract's schema does not compile: {error}")))
}

/// What enforces `schema` on a call.
pub fn validator(mut schema: Value) -> Result<Validator, String> {
    bound_integers(&mut schema);
    jsonschema::options()
        .with_draft(Draft::Draft202012)
        .should_validate_formats(true)
        .with_pattern_options(PatternOptions::regex())
        .build(&schema)
        .map_err(|error| error.to_string())
}

/// Refuses a value that its schema does not allow, naming the rule but never the value.
pub(crate) fn uphold(validator: &Validator, value: &Value) -> Result<()> {
    validator.validate(value).map_err(|error| {
        Error::defect(format!("the answer breaks its schema at {}", within_sole_branch(&error).schema_path()))
    })
}

fn within_sole_branch<'a, 'i>(error: &'a ValidationError<'i>) -> &'a ValidationError<'i> {
    match error.kind() {
        ValidationErrorKind::AnyOf { context } if context.len() == 1 => context[0].first().unwrap_or(error),
        _ => error,
    }
}

/// Every integer has these bounds, so advertising them would only cost tokens.
fn bound_integers(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if keywords.get("type").is_some_and(|kind| kind == "integer") {
        keywords.entry("minimum").or_insert((-MAX_INTEGER).into());
        keywords.entry("maximum").or_insert(MAX_INTEGER.into());
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(named)) => named.values_mut().for_each(bound_integers),
            ("anyOf", Value::Array(branches)) => branches.iter_mut().for_each(bound_integers),
            ("items" | "additionalProperties", inner) => bound_integers(inner),
            _ => {}
        }
    }
}
