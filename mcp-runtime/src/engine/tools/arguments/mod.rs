//! From what a client sent to arguments that a handler can trust.

mod expected;
mod faults;
mod mend;
mod union;

use std::collections::HashSet;

use expected::Expectations;
pub use expected::LEAVE_OUT;
pub use faults::dotted;
use mcp_contract::{
    Contract, Manifest,
    schema::{self, Validator},
};
use mend::{Findings, Mender};
use serde_json::{Value, json};

use crate::{
    JsonObject,
    api::{BRANCH_TAG, Error, Fault, Result, Root},
    base::{digest, find_pointer, numbers, secrets},
};

/// Valid arguments, with defaults filled in and values in their normal form.
#[derive(Default)]
pub struct Arguments {
    pub values: Value,
    /// The same with `anyOf` values tagged, where there are any.
    tagged: Option<Value>,
    /// Every handle in the arguments, each with its entity.
    pub handles: Vec<(String, String)>,
    /// Paths of nulls and empty strings that were taken as absent.
    pub dropped: Vec<String>,
    /// JSON pointers.
    pub secrets: Vec<String>,
}

impl Arguments {
    pub fn for_handler(&self) -> &Value {
        self.tagged.as_ref().unwrap_or(&self.values)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    pub fn without(&self, names: &[&str]) -> JsonObject {
        let mut values = self.values.as_object().cloned().unwrap_or_default();
        values.retain(|name, _| !names.contains(&name.as_str()));
        values
    }

    /// As a preview shows them.
    pub fn shown(&self) -> Value {
        let mut values = self.values.clone();
        for pointer in &self.secrets {
            values.pointer_mut(pointer).into_iter().for_each(|secret| *secret = secrets::MARK.into());
        }
        numbers::spell_out(&mut values);
        values
    }

    /// `invalid_arguments`, for the argument that holds `value`.
    pub fn unfit(&self, value: &Value, reason: String) -> Error {
        let pointer = find_pointer(&self.values, &|found| found == value).unwrap_or_default();
        Error::invalid_argument(faults::dotted(&pointer), reason)
    }

    pub fn digest_without(&self, names: &[&str]) -> String {
        digest::of(&[&digest::canonical(self.without(names).into())])
    }
}

/// One tool's `inputSchema`, compiled.
pub struct Checker {
    schema: Value,
    validator: Validator,
    expectations: Expectations,
}

impl Checker {
    pub fn new(contract: &Contract) -> Result<Self> {
        let mut schema = contract.listing().input_schema.to_value();
        // Mending turns digits into a number, which is then held to its bounds.
        schema::without_digits(&mut schema);
        let expectations = Expectations::new(&schema, &contract.guards)?;
        Ok(Self { validator: compile(schema.clone())?, expectations, schema })
    }

    pub fn check(
        &self,
        mut sent: JsonObject,
        contract: &Contract,
        manifest: &Manifest,
        root: Option<&Root>,
    ) -> Result<Arguments> {
        sent.retain(|name, _| {
            !manifest.ignore_arguments.contains(name) || self.schema["properties"].get(name).is_some()
        });
        let mut values = Value::Object(sent);
        let Findings { mut faults, handles, dropped, branches, exact, secrets } =
            Mender::run(&self.expectations, &mut values, manifest, root, contract.is_bound())?;
        faults.extend(faults::of_blanks(contract, &dropped));
        if !self.validator.is_valid(&values) {
            let mut broken = faults::of_schema(&self.validator, &self.schema, &values);
            let known: HashSet<_> = faults.iter().map(|fault| &fault.path).collect();
            broken.retain(|fault| !known.contains(&fault.path));
            faults.extend(broken);
        }
        faults.extend(faults::across_fields(&contract.guards, &values));
        faults.extend(faults::unsafe_text(contract, &values));
        if !faults.is_empty() {
            return Err(Fault::refuse(faults).into());
        }
        for (pointer, digits) in exact.iter().filter(|_| contract.is_bound()) {
            values.pointer_mut(pointer).into_iter().for_each(|value| *value = numbers::mark(digits));
        }
        let tagged = (!branches.is_empty()).then(|| tag(values.clone(), branches));
        Ok(Arguments { values, tagged, handles, dropped, secrets })
    }
}

/// Inner values come first in `branches`, so each pointer still holds when its turn comes.
fn tag(mut values: Value, branches: Vec<(String, usize)>) -> Value {
    for (pointer, index) in branches {
        if let Some(value) = values.pointer_mut(&pointer) {
            *value = json!({BRANCH_TAG: index, "value": value.take()});
        }
    }
    values
}

pub fn compile(schema: Value) -> Result<Validator> {
    schema::validator(schema).map_err(|error| Error::defect(format!("a contract's schema does not compile: {error}")))
}
