//! Which branch of an `anyOf` a caller meant, when a value fits none.

use jsonschema::{ValidationError, error::ValidationErrorKind as Kind};
use mcp_contract::schema::escape_pointer;
use serde_json::Value;

type Branch<'a, 'e> = &'a [ValidationError<'e>];

/// The errors of each branch, for the value at one pointer.
pub struct Union<'a, 'e> {
    at: &'a str,
    of_its_type: Vec<Branch<'a, 'e>>,
    of_other_types: Vec<Branch<'a, 'e>>,
}

pub enum Closest<'a, 'e> {
    /// No branch has the value's type.
    None,
    Branch(Branch<'a, 'e>),
    /// The error of a value that selects no branch, and the values that would select one.
    Unknown(&'a ValidationError<'e>, Vec<Value>),
}

impl<'a, 'e> Union<'a, 'e> {
    pub fn new(at: &'a str, branches: &'a [Vec<ValidationError<'e>>]) -> Self {
        let is_other_type =
            |error: &ValidationError<'_>| place(error) == at && matches!(error.kind(), Kind::Type { .. });
        let (of_other_types, of_its_type) =
            branches.iter().map(Vec::as_slice).partition(|branch| branch.iter().any(is_other_type));
        Self { at, of_its_type, of_other_types }
    }

    pub fn of_other_types(&self) -> impl Iterator<Item = &'a ValidationError<'e>> {
        self.of_other_types.iter().filter_map(|branch| branch.first())
    }

    pub fn closest(&self) -> Closest<'a, 'e> {
        let excluding = |branch: Branch<'a, 'e>| branch.iter().filter(|error| self.excludes(error));
        let closest = self.of_its_type.iter().min_by_key(|branch| (excluding(branch).count(), branch.len()));
        let Some(closest) = closest else { return Closest::None };
        let Some(error) = excluding(closest).next() else { return Closest::Branch(closest) };
        let mut allowed = Vec::new();
        for option in self.errors().filter(|other| place(other) == place(error)).flat_map(options) {
            if !allowed.contains(option) {
                allowed.push(option.clone());
            }
        }
        Closest::Unknown(error, allowed)
    }

    /// A branch is excluded by its own enum, or by that of a tag: a field that each of several branches has.
    fn excludes(&self, error: &ValidationError<'_>) -> bool {
        let Some(path) = place(error).strip_prefix(self.at).filter(|_| !options(error).is_empty()) else {
            return false;
        };
        let Some(field) = path.strip_prefix('/') else { return true };
        let lacks_field = |other: &ValidationError<'_>| match other.kind() {
            Kind::AdditionalProperties { unexpected } => {
                place(other) == self.at && unexpected.iter().any(|name| escape_pointer(name) == field)
            }
            _ => false,
        };
        self.of_its_type.len() > 1 && !field.contains('/') && !self.errors().any(lacks_field)
    }

    fn errors(&self) -> impl Iterator<Item = &'a ValidationError<'e>> {
        self.of_its_type.iter().copied().flatten()
    }
}

/// The values of the `enum` or the `const` that an error is about, if it is about one.
pub fn options<'a>(error: &'a ValidationError<'_>) -> &'a [Value] {
    match error.kind() {
        Kind::Enum { options } => options.as_array().map_or(&[], Vec::as_slice),
        Kind::Constant { expected_value } => std::slice::from_ref(expected_value),
        _ => &[],
    }
}

fn place<'a>(error: &'a ValidationError<'_>) -> &'a str {
    error.instance_path().as_str()
}
