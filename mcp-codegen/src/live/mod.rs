//! Asks a running server for its tools.
//!
//! It does not use rmcp's client, which refuses a greeting or a tool that is not quite to the specification, and skips
//! a line that is not JSON. `import` takes what it can from such a server, and otherwise quotes what it was sent.

mod http;
mod stdio;

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

pub use http::Endpoint;
use serde_json::{Value, json};
pub use stdio::Process;

use crate::source::MAX_FILE_BYTES;

const OLDER: &str = "2025-11-25";
const NEWER: &str = "2026-07-28";

pub trait Channel {
    /// The reply to a request; null for a notification.
    fn exchange(&mut self, message: &Value) -> Result<Value, String>;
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

/// Its greeting, with every page of its list as `tools`. `report` is told how many there are so far.
pub fn tools(channel: &mut dyn Channel, report: impl Fn(usize)) -> Result<Value, String> {
    let mut ids = 1..;
    let mut ask = |channel: &mut dyn Channel, method: &str, parameters: Value| {
        channel.exchange(&json!({"jsonrpc": "2.0", "id": ids.next(), "method": method, "params": parameters}))
    };
    let client = json!({"name": "mcp-codegen", "version": env!("CARGO_PKG_VERSION")});
    let greeting =
        ask(channel, "initialize", json!({"protocolVersion": OLDER, "capabilities": {}, "clientInfo": client}))?;
    let mut page = json!({});
    let mut server = if greeting.get("result").is_some() {
        channel.exchange(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        result(greeting)?
    } else {
        page["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": NEWER,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": client,
        });
        let discovered = ask(channel, "server/discover", page.clone()).and_then(result);
        discovered.or_else(|_| result(greeting))?
    };
    let (mut tools, mut cursors, mut bytes) = (Vec::new(), HashSet::new(), 0);
    loop {
        let listed = result(ask(channel, "tools/list", page.clone())?)?;
        tools.extend_from_slice(listed["tools"].as_array().ok_or("its answer to tools/list has no `tools`")?);
        report(tools.len());
        bytes += listed.to_string().len();
        match listed["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()) {
            _ if bytes > MAX_FILE_BYTES => return Err(too_long()),
            Some(cursor) if cursors.insert(cursor.to_owned()) => page["cursor"] = cursor.into(),
            Some(_) => return Err("its list never ends: a cursor came twice".to_owned()),
            None => break,
        }
    }
    server["tools"] = tools.into();
    Ok(server)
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

/// An error that could not name its request is the reply to the only one.
fn is_reply_to(request: &Value, message: &Value) -> bool {
    message.get("method").is_none() && (message["id"] == request["id"] || message["id"].is_null())
}

fn excerpt(text: &str) -> String {
    text.trim().chars().take(300).collect()
}

fn too_long() -> String {
    format!("it sent more than the limit of {} MiB", MAX_FILE_BYTES >> 20)
}
