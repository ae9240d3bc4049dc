use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{Mutex, oneshot},
};

use super::Answer;
use crate::{Server, ServerError};

const PIPE_BYTES: usize = 64 << 10;

/// So that a server which never answers fails a test, and does not hang it.
const PATIENCE: Duration = Duration::from_secs(120);

/// A generation of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Era {
    /// 2025-11-25, which begins with `initialize`.
    Session,
    /// 2026-07-28, in which every request stands alone.
    Stateless,
}

/// Speaks JSON-RPC to a server, and heeds none of its hints. Calls may run at the same time.
pub struct Client {
    era: Era,
    output: Mutex<Box<dyn AsyncWrite + Send + Unpin>>,
    waiting: Waiting,
    next_id: AtomicU64,
}

/// `None` once the server's output has ended.
type Waiting = Arc<Mutex<Option<HashMap<u64, oneshot::Sender<Value>>>>>;

impl Era {
    /// Both of them.
    pub const ALL: &[Self] = &[Self::Session, Self::Stateless];

    /// The version on the wire.
    pub fn version(self) -> &'static str {
        match self {
            Self::Session => "2025-11-25",
            Self::Stateless => "2026-07-28",
        }
    }
}

impl Client {
    /// Connects to a server in this process.
    pub async fn connect(server: &Server, credential: Option<&str>, era: Era) -> Result<Self, ServerError> {
        let ((requests, input), (output, replies)) = (tokio::io::duplex(PIPE_BYTES), tokio::io::duplex(PIPE_BYTES));
        let (server, credential) = (server.clone(), credential.map(str::to_owned));
        let serving = tokio::spawn(async move { server.serve(input, output, credential.as_deref()).await });
        match Self::over(replies, requests, era).await {
            Err(unanswered) => Err(serving.await.ok().and_then(Result::err).unwrap_or(unanswered)),
            connected => connected,
        }
    }

    /// Connects over a pair of streams, such as a child process's stdout and stdin.
    pub async fn over(
        replies: impl AsyncRead + Send + Unpin + 'static,
        requests: impl AsyncWrite + Send + Unpin + 'static,
        era: Era,
    ) -> Result<Self, ServerError> {
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        tokio::spawn(deliver(replies, waiting.clone()));
        let client = Self { era, output: Mutex::new(Box::new(requests)), waiting, next_id: 1.into() };
        let greeting = match era {
            Era::Session => {
                let parameters =
                    json!({"protocolVersion": era.version(), "capabilities": {}, "clientInfo": identity()});
                let greeting = client.request("initialize", parameters).await;
                client.notify("notifications/initialized", json!({})).await;
                greeting
            }
            Era::Stateless => client.request("server/discover", json!({})).await,
        };
        match greeting.outcome() {
            "ok" => Ok(client),
            _ => Err(ServerError(format!("the server did not take the connection\n{greeting:?}"))),
        }
    }

    /// The entries of `tools/list`; none if it is refused.
    pub async fn tools(&self) -> Vec<Value> {
        let listed = self.request("tools/list", json!({})).await;
        listed.reply["result"]["tools"].as_array().cloned().unwrap_or_default()
    }

    /// Sends `arguments` as they are.
    pub async fn call(&self, tool: &str, arguments: Value) -> Answer {
        self.request("tools/call", json!({"name": tool, "arguments": arguments})).await
    }

    /// Calls `confirm_action` with a preview's token and summary.
    pub async fn confirm(&self, preview: &Answer) -> Answer {
        let arguments =
            json!({"confirm_token": preview["confirm_token"], "confirm_summary": preview["confirm_summary"]});
        self.call("confirm_action", arguments).await
    }

    /// Makes the call that a `next_step` suggests.
    pub async fn follow(&self, next_step: &Value) -> Answer {
        self.call(next_step["tool"].as_str().unwrap_or_default(), next_step["arguments"].clone()).await
    }

    /// Any request. Its id counts up from 1, which the greeting took.
    pub async fn request(&self, method: &str, mut parameters: Value) -> Answer {
        if let (Era::Stateless, Some(parameters)) = (self.era, parameters.as_object_mut()) {
            parameters.entry("_meta").or_insert(json!({
                "io.modelcontextprotocol/protocolVersion": self.era.version(),
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": identity(),
            }));
        }
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters});
        let (sender, reply) = oneshot::channel();
        self.waiting.lock().await.as_mut().map(|waiting| waiting.insert(id, sender));
        self.send(&request).await;
        let reply = tokio::time::timeout(PATIENCE, reply).await.ok().and_then(Result::ok).unwrap_or_default();
        Answer { request, reply }
    }

    /// Any notification.
    pub async fn notify(&self, method: &str, parameters: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": parameters})).await;
    }

    /// A server that has gone shows as a missing reply.
    async fn send(&self, message: &Value) {
        let mut output = self.output.lock().await;
        if output.write_all(format!("{message}\n").as_bytes()).await.is_ok() {
            output.flush().await.ok();
        }
    }
}

fn identity() -> Value {
    json!({"name": "raw-client", "version": "1"})
}

/// A line that is not JSON ends the connection, as it would for a real client.
async fn deliver(replies: impl AsyncRead + Unpin, waiting: Waiting) {
    let mut lines = BufReader::new(replies).lines();
    while let Ok(Some(Ok(reply))) =
        lines.next_line().await.map(|line| line.map(|line| serde_json::from_str::<Value>(&line)))
    {
        let id = reply["id"].as_u64().filter(|_| reply.get("method").is_none());
        if let Some(sender) = waiting.lock().await.as_mut().zip(id).and_then(|(waiting, id)| waiting.remove(&id)) {
            sender.send(reply).ok();
        }
    }
    waiting.lock().await.take();
}
