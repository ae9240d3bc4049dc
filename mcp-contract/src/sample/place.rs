//! Positions within a schema.

use serde_json::Value;

use crate::schema::escape_pointer;

#[derive(Clone, PartialEq)]
pub enum Step {
    Field(String),
    Item,
    Branch(usize),
    Rest,
}

/// Where in the arguments a value can stand.
#[derive(Clone)]
pub struct Place<'a> {
    pub route: Vec<Step>,
    pub schema: &'a Value,
    pub(super) pointer: String,
}

impl<'a> Place<'a> {
    pub(super) fn child(&self, step: Step) -> Self {
        let (schema, pointer) = match &step {
            Step::Field(name) => (&self.schema["properties"][name], format!("properties/{}", escape_pointer(name))),
            Step::Item => (&self.schema["items"], "items".to_owned()),
            Step::Branch(index) => (&self.schema["anyOf"][index], format!("anyOf/{index}")),
            Step::Rest => (&self.schema["additionalProperties"], "additionalProperties".to_owned()),
        };
        Self { route: [&self.route[..], &[step]].concat(), schema, pointer: format!("{}/{pointer}", self.pointer) }
    }

    pub fn argument(&self) -> &str {
        match self.route.first() {
            Some(Step::Field(name)) => name,
            _ => "",
        }
    }
}
