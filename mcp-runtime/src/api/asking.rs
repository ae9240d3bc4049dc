//! Questions to the client. None of them waits: an open one is an error, which `?` takes out of the
//! handler and its transaction. The runtime then asks, and runs the handler again with the answer.

use mcp_contract::Feature;
use serde_json::{Value, json};

use super::{Asked, Capability, Context, Form, Notice, Read, Result};
use crate::base::digest;

impl<Mode, Actor, Db> Context<'_, Mode, Actor, Db> {
    /// The person's answer to a form in the tool's `asks`. Use `?` on it.
    ///
    /// A read or a first step runs again from its start once they have answered. A silent write has
    /// its answers before it begins, and a second step has those of the first.
    pub fn ask<F: Form>(&self) -> Result<Asked<F>> {
        typed(self.dialogue.form(F::KEY, None)?)
    }

    /// Whether the client can show a form.
    pub fn can_ask(&self) -> bool {
        self.dialogue.client.offers(Capability::Elicitation)
    }

    /// Sends a line to the client's log, if it wants lines of this level. It needs `uses: [logging]`.
    #[deprecated(note = "the protocol has deprecated logging; use `tracing`, or `progress`")]
    pub fn log(&self, level: tracing::Level, message: &str) {
        if self.dialogue.require(Feature::Logging).is_ok() {
            let message = self.dialogue.veil().hide(message).into_owned();
            self.dialogue.client.report(Notice::Log { level, message });
        }
    }
}

impl<Actor, Db> Read<'_, Actor, Db> {
    /// As [`ask`](Self::ask), with a message in place of the spec's. It must be the same on each run.
    pub fn ask_about<F: Form>(&self, message: &str) -> Result<Asked<F>> {
        typed(self.dialogue.form(F::KEY, Some(message))?)
    }

    /// What the client's model answers to `prompt`. It needs `uses: [sampling]`, and runs the handler
    /// again as [`ask`](Self::ask) does.
    #[deprecated(note = "the protocol has deprecated sampling; return the prompt, and take the answer in another tool")]
    pub fn sample(&self, prompt: &str, max_tokens: u32) -> Result<String> {
        self.dialogue.require(Feature::Sampling)?;
        let messages = [json!({"role": "user", "content": {"type": "text", "text": prompt}})];
        let parameters = json!({"messages": messages, "maxTokens": max_tokens});
        let key = format!("sampling_{}", &digest::of(&[prompt])[..12]);
        self.dialogue.answer(&key, Capability::Sampling, parameters, |answer| {
            let blocks =
                answer["content"].as_array().map_or(std::slice::from_ref(answer.get("content")?), Vec::as_slice);
            Some(blocks.iter().filter_map(|block| block["text"].as_str()).collect())
        })
    }

    /// The URIs of the client's roots. It needs `uses: [roots]`, and runs the handler again as
    /// [`ask`](Self::ask) does.
    #[deprecated(note = "the protocol has deprecated roots; take a `path` argument")]
    pub fn roots(&self) -> Result<Vec<String>> {
        self.dialogue.require(Feature::Roots)?;
        self.dialogue.answer("roots", Capability::Roots, json!({}), |answer| {
            answer["roots"].as_array()?.iter().map(|root| Some(root["uri"].as_str()?.to_owned())).collect()
        })
    }
}

fn typed<F: Form>(asked: Asked<Value>) -> Result<Asked<F>> {
    Ok(match asked {
        Asked::Accepted(content) => Asked::Accepted(serde_json::from_value(content)?),
        Asked::Declined => Asked::Declined,
        Asked::Cancelled => Asked::Cancelled,
    })
}
