//! The open connections of a server that is alone on its port. A connection with no request in progress belongs to
//! nobody, so when there is no room the one that has been idle for longest is closed.

use std::{
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::base::lock;

/// A new connection has this long to send its request.
const GRACE: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_millis(50);

pub(super) struct Connections {
    places: Arc<Semaphore>,
    open: Vec<Weak<Connection>>,
}

pub(super) struct Connection {
    /// `None` while a request or its response is in progress.
    idle_since: Mutex<Option<Instant>>,
    pub evicted: CancellationToken,
    _place: OwnedSemaphorePermit,
}

/// The connection is idle again when this is dropped.
pub(super) struct Busy(Weak<Connection>);

impl Connections {
    pub fn new(most: usize) -> Self {
        Self { places: Arc::new(Semaphore::new(most)), open: Vec::new() }
    }

    /// Waits until there is room for one more. Meanwhile further connections wait in the system's backlog.
    pub async fn add(&mut self) -> Arc<Connection> {
        loop {
            if self.places.available_permits() == 0 {
                self.evict();
            }
            if let Ok(Ok(_place)) = tokio::time::timeout(RETRY, self.places.clone().acquire_owned()).await {
                let (idle_since, evicted) = (Mutex::new(Some(Instant::now())), CancellationToken::new());
                let connection = Arc::new(Connection { idle_since, evicted, _place });
                self.open.retain(|open| open.strong_count() > 0);
                self.open.push(Arc::downgrade(&connection));
                return connection;
            }
        }
    }

    fn evict(&self) {
        let open = self.open.iter().filter_map(Weak::upgrade);
        let idle = open.filter_map(|open| Some(((*lock(&open.idle_since))?, open.evicted.clone())));
        if let Some((_, evicted)) = idle.filter(|(since, _)| since.elapsed() > GRACE).min_by_key(|(since, _)| *since) {
            evicted.cancel();
        }
    }
}

impl Connection {
    pub fn begin_request(self: &Arc<Self>) -> Busy {
        *lock(&self.idle_since) = None;
        Busy(Arc::downgrade(self))
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        if let Some(connection) = self.0.upgrade() {
            *lock(&connection.idle_since) = Some(Instant::now());
        }
    }
}
