//! A lock for each key, which lasts only while someone holds it or waits for it.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use tokio::sync::{Mutex, OwnedMutexGuard};

#[derive(Default)]
pub struct KeyedMutex(std::sync::Mutex<HashMap<String, Weak<Mutex<()>>>>);

impl KeyedMutex {
    /// Callers get the lock in the order in which they asked for it.
    pub async fn lock(&self, key: &str) -> OwnedMutexGuard<()> {
        self.enter(key).lock_owned().await
    }

    /// Whether anyone holds what [`enter`](Self::enter) returns, or the lock, or waits for it.
    pub fn is_entered(&self, key: &str) -> bool {
        super::lock(&self.0).get(key).is_some_and(|queue| queue.strong_count() > 0)
    }

    pub fn enter(&self, key: &str) -> Arc<Mutex<()>> {
        let mut queues = super::lock(&self.0);
        queues.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::default();
            queues.retain(|_, queue| queue.strong_count() > 0);
            queues.insert(key.to_owned(), Arc::downgrade(&queue));
            queue
        })
    }
}
