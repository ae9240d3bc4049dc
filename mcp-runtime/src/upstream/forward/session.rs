//! One connection to an upstream MCP server, and what that server's tools are at present.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use mcp_contract::{Forward, pin};
use rmcp::{
    ErrorData, Peer, RoleClient, Service,
    model::{ClientConfig, ClientResult, ProgressToken, ProtocolVersion, ServerNotification, ServerRequest},
    service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RequestContext, RunningService},
    transport::{
        StreamableHttpClientTransport, async_rw::AsyncRwTransport,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Duration, Instant, timeout_at},
};
use tokio_util::task::TaskTracker;

use super::{
    child::{self, Process},
    intake::Intake,
    transport::Poster,
};
use crate::{
    api::{Capability, Client, Notice, Untrusted, UpstreamServer},
    base::{
        digest, lock,
        secrets::{self, Veil},
    },
};

/// An upstream need not say that its tools have changed, so its list is read again at this age.
const LIST_LIFETIME: Duration = Duration::from_secs(60);
const MAX_LIST_PAGES: usize = 100;

/// After a call has timed out, an upstream that does not list its tools this quickly is taken to hang.
const PROBE_WAIT: Duration = Duration::from_secs(1);

const PROGRESS_LENGTH: usize = 200;

pub enum Launch {
    Command { words: Vec<String>, variables: Vec<(String, String)>, exits: TaskTracker },
    Url { client: reqwest::Client, url: reqwest::Url, headers: Vec<(String, String)> },
    InProcess(UpstreamServer),
}

pub struct Session {
    upstream: String,
    service: RunningService<RoleClient, Listener>,
    _process: Option<Process>,
    list: Mutex<List>,
    pub is_suspect: AtomicBool,
    /// Whether the upstream may keep something in it between calls.
    pub has_state: Arc<AtomicBool>,
    /// Whether it has done more than list its tools.
    pub is_called: AtomicBool,
    /// A question does not say which call it is for, so in a session that takes questions the calls take turns.
    pub turn: Option<tokio::sync::Mutex<()>>,
}

struct List {
    tools: HashMap<String, Value>,
    read: Instant,
    /// How many changes the upstream had announced before it was read.
    changes: u64,
    /// Whether each of our tools is withheld, by its name.
    verdicts: HashMap<String, bool>,
}

/// A request of the upstream's as JSON, and the way back for its answer.
pub type Question = (Value, oneshot::Sender<Value>);

/// Hears what the upstream sends unasked.
pub struct Listener {
    config: ClientConfig,
    changes: AtomicU64,
    pub watchers: Mutex<HashMap<ProgressToken, (Arc<Client>, Veil)>>,
    /// Held from sending a call until it has a watcher, since rmcp tells a call's progress token only once it is sent.
    pub unwatched: tokio::sync::RwLock<()>,
    pub questions: Mutex<Option<mpsc::Sender<Question>>>,
}

pub fn typed<T: DeserializeOwned>(json: Value) -> Result<T, String> {
    serde_json::from_value(json).map_err(|error| error.to_string())
}

impl Launch {
    /// Equal for launches that would give the same server to the same credential.
    pub fn identity(&self) -> String {
        match self {
            Self::Command { words, variables, .. } => digest::of(&[&json!([words, variables]).to_string()]),
            Self::Url { url, headers, .. } => digest::of(&[url.as_str(), &json!(headers).to_string()]),
            Self::InProcess(_) => String::new(),
        }
    }

    async fn connect(
        &self,
        listener: Listener,
        mode: ClientLifecycleMode,
        intake: &Intake,
        has_state: &Arc<AtomicBool>,
    ) -> Result<(RunningService<RoleClient, Listener>, Option<Process>), String> {
        let (intake, most) = (intake.clone(), intake.most_bytes);
        has_state.store(!matches!(self, Self::Url { .. }), Ordering::Relaxed);
        let (service, process) = match self {
            Self::Command { words, variables, exits } => {
                let (process, output, input) =
                    child::start(words, variables, exits.clone()).map_err(|error| error.to_string())?;
                let transport = AsyncRwTransport::new_client(intake.lines(output), input).with_max_line_length(most);
                (listener.serve_with_lifecycle(transport, mode).await, Some(process))
            }
            Self::InProcess(serve) => {
                let (ours, theirs) = tokio::io::duplex(1 << 16);
                serve(theirs);
                let (output, input) = tokio::io::split(ours);
                let transport = AsyncRwTransport::new_client(intake.lines(output), input).with_max_line_length(most);
                (listener.serve_with_lifecycle(transport, mode).await, None)
            }
            Self::Url { client, url, headers } => {
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                let headers = headers.iter().map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)));
                config.custom_headers = headers.collect::<Option<_>>().ok_or("a header cannot be written")?;
                (config.max_json_response_size, config.max_sse_event_size) = (most, most);
                // A new session must be told of, since the old one's state is gone.
                config.reinit_on_expired_session = false;
                let poster = Poster { client: client.clone(), intake, has_state: has_state.clone() };
                let transport = StreamableHttpClientTransport::with_client(poster, config);
                (listener.serve_with_lifecycle(transport, mode).await, None)
            }
        };
        // An error can quote the URL, whose query can hold a key.
        let cause = |error: rmcp::service::ClientInitializeError| {
            secrets::hide_in_log(error.to_string().split('?').next().unwrap_or_default())
        };
        Ok((service.map_err(cause)?, process))
    }
}

impl Session {
    /// The older handshake goes first, since some servers of that era end at a request that they do not know.
    pub async fn open(upstream: &str, launch: &Launch, asks: &[Capability], intake: &Intake) -> Result<Self, String> {
        let has_state = Arc::default();
        let newer = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        let (service, process) = match launch
            .connect(Listener::new(asks)?, ClientLifecycleMode::Initialize, intake, &has_state)
            .await
        {
            Err(cause) => launch.connect(Listener::new(asks)?, newer, intake, &has_state).await.map_err(|_| cause)?,
            connected => connected?,
        };
        let (list, turn) = (Mutex::new(list(service.peer()).await?), (!asks.is_empty()).then(Default::default));
        Ok(Self {
            upstream: upstream.to_owned(),
            service,
            _process: process,
            list,
            is_suspect: false.into(),
            turn,
            has_state,
            is_called: false.into(),
        })
    }

    pub fn peer(&self) -> &Peer<RoleClient> {
        self.service.peer()
    }

    pub fn listener(&self) -> &Listener {
        self.service.service()
    }

    /// Reads its list again if that is due. False if the session is of no more use.
    pub async fn refresh(&self, is_forced: bool, deadline: Instant) -> bool {
        let (is_suspect, changes) =
            (self.is_suspect.load(Ordering::Relaxed), self.listener().changes.load(Ordering::Relaxed));
        let is_stale = |list: &List| list.changes != changes || list.read.elapsed() > LIST_LIFETIME;
        if !(is_forced || is_suspect || is_stale(&lock(&self.list))) {
            return !self.peer().is_transport_closed();
        }
        let deadline = if is_suspect { deadline.min(Instant::now() + PROBE_WAIT) } else { deadline };
        let Ok(Ok(mut new)) = timeout_at(deadline, list(self.peer())).await else { return false };
        let mut old = lock(&self.list);
        if new.tools == old.tools {
            new.verdicts = std::mem::take(&mut old.verdicts);
        }
        *old = List { changes, ..new };
        self.is_suspect.store(false, Ordering::Relaxed);
        true
    }

    pub async fn is_dead(&self, deadline: Instant) -> bool {
        self.is_suspect.store(true, Ordering::Relaxed);
        !self.refresh(true, deadline).await
    }

    /// Whether the upstream's tool is no longer the one that was reviewed. The log is told why, once.
    pub fn withholds(&self, tool: &str, forward: &Forward) -> bool {
        let mut list = lock(&self.list);
        if let Some(verdict) = list.verdicts.get(tool) {
            return *verdict;
        }
        let reason = match list.tools.get(&forward.tool) {
            Some(present) => forward.pin.as_ref().and_then(|pinned| pin::change(pinned, present)),
            None => Some("the upstream has no such tool"),
        };
        if let Some(reason) = reason {
            let upstream = &self.upstream;
            tracing::warn!(tool, upstream, reason, "a tool is withheld; review it with `import --update`");
        }
        list.verdicts.insert(tool.to_owned(), reason.is_some());
        reason.is_some()
    }
}

/// rmcp's own method would answer from its cache.
async fn list(peer: &Peer<RoleClient>) -> Result<List, String> {
    let (mut tools, mut parameters) = (HashMap::new(), json!({}));
    for _ in 0..MAX_LIST_PAGES {
        let request = typed(json!({"method": "tools/list", "params": parameters}))?;
        let page = json!(peer.send_request(request).await.map_err(|_| "it did not list its tools")?);
        let listed = page["tools"].as_array().ok_or("its answer to tools/list has no `tools`")?;
        tools.extend(listed.iter().filter_map(|tool| Some((tool["name"].as_str()?.to_owned(), tool.clone()))));
        match page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()) {
            Some(cursor) => parameters["cursor"] = cursor.into(),
            None => return Ok(List { tools, read: Instant::now(), changes: 0, verdicts: HashMap::new() }),
        }
    }
    Err(format!("its list of tools has more than {MAX_LIST_PAGES} pages"))
}

impl Listener {
    fn new(asks: &[Capability]) -> Result<Self, String> {
        let offered = |capability: &Capability| match capability {
            Capability::Sampling => ("sampling", json!({})),
            Capability::Roots => ("roots", json!({})),
            _ => ("elicitation", json!({"form": {}})),
        };
        let client = json!({"name": "mcp-codegen", "version": env!("CARGO_PKG_VERSION")});
        let capabilities: Value = asks.iter().map(offered).collect();
        let config =
            typed(json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client}))?;
        let (changes, watchers, unwatched, questions) = Default::default();
        Ok(Self { config, changes, watchers, unwatched, questions })
    }
}

impl Service<RoleClient> for Listener {
    async fn handle_request(
        &self,
        request: ServerRequest,
        _: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        if let ServerRequest::PingRequest(_) = request {
            return Ok(ClientResult::empty(()));
        }
        let (sender, answer) = oneshot::channel();
        lock(&self.questions).as_ref().and_then(|call| call.try_send((json!(request), sender)).ok());
        let answer = answer.await.ok().and_then(|answer| typed(answer).ok());
        answer.ok_or_else(|| ErrorData::invalid_request("This client takes no such request.", None))
    }

    async fn handle_notification(
        &self,
        notification: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        match notification {
            ServerNotification::ToolListChangedNotification(_) => _ = self.changes.fetch_add(1, Ordering::Relaxed),
            ServerNotification::ProgressNotification(notification) => {
                let progress = notification.params;
                if !lock(&self.watchers).contains_key(&progress.progress_token) {
                    drop(self.unwatched.write().await);
                }
                // Our progress is in whole numbers, so a fraction of one becomes a percentage.
                let scale = if progress.total.is_some_and(|total| total <= 1.0) { 100.0 } else { 1.0 };
                let (done, total) =
                    ((progress.progress * scale) as u64, progress.total.map(|total| (total * scale) as u64));
                if let Some((client, veil)) = lock(&self.watchers).get(&progress.progress_token) {
                    let message =
                        <Untrusted>::cut_at(PROGRESS_LENGTH, &veil.hide(&progress.message.unwrap_or_default()));
                    client.report(Notice::Progress { done, total, message: message.expose_untrusted().to_owned() });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        self.config.clone()
    }
}
