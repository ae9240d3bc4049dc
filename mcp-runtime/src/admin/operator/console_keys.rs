//! Making and revoking the keys with which people sign in to the console.

use jiff::SignedDuration;

use super::Operator;
use crate::{
    api::Caller,
    base::{ServerError, digest},
    engine::TOKEN_PREFIX,
    store::{self, AuditEntry, ConsoleKey},
};

/// What to make a console key for.
#[derive(Debug)]
#[must_use]
pub struct NewConsoleKey {
    pub(crate) tenant: String,
    pub(crate) person: String,
    pub(crate) admin: bool,
    pub(crate) days: u16,
}

impl NewConsoleKey {
    pub(crate) const USUAL_DAYS: u16 = 90;

    /// For 90 days. A server without `permissions` has one tenant, `local`.
    pub fn new(tenant: impl Into<String>, person: impl Into<String>) -> Self {
        Self { tenant: tenant.into(), person: person.into(), admin: false, days: Self::USUAL_DAYS }
    }

    /// With the right to run the tenant's kill switch and tokens.
    pub fn admin(self) -> Self {
        Self { admin: true, ..self }
    }

    /// For this many days.
    pub fn days(self, days: u16) -> Self {
        Self { days, ..self }
    }
}

/// A new console key. This is the only time that its secret is shown.
#[non_exhaustive]
pub struct IssuedConsoleKey {
    /// What the person types to sign in. Only its hash is kept.
    pub secret: String,
    /// Whose it is.
    pub key: ConsoleKey,
}

impl Operator<'_> {
    /// Refuses a person who has no access to the tenant.
    pub async fn create_console_key(self, new: NewConsoleKey) -> Result<IssuedConsoleKey, ServerError> {
        let (NewConsoleKey { tenant, person, admin, days }, clock) = (new, &self.engine.deps.clock);
        let id = clock.id("key");
        let access = self.engine.access_of(Caller::new(&id, &tenant, &person), None).await;
        if access.map_err(|refusal| ServerError(refusal.message))?.is_none() {
            return Err(ServerError(format!("`{person}` has no access to `{tenant}`")));
        }
        // With this prefix it never reaches the app's `authenticate`, and `is_mcp_token` keeps it out of the app's API.
        let (secret, created) = (format!("{TOKEN_PREFIX}console_{}", clock.secret()), clock.now());
        let expires = created.saturating_add(SignedDuration::from_hours(24 * i64::from(days))).unwrap_or(created);
        let key = ConsoleKey { id, tenant, person, admin, created, expires, revoked: false };
        let entry = self.key_entry("console_key.create", &key);
        store::console::add_key(self.engine.deps.ledger()?, &digest::of(&[&secret]), &key, &entry).await?;
        Ok(IssuedConsoleKey { secret, key })
    }

    /// Every console key, revoked and expired ones too, oldest first.
    pub async fn console_keys(self, tenant: Option<&str>) -> Result<Vec<ConsoleKey>, ServerError> {
        Ok(store::console::keys(self.engine.deps.ledger()?, tenant).await?)
    }

    /// Kills the key with this id for good, and signs out whoever signed in with it.
    pub async fn revoke_console_key(self, id: &str) -> Result<(), ServerError> {
        let unknown = || ServerError("there is no such key; `console key list` shows their ids".to_owned());
        let key = self.console_keys(None).await?.into_iter().find(|key| key.id == id).ok_or_else(unknown)?;
        Ok(store::console::revoke_key(self.engine.deps.ledger()?, id, &self.key_entry("console_key.revoke", &key))
            .await?)
    }

    fn key_entry(self, action: &str, key: &ConsoleKey) -> AuditEntry {
        let [tenant, person] = [&key.tenant, &key.person].map(|text| Some(text.clone()));
        AuditEntry { tenant, person, handles: vec![key.id.clone()], ..self.entry(action) }
    }
}
