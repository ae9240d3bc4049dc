//! Refreshes an account once among all processes. An authorization server that rotates its refresh tokens takes a second
//! use of one for theft, and ends the account.

use std::{sync::Arc, time::Duration};

use super::{
    flow::{self, Flow},
    secret::{self, Secret},
    vault::Vault,
};
use crate::{
    api::{Error, Result},
    base::{Clock, token_endpoint::NoToken},
    store::{
        AuditEntry, Ledger,
        team::accounts::{self, Account},
    },
};

/// How long a process keeps its right to refresh, should it die meanwhile. It outlasts the request and the tries to store.
const RIGHT_MS: i64 = 4 * flow::PATIENCE.as_millis() as i64;
const PAUSE: Duration = Duration::from_millis(100);

pub struct Refresh {
    pub flow: Arc<Flow>,
    pub vault: Arc<Vault>,
    pub ledger: Ledger,
    pub clock: Clock,
    pub account: Account,
    pub secret: Secret,
}

impl Refresh {
    /// The new token. `None`, after a pause, if another call is getting it.
    pub async fn or_wait(self) -> Result<Option<String>> {
        // On a task of its own, since a call that is cancelled must not drop the only copy of the next refresh token.
        tokio::spawn(async move {
            match accounts::begin_refresh(&self.ledger, &self.account, RIGHT_MS).await? {
                true => self.run().await.map(Some),
                false => {
                    tokio::time::sleep(PAUSE).await;
                    Ok(None)
                }
            }
        })
        .await?
    }

    async fn run(self) -> Result<String> {
        let Self { flow, vault, ledger, clock, account, secret: old } = self;
        let tokens = match flow.refresh(old.client.as_ref(), old.refresh.as_deref().unwrap_or_default()).await {
            Ok(tokens) => tokens,
            Err(NoToken::DeadGrant) => {
                let entry = secret::entry("account.disconnect", &account.holder, clock.now());
                let entry = AuditEntry { reason: Some(NoToken::DeadGrant.to_string()), ..entry };
                accounts::disconnect(&ledger, &account.id, &entry).await?;
                return Err(Error::account_needed(&account.holder.upstream));
            }
            Err(failure) => {
                accounts::end_refresh(&ledger, &account.id, None).await?;
                return Err(match failure {
                    // Not every server has the usual word for a dead grant, and connecting again is the way out of any.
                    NoToken::Refused(400 | 401) => Error::account_needed(&account.holder.upstream),
                    failure => Error::no_credential(&failure.to_string()),
                });
            }
        };
        let mut new = Secret::granted(tokens, old.client, clock.now());
        new.refresh = new.refresh.or(old.refresh);
        let (sealed, deadline) = (new.seal(&vault, &account.holder), tokio::time::Instant::now() + flow::PATIENCE);
        while let Err(error) = accounts::end_refresh(&ledger, &account.id, Some(&sealed)).await {
            if tokio::time::Instant::now() > deadline {
                return Err(error.into());
            }
            tokio::time::sleep(PAUSE).await;
        }
        Ok(new.token)
    }
}
