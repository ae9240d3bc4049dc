//! What the people who run a server can do.

mod shown;
mod tokens;

pub use tokens::{IssuedToken, NewToken, is_mcp_token};

use crate::{
    base::ServerError,
    engine::Engine,
    store::{AuditEntry, Decider, Decision, PendingAction, StoreError},
};

/// From [`Server::operator`](crate::Server::operator). It checks nobody's rights: that is for the
/// screen or shell that calls it. Every change is audited.
#[derive(Clone, Copy)]
pub struct Operator<'a>(pub(crate) &'a Engine);

impl Operator<'_> {
    /// Refuses every call, of one tenant or of all, in every process, from the next call on.
    pub async fn switch_off(self, tenant: Option<&str>, reason: Option<&str>) -> Result<(), ServerError> {
        let entry = self.switch_entry("switch.off", tenant, reason)?;
        self.announcing(&entry, self.0.ledger()?.switch_off(tenant, &entry)).await
    }

    /// Undoes the [`switch_off`](Self::switch_off) of the same `tenant`.
    pub async fn switch_on(self, tenant: Option<&str>, reason: Option<&str>) -> Result<(), ServerError> {
        let entry = self.switch_entry("switch.on", tenant, reason)?;
        self.announcing(&entry, self.0.ledger()?.switch_on(tenant, &entry)).await
    }

    /// The tenants that are switched off. `None` stands for the whole server.
    pub async fn switched_off(self) -> Result<Vec<Option<String>>, ServerError> {
        Ok(self.0.ledger()?.switched_off().await?)
    }

    /// The previews that can still be confirmed, oldest first. Hidden characters in them are spelt out.
    pub async fn pending(self, tenant: Option<&str>) -> Result<Vec<PendingAction>, ServerError> {
        Ok(self.0.ledger()?.open_previews(tenant, None).await?.into_iter().map(shown::action).collect())
    }

    /// An operator's yes to this one preview, which is enough for any `approval`. Its connection must still confirm it.
    pub async fn approve(self, action: &str) -> Result<(), ServerError> {
        self.decide(action, Decision::Approve(Decider::Operator)).await
    }

    /// An operator's no. From now on the same call needs a person's yes, however often it is previewed.
    pub async fn reject(self, action: &str) -> Result<(), ServerError> {
        self.decide(action, Decision::Reject(Decider::Operator)).await
    }

    /// The latest entries of the audit log, newest first. Hidden characters in them are spelt out.
    pub async fn audit(self, tenant: Option<&str>, limit: u32) -> Result<Vec<AuditEntry>, ServerError> {
        Ok(self.audit_page(tenant, i64::MAX, limit.into()).await?.into_iter().map(|(_, entry)| entry).collect())
    }

    /// The entries before the one numbered `before`, each with its number.
    pub(super) async fn audit_page(
        self,
        tenant: Option<&str>,
        before: i64,
        limit: i64,
    ) -> Result<Vec<(i64, AuditEntry)>, ServerError> {
        let page = self.0.ledger()?.audit_log(tenant, before, limit).await?;
        Ok(page.into_iter().map(|(number, entry)| (number, shown::entry(entry))).collect())
    }

    /// Stops asking a connection's client to approve actions, since nobody attends it. A tool with `approval: human` then
    /// waits for an operator, and other two-step tools run on their confirm token.
    ///
    /// `connection` is its id in the audit log, whatever kind of credential it has.
    pub async fn stop_asking(self, connection: &str) -> Result<(), ServerError> {
        let entry = self.asking_entry("asking.off", connection).await?;
        Ok(self.0.ledger()?.stop_asking(connection, &entry).await?)
    }

    /// Undoes [`stop_asking`](Self::stop_asking).
    pub async fn resume_asking(self, connection: &str) -> Result<(), ServerError> {
        let entry = self.asking_entry("asking.on", connection).await?;
        Ok(self.0.ledger()?.resume_asking(connection, &entry).await?)
    }

    async fn asking_entry(self, action: &str, connection: &str) -> Result<AuditEntry, ServerError> {
        let unknown = || ServerError("there is no such connection; `token list` and `audit` show their ids".to_owned());
        let tenant = self.0.ledger()?.tenant_of(connection).await?.ok_or_else(unknown)?;
        Ok(AuditEntry { connection: Some(connection.to_owned()), tenant: Some(tenant), ..self.entry(action) })
    }

    /// Removes what has expired. A server that is serving does so every minute.
    pub async fn purge(self) -> Result<(), ServerError> {
        Ok(self.0.purge().await?)
    }

    async fn decide(self, id: &str, decision: Decision) -> Result<(), ServerError> {
        let gone =
            || ServerError("no such action is pending; `pending list` shows the ids of those that are".to_owned());
        let ledger = self.0.ledger()?;
        let action = ledger.open_previews(None, Some(id)).await?.pop().ok_or_else(gone)?;
        let [connection, tenant] = [&action.connection, &action.tenant].map(|text| Some(text.clone()));
        let (handles, approval) = (vec![action.id.clone()], Some(decision.approval().to_owned()));
        let entry = AuditEntry { connection, tenant, handles, approval, ..self.entry(decision.action()) };
        self.announcing(&entry, ledger.decide(&action, None, decision, &entry)).await?.then_some(()).ok_or_else(gone)
    }

    fn entry(self, action: &str) -> AuditEntry {
        let (channel, tool, outcome) = ("operator".to_owned(), action.to_owned(), "ok".to_owned());
        AuditEntry { at: self.0.clock().now(), channel, tool, outcome, ..AuditEntry::default() }
    }

    fn switch_entry(self, action: &str, tenant: Option<&str>, reason: Option<&str>) -> Result<AuditEntry, ServerError> {
        if tenant == Some("") {
            return Err(ServerError("the tenant is empty; leave it out to switch the whole server".to_owned()));
        }
        Ok(AuditEntry { tenant: tenant.map(str::to_owned), reason: reason.map(str::to_owned), ..self.entry(action) })
    }

    /// Makes a change, and then tells the watchers of the tenant that it concerns.
    async fn announcing<T>(
        self,
        entry: &AuditEntry,
        change: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, ServerError> {
        Ok(change.await.inspect(|_| self.0.changes().announce(entry.tenant.as_deref()))?)
    }
}
