//! Making, limiting, pausing and revoking `mcp_` tokens.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::{Operator, words};
use crate::{
    api::Caller,
    base::{ServerError, digest},
    engine::TOKEN_PREFIX,
    store::{self, AuditEntry, Connection, Limits},
};

/// Whether a credential is one of the runtime's. The product's own API should refuse these.
pub fn is_mcp_token(credential: &str) -> bool {
    credential.split_whitespace().last().is_some_and(|token| token.starts_with(TOKEN_PREFIX))
}

/// What to make a token for.
#[derive(Debug)]
#[must_use]
pub struct NewToken {
    pub(crate) tenant: String,
    pub(crate) person: String,
    pub(crate) label: Option<String>,
    pub(crate) permissions: Option<Vec<String>>,
    pub(crate) limits: Limits,
    pub(crate) days: Option<u32>,
    /// The connection's id and the token, where a repeated request must arrive at the same ones.
    pub(crate) fixed: Option<(String, String)>,
}

impl NewToken {
    /// With all the permissions that `person` has in `tenant` today.
    pub fn new(tenant: impl Into<String>, person: impl Into<String>) -> Self {
        Self {
            tenant: tenant.into(),
            person: person.into(),
            label: None,
            permissions: None,
            limits: Limits::default(),
            days: None,
            fixed: None,
        }
    }

    /// With only these.
    pub fn permissions(self, permissions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { permissions: Some(permissions.into_iter().map(Into::into).collect()), ..self }
    }

    /// For only some toolsets or effect classes.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// For this many days, and not for good.
    pub fn days(self, days: u32) -> Self {
        Self { days: Some(days), ..self }
    }

    /// A note for whoever lists the tokens.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }
}

/// A new token. This is the only time that its secret is shown.
#[non_exhaustive]
pub struct IssuedToken {
    /// The secret. Only its hash is kept.
    pub token: String,
    /// What it may do.
    pub connection: Connection,
}

impl Operator<'_> {
    /// Refuses a permission that the person does not have.
    pub async fn create_token(self, new: NewToken) -> Result<IssuedToken, ServerError> {
        let NewToken { tenant, person, label, permissions, limits, days, fixed } = new;
        let declared = &self.engine.deps.registry.manifest.permissions;
        let authority = self.engine.deps.registry.authority.as_ref();
        let authority = authority
            .ok_or_else(|| ServerError("the spec has no `permissions`, so this server takes no tokens".to_owned()))?;
        require_known("permission", permissions.iter().flatten(), declared.keys())?;
        self.check_limits(&limits)?;
        let clock = &self.engine.deps.clock;
        let (id, token) = fixed.unwrap_or_else(|| (clock.id("con"), format!("{TOKEN_PREFIX}{}", clock.secret())));
        let grant = authority.grant(&Caller::new(&id, &tenant, &person)).await?;
        let has_roles = !self.engine.deps.registry.manifest.roles.is_empty();
        let why = if has_roles { "; `member list` shows who has a role" } else { ", says the app's `authorize`" };
        let held =
            grant.ok_or_else(|| ServerError(format!("`{person}` has no access to `{tenant}`{why}")))?.permissions;
        let permissions = match permissions {
            Some(asked) => BTreeSet::from_iter(asked),
            None => held.iter().filter(|held| declared.contains_key(*held)).cloned().collect(),
        };
        if let Some(beyond) = permissions.difference(&held).next() {
            return Err(ServerError(format!("`{person}` does not have `{beyond}`, so no token of theirs can")));
        }

        let created = clock.now();
        let end =
            |days: u32| created.checked_add(SignedDuration::from_hours(24 * i64::from(days))).unwrap_or(Timestamp::MAX);
        let (expires, last_used) = (days.map(end), None);
        let connection = Connection {
            id,
            tenant,
            person,
            label,
            permissions,
            limits,
            created,
            revoked: false,
            expires,
            last_used,
            pause: None,
            outside: false,
        };
        let entry = self.token_entry("token.create", &connection);
        let (ledger, hash) = (self.engine.deps.ledger()?, digest::of(&[&token]));
        self.announcing(&entry, store::tokens::add(ledger, &hash, &connection, &entry)).await?;
        Ok(IssuedToken { token, connection })
    }

    /// Every token, revoked ones too, oldest first.
    pub async fn connections(self, tenant: Option<&str>) -> Result<Vec<Connection>, ServerError> {
        Ok(self.callers(tenant).await?.into_iter().filter(|connection| !connection.outside).collect())
    }

    /// Every token, and every OAuth client and key of the app's that has called, oldest first.
    pub async fn callers(self, tenant: Option<&str>) -> Result<Vec<Connection>, ServerError> {
        Ok(store::tokens::all(self.engine.deps.ledger()?, tenant).await?)
    }

    /// Refuses every call of one connection from the next on, whatever its credential. Its limits and its actions stay.
    pub async fn pause(self, connection: &str) -> Result<(), ServerError> {
        let connection = self.connection(connection).await?;
        let entry = self.token_entry("token.pause", &connection);
        self.announcing(&entry, store::switches::pause(self.engine.deps.ledger()?, &connection.id, &entry)).await
    }

    /// Undoes [`pause`](Self::pause).
    pub async fn resume(self, connection: &str) -> Result<(), ServerError> {
        let connection = self.connection(connection).await?;
        let entry = self.token_entry("token.resume", &connection);
        self.announcing(&entry, store::switches::resume(self.engine.deps.ledger()?, &connection.id, &entry)).await
    }

    /// Replaces a connection's limits.
    pub async fn limit(self, connection: &str, limits: Limits) -> Result<(), ServerError> {
        self.check_limits(&limits)?;
        let connection = self.own_connection(connection).await?;
        let summary = Some(words::change(&connection.limits, &limits));
        let entry = AuditEntry { summary, ..self.token_entry("token.limit", &connection) };
        self.announcing(&entry, store::tokens::set_limits(self.engine.deps.ledger()?, &connection.id, &limits, &entry))
            .await
    }

    /// Kills a token for good. Takes the connection's id, or the token itself.
    pub async fn revoke(self, connection: &str) -> Result<(), ServerError> {
        let connection = self.own_connection(connection).await?;
        let entry = self.token_entry("token.revoke", &connection);
        self.announcing(&entry, store::tokens::revoke(self.engine.deps.ledger()?, &connection.id, &entry)).await
    }

    async fn own_connection(self, id: &str) -> Result<Connection, ServerError> {
        let outside =
            || ServerError("this server did not issue that connection's credential, and can only pause it".to_owned());
        Some(self.connection(id).await?).filter(|connection| !connection.outside).ok_or_else(outside)
    }

    async fn connection(self, id: &str) -> Result<Connection, ServerError> {
        let found = match is_mcp_token(id) {
            true => {
                store::tokens::by_hash(self.engine.deps.ledger()?, &digest::of(&[id])).await?.map(|(found, _)| found)
            }
            false => store::tokens::by_id(self.engine.deps.ledger()?, id).await?,
        };
        found.ok_or_else(|| ServerError("there is no such connection; `token list` shows their ids".to_owned()))
    }

    pub(crate) fn token_entry(self, action: &str, connection: &Connection) -> AuditEntry {
        let [connection, tenant, person] =
            [&connection.id, &connection.tenant, &connection.person].map(|text| Some(text.clone()));
        AuditEntry { connection, tenant, person, ..self.entry(action) }
    }

    fn check_limits(self, limits: &Limits) -> Result<(), ServerError> {
        if limits.search && self.engine.deps.registry.search_tools().is_empty() {
            return Err(ServerError(
                "search needs the names of its built-in tools, and a tool of this server has one".to_owned(),
            ));
        }
        require_known("toolset", limits.toolsets.iter().flatten(), self.engine.deps.registry.manifest.toolsets.iter())
    }
}

pub(super) fn require_known<'a>(
    kind: &str,
    mut given: impl Iterator<Item = &'a String>,
    known: impl Iterator<Item = &'a String>,
) -> Result<(), ServerError> {
    let known: Vec<_> = known.map(String::as_str).collect();
    match given.find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(ServerError(format!("the spec has no {kind} `{name}`; it has {}", known.join(", ")))),
        None => Ok(()),
    }
}
