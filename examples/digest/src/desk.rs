//! The product, which knows nothing of MCP: a digest in the making.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

#[derive(Clone, Default)]
pub struct Desk(Arc<Mutex<Work>>);

#[derive(Clone, Debug, Default)]
pub struct Work {
    /// Text by name.
    pub sources: BTreeMap<String, String>,
    pub summary: Option<String>,
}

impl Desk {
    pub fn work(&self) -> Work {
        self.lock().clone()
    }

    /// The summary of other sources goes with them.
    pub fn begin(&self, sources: BTreeMap<String, String>) {
        *self.lock() = Work { sources, summary: None };
    }

    /// False if there is nothing to summarise.
    pub fn summarise(&self, summary: String) -> bool {
        let mut work = self.lock();
        work.summary = Some(summary).filter(|_| !work.sources.is_empty());
        work.summary.is_some()
    }

    fn lock(&self) -> MutexGuard<'_, Work> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Text that Markdown shows as it is.
pub fn plain(text: &str) -> String {
    text.chars().flat_map(|sign| sign.is_ascii_punctuation().then_some('\\').into_iter().chain([sign])).collect()
}
