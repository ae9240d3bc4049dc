//! Whether an `own` write that failed may have had an effect all the same.

use serde_json::{Value, json};

use super::Call;
use crate::{
    Error,
    error::{Cause, Refusal},
};

const UNKNOWN_HINT: &str = "It may or may not have happened, and the same call will not run again. Look up the records \
    concerned, or ask the user. Only if it did not happen, repeat it with a new idempotency key or a new preview.";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    PartlyDone,
    Unknown,
}

impl Doubt {
    /// As it is audited.
    pub fn outcome(self) -> &'static str {
        match self {
            Self::PartlyDone => "partly_done",
            Self::Unknown => "outcome_unknown",
        }
    }
}

impl Refusal {
    pub(super) fn forbid_retry(&mut self) {
        (self.retry_allowed, self.hint) = (false, UNKNOWN_HINT.to_owned());
    }
}

impl Call {
    /// `None` if the error means that nothing happened.
    pub fn doubt(&self, error: &Error) -> Option<Doubt> {
        let nothing_happened = match &*error.cause {
            _ if error.partly_done => return Some(Doubt::PartlyDone),
            Cause::Refusal(refusal) => refusal.code != "unavailable",
            Cause::Declared(declared) => declared.to_json().is_ok_and(|error| {
                error["code"].as_str().is_some_and(|code| self.contract().errors.contains_key(code))
            }),
            Cause::NotFound { .. } | Cause::Duplicate(_) | Cause::Conflict | Cause::Changed => true,
            Cause::Unexpected(_) | Cause::Database(_) | Cause::Defect(_) => false,
        };
        (!nothing_happened).then_some(Doubt::Unknown)
    }

    /// `first_error` is null unless the run ended in one.
    pub fn outcome_unknown(&self, operation: &str, first_error: &Value) -> Refusal {
        let handles: Vec<_> = self.arguments.handles.iter().map(|(_, handle)| handle).collect();
        let mut details = json!({"tool": self.tool.name, "operation": operation, "handles": handles});
        if !first_error.is_null() {
            details["first_error"] = first_error.clone();
        }
        Refusal::new(
            "outcome_unknown",
            format!("This call of {} began, and its outcome is not known.", self.tool.name),
            UNKNOWN_HINT,
        )
        .next(Some(self.suggest("list_recent_changes", Default::default())))
        .details(details)
    }
}
