//! What an upstream's failure means to our caller.

use mcp_contract::Code;

use super::{call::Failure, sessions::unreachable};
use crate::{
    api::{Error, Refusal},
    upstream::failures,
};

pub fn withheld(tool: &str) -> Error {
    let message = format!("{tool} is withheld, since the server behind it has changed it. Nothing was done.");
    Refusal::new(Code::ToolDisabled, message, "Tell the user that the server's operator must review the change.").into()
}

pub fn unusable(reason: &str) -> Error {
    tracing::warn!(reason, "an upstream's result cannot be used");
    let message = format!("The answer of the server behind this tool cannot be used: {reason}.");
    Refusal::new(Code::UpstreamFailed, message, "Tell the user.").into()
}

/// `may_have_begun` is for a write that ran, and may have done some of its work before it failed.
pub fn refused(text: &str, may_have_begun: bool) -> Error {
    let hint = "Correct the arguments, or tell the user. `details` has the reason.";
    let error: Error =
        Refusal::new(Code::UpstreamRefused, "The server behind this tool answered with an error.", hint).into();
    Error { said: Some(text.into()), partly_done: may_have_begun, ..error }
}

pub fn of_failure(failure: Failure, is_write: bool) -> Error {
    let unknown = |what: &str| failures::outcome_unknown("The server behind this tool", what);
    match failure {
        Failure::NotSent(reason) => unreachable(reason),
        Failure::Asking(error) => error,
        Failure::Error { message, is_refusal } => refused(&message, is_write && !is_refusal),
        Failure::Lost(reason) if is_write => unknown(reason),
        Failure::Unusable(reason) if is_write => unknown(&format!("its answer cannot be used, since {reason}")),
        Failure::TimedOut if is_write => unknown("it did not answer in time"),
        Failure::Lost(reason) => unreachable(reason),
        Failure::TimedOut => unreachable("it did not answer in time"),
        Failure::Unusable(reason) => unusable(reason),
    }
}
