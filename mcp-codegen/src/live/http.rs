//! A server, or a document, at a URL.

use std::io::{BufRead, BufReader, Read};

use serde_json::Value;
use ureq::{
    Agent, Body,
    http::{Method, Request, Response},
    tls::{RootCerts, TlsConfig},
};

use super::{Channel, Deadline, NEWER, excerpt, is_reply_to, message};
use crate::{disk, source::MAX_FILE_BYTES};

pub struct Endpoint {
    url: String,
    headers: Vec<(String, String)>,
    /// What the server's answers have added to those.
    session: Vec<(&'static str, String)>,
    deadline: Deadline,
    agent: Agent,
    /// Whether it has refused a request in a way that no MCP server would.
    pub seems_a_document: bool,
}

pub fn agent() -> Agent {
    #[allow(deprecated, reason = "the other provider takes minutes to build")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider.into());
    // A redirect would take the headers, and the credentials in them, somewhere else.
    Agent::config_builder().tls_config(tls.build()).max_redirects(0).http_status_as_error(false).build().into()
}

impl Endpoint {
    pub fn new(url: &str, headers: Vec<(String, String)>, deadline: Deadline) -> Self {
        Self { url: url.to_owned(), headers, session: Vec::new(), deadline, agent: agent(), seems_a_document: false }
    }

    pub fn document(&self) -> Result<String, String> {
        let (response, mut bytes) = (self.send(Method::GET, &[], String::new())?, Vec::new());
        if !response.status().is_success() {
            return Err(refusal(&response));
        }
        reader(response).read_to_end(&mut bytes).map_err(|error| self.failed(&error))?;
        disk::decode(bytes)
    }

    fn send(&self, method: Method, more: &[(&str, &str)], body: String) -> Result<Response<Body>, String> {
        let given = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let headers =
            given.chain(self.session.iter().map(|(name, value)| (*name, value.as_str()))).chain(more.iter().copied());
        let request = headers.fold(Request::builder().method(method).uri(&self.url), |request, (name, value)| {
            request.header(name, value)
        });
        let request = request.body(body).map_err(|error| format!("the URL or a --header is not valid: {error}"))?;
        let request = self.agent.configure_request(request).timeout_global(Some(self.deadline.left())).build();
        self.agent.run(request).map_err(|error| self.failed(&error))
    }

    fn failed(&self, error: &dyn std::error::Error) -> String {
        if self.deadline.left().as_millis() < 50 {
            self.deadline.missed()
        } else {
            format!("it cannot be reached: {error}")
        }
    }
}

impl Channel for Endpoint {
    fn deadline(&mut self) -> &mut Deadline {
        &mut self.deadline
    }

    fn exchange(&mut self, request: &Value) -> Result<Value, String> {
        let mut headers = vec![("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
        if request["params"].get("_meta").is_some() {
            headers.extend([
                ("mcp-protocol-version", NEWER),
                ("mcp-method", request["method"].as_str().unwrap_or_default()),
            ]);
            headers.extend(request["params"]["name"].as_str().map(|name| ("mcp-name", name)));
        }
        let response = self.send(Method::POST, &headers, request.to_string())?;
        let status = response.status().as_u16();
        if request.get("id").is_none() {
            return Ok(Value::Null);
        }
        let (session, refused) = (header(&response, "mcp-session-id").map(str::to_owned), refusal(&response));
        let reply = if header(&response, "content-type").is_some_and(|kind| kind.starts_with("text/event-stream")) {
            self.event_for(request, response)
        } else {
            let mut bytes = Vec::new();
            reader(response).read_to_end(&mut bytes).map_err(|error| self.failed(&error))?;
            disk::decode(bytes).and_then(|text| message(&text))
        };
        self.seems_a_document = reply.is_err() && request["method"] == "initialize" && !(300..400).contains(&status);
        let reply = match reply {
            Ok(reply) if matches!(status, 200..300 | 400 | 404) => reply,
            Ok(reply) => {
                return Err(format!("{refused}: {}", excerpt(reply["error"]["message"].as_str().unwrap_or_default())));
            }
            Err(reason) => return Err(if (200..300).contains(&status) { reason } else { refused }),
        };
        if let Some(version) = reply["result"]["protocolVersion"].as_str().filter(|_| request["method"] == "initialize")
        {
            self.session.push(("mcp-protocol-version", version.to_owned()));
            self.session.extend(session.map(|id| ("mcp-session-id", id)));
        }
        Ok(reply)
    }
}

impl Endpoint {
    fn event_for(&self, request: &Value, response: Response<Body>) -> Result<Value, String> {
        let mut data = String::new();
        for line in BufReader::new(reader(response)).lines() {
            let line = line.map_err(|error| self.failed(&error))?;
            data.extend(line.strip_prefix("data:"));
            if line.is_empty() && !data.trim().is_empty() {
                let event = message(&std::mem::take(&mut data))?;
                if is_reply_to(request, &event) {
                    return Ok(event);
                }
            }
        }
        Err("its stream ended before it answered".to_owned())
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        if self.session.iter().any(|(name, _)| *name == "mcp-session-id") {
            self.send(Method::DELETE, &[], String::new()).ok();
        }
    }
}

fn reader(response: Response<Body>) -> impl Read {
    response.into_body().into_reader().take(MAX_FILE_BYTES as u64 + 1)
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn refusal(response: &Response<Body>) -> String {
    let remedy = match (response.status().as_u16(), header(response, "location")) {
        (401 | 403, _) => " (pass a credential with --header 'Authorization: Bearer …')".to_owned(),
        (300..=399, Some(location)) => format!(" (it has moved to {})", excerpt(location)),
        _ => String::new(),
    };
    format!("it answered {}{remedy}", response.status())
}
