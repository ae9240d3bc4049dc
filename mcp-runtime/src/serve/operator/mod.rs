//! What the people who run a server can do.

mod tokens;

pub use tokens::{IssuedToken, NewToken, is_mcp_token};

use crate::{
    base::ServerError,
    engine::Engine,
    store::{AuditEntry, Decision, PendingAction, StoreError},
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

    /// The previews that can still be confirmed, oldest first.
    pub async fn pending(self, tenant: Option<&str>) -> Result<Vec<PendingAction>, ServerError> {
        Ok(self.0.ledger()?.open_previews(tenant, None).await?)
    }

    /// A person's yes to this one preview. Its connection must still confirm it.
    pub async fn approve(self, action: &str) -> Result<(), ServerError> {
        self.decide(action, Decision::Approve).await
    }

    /// A person's no. From now on the same call needs a yes, however often it is previewed.
    pub async fn reject(self, action: &str) -> Result<(), ServerError> {
        self.decide(action, Decision::Reject).await
    }

    /// The latest entries of the audit log, newest first.
    pub async fn audit(self, tenant: Option<&str>, limit: u32) -> Result<Vec<AuditEntry>, ServerError> {
        let entries = self.0.ledger()?.audit_log(tenant, i64::MAX, limit.into()).await?;
        Ok(entries.into_iter().map(|(_, entry)| entry).collect())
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
        let entry =
            AuditEntry { connection, tenant, handles: vec![action.id.clone()], ..self.entry(decision.action()) };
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
