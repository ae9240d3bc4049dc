//! A lock for each key, which lasts only while someone holds it or waits for it.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use tokio::sync::{Mutex, OwnedMutexGuard};

#[derive(Default)]
pub struct KeyedMutex<T>(std::sync::Mutex<HashMap<String, Weak<Mutex<T>>>>);

impl<T: Default> KeyedMutex<T> {
    /// Callers get the lock in the order in which they asked for it.
    pub async fn lock(&self, key: &str) -> OwnedMutexGuard<T> {
        self.queue(key).lock_owned().await
    }

    fn queue(&self, key: &str) -> Arc<Mutex<T>> {
        let mut queues = super::lock(&self.0);
        queues.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::default();
            queues.retain(|_, queue| queue.strong_count() > 0);
            queues.insert(key.to_owned(), Arc::downgrade(&queue));
            queue
        })
    }
}
