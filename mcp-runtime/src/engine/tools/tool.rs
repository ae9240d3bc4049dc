//! A tool, resource or prompt: a contract, and the handler that registration has checked against it.

use std::sync::{Arc, OnceLock};

use futures_util::future::OptionFuture;
use jsonschema::{ValidationError, Validator, error::ValidationErrorKind};
use mcp_contract::{Approval, Contract, schema::Schema};
use serde_json::Value;

use super::arguments::{Checker, compile};
use crate::api::{Caller, Error, Result, ToolHandler};

/// Its schemas are compiled when they are first used, so that start-up stays quick with many tools.
pub struct Tool {
    pub contract: Arc<Contract>,
    pub runner: Runner,
    checker: OnceLock<Checker>,
    output: OnceLock<Validator>,
    result: OnceLock<Validator>,
}

pub enum Runner {
    Handler(Arc<dyn ToolHandler>),
    ConfirmAction,
    ListRecentChanges,
    SearchTools,
    /// What the approval card calls.
    Card,
    /// `call_read_tool` or `call_write_tool`. It runs only to say why its call could not be passed on.
    Caller,
}

impl Tool {
    pub fn new(contract: Contract, runner: Runner) -> Self {
        let (checker, output, result) = Default::default();
        Self { contract: Arc::new(contract), runner, checker, output, result }
    }

    pub fn name(&self) -> &str {
        self.contract.name()
    }

    /// The URI or the template of a resource.
    pub fn uri(&self) -> &str {
        let listing = self.contract.resource.as_ref();
        listing.and_then(|listing| listing.uri.as_deref().or(listing.uri_template.as_deref())).unwrap_or_default()
    }

    pub fn is_two_step(&self) -> bool {
        self.contract.guards.confirm.is_some()
    }

    /// Whether the user's own yes is what it needs.
    pub fn needs_user(&self) -> bool {
        self.contract.guards.confirm == Some(Approval::Human)
    }

    /// Whether a call of it can end in a question to the client.
    pub fn may_ask(&self) -> bool {
        let is_asked_for = !self.contract.asks.is_empty() || !self.contract.uses.is_empty();
        matches!(self.runner, Runner::ConfirmAction)
            || is_asked_for
            || self.contract.forward.as_ref().is_some_and(|it| it.may_ask)
    }

    pub fn handler(&self) -> Result<&dyn ToolHandler> {
        match &self.runner {
            Runner::Handler(handler) => Ok(&**handler),
            _ => Err(Error::defect("a built-in tool has no handler")),
        }
    }

    /// Whether its upstream has changed it since it was reviewed.
    pub async fn is_withheld(&self, caller: &Caller, access_token: Option<&str>) -> bool {
        let check = self.handler().ok().and_then(|handler| handler.is_withheld(caller, access_token));
        OptionFuture::from(check).await == Some(true)
    }

    pub fn checker(&self) -> Result<&Checker> {
        once(&self.checker, || Checker::new(&self.contract))
    }

    /// Checks an answer against the advertised `outputSchema`.
    pub fn check_output(&self, answer: &Value) -> Result<()> {
        check(self.output_validator()?, answer)
    }

    /// Checks a handler's result against its schema, which a two-step tool does not advertise.
    pub fn check_result(&self, result: &Value) -> Result<()> {
        check(self.result_validator()?, result)
    }

    fn output_validator(&self) -> Result<&Validator> {
        once(&self.output, || {
            let mut schema = self.contract.listing().output_schema.as_ref().map_or(true.into(), Schema::to_value);
            // A result must fit the first branch, not pass as an error.
            if let Some(branches) = schema.get_mut("anyOf").and_then(Value::as_array_mut) {
                branches.truncate(1);
            }
            compile(schema)
        })
    }

    pub fn result_validator(&self) -> Result<&Validator> {
        match &self.contract.result {
            Some(schema) => once(&self.result, || compile(schema.to_value())),
            None => self.output_validator(),
        }
    }
}

/// Refuses a value that its schema does not allow, naming the rule but never the value.
pub fn check(validator: &Validator, value: &Value) -> Result<()> {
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

fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}
