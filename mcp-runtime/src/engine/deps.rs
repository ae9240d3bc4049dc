//! What the guards of every call share.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use tokio::sync::{mpsc, oneshot};
use tokio_util::task::TaskTracker;

use super::{Changes, ErrorPolicy, Registry, Tool, Unread};
use crate::{
    api::{Error, Result, Root},
    base::{Clock, KeyedMutex, digest, secrets::Veil},
    store::{self, Ledger},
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
    #[cfg(feature = "accounts")]
    pub accounts: Option<Arc<crate::accounts::Accounts>>,
    /// Each group that gives a role in a tenant, once people sign in to this process.
    #[cfg(feature = "sign-in")]
    pub groups: Arc<OnceLock<Vec<[String; 3]>>>,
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

    /// What tells the credentials under which a tool runs: the server's own, and then the person's `accounts`.
    pub fn account_for(&self, tool: &Tool, accounts: &BTreeMap<String, String>) -> String {
        let own =
            self.registry.personal_upstream(tool).map(|upstream| accounts.get(upstream).map_or("none", String::as_str));
        format!("{}{}", self.account, own.unwrap_or_default())
    }

    /// Whether a row of the ledger is known to be about the data that the tool would reach now. A row from before accounts
    /// has none.
    pub fn is_own_account(&self, stored: Option<&str>, tool: &Tool, accounts: &BTreeMap<String, String>) -> bool {
        stored.is_none_or(|stored| stored == self.account_for(tool, accounts))
    }

    #[cfg(feature = "accounts")]
    pub fn holder(&self, caller: &crate::api::Caller) -> crate::api::Caller {
        caller.holder(self.registry.authority.is_some())
    }

    /// The address of this process's console, or else of one that runs on the same ledger.
    pub async fn console(&self) -> Result<Option<String>> {
        match self.console_url.get() {
            Some(url) => Ok(Some(url.clone())),
            None => Ok(store::approvals::advertised_console(self.ledger()?).await?),
        }
    }

    pub fn ledger(&self) -> Result<&Ledger> {
        let absent = || Error::defect("this server only reads, for one local user, so it keeps no ledger");
        self.ledger.as_ref().ok_or_else(absent)
    }
}
