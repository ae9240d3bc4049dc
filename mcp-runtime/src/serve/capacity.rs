use std::{
    str::FromStr,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::base::{ServerError, lock};

/// A large message counts as one more call for each of these, so that calls in flight bound memory.
const BYTES_A_CALL: usize = 64 << 10;
const VALUES_A_CALL: usize = 1000;

/// How much a server takes at once. As text: `calls=64,message_bytes=1000000`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Capacity {
    /// The size of one message. Default 4 MiB.
    pub message_bytes: usize,
    /// The JSON values in one message. Default 100,000.
    pub values: usize,
    /// How deep a message nests. Default 100; the parser stops at 127.
    pub nesting: usize,
    /// Calls in flight. Default 256.
    pub calls: u32,
    /// Requests that only wait, for a person's answer or for changes. Default 1,024.
    pub waiting: usize,
    /// Tasks that run. Default 64.
    pub tasks: usize,
    /// How often a client's lists and subscriptions are looked at for changes from elsewhere. Default 15 s.
    pub watch_seconds: u64,
    /// Open HTTP connections. Default 1,024.
    pub connections: usize,
    /// HTTP sessions of the older era. Default 4,096, and a sixteenth of that for one credential.
    pub sessions: usize,
    /// How long a client may take to send a request, or leave a reply unread. Default 30 s.
    pub client_seconds: u64,
}

impl Default for Capacity {
    fn default() -> Self {
        Self {
            message_bytes: 4 << 20,
            values: 100_000,
            nesting: 100,
            calls: 256,
            waiting: 1024,
            tasks: 64,
            watch_seconds: 15,
            connections: 1024,
            sessions: 4096,
            client_seconds: 30,
        }
    }
}

impl FromStr for Capacity {
    type Err = ServerError;

    fn from_str(text: &str) -> Result<Self, ServerError> {
        let mut capacity = Self::default();
        for setting in text.split(',').filter(|setting| !setting.trim().is_empty()) {
            let (name, number) = setting.split_once('=').unwrap_or((setting, ""));
            let number = number.trim().parse().ok().filter(|number| (1..=1 << 28).contains(number));
            let number: u32 =
                number.ok_or_else(|| ServerError(format!("write `{}=N`, with N from 1 to 2^28", name.trim())))?;
            match name.trim() {
                "message_bytes" => capacity.message_bytes = number as usize,
                "values" => capacity.values = number as usize,
                "nesting" => capacity.nesting = number as usize,
                "calls" => capacity.calls = number,
                "waiting" => capacity.waiting = number as usize,
                "tasks" => capacity.tasks = number as usize,
                "watch_seconds" => capacity.watch_seconds = number.into(),
                "connections" => capacity.connections = number as usize,
                "sessions" => capacity.sessions = number as usize,
                "client_seconds" => capacity.client_seconds = number.into(),
                other => {
                    let known = "message_bytes, values, nesting, calls, waiting, tasks, watch_seconds, connections, sessions and client_seconds";
                    return Err(ServerError(format!("there is no limit `{other}`; there are {known}")));
                }
            }
        }
        Ok(capacity)
    }
}

impl Capacity {
    pub(crate) fn client_timeout(&self) -> Duration {
        Duration::from_secs(self.client_seconds)
    }

    /// How many calls a message counts as.
    pub(super) fn weight(&self, bytes: usize, values: usize) -> u32 {
        let weight = 1 + (bytes / BYTES_A_CALL).max(values / VALUES_A_CALL);
        u32::try_from(weight).unwrap_or(u32::MAX).min(self.calls)
    }
}

/// A request's place among the calls in flight. It travels with the request.
#[derive(Clone)]
pub(crate) struct Slot(Arc<Mutex<OwnedSemaphorePermit>>);

impl Slot {
    pub(super) fn new(permit: OwnedSemaphorePermit) -> Self {
        Self(Arc::new(Mutex::new(permit)))
    }

    /// For a request that goes on only to wait, and must not keep calls out. False if there is no room.
    pub fn move_to(&self, waiting: &Arc<Semaphore>) -> bool {
        let mut permit = lock(&self.0);
        Arc::ptr_eq(permit.semaphore(), waiting)
            || waiting.clone().try_acquire_many_owned(permit.num_permits() as u32).map(|new| *permit = new).is_ok()
    }
}
