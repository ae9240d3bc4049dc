//! A call that stopped to ask its client something. Between two rounds the client holds the answers so far, in a
//! signed state, and the server holds nothing.

use mcp_contract::{Code, Effect};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    JsonObject,
    api::{Refusal, Result},
    base::{MINUTE, digest::Seal},
    engine::Call,
};

const STATE_LIFETIME: i64 = 10 * MINUTE;

/// What a client brings back from the last round.
#[derive(Default)]
pub struct Resumption {
    pub responses: JsonObject,
    pub state: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct State {
    asked: Vec<String>,
    answers: JsonObject,
    round: u32,
    expires: i64,
}

/// Takes only the answers to questions that the state says were asked. A read also takes answers with no state.
pub fn resume(call: &mut Call, Resumption { mut responses, state }: Resumption) -> Result<()> {
    let Some(sealed) = state else {
        if call.contract().effect == Effect::Read {
            call.dialogue.answers = responses;
        }
        return Ok(());
    };
    let state = seal(call).open(&sealed).and_then(|bytes| serde_json::from_slice::<State>(&bytes).ok());
    let state = state.filter(|state| state.expires > call.now.as_millisecond()).ok_or_else(|| {
        let message = "This requestState has expired, or was not given to this connection for this request.";
        Refusal::new(Code::InvalidRequestState, message, "Send the request again without it.")
    })?;
    responses.retain(|key, _| state.asked.contains(key));
    call.dialogue.answers = state.answers.into_iter().chain(responses).collect();
    call.dialogue.round = state.round;
    Ok(())
}

/// The questions that the call stopped for, if any, and the state to send with them.
pub fn questions(call: &Call) -> Option<(JsonObject, String)> {
    let requests = Some(call.dialogue.take_questions()).filter(|open| !open.is_empty())?;
    let state = State {
        asked: requests.keys().cloned().collect(),
        answers: call.dialogue.answers.clone(),
        round: call.dialogue.round + 1,
        expires: call.deps.clock.millis() + STATE_LIFETIME,
    };
    Some((requests, seal(call).close(json!(state).to_string().as_bytes())))
}

fn seal(call: &Call) -> Seal {
    let arguments = call.arguments.digest_without(&[]);
    Seal::new(&["state", &call.deps.secret, &call.access.caller.connection, call.tool.name(), &arguments])
}
