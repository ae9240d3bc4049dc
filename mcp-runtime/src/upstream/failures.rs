//! Errors that an API and an MCP server share. `who` begins a sentence, as in "The API".

use mcp_contract::{Code, LIST_RECENT_CHANGES};

use crate::api::{Error, Refusal};

pub fn outcome_unknown(who: &str, what: &str) -> Error {
    let hint = format!(
        "Do not repeat it. Read the present state to learn whether it happened. {LIST_RECENT_CHANGES} lists it."
    );
    Refusal::new(Code::OutcomeUnknown, format!("{who} was sent this, and may have done it: {what}."), hint).into()
}
