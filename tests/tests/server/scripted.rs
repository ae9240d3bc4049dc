//! An API on loopback that answers as a test tells it to, however badly, and `mcp-codegen serve` in front of it.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use mcp_runtime::testing::Client;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    process::{Child, Command},
};

use crate::{
    browser::Browser,
    support::*,
    web::{Site, listener},
};

pub const SPEC: &str = include_str!("../../cases/bound.yaml");
/// The MCP server of `tests/upstream`.
pub const UPSTREAM: &str = env!("CARGO_BIN_EXE_test-upstream");
pub const SECRET: &str = "s3cret-of-the-api";

#[derive(Clone, Debug)]
pub struct Seen {
    /// As `GET /v1/orders?n=2`.
    pub line: String,
    headers: Vec<(String, String)>,
    pub body: String,
}

#[derive(Clone)]
pub enum Reply {
    /// These bytes, and then the end of the connection.
    Raw(String),
    Bytes(Vec<u8>),
    Never,
}

type Rule = Box<dyn Fn(&Seen) -> Reply + Send>;

#[derive(Default)]
struct Script {
    replies: VecDeque<Reply>,
    otherwise: Option<Rule>,
    seen: Vec<Seen>,
}

pub struct Api {
    pub origin: String,
    script: Arc<Mutex<Script>>,
}

pub fn reply(status: u16, headers: &[&str], body: impl ToString) -> Reply {
    let (body, headers) = (body.to_string(), headers.iter().map(|line| format!("{line}\r\n")).collect::<String>());
    Reply::Raw(format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n{body}",
        body.len()
    ))
}

pub fn bytes(status: u16, headers: &[&str], body: &[u8]) -> Reply {
    let Reply::Raw(whole) = reply(status, headers, "x".repeat(body.len())) else { unreachable!() };
    Reply::Bytes([&whole.as_bytes()[..whole.len() - body.len()], body].concat())
}

/// The start of a spec whose one upstream is the scripted API.
pub const HEAD: &str = "spec: 1
server: {name: api, rate_limits: {reads: 100000, writes: 100000, previews: 100000}}
env: {API_URL: string, API_TOKEN: secret}
upstreams: {api: {url: '{API_URL}', auth: {bearer: API_TOKEN}}}
";

/// Answers as an MCP server with the tools `look` and `send`, whose calls `call` answers with a result or otherwise.
pub fn as_mcp(seen: &Seen, call: impl Fn(&Value) -> Result<Value, Reply>) -> Reply {
    let request: Value = serde_json::from_str(&seen.body).unwrap_or_default();
    let tools = ["look", "send"].map(|name| json!({"name": name, "inputSchema": {"type": "object"}}));
    let result = match request["method"].as_str().unwrap_or_default() {
        "initialize" => {
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "a", "version": "1"}})
        }
        "tools/list" => json!({"tools": tools}),
        "tools/call" => match call(&request["params"]["arguments"]) {
            Ok(result) => result,
            Err(reply) => return reply,
        },
        _ => return reply(if seen.line.starts_with("POST") { 202 } else { 405 }, &[], ""),
    };
    let headers = ["content-type: application/json", "mcp-session-id: one"];
    reply(200, &headers, json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
}

pub fn ok(body: Value) -> Reply {
    reply(200, &[], body)
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn number(&self, parameter: &str) -> Option<usize> {
        self.line.split(['?', '&']).find_map(|pair| pair.strip_prefix(parameter)?.strip_prefix('=')?.parse().ok())
    }
}

impl Api {
    pub async fn start() -> Self {
        let ((listener, origin), script) = (listener().await, Arc::<Mutex<Script>>::default());
        let api = Self { origin, script: script.clone() };
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(answer(stream, script.clone()));
            }
        });
        api
    }

    /// For the next requests, in order.
    pub fn will(&self, replies: impl IntoIterator<Item = Reply>) {
        self.script.lock().unwrap().replies = replies.into_iter().collect();
    }

    pub fn otherwise(&self, rule: impl Fn(&Seen) -> Reply + Send + 'static) {
        self.script.lock().unwrap().otherwise = Some(Box::new(rule));
    }

    /// The requests since this was last asked.
    pub fn seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.script.lock().unwrap().seen)
    }

    pub fn lines(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.line).collect()
    }
}

async fn answer(stream: TcpStream, script: Arc<Mutex<Script>>) -> std::io::Result<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).await? > 2 {}
    let headers = head
        .lines()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let line = head.split(" HTTP/").next().unwrap().to_owned();
    let mut seen = Seen { line, headers: headers.collect(), body: String::new() };
    let mut body = vec![0; seen.header("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).await?;
    seen.body = String::from_utf8_lossy(&body).into_owned();
    let reply = {
        let mut script = script.lock().unwrap();
        script.seen.push(seen.clone());
        script.replies.pop_front().or_else(|| Some(script.otherwise.as_ref()?(&seen))).unwrap_or(reply(
            418,
            &[],
            "unscripted",
        ))
    };
    match reply {
        Reply::Raw(text) => stream.write_all(text.as_bytes()).await,
        Reply::Bytes(bytes) => stream.write_all(&bytes).await,
        Reply::Never => stream.read_u8().await.map(drop),
    }
}

/// A project folder with one spec, and the API that its `API_URL` names.
pub struct Front {
    pub api: Api,
    pub folder: TempDir,
}

impl Front {
    pub async fn with(spec: &str) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::create_dir(folder.path().join("specs")).unwrap();
        std::fs::write(folder.path().join("specs/spec.yaml"), spec).unwrap();
        Self { api: Api::start().await, folder }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_test-codegen"));
        command.args(arguments).current_dir(self.folder.path()).env_clear().env("MCP_LEDGER", "ledger.sqlite3");
        command.env("API_URL", &self.api.origin).env("API_TOKEN", SECRET).env("MCP_LOG", "error");
        command
    }

    /// The outcomes in the audit log, oldest first.
    pub async fn audited(&self) -> Vec<String> {
        let output = self.command(&["serve", "audit"]).output().await.unwrap();
        let entries: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
        let writes = entries.iter().rev().filter(|entry| entry["channel"] == "mcp");
        writes.map(|entry| entry["outcome"].as_str().unwrap().to_owned()).collect()
    }

    /// What the command prints. It must succeed.
    pub async fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub async fn token(&self, tenant: &str, person: &str) -> String {
        self.run(&["serve", "token", "create", "--tenant", tenant, "--person", person]).await
    }

    /// Signs in to the console of a server over HTTP.
    pub async fn browser(&self, site: &Site, person: &str, flags: &[&str]) -> Browser {
        let create = ["serve", "console", "key", "create", "--tenant", "acme", "--person", person];
        Browser::at(&site.url.replace("/mcp", "/console")).with_key(&self.run(&[&create, flags].concat()).await).await
    }

    pub async fn serve_http(&self) -> (Child, Site) {
        let (child, site, _) = Site::spawn(&mut self.command(&["serve", "--http", "0"]), "").await;
        (child, site)
    }

    pub async fn serve(&self) -> (Child, Client) {
        spawn(&mut self.command(&["serve"])).await
    }
}
