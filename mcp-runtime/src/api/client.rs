//! The client behind one request: what it can do, and what it is told while the call runs.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering},
};

use tokio::sync::mpsc;

use super::Block;
use crate::base::lock;

#[derive(Default)]
pub struct Client {
    pub name: Option<String>,
    pub capabilities: Vec<Capability>,
    /// `None` if the client wants no progress or log messages.
    pub notices: Option<mpsc::Sender<Notice>>,
    pub cancelled: AtomicBool,
    /// The latest progress, in words, for a task.
    pub status: Mutex<Option<String>>,
    /// Content that is sent beside the result. It is not stored for a replay.
    pub blocks: Mutex<Vec<Block>>,
    /// Whether it is a test or a tool of ours, for which no browser is ever opened.
    pub is_scripted: bool,
    /// What the approval card beside the result is given. It holds the card's key, so no model may see it.
    pub card: Mutex<Option<serde_json::Value>>,
    /// The pending action that this call has put on the approval page.
    pub on_page: Mutex<Option<String>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Capability {
    Elicitation,
    /// Elicitation by a URL.
    Links,
    /// MCP Apps, in a host that has no forms.
    Cards,
    Sampling,
    Roots,
    Tasks,
}

pub enum Notice {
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
            *lock(&self.status) = Some(status);
        }
        if let Some(notices) = &self.notices {
            notices.try_send(notice).ok();
        }
    }

    pub fn status(&self) -> Option<String> {
        lock(&self.status).clone()
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// How much text the blocks hold.
    pub fn text_bytes(&self) -> usize {
        lock(&self.blocks).iter().map(Block::text_bytes).sum()
    }

    pub fn swap_blocks(&self, blocks: Vec<Block>) -> Vec<Block> {
        std::mem::replace(&mut lock(&self.blocks), blocks)
    }
}
