use std::{fmt, ops::Deref};

use serde::{Serialize, Serializer};
use serde_json::Value;

/// A request and its reply. It dereferences, and serialises, to the reply's `structuredContent`.
#[derive(Clone)]
pub struct Answer {
    pub(super) request: Value,
    pub(super) reply: Value,
}

impl Answer {
    /// The whole JSON-RPC reply; null if none came.
    pub fn reply(&self) -> &Value {
        &self.reply
    }

    /// The tool, prompt or URI that was asked for.
    pub(super) fn subject(&self) -> &str {
        let parameters = &self.request["params"];
        let names = [&parameters["name"], &parameters["uri"], &self.request["method"]];
        names.into_iter().find_map(Value::as_str).unwrap_or_default()
    }

    /// The first content block.
    pub fn text(&self) -> &str {
        self.reply["result"]["content"][0]["text"].as_str().unwrap_or_default()
    }

    /// `ok`, an error's code, `input_required`, `protocol_error` or `no_reply`.
    pub fn outcome(&self) -> &str {
        match &self.reply["result"] {
            _ if self.reply.is_null() => "no_reply",
            Value::Null => "protocol_error",
            result if result["isError"] == true => self["error"]["code"].as_str().unwrap_or("error"),
            result if result["resultType"] == "input_required" => "input_required",
            _ => "ok",
        }
    }

    /// Whether it is the first of two steps.
    pub fn is_preview(&self) -> bool {
        self["status"] == "PREVIEW" && self["confirm_token"].is_string()
    }

    /// Panics, and shows the exchange, unless the call succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.expect("ok")
    }

    /// Panics, and shows the exchange, unless this is its [`outcome`](Self::outcome).
    #[track_caller]
    pub fn expect(self, outcome: &str) -> Self {
        assert!(self.outcome() == outcome, "expected `{outcome}`, got `{}`\n{self:?}", self.outcome());
        self
    }
}

impl Deref for Answer {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.reply["result"]["structuredContent"]
    }
}

impl Serialize for Answer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = self.request["params"].get("arguments").map(|it| format!(" {it}")).unwrap_or_default();
        writeln!(formatter, "request: {}{arguments}", self.subject())?;
        write!(formatter, "reply:   {}", if self.is_null() { &self.reply } else { self })
    }
}
