//! Someone, or something, that answers a server's questions.

use std::sync::{Arc, Mutex};

use mcp_runtime::testing::{Era, Profile};
use serde_json::{Value, json};

pub fn can_ask(era: Era) -> Profile {
    era.offering(json!({"elicitation": {}}))
}

/// A client that cannot ask, and has nobody behind it.
pub fn alone(era: Era) -> Profile {
    era.offering(json!({}))
}

/// What a client answers once its user has ticked the box of an approval.
pub fn ticked() -> Value {
    json!({"action": "accept", "content": {"approve": true}})
}

/// Gives the answer that it holds, and keeps the last question.
#[derive(Clone, Default)]
pub struct Person(Arc<Mutex<(Value, Value)>>);

impl Person {
    pub fn profile(&self, era: Era) -> Profile {
        let person = self.clone();
        can_ask(era).answering(move |question| {
            let mut person = person.0.lock().unwrap();
            person.1 = question["params"].clone();
            person.0.clone()
        })
    }

    pub fn will(&self, action: &str, content: Value) {
        self.0.lock().unwrap().0 = json!({"action": action, "content": content});
    }

    /// Null if there has been none since the last one was taken.
    pub fn question(&self) -> Value {
        self.0.lock().unwrap().1.take()
    }
}
