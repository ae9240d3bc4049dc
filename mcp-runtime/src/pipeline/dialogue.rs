//! What a call has asked its client, and been answered. Between two rounds the client holds that,
//! sealed, and the server holds nothing.

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Call, Capability, Client, Compiled, Outcome};
use crate::{
    Asked, Effect, Error, JsonObject, Result,
    contract::Feature,
    digest::{self, Seal},
    error::Refusal,
    ledger::MINUTE,
    schema,
};

pub(crate) const INVALID_STATE: &str = "invalid_request_state";
pub(crate) const CAPABILITY_MISSING: &str = "capability_missing";

const STATE_LIFETIME: i64 = 10 * MINUTE;

/// The official clients give up here too.
const MAX_ROUNDS: u32 = 10;

pub(crate) struct Dialogue {
    pub client: Arc<Client>,
    pub answers: JsonObject,
    pub tool: Arc<Compiled>,
    round: u32,
    open: Mutex<JsonObject>,
    has_begun_writing: AtomicBool,
}

/// What a client brings back from the last round.
#[derive(Default)]
pub(crate) struct Resumption {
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

impl Dialogue {
    pub fn new(client: Arc<Client>, tool: Arc<Compiled>, answers: JsonObject) -> Self {
        Self { client, tool, answers, round: 0, open: Mutex::default(), has_begun_writing: false.into() }
    }

    /// The answer under `key`, if there is one that `read` takes. Otherwise the question is now open.
    pub fn answer<T>(
        &self,
        key: &str,
        capability: Capability,
        parameters: Value,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<T> {
        self.answers.get(key).and_then(read).ok_or_else(|| self.put(key, capability, parameters))
    }

    pub fn put(&self, key: &str, capability: Capability, parameters: Value) -> Error {
        let (name, method) = match capability {
            Capability::Sampling => ("sampling", "sampling/createMessage"),
            Capability::Roots => ("roots", "roots/list"),
            _ => ("elicitation", "elicitation/create"),
        };
        if self.has_begun_writing.load(Ordering::Relaxed) {
            return Error::defect("a second step can read only the answers that its first step asked for");
        }
        if !self.client.offers(capability) {
            let message = format!("{} needs a client that offers {name}, and this one does not.", self.tool.name);
            let refusal = Refusal::new(CAPABILITY_MISSING, message, "Tell the user.");
            return refusal.details(json!({"requiredCapabilities": {name: {}}})).into();
        }
        if self.round >= MAX_ROUNDS {
            let message = format!("After {MAX_ROUNDS} rounds of questions there is still no answer that fits.");
            return Refusal::new("cancelled", message, "Tell the user.").into();
        }
        self.open().insert(key.to_owned(), json!({"method": method, "params": parameters}));
        Refusal::new("input_required", "The client must first be asked.", "").into()
    }

    /// A message of the handler's own is part of the key, so an answer never passes to another question.
    pub fn form(&self, key: &str, message: Option<&str>) -> Result<Asked<Value>> {
        let form = self.tool.contract.asks.get(key);
        let form = form.ok_or_else(|| Error::defect(format!("the form `{key}` is not in the tool's `asks`")))?;
        let key = message.map_or(key.to_owned(), |message| format!("{key}_{}", &digest::of(&[message])[..12]));
        let validator = schema::compile(form.schema.clone())?;
        let parameters = elicitation(message.unwrap_or(&form.message), &form.schema);
        self.answer(&key, Capability::Elicitation, parameters, |answer| match choice(answer)? {
            Asked::Accepted(content) => {
                let fields = form.schema["properties"].as_object()?.iter().filter_map(|(name, field)| {
                    let given = content.get(name).filter(|value| !value.is_null());
                    let value = given.or(field.get("default"))?;
                    Some((name.as_str(), value.as_f64().map_or_else(|| value.clone(), crate::scalars::number)))
                });
                Some(fields.collect()).filter(|content| validator.is_valid(content)).map(Asked::Accepted)
            }
            other => Some(other),
        })
    }

    /// Puts every form of the tool at once.
    pub fn ask_all(&self) -> Result<()> {
        let asked: Vec<_> = self.tool.contract.asks.keys().map(|key| self.form(key, None).map(drop)).collect();
        asked.into_iter().collect()
    }

    pub fn require(&self, feature: Feature) -> Result<()> {
        match self.tool.contract.uses.contains(&feature) {
            true => Ok(()),
            false => Err(Error::defect(format!("{feature:?} is not in the tool's `uses`"))),
        }
    }

    /// From here on the handler must not run again, so nothing more can be asked.
    pub fn begin_writing(&self) {
        self.has_begun_writing.store(true, Ordering::Relaxed);
        self.open().clear();
    }

    /// Forgets a run that was rolled back.
    pub fn start_over(&self) {
        self.has_begun_writing.store(false, Ordering::Relaxed);
        self.open().clear();
        self.client.swap_blocks(Vec::new());
    }

    pub fn has_questions(&self) -> bool {
        !self.open().is_empty()
    }

    fn open(&self) -> MutexGuard<'_, JsonObject> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn elicitation(message: &str, schema: &Value) -> Value {
    json!({"mode": "form", "message": message, "requestedSchema": schema})
}

pub(super) fn choice(answer: &Value) -> Option<Asked<Value>> {
    match answer["action"].as_str()? {
        "accept" => Some(Asked::Accepted(answer["content"].clone())),
        "decline" => Some(Asked::Declined),
        "cancel" => Some(Asked::Cancelled),
        _ => None,
    }
}

impl Call {
    /// Only answers to what the state says was asked count. A read also takes them unasked.
    pub fn resume(&mut self, Resumption { mut responses, state }: Resumption) -> Result<()> {
        let Some(sealed) = state else {
            if self.contract().effect == Effect::Read {
                self.dialogue.answers = responses;
            }
            return Ok(());
        };
        let state = self.seal().open(&sealed).and_then(|bytes| serde_json::from_slice::<State>(&bytes).ok());
        let state = state.filter(|state| state.expires > self.now.as_millisecond()).ok_or_else(|| {
            let message = "This requestState has expired, or was not given to this connection for this request.";
            Refusal::new(INVALID_STATE, message, "Send the request again without it.")
        })?;
        responses.retain(|key, _| state.asked.contains(key));
        self.dialogue.answers = state.answers.into_iter().chain(responses).collect();
        self.dialogue.round = state.round;
        Ok(())
    }

    /// If the call stopped for them.
    pub fn questions(&self) -> Option<Outcome> {
        let requests = Some(std::mem::take(&mut *self.dialogue.open())).filter(|open| !open.is_empty())?;
        let state = State {
            asked: requests.keys().cloned().collect(),
            answers: self.dialogue.answers.clone(),
            round: self.dialogue.round + 1,
            expires: self.server.now().as_millisecond() + STATE_LIFETIME,
        };
        Some(Outcome::Questions { requests, state: self.seal().close(json!(state).to_string().as_bytes()) })
    }

    fn seal(&self) -> Seal {
        let arguments = self.arguments.digest_without(&[]);
        Seal::new(&["state", &self.server.secret, &self.access.caller.connection, self.tool.name, &arguments])
    }
}
