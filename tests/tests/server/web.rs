//! Servers and clients on loopback.

use std::{process::Stdio, sync::Arc};

use mcp_runtime::{
    Server,
    http::Http,
    testing::{Client, Era, Profile},
};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream},
    net::{TcpListener, TcpStream},
    process::{Child, Command},
    sync::{Mutex, OnceCell},
    task::JoinSet,
};

/// The address of an MCP endpoint, and a credential for it.
#[derive(Clone)]
pub struct Site {
    pub url: String,
    pub token: Option<String>,
    web: reqwest::Client,
}

pub fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy().tls_certs_only([])
}

pub async fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    (listener, origin)
}

pub fn stateless(method: &str, mut parameters: Value) -> Value {
    parameters["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
}

pub fn initialize(version: &str) -> Value {
    let parameters =
        json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}});
    json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": parameters})
}

pub async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

/// Sends a request with this `Accept` or with none, which reqwest would not. Returns the reply's type and text.
pub async fn send_accepting(request: RequestBuilder, accept: Option<&str>) -> (String, String) {
    let mut request = request.build().unwrap();
    request.headers_mut().remove("accept");
    let (url, body) = (request.url(), request.body().unwrap().as_bytes().unwrap());
    let headers = request.headers().iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap()));
    let headers: String =
        headers.chain(accept.map(|it| ("accept", it))).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    // In HTTP/1.0 a reply comes in one piece, and ends with its connection.
    let head = format!(
        "POST {} HTTP/1.0\r\nhost: {}\r\ncontent-length: {}\r\n{headers}\r\n",
        url.path(),
        url.authority(),
        body.len()
    );
    let (mut stream, mut reply) = (TcpStream::connect(url.authority()).await.unwrap(), String::new());
    stream.write_all(&[head.as_bytes(), body].concat()).await.unwrap();
    stream.read_to_string(&mut reply).await.unwrap();
    let (head, text) = reply.split_once("\r\n\r\n").unwrap();
    let kind = head.lines().find_map(|line| Some(line.to_lowercase().strip_prefix("content-type: ")?.to_owned()));
    (kind.unwrap_or_default(), text.to_owned())
}

pub fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

pub async fn body(response: Response) -> Value {
    let text = response.text().await.unwrap();
    let json =
        text.lines().find_map(|line| line.strip_prefix("data: {")).map_or(text.clone(), |rest| format!("{{{rest}"));
    serde_json::from_str(&json).unwrap_or_else(|_| panic!("{text}"))
}

impl Site {
    pub fn at(url: impl Into<String>, token: Option<&str>) -> Self {
        Self { url: url.into(), token: token.map(str::to_owned), web: client().build().unwrap() }
    }

    /// `configure` is given the endpoint's URL.
    pub async fn of(server: &Server, token: &str, configure: impl FnOnce(&str) -> Http) -> Self {
        let (listener, origin) = listener().await;
        let site = Self::at(origin + "/mcp", Some(token));
        let (server, http) = (server.clone(), configure(&site.url));
        tokio::spawn(async move { server.serve_http(listener, http).await.unwrap() });
        site
    }

    /// For a command that ends with `--http ADDR`. Its log is returned when it has ended.
    pub async fn spawn(command: &mut Command, token: &str) -> (Child, Self, tokio::task::JoinHandle<String>) {
        let mut child = command.stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let first = lines.next_line().await.unwrap().unwrap_or_default();
        let site = Self::at(first.strip_prefix("Serving ").unwrap_or_else(|| panic!("{first}")), Some(token));
        let log = tokio::spawn(async move {
            let mut log = String::new();
            while let Ok(Some(line)) = lines.next_line().await {
                log += &(line + "\n");
            }
            log
        });
        (child, site, log)
    }

    /// Its host and port.
    pub fn address(&self) -> &str {
        self.url.split('/').nth(2).unwrap()
    }

    pub fn holding(&self, token: Option<&str>) -> Self {
        Self { token: token.map(str::to_owned), ..self.clone() }
    }

    pub fn beneath(&self, path: &str) -> Self {
        Self { url: format!("{}/{path}", self.url), ..self.clone() }
    }

    /// With no credential.
    pub fn get(&self, path: &str) -> RequestBuilder {
        self.web.get(self.url.replace("/mcp", path))
    }

    pub fn request(&self, method: Method) -> RequestBuilder {
        let request = self.web.request(method, &self.url).header("accept", "application/json, text/event-stream");
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub fn post_bytes(&self, body: impl Into<reqwest::Body>) -> RequestBuilder {
        self.request(Method::POST).header("content-type", "application/json").body(body)
    }

    /// With the headers that the message calls for.
    pub fn post(&self, message: &Value) -> RequestBuilder {
        let (request, parameters) = (self.post_bytes(message.to_string()), &message["params"]);
        let Some(version) = parameters["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str() else {
            return request;
        };
        let request =
            request.header("mcp-protocol-version", version).header("mcp-method", message["method"].as_str().unwrap());
        let name = ["name", "uri", "taskId"].into_iter().find_map(|key| parameters[key].as_str());
        name.into_iter().fold(request, |request, name| request.header("mcp-name", name))
    }

    pub fn call(&self, tool: &str, arguments: Value) -> RequestBuilder {
        self.post(&stateless("tools/call", json!({"name": tool, "arguments": arguments})))
    }

    pub fn list(&self) -> RequestBuilder {
        self.post(&stateless("tools/list", json!({})))
    }

    /// The raw client, each of whose lines is a request. One that fails is answered with its status as the code.
    pub async fn client(&self, era: impl Into<Profile>) -> Client {
        let (replies, requests) = self.streams();
        Client::over(replies, requests, era).await.unwrap()
    }

    pub fn streams(&self) -> (DuplexStream, DuplexStream) {
        let ((requests, input), (output, replies)) = (tokio::io::duplex(1 << 16), tokio::io::duplex(1 << 16));
        let relay = Arc::new(Relay { site: self.clone(), session: OnceCell::new(), output: Mutex::new(output) });
        tokio::spawn(async move {
            let (mut lines, mut exchanges) = (BufReader::new(input).lines(), JoinSet::new());
            while let Ok(Some(line)) = lines.next_line().await {
                let message: Value = serde_json::from_str(&line).unwrap();
                let exchange = relay.clone().exchange(relay.site.post(&message), message["id"].clone());
                if message["method"] == "notifications/initialized" {
                    exchange.await;
                    exchanges.spawn(relay.clone().exchange(relay.site.request(Method::GET), Value::Null));
                } else {
                    exchanges.spawn(exchange);
                }
                while exchanges.try_join_next().is_some() {}
            }
        });
        (replies, requests)
    }
}

struct Relay {
    site: Site,
    session: OnceCell<String>,
    output: Mutex<DuplexStream>,
}

impl Relay {
    async fn exchange(self: Arc<Self>, request: RequestBuilder, id: Value) {
        let request = self.session.get().into_iter().fold(request, |request, id| request.header("mcp-session-id", id));
        let (code, message) = match self.forward(request).await {
            Ok(None) => return,
            Ok(Some(refusal)) => refusal,
            Err(error) => (0, error.to_string()),
        };
        self.emit(
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).to_string().as_bytes(),
        )
        .await;
    }

    async fn forward(&self, request: RequestBuilder) -> reqwest::Result<Option<(u16, String)>> {
        let mut response = request.send().await?;
        if let Some(id) = response.headers().get("mcp-session-id") {
            self.session.set(id.to_str().unwrap().to_owned()).ok();
        }
        let status = response.status().as_u16();
        if header(&response, "content-type") != "text/event-stream" {
            let text = response.text().await?;
            match serde_json::from_str::<Value>(&text) {
                Ok(reply) if !reply["id"].is_null() => self.emit(text.as_bytes()).await,
                _ => return Ok((status != 202).then_some((status, text))),
            }
            return Ok(None);
        }
        let mut unread = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            unread.extend(chunk);
            while let Some(end) = unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<_> = unread.drain(..=end).collect();
                if line.starts_with(b"data: {") {
                    self.emit(line[6..].trim_ascii()).await;
                }
            }
        }
        Ok(None)
    }

    async fn emit(&self, message: &[u8]) {
        self.output.lock().await.write_all(&[message, b"\n"].concat()).await.ok();
    }
}

/// A client of each era on each transport. `profile` says what it can do.
pub async fn every_client(server: &Server, token: &str, profile: impl Fn(Era) -> Profile) -> Vec<(Era, Client)> {
    let (site, mut clients) = (Site::of(server, token, |_| Http::new()).await, Vec::new());
    for &era in Era::ALL {
        clients.push((era, Client::connect(server, Some(token), profile(era)).await.unwrap()));
        clients.push((era, site.client(profile(era)).await));
    }
    clients
}
