//! What an account holds.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{flow::Client, vault::Vault};
use crate::{
    base::token_endpoint::Tokens,
    store::{
        AuditEntry,
        team::accounts::{Account, Holder},
    },
};

/// A token is refreshed this long before it expires, or after half of a short life.
const EARLY: SignedDuration = SignedDuration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Secret {
    /// A key, or an access token.
    pub(super) token: String,
    pub(super) refresh: Option<String>,
    due: Option<Timestamp>,
    pub(super) client: Option<Client>,
}

impl Secret {
    pub fn key(key: &str) -> Self {
        Self { token: key.to_owned(), refresh: None, due: None, client: None }
    }

    pub fn granted(Tokens { access, refresh, seconds }: Tokens, client: Option<Client>, now: Timestamp) -> Self {
        let life =
            seconds.filter(|seconds| *seconds > 0).and_then(|it| Some(SignedDuration::from_secs(it.try_into().ok()?)));
        let due = life.and_then(|life| now.checked_add(life - EARLY.min(life / 2)).ok());
        Self { token: access, refresh, due, client }
    }

    pub(super) fn is_due(&self, now: Timestamp) -> bool {
        self.due.is_some_and(|due| due <= now)
    }

    pub(super) fn seal(&self, vault: &Vault, holder: &Holder) -> String {
        vault.seal(&purpose(holder), self)
    }

    pub(super) fn open(vault: &Vault, account: &Account) -> Option<Self> {
        vault.open(&purpose(&account.holder), &account.sealed)
    }
}

fn purpose(Holder { tenant, person, upstream, address }: &Holder) -> [&str; 5] {
    ["account", tenant, person, upstream, address]
}

pub(super) fn entry(action: &str, holder: &Holder, at: Timestamp) -> AuditEntry {
    let [tenant, person, summary] = [&holder.tenant, &holder.person, &holder.upstream].map(|it| Some(it.clone()));
    let (channel, tool, outcome) = ("operator".to_owned(), action.to_owned(), "ok".to_owned());
    AuditEntry { at, channel, tool, outcome, tenant, actor: person.clone(), person, summary, ..AuditEntry::default() }
}
