//! What the guards of every call share.

use std::sync::{Arc, OnceLock};

use tokio::sync::{mpsc, oneshot};
use tokio_util::task::TaskTracker;

use super::{Changes, ErrorPolicy, Registry, Unread};
use crate::{
    api::{Error, Result, Root},
    base::{Clock, KeyedMutex, digest, secrets::Veil},
    store::Ledger,
};

/// All that an admitted call can reach. It holds no credential, limit or transport.
pub struct Dependencies {
    pub registry: Registry,
    pub ledger: Option<Ledger>,
    pub clock: Clock,
    pub errors: ErrorPolicy,
    pub root: Option<Arc<Root>>,
    /// Signs cursors and request states. Without a ledger it lasts as long as the process.
    pub secret: String,
    /// Sets this server apart from others of the same name that share its ledger but not its data. It may be empty.
    pub instance: String,
    /// A hash of what may point this instance at other data, such as its secrets.
    pub account: String,
    pub veil: Veil,
    /// No client of this process is asked to approve an action.
    pub is_unattended: bool,
    /// The console that this process serves, or was told of.
    pub console_url: OnceLock<String>,
    /// Set where the user has a browser on this machine, as with a server on stdio.
    pub page: OnceLock<mpsc::UnboundedSender<PageRequest>>,
    pub changes: Changes,
    pub unread: Unread,
    /// The fingerprints of the confirmations that this process is running. Under `shared` storage their claims are
    /// uncommitted rows, which no query sees.
    pub confirming: KeyedMutex,
    /// Writes run here, so that they end even if their caller goes, and a shutdown can wait for them.
    pub writes: TaskTracker,
    /// Outcomes that wait for the database to come back.
    pub unrecorded: TaskTracker,
}

/// Asks for an action to be shown on the approval page.
#[cfg_attr(not(feature = "console"), allow(dead_code, reason = "only the console has the page"))]
pub struct PageRequest {
    pub action: String,
    pub expires: jiff::Timestamp,
    pub outline: serde_json::Value,
    /// Told whether a browser has the page.
    pub is_shown: oneshot::Sender<bool>,
}

impl Dependencies {
    /// Hashes `parts` together with the instance, so that no other instance arrives at the same key.
    pub fn digest(&self, parts: &[&str]) -> String {
        match self.instance.as_str() {
            "" => digest::of(parts),
            instance => digest::of(&[parts, &[instance]].concat()),
        }
    }

    /// Whether a row of the ledger is known to be about this process's data. A row from before accounts has none.
    pub fn is_own_account(&self, stored: Option<&str>) -> bool {
        stored.is_none_or(|stored| stored == self.account)
    }

    pub fn ledger(&self) -> Result<&Ledger> {
        let absent = || Error::defect("this server only reads, for one local user, so it keeps no ledger");
        self.ledger.as_ref().ok_or_else(absent)
    }
}
