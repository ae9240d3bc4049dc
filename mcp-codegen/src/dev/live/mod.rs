//! A small MCP client, for `import`, `list`, `call` and `eval`.
//!
//! It does not use rmcp's client, which refuses a greeting or a tool that is not quite to the specification, and skips
//! a line that is not JSON. `import` takes what it can from such a server, and otherwise quotes what it was sent.

mod http;
pub mod shown;
mod stdio;

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

pub use http::{Endpoint, request};
use mcp_contract::{APPROVE, CONFIRM_ACTION, is_approval, search::SEARCH_TOOLS};
use serde_json::{Value, json};
pub use stdio::Process;

use crate::compile::{source::MAX_FILE_BYTES, text};

const OLDER: &str = "2025-11-25";
const NEWER: &str = "2026-07-28";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

pub trait Channel {
    /// The reply to a request; null for a notification.
    fn exchange(&mut self, message: &Value) -> Result<Value, String>;

    fn deadline(&mut self) -> &mut Deadline;
}

#[derive(Clone, Copy)]
pub struct Deadline {
    at: Instant,
    length: Duration,
}

impl Deadline {
    pub fn after(length: Duration) -> Self {
        Self { at: Instant::now() + length, length }
    }

    fn left(self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    fn missed(self) -> String {
        format!("it did not answer within {} s; if it is only slow, raise --timeout", self.length.as_secs())
    }
}

/// A server that has been greeted, in the era that it speaks.
pub struct Session<'a> {
    pub greeting: Value,
    /// What each request of the newer era carries.
    meta: Option<Value>,
    sent: u64,
    channel: Box<dyn Channel + 'a>,
}

impl<'a> Session<'a> {
    pub fn open(channel: Box<dyn Channel + 'a>) -> Result<Self, String> {
        let mut session = Self { greeting: Value::Null, meta: None, sent: 0, channel };
        let client = json!({"name": "mcp-codegen", "version": env!("CARGO_PKG_VERSION")});
        let greeting = session
            .exchange("initialize", json!({"protocolVersion": OLDER, "capabilities": {}, "clientInfo": client}))?;
        session.greeting = if greeting.get("result").is_some() {
            session.channel.exchange(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
            result(greeting)?
        } else {
            session.meta = Some(json!({
                "io.modelcontextprotocol/protocolVersion": NEWER,
                CAPABILITIES: {},
                "io.modelcontextprotocol/clientInfo": client,
            }));
            session.exchange("server/discover", json!({})).and_then(result).or_else(|_| result(greeting))?
        };
        Ok(session)
    }

    fn exchange(&mut self, method: &str, mut parameters: Value) -> Result<Value, String> {
        self.sent += 1;
        for (key, value) in self.meta.iter().filter_map(Value::as_object).flatten() {
            if parameters["_meta"][key].is_null() {
                parameters["_meta"][key] = value.clone();
            }
        }
        self.channel.exchange(&json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": parameters}))
    }

    /// It has the whole time-out to itself.
    pub fn request(&mut self, method: &str, parameters: Value) -> Result<Value, String> {
        *self.channel.deadline() = Deadline::after(self.channel.deadline().length);
        result(self.exchange(method, parameters)?)
    }

    /// Confirms a preview to which the user has said yes, and gives that yes if the server asks for it.
    pub fn confirm(&mut self, preview: &Value) -> Result<Value, String> {
        let arguments: Value =
            ["confirm_token", "confirm_summary"].map(|key| (key, preview[key].clone())).into_iter().collect();
        let mut call =
            json!({"name": CONFIRM_ACTION, "arguments": arguments, "_meta": {CAPABILITIES: {"elicitation": {}}}});
        let result = self.request("tools/call", call.clone())?;
        let Some(questions) = result["inputRequests"].as_object() else { return Ok(result) };
        call["inputResponses"] = questions.iter().map(|(key, asked)| (key.as_str(), approval(asked))).collect();
        call["requestState"] = result["requestState"].clone();
        self.request("tools/call", call)
    }

    /// Every page of its list. `report` is told how many tools there are so far.
    pub fn tools(&mut self, report: impl Fn(usize)) -> Result<Vec<Value>, String> {
        let (mut tools, mut page, mut cursors, mut bytes) = (Vec::new(), json!({}), HashSet::new(), 0);
        loop {
            let listed = result(self.exchange("tools/list", page.clone())?)?;
            tools.extend_from_slice(listed["tools"].as_array().ok_or("its answer to tools/list has no `tools`")?);
            report(tools.len());
            bytes += listed.to_string().len();
            match listed["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()) {
                _ if bytes > MAX_FILE_BYTES => return Err(too_long()),
                Some(cursor) if cursors.insert(cursor.to_owned()) => page["cursor"] = cursor.into(),
                Some(_) => return Err("its list never ends: a cursor came twice".to_owned()),
                None => return Ok(tools),
            }
        }
    }

    /// Of a tool that is listed, or that search finds.
    pub fn input_schema(&mut self, name: &str) -> Result<Value, String> {
        let mut tools = self.tools(|_| {})?;
        if tools.iter().any(|tool| tool["name"] == SEARCH_TOOLS) && tools.iter().all(|tool| tool["name"] != name) {
            let found = self.request("tools/call", json!({"name": SEARCH_TOOLS, "arguments": {"query": name}}))?;
            tools.extend(found["structuredContent"]["tools"].as_array().into_iter().flatten().cloned());
        }
        tools.iter().find(|tool| tool["name"] == name).map(|tool| tool["inputSchema"].clone()).ok_or_else(|| {
            let nearest = text::nearest(name, tools.iter().filter_map(|tool| tool["name"].as_str()));
            format!(
                "it offers no tool `{name}`{}",
                nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
            )
        })
    }
}

/// Its greeting, with every page of its list as `tools`.
pub fn tools(channel: &mut dyn Channel, report: impl Fn(usize)) -> Result<Value, String> {
    let mut session = Session::open(Box::new(channel))?;
    session.greeting["tools"] = session.tools(report)?.into();
    Ok(session.greeting)
}

impl Channel for &mut dyn Channel {
    fn exchange(&mut self, message: &Value) -> Result<Value, String> {
        (**self).exchange(message)
    }

    fn deadline(&mut self) -> &mut Deadline {
        (**self).deadline()
    }
}

/// From flags such as `Name: value`.
pub fn headers(flags: &[String]) -> Result<Vec<(String, String)>, String> {
    let pairs =
        flags.iter().map(|flag| flag.split_once(':').map(|(name, value)| (name.trim().into(), value.trim().into())));
    pairs.collect::<Option<_>>().ok_or_else(|| "write a --header as 'Name: value'".to_owned())
}

fn result(mut reply: Value) -> Result<Value, String> {
    match reply["result"].take() {
        result @ Value::Object(_) => Ok(result),
        _ => Err(format!(
            "it answered with an error: {}",
            excerpt(reply["error"]["message"].as_str().unwrap_or("(none)"))
        )),
    }
}

fn message(text: &str) -> Result<Value, String> {
    let message = serde_json::from_str::<Value>(text).ok().filter(|message| message["jsonrpc"] == "2.0");
    message.ok_or_else(|| format!("it sent something that is not JSON-RPC: `{}`", excerpt(text)))
}

/// The response to `message`, if that is a request of the server's which came while `request` was in flight.
fn response(request: &Value, message: &Value) -> Option<Value> {
    let is_confirming = request["params"]["_meta"][CAPABILITIES]["elicitation"].is_object();
    let (key, answer) = match message["method"].as_str()? {
        "ping" => ("result", json!({})),
        "elicitation/create" if is_confirming => ("result", approval(message)),
        _ => ("error", json!({"code": -32601, "message": "Method not found"})),
    };
    Some(json!({"jsonrpc": "2.0", "id": message.get("id")?, key: answer}))
}

fn approval(question: &Value) -> Value {
    if is_approval(question) {
        json!({"action": "accept", "content": {APPROVE: true}})
    } else {
        json!({"action": "cancel"})
    }
}

/// An error that could not name its request is the reply to the only one.
fn is_reply_to(request: &Value, message: &Value) -> bool {
    message.get("method").is_none() && (message["id"] == request["id"] || message["id"].is_null())
}

pub fn excerpt(text: &str) -> String {
    text.trim().chars().take(300).collect()
}

fn too_long() -> String {
    format!("it sent more than the limit of {} MiB", MAX_FILE_BYTES >> 20)
}
