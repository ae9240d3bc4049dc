//! A server, or a document, at a URL.

use std::{
    io::{BufRead, BufReader, Read},
    time::Duration,
};

use mcp_runtime::private::web;
use reqwest::{
    Method, Url,
    blocking::{ClientBuilder, RequestBuilder, Response},
};
use serde_json::Value;

use super::{Channel, Deadline, NEWER, excerpt, is_reply_to, message};
use crate::{compile::source::MAX_FILE_BYTES, project::disk};

const POSTED: [(&str, &str); 2] =
    [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];

pub struct Endpoint {
    url: String,
    headers: Vec<(String, String)>,
    /// What the server's answers have added to those.
    session: Vec<(&'static str, String)>,
    deadline: Deadline,
    /// Whether it has refused a request in a way that no MCP server would.
    pub seems_a_document: bool,
}

/// A request that ends within `timeout`, with its response's body.
pub fn request(method: Method, url: &str, timeout: Duration) -> Result<RequestBuilder, String> {
    let url = Url::parse(url).map_err(|error| format!("the URL is not valid: {error}"))?;
    let client = ClientBuilder::from(web::client_for(&url).redirect(web::within_origin()))
        .timeout(timeout)
        .build()
        .map_err(web::reason)?;
    Ok(client.request(method, url).timeout(timeout))
}

impl Endpoint {
    pub fn new(url: &str, headers: Vec<(String, String)>, deadline: Deadline) -> Self {
        Self { url: url.to_owned(), headers, session: Vec::new(), deadline, seems_a_document: false }
    }

    pub fn document(&self) -> Result<String, String> {
        let (response, mut bytes) = (self.send(Method::GET, &[], String::new())?, Vec::new());
        if !response.status().is_success() {
            return Err(refusal(&response));
        }
        reader(response).read_to_end(&mut bytes).map_err(|error| self.failed(&error))?;
        disk::decode(bytes)
    }

    fn send(&self, method: Method, more: &[(&str, &str)], body: String) -> Result<Response, String> {
        let given = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let headers =
            given.chain(self.session.iter().map(|(name, value)| (*name, value.as_str()))).chain(more.iter().copied());
        let request = request(method, &self.url, self.deadline.left())?.body(body);
        let sent = headers.fold(request, |request, (name, value)| request.header(name, value)).send();
        sent.map_err(|error| match error.is_builder() {
            true => format!("the URL or a --header is not valid: {}", web::reason(error)),
            false => self.failed(&web::reason(error)),
        })
    }

    fn failed(&self, error: &dyn std::fmt::Display) -> String {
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
        let mut headers = POSTED.to_vec();
        if request["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] == NEWER {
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
    fn event_for(&self, request: &Value, response: Response) -> Result<Value, String> {
        let mut data = String::new();
        for line in BufReader::new(reader(response)).lines() {
            let line = line.map_err(|error| self.failed(&error))?;
            data.extend(line.strip_prefix("data:"));
            if line.is_empty() && !data.trim().is_empty() {
                let event = message(&std::mem::take(&mut data))?;
                if is_reply_to(request, &event) {
                    return Ok(event);
                }
                super::response(request, &event)
                    .map(|it| self.send(Method::POST, &POSTED, it.to_string()))
                    .transpose()?;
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

fn reader(response: Response) -> impl Read {
    response.take(MAX_FILE_BYTES as u64 + 1)
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn refusal(response: &Response) -> String {
    let remedy = match (response.status().as_u16(), header(response, "location")) {
        (401, _) if header(response, "www-authenticate").is_some_and(|it| it.contains("resource_metadata")) => {
            " (pass a credential with --header 'Authorization: Bearer …'; it offers OAuth, so `import` can also --sign-in)".to_owned()
        }
        (401 | 403, _) => " (pass a credential with --header 'Authorization: Bearer …')".to_owned(),
        (300..=399, Some(location)) => format!(" (it has moved to {})", excerpt(location)),
        _ => String::new(),
    };
    format!("it answered {}{remedy}", response.status())
}
