//! Each person's own account at an upstream with `auth: {personal: …}`: connecting it, keeping it and refreshing it.

pub mod flow;
pub mod once;
mod refresh;
mod secret;
mod vault;

use std::{collections::BTreeMap, sync::Arc};

use mcp_contract::{Manifest, Source};
pub use secret::Secret;
pub use vault::{KEY_VARIABLE, Vault};

use self::flow::Flow;
use crate::{
    JsonObject,
    api::{Caller, Error, Pending, PersonalAccounts, Result},
    base::{Clock, ServerError, digest, web},
    store::{
        AuditEntry, Ledger, StoreError,
        team::accounts::{self, Account, Holder},
    },
};

pub struct Accounts {
    pub vault: Arc<Vault>,
    ledger: Ledger,
    clock: Clock,
    has_permissions: bool,
    pub upstreams: BTreeMap<String, Personal>,
}

pub struct Personal {
    /// The host that the credential is sent to, for the person to see.
    pub host: String,
    address: String,
    /// `None` where people give a key.
    pub flow: Option<Arc<Flow>>,
}

impl Accounts {
    pub fn new(
        manifest: &Manifest,
        variables: &JsonObject,
        vault: Vault,
        ledger: Ledger,
        clock: Clock,
    ) -> Result<Self, ServerError> {
        let mut upstreams = BTreeMap::new();
        for (name, upstream) in manifest.upstreams.iter().filter(|(_, upstream)| upstream.is_personal()) {
            let unusable = |fault| ServerError(format!("cannot use the upstream `{name}`: {fault}"));
            let url = web::parse_url(&upstream.url, variables).map_err(unusable)?;
            let flow = match upstream.auth.as_ref().map(|auth| &auth.source) {
                Some(Source::PersonalOauth(client)) => Some(Flow::new(client, variables).map_err(unusable)?.into()),
                _ => None,
            };
            let (host, address) = (url.authority().to_owned(), digest::of(&[&url.origin().ascii_serialization()]));
            upstreams.insert(name.clone(), Personal { host, address, flow });
        }
        Ok(Self { vault: vault.into(), ledger, clock, has_permissions: !manifest.permissions.is_empty(), upstreams })
    }

    /// An account that no key opens counts as none, and stays until the person connects again.
    pub async fn find(&self, caller: &Caller, upstream: &str) -> Result<Option<(Account, Secret)>, StoreError> {
        let Some(personal) = self.upstreams.get(upstream) else { return Ok(None) };
        let caller = caller.holder(self.has_permissions);
        let mut all = accounts::of_person(&self.ledger, &caller.tenant, &caller.person).await?.into_iter();
        let found = all.find(|it| it.holder.upstream == upstream && it.holder.address == personal.address);
        Ok(found.and_then(|account| Secret::open(&self.vault, &account).map(|secret| (account, secret))))
    }

    /// False if the person was removed in the meantime.
    pub async fn connect(&self, caller: &Caller, upstream: &str, secret: &Secret) -> Result<bool, StoreError> {
        let Some(Personal { address, .. }) = self.upstreams.get(upstream) else { return Ok(false) };
        let Caller { tenant, person, .. } = caller.holder(self.has_permissions);
        let holder = Holder { tenant, person, upstream: upstream.to_owned(), address: address.clone() };
        let (sealed, entry) = (secret.seal(&self.vault, &holder), self.entry("account.connect", &holder));
        let account = Account { id: self.clock.id("acc"), holder, sealed, created: self.clock.now() };
        accounts::connect(&self.ledger, &account, &entry).await
    }

    pub async fn disconnect(&self, account: &Account) -> Result<(), StoreError> {
        accounts::disconnect(&self.ledger, &account.id, &self.entry("account.disconnect", &account.holder)).await
    }

    /// Moves every account to the first key. Returns how many are under a key that this server lacks.
    pub async fn reseal(&self) -> Result<usize, StoreError> {
        let mut unreadable = 0;
        for account in accounts::sealed_otherwise(&self.ledger, self.vault.label()).await? {
            match Secret::open(&self.vault, &account) {
                Some(secret) => {
                    accounts::reseal(&self.ledger, &account, &secret.seal(&self.vault, &account.holder)).await?
                }
                None => unreadable += 1,
            }
        }
        Ok(unreadable)
    }

    fn entry(&self, action: &str, holder: &Holder) -> AuditEntry {
        AuditEntry { channel: "console".to_owned(), ..secret::entry(action, holder, self.clock.now()) }
    }

    async fn current(&self, caller: &Caller, upstream: &str, refused: Option<&str>) -> Result<String> {
        loop {
            let found = self.find(caller, upstream).await?;
            let (account, secret) = found.ok_or_else(|| Error::account_needed(upstream))?;
            if refused != Some(&secret.token) && !secret.is_due(self.clock.now()) {
                return Ok(secret.token);
            }
            let flow = self.upstreams[upstream].flow.clone().filter(|_| secret.refresh.is_some());
            let flow = flow.ok_or_else(|| Error::account_needed(upstream))?;
            let (vault, ledger, clock) = (self.vault.clone(), self.ledger.clone(), self.clock.clone());
            if let Some(token) = (refresh::Refresh { flow, vault, ledger, clock, account, secret }).or_wait().await? {
                return Ok(token);
            }
        }
    }
}

impl PersonalAccounts for Accounts {
    fn credential<'a>(
        &'a self,
        caller: &'a Caller,
        upstream: &'a str,
        refused: Option<&'a str>,
    ) -> Pending<'a, String> {
        Box::pin(self.current(caller, upstream, refused))
    }
}
