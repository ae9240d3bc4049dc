//! What the people who run a server can do, as a library and as a clap subcommand.

mod cli;
#[cfg(feature = "http")]
mod http_flags;
pub(crate) mod program;
mod serve;
mod tokens;

pub use cli::Command;
#[doc(hidden)]
pub use serve::Serve;
pub use tokens::{IssuedToken, NewToken, is_mcp_token};

pub use crate::ledger::{
    audit::AuditEntry,
    connections::{Connection, Limits},
    pending::PendingAction,
};
use crate::{
    Result, ServerError,
    ledger::{HOUSEKEEPING, Session, audit, pending, switches},
    server::Core,
};

/// From [`Server::operator`](crate::Server::operator). It checks nobody's rights: that is for the
/// screen or shell that calls it. Every change is audited.
#[derive(Clone, Copy)]
pub struct Operator<'a>(pub(crate) &'a Core);

impl Operator<'_> {
    /// Refuses every call, of one tenant or of all, in every process, from the next call on.
    pub async fn switch_off(self, tenant: Option<&str>, reason: Option<&str>) -> Result<(), ServerError> {
        let entry = switch_entry(tenant, reason)?;
        let mut transaction = self.transaction().await?;
        switches::turn_off(&mut transaction, self.server(), tenant).await?;
        self.commit(transaction, "switch.off", entry).await
    }

    /// Undoes the [`switch_off`](Self::switch_off) of the same `tenant`.
    pub async fn switch_on(self, tenant: Option<&str>, reason: Option<&str>) -> Result<(), ServerError> {
        let entry = switch_entry(tenant, reason)?;
        let mut transaction = self.transaction().await?;
        switches::turn_on(&mut transaction, self.server(), tenant).await?;
        self.commit(transaction, "switch.on", entry).await
    }

    /// The tenants that are switched off. `None` stands for the whole server.
    pub async fn switched_off(self) -> Result<Vec<Option<String>>, ServerError> {
        Ok(switches::list(&mut self.session().await?, self.server()).await?)
    }

    /// The previews that can still be confirmed, oldest first.
    pub async fn pending(self, tenant: Option<&str>) -> Result<Vec<PendingAction>, ServerError> {
        Ok(pending::open(&mut self.session().await?, self.server(), tenant, None, self.0.now().as_millisecond())
            .await?)
    }

    /// A person's yes to this one preview. Its connection must still confirm it.
    pub async fn approve(self, action: &str) -> Result<(), ServerError> {
        let (mut transaction, action) = self.lock_action(action).await?;
        pending::approve(&mut transaction, &action.id).await?;
        self.commit(transaction, "pending.approve", action_entry(action)).await
    }

    /// A person's no. From now on the same call needs a yes, however often it is previewed.
    pub async fn reject(self, action: &str) -> Result<(), ServerError> {
        let (mut transaction, action) = self.lock_action(action).await?;
        pending::reject(&mut transaction, &action.fingerprint).await?;
        self.commit(transaction, "pending.reject", action_entry(action)).await
    }

    /// The latest entries of the audit log, newest first.
    pub async fn audit(self, tenant: Option<&str>, limit: u32) -> Result<Vec<AuditEntry>, ServerError> {
        Ok(audit::list(&mut self.session().await?, self.server(), tenant, limit.into()).await?)
    }

    /// Removes what has expired. A server that is serving does so every minute.
    pub async fn purge(self) -> Result<(), ServerError> {
        Ok(self.0.purge().await?)
    }

    /// Takes the lock that a confirmation of it would.
    async fn lock_action(self, id: &str) -> Result<(Session, PendingAction), ServerError> {
        let tenant = self.open_action(&mut self.session().await?, id).await?.tenant;
        let mut transaction = self.0.ledger()?.transaction(&tenant).await?;
        self.open_action(&mut transaction, id).await.map(|action| (transaction, action))
    }

    async fn open_action(self, session: &mut Session, id: &str) -> Result<PendingAction, ServerError> {
        let mut open = pending::open(session, self.server(), None, Some(id), self.0.now().as_millisecond()).await?;
        open.pop().ok_or_else(|| {
            ServerError("no such action is pending; `pending list` shows the ids of those that are".to_owned())
        })
    }

    fn server(&self) -> &str {
        &self.0.manifest.name
    }

    async fn session(self) -> Result<Session> {
        self.0.ledger()?.session().await
    }

    async fn transaction(self) -> Result<Session> {
        self.0.ledger()?.transaction(HOUSEKEEPING).await
    }

    async fn commit(self, mut transaction: Session, action: &str, entry: AuditEntry) -> Result<(), ServerError> {
        let (channel, tool, outcome) = ("operator".to_owned(), action.to_owned(), "ok".to_owned());
        let entry = AuditEntry { at: self.0.now(), channel, tool, outcome, ..entry };
        audit::write(&mut transaction, self.server(), &self.0.operation_id(), &entry).await?;
        transaction.commit().await?;
        self.0.announce_change(entry.tenant.as_deref());
        Ok(())
    }
}

fn switch_entry(tenant: Option<&str>, reason: Option<&str>) -> Result<AuditEntry, ServerError> {
    if tenant == Some("") {
        return Err(ServerError("the tenant is empty; leave it out to switch the whole server".to_owned()));
    }
    Ok(AuditEntry { tenant: tenant.map(str::to_owned), reason: reason.map(str::to_owned), ..AuditEntry::default() })
}

fn action_entry(action: PendingAction) -> AuditEntry {
    let PendingAction { id, connection, tenant, .. } = action;
    AuditEntry { connection: Some(connection), tenant: Some(tenant), handles: vec![id], ..AuditEntry::default() }
}
