//! A lock for each key, which lasts only while someone holds it or waits for it.

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, Weak},
};

use tokio::sync::{Mutex, OwnedMutexGuard};

#[derive(Default)]
pub(crate) struct Turns<T>(std::sync::Mutex<HashMap<String, Weak<Mutex<T>>>>);

impl<T: Default> Turns<T> {
    /// In the order of asking.
    pub async fn take(&self, key: &str) -> OwnedMutexGuard<T> {
        self.queue(key).lock_owned().await
    }

    fn queue(&self, key: &str) -> Arc<Mutex<T>> {
        let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        queues.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::default();
            queues.retain(|_, queue| queue.strong_count() > 0);
            queues.insert(key.to_owned(), Arc::downgrade(&queue));
            queue
        })
    }
}
