//! Tells the watchers in this process that something may have changed.

use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::broadcast::{Receiver, Sender};

/// Each message is a tenant, or `None` for all of them.
pub struct Changes {
    sender: Sender<Option<String>>,
    count: AtomicU64,
}

impl Default for Changes {
    fn default() -> Self {
        Self { sender: Sender::new(256), count: 0.into() }
    }
}

impl Changes {
    pub fn announce(&self, tenant: Option<&str>) {
        self.count.fetch_add(1, Ordering::Relaxed);
        self.sender.send(tenant.map(str::to_owned)).ok();
    }

    pub fn subscribe(&self) -> Receiver<Option<String>> {
        self.sender.subscribe()
    }

    pub fn so_far(&self) -> u64 {
        self.count.load(Ordering::Relaxed)
    }
}
