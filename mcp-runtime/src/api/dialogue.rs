//! What a call has asked its client, and what the client has answered.

#![allow(missing_docs, reason = "hidden from the documentation")]

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering},
};

use mcp_contract::{Code, Contract, Feature, sample};
use serde_json::{Value, json};

use super::{Capability, Client, Error, Gap, Refusal, Result};
use crate::{
    JsonObject,
    base::{digest, find_nul, lock, secrets::Veil},
};

/// The official clients give up here too.
const MAX_ROUNDS: u32 = 10;

/// What a person did with a form.
#[derive(Clone, Debug, PartialEq)]
pub enum Asked<F> {
    /// They filled it in, and it fits its schema.
    Accepted(F),
    /// They said no, or their host did for them.
    Declined,
    /// They closed it without a choice.
    Cancelled,
}

impl<F> Asked<F> {
    /// The form; or else `rejected` or `cancelled`.
    pub fn accepted(self) -> Result<F> {
        match self {
            Self::Accepted(form) => Ok(form),
            Self::Declined => {
                let hint =
                    "Do not try again unless the user asks. Some hosts decline every form when nobody attends them.";
                Err(Refusal::new(Code::Rejected, "The client declined the form, so nothing was done.", hint).into())
            }
            Self::Cancelled => Err(Error::cancelled()),
        }
    }
}

pub struct Dialogue {
    pub client: Arc<Client>,
    pub answers: JsonObject,
    pub contract: Arc<Contract>,
    pub round: u32,
    open: Mutex<JsonObject>,
    has_begun_writing: AtomicBool,
    /// Hides the server's secrets, and those that this call has met.
    veil: Mutex<Veil>,
    /// What the result lacks as a whole.
    pub gaps: Mutex<Vec<Gap>>,
}

impl Dialogue {
    pub fn new(client: Arc<Client>, contract: Arc<Contract>, veil: Veil) -> Self {
        let (answers, open, has_begun_writing, gaps) = Default::default();
        Self { client, contract, answers, round: 0, open, has_begun_writing, veil: veil.into(), gaps }
    }

    pub fn has_begun_writing(&self) -> bool {
        self.has_begun_writing.load(Ordering::Relaxed)
    }

    pub fn veil(&self) -> Veil {
        lock(&self.veil).clone()
    }

    /// From now on, nothing that this call shows or stores holds `secret`.
    pub fn keep_secret(&self, secret: &str) {
        let mut veil = lock(&self.veil);
        *veil = veil.with(secret);
    }

    pub fn note(&self, gap: Gap) {
        let mut gaps = lock(&self.gaps);
        if gaps.iter().all(|known| known.reason != gap.reason) {
            gaps.push(gap);
        }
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

    /// Opens a question. The error that it returns takes the call out of its handler, so that the client can be asked.
    pub fn put(&self, key: &str, capability: Capability, mut parameters: Value) -> Error {
        self.veil().hide_in(&mut parameters);
        let (name, method) = match capability {
            Capability::Sampling => ("sampling", "sampling/createMessage"),
            Capability::Roots => ("roots", "roots/list"),
            _ => ("elicitation", "elicitation/create"),
        };
        if self.has_begun_writing() {
            return Error::defect("a second step can read only the answers that its first step asked for");
        }
        if !self.client.offers(capability) {
            let message = format!("{} needs a client that offers {name}, and this one does not.", self.contract.name());
            let refusal = Refusal::new(Code::CapabilityMissing, message, "Tell the user.");
            return refusal.details(json!({"requiredCapabilities": {name: {}}})).into();
        }
        if self.round >= MAX_ROUNDS {
            let message = format!("After {MAX_ROUNDS} rounds of questions there is still no answer that fits.");
            return Refusal::new(Code::Cancelled, message, "Tell the user.").into();
        }
        lock(&self.open).insert(key.to_owned(), json!({"method": method, "params": parameters}));
        Refusal::new(Code::InputRequired, "The client must first be asked.", "").into()
    }

    /// A message of the handler's own is part of the key, so an answer never passes to another question.
    pub fn form(&self, key: &str, message: Option<&str>) -> Result<Asked<Value>> {
        let form = self.contract.asks.get(key);
        let form = form.ok_or_else(|| Error::defect(format!("the form `{key}` is not in the tool's `asks`")))?;
        let key = message.map_or(key.to_owned(), |message| format!("{key}_{}", &digest::of(&[message])[..12]));
        let validator = mcp_contract::schema::validator(form.schema.clone()).map_err(Error::defect)?;
        let parameters = elicitation(message.unwrap_or(&form.message), &form.schema);
        self.answer(&key, Capability::Elicitation, parameters, |answer| match choice(answer)? {
            Asked::Accepted(content) => {
                let fields = form.schema["properties"].as_object()?.iter().filter_map(|(name, field)| {
                    let given = content.get(name).filter(|value| !value.is_null());
                    let value = given.or(field.get("default"))?;
                    Some((name.as_str(), value.as_f64().map_or_else(|| value.clone(), sample::number)))
                });
                Some(fields.collect())
                    .filter(|content| validator.is_valid(content) && find_nul(content).is_none())
                    .map(Asked::Accepted)
            }
            other => Some(other),
        })
    }

    /// Asks for every form of the tool in one round.
    pub fn ask_all(&self) -> Result<()> {
        let asked: Vec<_> = self.contract.asks.keys().map(|key| self.form(key, None).map(drop)).collect();
        asked.into_iter().collect()
    }

    pub fn require(&self, feature: Feature) -> Result<()> {
        match self.contract.uses.contains(&feature) {
            true => Ok(()),
            false => Err(Error::defect(format!("{feature:?} is not in the tool's `uses`"))),
        }
    }

    /// From here on the handler must not run again, so nothing more can be asked.
    pub fn begin_writing(&self) {
        self.has_begun_writing.store(true, Ordering::Relaxed);
        lock(&self.open).clear();
    }

    /// The questions that the client must now be asked, by key.
    pub fn take_questions(&self) -> JsonObject {
        std::mem::take(&mut lock(&self.open))
    }

    pub fn has_questions(&self) -> bool {
        !lock(&self.open).is_empty()
    }
}

pub fn elicitation(message: &str, schema: &Value) -> Value {
    json!({"mode": "form", "message": message, "requestedSchema": schema})
}

pub fn choice(answer: &Value) -> Option<Asked<Value>> {
    match answer["action"].as_str()? {
        "accept" => Some(Asked::Accepted(answer["content"].clone())),
        "decline" => Some(Asked::Declined),
        "cancel" => Some(Asked::Cancelled),
        _ => None,
    }
}
