//! The client behind one request: what it can do, and what it is told while the call runs.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use tokio::sync::mpsc;

use crate::Block;

#[derive(Default)]
pub(crate) struct Client {
    pub name: Option<String>,
    pub capabilities: Vec<Capability>,
    /// `None` if it wants none.
    pub notices: Option<mpsc::Sender<Notice>>,
    pub cancelled: AtomicBool,
    /// The latest progress, in words, for a task.
    pub status: Mutex<Option<String>>,
    /// They go beside the result, and unlike it are not kept for a replay.
    pub blocks: Mutex<Vec<Block>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Capability {
    Elicitation,
    Sampling,
    Roots,
    Tasks,
}

pub(crate) enum Notice {
    Progress { done: u64, total: Option<u64>, message: String },
    Log { level: tracing::Level, message: String },
}

impl Client {
    pub fn offers(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Never waits, since the handler may hold a transaction.
    pub fn report(&self, notice: Notice) {
        if let Notice::Progress { done, total, message } = &notice
            && self.offers(Capability::Tasks)
        {
            let total = total.map(|total| format!(" of {total}")).unwrap_or_default();
            let status = format!("{} ({done}{total})", message.replace('\0', ""));
            *self.status.lock().unwrap_or_else(PoisonError::into_inner) = Some(status);
        }
        if let Some(notices) = &self.notices {
            notices.try_send(notice).ok();
        }
    }

    pub fn status(&self) -> Option<String> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub fn swap_blocks(&self, blocks: Vec<Block>) -> Vec<Block> {
        std::mem::replace(&mut self.blocks.lock().unwrap_or_else(PoisonError::into_inner), blocks)
    }
}
