use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use mcp_contract::{APPROVE, is_approval};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{Mutex, oneshot, watch},
};

use super::Answer;
use crate::{Server, ServerError};

const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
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
    profile: Profile,
    output: Arc<Output>,
    waiting: Waiting,
    unread: watch::Sender<VecDeque<Value>>,
    next_id: AtomicU64,
}

/// What a [`Client`] can do. An [`Era`] alone has no capabilities, but its user says yes to each action that needs a person.
/// For a client with nobody behind it, use `era.offering(json!({}))`.
#[derive(Clone)]
#[must_use]
pub struct Profile {
    era: Era,
    capabilities: Value,
    answer: Option<Arc<Answerer>>,
    has_person: bool,
}

type Answerer = dyn Fn(&Value) -> Value + Send + Sync;
type Output = Mutex<Box<dyn AsyncWrite + Send + Unpin>>;

/// `None` once the server's output has ended.
type Waiting = Arc<Mutex<Option<HashMap<u64, oneshot::Sender<Value>>>>>;

impl Era {
    /// Both of them.
    pub const ALL: &[Self] = &[Self::Session, Self::Stateless];

    /// With these capabilities, such as `{"elicitation": {}}`.
    pub fn offering(self, capabilities: Value) -> Profile {
        Profile { era: self, capabilities, answer: None, has_person: false }
    }

    /// The version on the wire.
    pub fn version(self) -> &'static str {
        match self {
            Self::Session => "2025-11-25",
            Self::Stateless => "2026-07-28",
        }
    }
}

impl From<Era> for Profile {
    fn from(era: Era) -> Self {
        Self { has_person: true, ..era.offering(json!({})) }
    }
}

impl Profile {
    /// Answers each of the server's questions, `{method, params}`, in either era. Without this, a question
    /// shows as an `input_required` reply, or in [`Client::receive`].
    pub fn answering(self, answer: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Self {
        Self { answer: Some(Arc::new(answer)), has_person: false, ..self }
    }

    fn respond(&self, question: &Value) -> Option<Value> {
        let yes =
            (self.has_person && is_approval(question)).then(|| json!({"action": "accept", "content": {APPROVE: true}}));
        self.answer.as_ref().map(|answer| answer(question)).or(yes)
    }
}

impl Client {
    /// Connects to a server in this process.
    pub async fn connect(
        server: &Server,
        credential: Option<&str>,
        profile: impl Into<Profile>,
    ) -> Result<Self, ServerError> {
        let ((requests, input), (output, replies)) = (tokio::io::duplex(PIPE_BYTES), tokio::io::duplex(PIPE_BYTES));
        let (server, credential) = (server.clone(), credential.map(str::to_owned));
        let serving = tokio::spawn(async move { server.serve(input, output, credential.as_deref()).await });
        match Self::over(replies, requests, profile).await {
            Err(unanswered) => Err(serving.await.ok().and_then(Result::err).unwrap_or(unanswered)),
            connected => connected,
        }
    }

    /// Connects over a pair of streams, such as a child process's stdout and stdin.
    pub async fn over(
        replies: impl AsyncRead + Send + Unpin + 'static,
        requests: impl AsyncWrite + Send + Unpin + 'static,
        profile: impl Into<Profile>,
    ) -> Result<Self, ServerError> {
        let (profile, waiting) = (profile.into(), Arc::new(Mutex::new(Some(HashMap::new()))));
        let output: Arc<Output> = Arc::new(Mutex::new(Box::new(requests)));
        let (era, unread) = (profile.era, watch::Sender::default());
        tokio::spawn(deliver(replies, waiting.clone(), unread.clone(), profile.clone(), Arc::downgrade(&output)));
        let client = Self { profile, output, waiting, unread, next_id: 1.into() };
        let greeting = match era {
            Era::Session => {
                let parameters = json!({"protocolVersion": era.version(), "capabilities": client.profile.capabilities, "clientInfo": identity()});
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
        self.list("tools/list", "tools").await
    }

    pub(super) async fn list(&self, method: &str, key: &str) -> Vec<Value> {
        let (mut entries, mut page) = (Vec::new(), json!({}));
        loop {
            let listed = self.request(method, page).await.reply["result"].take();
            entries.extend(listed[key].as_array().into_iter().flatten().cloned());
            let Some(cursor) = listed.get("nextCursor") else { return entries };
            page = json!({"cursor": cursor});
        }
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
        let mut offers_form = false;
        loop {
            let answer = self.request_once(method, parameters.clone(), offers_form).await;
            // The form is offered only now, so that no handler sees a capability that the client does not have.
            if self.profile.has_person && answer.outcome() == "approval_required" && !offers_form {
                offers_form = true;
                continue;
            }
            let result = &answer.reply["result"];
            let responses = result["inputRequests"].as_object().and_then(|questions| {
                questions.iter().map(|(key, asked)| Some((key.as_str(), self.profile.respond(asked)?))).collect()
            });
            let Some(responses) = responses else { return answer };
            parameters["inputResponses"] = responses;
            parameters["requestState"] = result["requestState"].clone();
        }
    }

    async fn request_once(&self, method: &str, mut parameters: Value, offers_form: bool) -> Answer {
        if self.profile.era == Era::Stateless && parameters.is_object() {
            let meta = &mut parameters["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = self.profile.era.version().into();
            meta[CAPABILITIES] = self.profile.capabilities.clone();
            meta["io.modelcontextprotocol/clientInfo"] = identity();
        }
        if offers_form {
            parameters["_meta"][CAPABILITIES] = json!({"elicitation": {}});
        }
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters});
        let (sender, reply) = oneshot::channel();
        self.waiting.lock().await.as_mut().map(|waiting| waiting.insert(id, sender));
        send(&self.output, &request).await;
        let reply = tokio::time::timeout(PATIENCE, reply).await.ok().and_then(Result::ok).unwrap_or_default();
        Answer { request, reply }
    }

    /// Any notification.
    pub async fn notify(&self, method: &str, parameters: Value) {
        send(&self.output, &json!({"jsonrpc": "2.0", "method": method, "params": parameters})).await;
    }

    /// The next notification or unanswered request from the server; null if none comes.
    pub async fn receive(&self) -> Value {
        let (mut unread, mut next) = (self.unread.subscribe(), None);
        tokio::time::timeout(PATIENCE, unread.wait_for(|messages| !messages.is_empty())).await.ok();
        self.unread.send_modify(|messages| next = messages.pop_front());
        next.unwrap_or_default()
    }

    /// Answers a request that [`receive`](Self::receive) returned.
    pub async fn respond(&self, request: &Value, result: Value) {
        send(&self.output, &response(request, result)).await;
    }
}

/// A server that has gone shows as a missing reply.
async fn send(output: &Output, message: &Value) {
    let mut output = output.lock().await;
    if output.write_all(format!("{message}\n").as_bytes()).await.is_ok() {
        output.flush().await.ok();
    }
}

fn response(request: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
}

fn identity() -> Value {
    json!({"name": "raw-client", "version": "1"})
}

/// A line that is not JSON ends the connection, as it would for a real client.
async fn deliver(
    replies: impl AsyncRead + Unpin,
    waiting: Waiting,
    unread: watch::Sender<VecDeque<Value>>,
    profile: Profile,
    output: Weak<Output>,
) {
    let mut lines = BufReader::new(replies).lines();
    while let Ok(Some(Ok(reply))) =
        lines.next_line().await.map(|line| line.map(|line| serde_json::from_str::<Value>(&line)))
    {
        if reply.get("method").is_some() {
            match reply.get("id").and_then(|_| profile.respond(&reply)).zip(output.upgrade()) {
                Some((answer, output)) => send(&output, &response(&reply, answer)).await,
                None => unread.send_modify(|messages| messages.push_back(reply)),
            }
            continue;
        }
        let id = reply["id"].as_u64();
        if let Some(sender) = waiting.lock().await.as_mut().zip(id).and_then(|(waiting, id)| waiting.remove(&id)) {
            sender.send(reply).ok();
        }
    }
    waiting.lock().await.take();
}
