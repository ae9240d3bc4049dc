//! Which session of an upstream serves a call. Sessions are opened when they are first needed, and again when they end.

use std::{
    cmp::Reverse,
    collections::HashMap,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use mcp_contract::{Code, IndexMap, template};
use serde_json::json;
use tokio::time::{Duration, Instant, timeout_at};
use tokio_util::task::TaskTracker;

use super::{
    intake::Intake,
    session::{Launch, Session},
};
use crate::{
    JsonObject,
    api::{Caller, Capability, Dialogue, Error, Refusal, Result, UpstreamServer},
    base::{Owner, Places, lock},
    upstream::{
        Upstreams,
        http::auth::Refused,
        values::{Values, fill_text},
    },
};

/// An upstream that would not start is not tried again at once.
const PAUSE: Duration = Duration::from_secs(1);
const LONGEST_START: Duration = Duration::from_secs(120);

/// How many callers are remembered, so that each can be told of a lost session.
const MOST_CALLERS: usize = 10_000;

pub struct Sessions {
    slots: Mutex<HashMap<String, Entry>>,
    most: usize,
    /// For the calls in flight.
    pub calls: Places,
    /// The session in which each caller's last call was answered.
    last: Mutex<IndexMap<String, Weak<AtomicBool>>>,
    /// The children that have been told to end.
    exits: TaskTracker,
}

struct Entry {
    slot: Arc<Slot>,
    tenant: String,
    used: Instant,
}

type Slot = tokio::sync::Mutex<State>;

#[derive(Default)]
enum State {
    #[default]
    Closed,
    Open(Arc<Session>),
    Failed {
        when: Instant,
        is_unauthorized: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub caller: &'a Caller,
    pub access_token: Option<&'a str>,
    /// `None` outside a call.
    pub dialogue: Option<&'a Dialogue>,
    pub deadline: Instant,
    pub asks: &'a [Capability],
    pub needs_fresh_list: bool,
}

impl Wanted<'_> {
    /// Whose session it must be. Each person has their own, since an upstream may keep anything in one.
    fn user(&self, is_shared: bool) -> String {
        let person = (!is_shared).then_some([&self.caller.tenant, &self.caller.person]);
        json!([person, self.asks.iter().map(|it| *it as u8).collect::<Vec<_>>()]).to_string()
    }
}

pub fn unreachable(reason: &str) -> Error {
    let message = format!("The server behind this tool is out of reach: {reason}. Nothing was done.");
    Refusal::new(Code::Unreachable, message, "Make the same call again later.").retry().into()
}

impl Upstreams {
    /// A session whose list of tools is up to date, and the credential that it holds.
    pub(super) async fn session(&self, name: &str, wanted: &Wanted<'_>) -> Result<(Arc<Session>, Option<String>)> {
        let mut is_last = false;
        loop {
            let credential = match self.api(name) {
                Ok(api) => api.credential(wanted.caller, wanted.access_token, wanted.deadline).await?,
                Err(_) => None,
            };
            if let Some(session) = self.any_session(name, wanted, credential.as_deref()).await? {
                return Ok((session, credential));
            }
            if !self.replace_credential(name, wanted, credential.as_deref(), is_last).await? {
                return Err(unreachable("it could not be started"));
            }
            is_last = true;
        }
    }

    /// A token may be revoked before it expires. Returns whether there is now another to try.
    pub(super) async fn replace_credential(
        &self,
        name: &str,
        &Wanted { caller, access_token, deadline, .. }: &Wanted<'_>,
        credential: Option<&str>,
        is_last: bool,
    ) -> Result<bool> {
        self.api(name)?.replace_credential(Refused { caller, access_token, credential, is_last }, deadline).await
    }

    /// `None` if the upstream refuses the credential.
    async fn any_session(
        &self,
        name: &str,
        wanted: &Wanted<'_>,
        credential: Option<&str>,
    ) -> Result<Option<Arc<Session>>> {
        let (upstream, connected) = (&self.declared[name], self.connected()?);
        let launch = self.launch(name, wanted, credential, connected.servers.get(name))?;
        // Callers whose sessions would be started differently never share one.
        let key = json!([launch.identity(), wanted.user(upstream.shared_session)]);
        let slot = connected.sessions[name].slot(key.to_string(), &wanted.caller.tenant);
        let slot = slot.ok_or_else(|| unreachable("it has too many sessions at once"))?;
        let locked = async || {
            timeout_at(wanted.deadline, slot.clone().lock_owned())
                .await
                .map_err(|_| unreachable("it is still starting"))
        };
        // The lock is not held while a list is read, so that other calls go on meanwhile.
        let open = if let State::Open(session) = &*locked().await? { Some(session.clone()) } else { None };
        if let Some(session) = &open
            && session.refresh(wanted.needs_fresh_list, wanted.deadline).await
        {
            return Ok(Some(session.clone()));
        }
        let mut state = locked().await?;
        match &*state {
            State::Open(newer) if open.is_none_or(|ended| !Arc::ptr_eq(&ended, newer)) => {
                return Ok(Some(newer.clone()));
            }
            State::Failed { when, is_unauthorized } if when.elapsed() < PAUSE => return failed(*is_unauthorized),
            _ => *state = State::Closed,
        }
        // On a task of its own, so that a slow start outlives the call that began it.
        let (name, asks, Caller { tenant, connection, .. }) = (name.to_owned(), wanted.asks.to_vec(), wanted.caller);
        let (memory, owner) = (self.memory.clone(), Owner::new(tenant, connection));
        let intake = Intake { memory, owner, most_bytes: upstream.max_response_bytes };
        let opening = tokio::spawn(async move {
            let opened = tokio::time::timeout(LONGEST_START, Session::open(&name, &launch, &asks, &intake)).await;
            let opened = opened.unwrap_or_else(|_| Err("it did not answer in time".to_owned())).map(Arc::new);
            let opened =
                opened.inspect_err(|cause| tracing::warn!(upstream = name, cause, "an upstream could not be started"));
            let opened = opened.map_err(|cause| matches!(launch, Launch::Url { .. }) && cause.contains("HTTP 401"));
            let (when, kept) = (Instant::now(), opened.clone());
            *state = kept.map_or_else(|is_unauthorized| State::Failed { when, is_unauthorized }, State::Open);
            opened
        });
        let opened = timeout_at(wanted.deadline, opening).await.map_err(|_| unreachable("it is still starting"))?;
        opened.unwrap_or(Err(false)).map(Some).or_else(failed)
    }

    fn launch(
        &self,
        name: &str,
        wanted: &Wanted<'_>,
        credential: Option<&str>,
        server: Option<&UpstreamServer>,
    ) -> Result<Launch> {
        let (upstream, values) = (&self.declared[name], self.values(wanted.caller, JsonObject::new())?);
        if let Some(server) = server {
            return Ok(Launch::InProcess(server.clone()));
        }
        if upstream.command.is_empty() {
            credential.iter().zip(wanted.dialogue).for_each(|(credential, it)| it.keep_secret(credential));
            let (client, url, headers) = self.api(name)?.endpoint(&values, credential);
            return Ok(Launch::Url { client, url, headers });
        }
        let word = |template: &String| {
            filled(template, &values)?.ok_or_else(|| unreachable("a variable in its command is not set"))
        };
        let variable =
            |(name, template): (&String, &String)| Ok(filled(template, &values)?.map(|value| (name.clone(), value)));
        let variables = upstream.env.iter().map(variable).filter_map(Result::transpose).collect::<Result<_>>()?;
        let (words, exits) = (upstream.command.iter().map(word), self.connected()?.sessions[name].exits.clone());
        Ok(Launch::Command { words: words.collect::<Result<_>>()?, variables, exits })
    }
}

fn failed(is_unauthorized: bool) -> Result<Option<Arc<Session>>> {
    is_unauthorized.then_some(None).ok_or_else(|| unreachable("it could not be started"))
}

/// `None` if it names a variable that is not set. A caller's name often becomes a file's, so it must be a plain one.
fn filled(template: &str, values: &Values<'_>) -> Result<Option<String>> {
    let mut names =
        template::placeholders(template).filter(|name| name.starts_with("caller.")).filter_map(|name| values.get(name));
    if names.any(|name| name.as_str().is_none_or(|name| name.starts_with(['.', '-']) || name.contains(['/', '\\']))) {
        let message = "Your tenant's name or your own cannot be given to the server behind this tool.";
        return Err(Refusal::new(Code::UpstreamFailed, message, "Tell the user.").into());
    }
    Ok(fill_text(template, |name| values.get(name)))
}

impl Sessions {
    pub fn new(most: usize) -> Self {
        let (slots, last, exits) = Default::default();
        Self { slots, most, calls: Places::new(most), last, exits }
    }

    /// Notes that `session` has answered the caller. True if their last answer came from another, which may have held state.
    pub fn has_replaced(&self, session: &Session, wanted: &Wanted<'_>) -> bool {
        if !session.has_state.load(Relaxed) {
            return false;
        }
        let (mut last, this) = (lock(&self.last), Arc::downgrade(&session.has_state));
        if last.len() >= MOST_CALLERS {
            last.drain(..MOST_CALLERS / 10);
        }
        last.insert(wanted.user(false), this.clone()).is_some_and(|earlier| !earlier.ptr_eq(&this))
    }

    pub async fn close(&self) {
        lock(&self.slots).clear();
        self.exits.close();
        self.exits.wait().await;
    }

    /// When there are too many, an idle one makes way: one that only listed its tools, or else the longest idle of the
    /// tenant that has most. `None` if all are in use.
    fn slot(&self, key: String, tenant: &str) -> Option<Arc<Slot>> {
        let mut slots = lock(&self.slots);
        if slots.len() >= self.most && !slots.contains_key(&key) {
            let rank = |Entry { slot, tenant, used }: &Entry| {
                let is_called = match &*slot.try_lock().ok().filter(|_| Arc::strong_count(slot) == 1)? {
                    State::Open(session) if Arc::strong_count(session) > 1 => return None,
                    State::Open(session) => session.is_called.load(Relaxed),
                    _ => false,
                };
                Some((is_called, Reverse(slots.values().filter(|it| it.tenant == *tenant).count()), *used))
            };
            let (_, first) = slots.iter().filter_map(|(key, entry)| Some((rank(entry)?, key.clone()))).min()?;
            slots.remove(&first);
        }
        let used = Instant::now();
        let entry = slots.entry(key).or_insert_with(|| Entry { slot: Arc::default(), tenant: tenant.to_owned(), used });
        entry.used = used;
        Some(entry.slot.clone())
    }
}
