//! What the people who run a server can do.

#[cfg(feature = "console")]
mod console_keys;
pub(crate) mod decisions;
mod members;
pub(crate) mod shown;
mod tokens;
pub(crate) mod words;

#[cfg(feature = "console")]
pub use console_keys::{IssuedConsoleKey, NewConsoleKey};
pub use members::NewMember;
pub use tokens::{IssuedToken, NewToken, is_mcp_token};

use crate::{
    base::ServerError,
    engine::Engine,
    store::{self, AuditEntry, AuditFilter, Position, StoreError},
};

/// From [`Server::operator`](crate::Server::operator). It checks nobody's rights: that is for the
/// screen or shell that calls it. Every change is audited.
#[derive(Clone, Copy)]
pub struct Operator<'a> {
    pub(crate) engine: &'a Engine,
    channel: &'static str,
    name: Option<&'a str>,
    reason: Option<&'a str>,
}

impl<'a> Operator<'a> {
    pub(crate) fn new(engine: &'a Engine, channel: &'static str) -> Self {
        Self { engine, channel, name: None, reason: None }
    }

    /// Acts under this name, which the audit log records. It is the name by which the app's `authorize` knows the person.
    #[must_use]
    pub fn named(self, name: &'a str) -> Self {
        Self { name: Some(name.trim()).filter(|name| !name.is_empty()), ..self }
    }

    /// Gives a reason for what it does next. The audit log records it, and the caller of a rejected action is told it.
    #[must_use]
    pub fn because(self, reason: &'a str) -> Self {
        Self { reason: Some(reason.trim()).filter(|reason| !reason.is_empty()), ..self }
    }

    /// Refuses every call, of one tenant or of all, in every process, from the next call on.
    pub async fn switch_off(self, tenant: Option<&str>, reason: Option<&str>) -> Result<(), ServerError> {
        let entry = self.switch_entry("switch.off", tenant, reason)?;
        self.announcing(&entry, store::switches::turn_off(self.engine.deps.ledger()?, tenant, &entry)).await
    }

    /// Undoes the [`switch_off`](Self::switch_off) of the same `tenant`.
    pub async fn switch_on(self, tenant: Option<&str>, reason: Option<&str>) -> Result<(), ServerError> {
        let entry = self.switch_entry("switch.on", tenant, reason)?;
        self.announcing(&entry, store::switches::turn_on(self.engine.deps.ledger()?, tenant, &entry)).await
    }

    /// The tenants that are switched off. `None` stands for the whole server.
    pub async fn switched_off(self) -> Result<Vec<Option<String>>, ServerError> {
        Ok(store::switches::all_off(self.engine.deps.ledger()?).await?)
    }

    /// The latest entries of the audit log, newest first, without the counts of refusals. Hidden characters in them
    /// are spelt out.
    pub async fn audit(self, tenant: Option<&str>, limit: u32) -> Result<Vec<AuditEntry>, ServerError> {
        let filter = AuditFilter { tenant: tenant.map(str::to_owned), ..AuditFilter::default() };
        Ok(self.audit_page(&filter, None, limit.into()).await?.into_iter().map(|(_, entry)| entry).collect())
    }

    pub(crate) async fn audit_page(
        self,
        filter: &AuditFilter,
        after: Option<Position>,
        limit: i64,
    ) -> Result<Vec<(Position, AuditEntry)>, ServerError> {
        let page = store::audit_search::page(self.engine.deps.ledger()?, filter, after, limit).await?;
        Ok(page.into_iter().map(|(position, entry)| (position, shown::entry(entry))).collect())
    }

    /// Stops asking a connection's client to approve actions, since nobody attends it. An action that needs a person
    /// then waits for an approver, unless it is routine.
    ///
    /// `connection` is its id in the audit log, whatever kind of credential it has.
    pub async fn stop_asking(self, connection: &str) -> Result<(), ServerError> {
        let entry = self.asking_entry("asking.off", connection).await?;
        Ok(store::approvals::stop_asking(self.engine.deps.ledger()?, connection, &entry).await?)
    }

    /// Undoes [`stop_asking`](Self::stop_asking).
    pub async fn resume_asking(self, connection: &str) -> Result<(), ServerError> {
        let entry = self.asking_entry("asking.on", connection).await?;
        Ok(store::approvals::resume_asking(self.engine.deps.ledger()?, connection, &entry).await?)
    }

    async fn asking_entry(self, action: &str, connection: &str) -> Result<AuditEntry, ServerError> {
        let unknown = || ServerError("there is no such connection; `token list` and `audit` show their ids".to_owned());
        let tenant = store::audit::tenant_of(self.engine.deps.ledger()?, connection).await?.ok_or_else(unknown)?;
        Ok(AuditEntry { connection: Some(connection.to_owned()), tenant: Some(tenant), ..self.entry(action) })
    }

    /// Removes what has expired. A server that is serving does so every minute.
    pub async fn purge(self) -> Result<(), ServerError> {
        Ok(self.engine.purge().await?)
    }

    fn entry(self, action: &str) -> AuditEntry {
        let (channel, tool, outcome) = (self.channel.to_owned(), action.to_owned(), "ok".to_owned());
        let [actor, reason] = [self.name, self.reason].map(|text| Some(text?.replace('\0', "")));
        AuditEntry { at: self.engine.deps.clock.now(), channel, tool, outcome, actor, reason, ..AuditEntry::default() }
    }

    fn switch_entry(self, action: &str, tenant: Option<&str>, reason: Option<&str>) -> Result<AuditEntry, ServerError> {
        if tenant == Some("") {
            return Err(ServerError("the tenant is empty; leave it out to switch the whole server".to_owned()));
        }
        let entry = Operator { reason: reason.or(self.reason), ..self }.entry(action);
        Ok(AuditEntry { tenant: tenant.map(str::to_owned), person: entry.actor.clone(), ..entry })
    }

    /// Makes a change, and then tells the watchers of the tenant that it concerns.
    async fn announcing<T>(
        self,
        entry: &AuditEntry,
        change: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, ServerError> {
        Ok(change.await.inspect(|_| self.engine.deps.changes.announce(entry.tenant.as_deref()))?)
    }
}
