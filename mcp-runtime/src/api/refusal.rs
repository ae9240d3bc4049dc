//! An error as the caller sees it.

#![allow(missing_docs, reason = "hidden from the documentation")]

use mcp_contract::Code;
use serde::Serialize;
use serde_json::{Value, json};

use crate::JsonObject;

const MAX_FAULTS: usize = 100;

#[derive(Debug, Serialize)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub hint: String,
    pub retry_allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_step: Option<Box<NextStep>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Value>>,
    /// Whether an `own` handler said that some of its work did happen.
    #[serde(skip)]
    pub partly_done: bool,
}

impl Refusal {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        Self { code, message, hint, retry_allowed: false, next_step: None, details: None, partly_done: false }
    }

    pub fn retry(self) -> Self {
        Self { retry_allowed: true, ..self }
    }

    pub fn next(self, next_step: Option<NextStep>) -> Self {
        Self { next_step: next_step.map(Box::new), ..self }
    }

    pub fn details(self, details: Value) -> Self {
        Self { details: Some(details.into()), ..self }
    }
}

/// A call to suggest. It is left out for a caller who may not use that tool.
#[derive(Clone, Debug, Serialize)]
pub struct NextStep {
    pub(crate) tool: String,
    pub(crate) arguments: JsonObject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hint: Option<String>,
}

/// What is wrong with one argument.
#[derive(Serialize)]
pub struct Fault {
    pub path: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearest: Option<String>,
}

impl Fault {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into(), allowed: None, nearest: None }
    }

    pub fn refuse(mut faults: Vec<Self>) -> Refusal {
        let unlisted = faults.len().saturating_sub(MAX_FAULTS);
        faults.truncate(MAX_FAULTS);
        let mut listed: Vec<_> =
            faults.iter().map(|fault| format!("`{}`: {}.", fault.path, fault.message.trim_end_matches('.'))).collect();
        listed.extend((unlisted > 0).then(|| format!("And {unlisted} more.")));
        Refusal::new(Code::InvalidArguments, listed.join(" "), "Correct these arguments and call again.")
            .details(json!({"faults": faults}))
    }
}
