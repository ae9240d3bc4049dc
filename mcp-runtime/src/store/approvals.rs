//! Who has said yes or no to a preview.

use super::{
    actions::{Decider, PendingAction},
    audit::{self, AuditEntry},
    db::{Result, bind},
    ledger::Ledger,
};

#[derive(Clone, Copy)]
pub enum Decision {
    Approve(Decider),
    /// Rejects every open preview of the same call.
    Reject(Decider),
    /// The client's no to a question for a person. It is not asked again, and the person can still say yes elsewhere.
    Decline,
    /// Only closes the question.
    Neither,
}

impl Decision {
    /// The `approval` of its audit entry.
    pub fn approval(self) -> &'static str {
        match self {
            Self::Approve(Decider::Client) | Self::Neither => "client_accepted",
            Self::Reject(Decider::Client) | Self::Decline => "client_declined",
            Self::Approve(Decider::Person) | Self::Reject(Decider::Person) => "person_chose",
            Self::Approve(Decider::Operator) | Self::Reject(Decider::Operator) => "operator_chose",
        }
    }

    /// `entry`, as the record of this decision on `action`.
    pub fn record(self, action: &PendingAction, entry: AuditEntry) -> AuditEntry {
        let tool = match self {
            Self::Approve(Decider::Client) | Self::Neither => "pending.accept",
            Self::Reject(Decider::Client) | Self::Decline => "pending.decline",
            Self::Approve(_) => "pending.approve",
            Self::Reject(_) => "pending.reject",
        };
        let PendingAction { id, connection, tenant, summary, .. } = action;
        let [connection, tenant, action_tool, summary] =
            [connection, tenant, &action.tool, summary].map(|it| Some(it.clone()));
        let handles = [id].into_iter().chain(action.records.iter().map(|(_, handle)| handle)).cloned().collect();
        let (tool, approval) = (tool.to_owned(), Some(self.approval().to_owned()));
        AuditEntry { tool, connection, tenant, handles, approval, action_tool, summary, ..entry }
    }
}

const CLOSE_QUESTION: &str =
    "UPDATE mcp_pending SET question = NULL WHERE id = $1 AND question = $2 AND state = 'open'";

/// Makes an action that was routine wait for a yes from `needs`. False if it has moved on in the meantime.
pub async fn end_routine(ledger: &Ledger, action: &PendingAction, needs: Decider, why: &str) -> Result<bool> {
    let sql =
        "UPDATE mcp_pending SET routine = NULL, not_routine = $2, approval = 'required', needs = $3, webhook_due = $4
        WHERE id = $1 AND state = 'open' AND approval = 'optional'";
    Ok(ledger.write(&action.tenant, sql, bind![&action.id, why, needs.name(), ledger.clock.millis()]).await? == 1)
}

/// Makes the action wait for a yes from `needs`, and returns the key of the question to ask. `None` if the action
/// is approved already, or no longer open.
pub async fn ask(ledger: &Ledger, action: &PendingAction, needs: Decider) -> Result<Option<String>> {
    let sql = "UPDATE mcp_pending SET approval = 'required', needs = $3, question = COALESCE(question, $2)
        WHERE id = $1 AND state = 'open' AND approval <> 'given' RETURNING question";
    let (mut transaction, key) = (ledger.transaction(&action.tenant).await?, ledger.clock.id("approval"));
    let key = transaction.first(sql, bind![&action.id, &key, needs.name()], |row| row.text("question")).await?;
    transaction.commit().await.map(|()| key)
}

/// Closes a question that was left without an answer. False if it was no longer open.
pub async fn dismiss(ledger: &Ledger, action: &PendingAction, question: &str) -> Result<bool> {
    Ok(ledger.write(&action.tenant, CLOSE_QUESTION, bind![&action.id, question]).await? == 1)
}

/// Records a decision, which answers `question` or else comes from an operator. It takes the lock that a
/// confirmation would. The entry says who decided, and why. False if the question or the action was no longer open.
pub async fn decide(
    ledger: &Ledger,
    action: &PendingAction,
    question: Option<&str>,
    decision: Decision,
    entry: &AuditEntry,
) -> Result<bool> {
    let mut transaction = ledger.transaction(&action.tenant).await?;
    // An operator's decision closes the question too, so that no later answer can replace it.
    let close = "UPDATE mcp_pending SET question = NULL WHERE id = $1 AND state = 'open' AND expires > $2";
    let closed = match question {
        Some(question) => transaction.execute(CLOSE_QUESTION, bind![&action.id, question]).await?,
        None => transaction.execute(close, bind![&action.id, ledger.clock.millis()]).await?,
    };
    if closed == 0 {
        return Ok(false);
    }
    let approve =
        "UPDATE mcp_pending SET approval = 'given', decided_by = $2, approver = $3, reason = $4 WHERE id = $1";
    let reject =
        "UPDATE mcp_pending SET state = 'rejected', arguments = '{}', decided_by = $2, approver = $3, reason = $4
        WHERE fingerprint = $1 AND state = 'open'";
    let decline =
        "UPDATE mcp_pending SET approval = 'required', decided_by = 'client', needs = COALESCE(needs, 'person')
        WHERE fingerprint = $1 AND state = 'open' AND approval <> 'given'";
    let (who, why) = (&entry.person, &entry.reason);
    match decision {
        Decision::Approve(by) => transaction.execute(approve, bind![&action.id, by.name(), who, why]).await?,
        Decision::Reject(by) => transaction.execute(reject, bind![&action.fingerprint, by.name(), who, why]).await?,
        Decision::Decline => transaction.execute(decline, bind![&action.fingerprint]).await?,
        Decision::Neither => 0,
    };
    audit::commit(ledger, transaction, &ledger.clock.operation_id(), entry).await.map(|()| true)
}

/// Where the command `console` is listening now.
pub async fn advertised_console(ledger: &Ledger) -> Result<Option<String>> {
    let sql = "SELECT url FROM mcp_consoles WHERE server = $1 AND expires > $2";
    ledger.first(sql, bind![&ledger.server, ledger.clock.millis()], |row| row.text("url")).await
}

pub async fn is_unattended(ledger: &Ledger, connection: &str) -> Result<bool> {
    let sql = "SELECT connection FROM mcp_unattended WHERE connection = $1";
    Ok(ledger.first(sql, bind![connection], |_| Ok(())).await?.is_some())
}

pub async fn stop_asking(ledger: &Ledger, connection: &str, entry: &AuditEntry) -> Result<()> {
    let sql = "INSERT INTO mcp_unattended VALUES ($1) ON CONFLICT DO NOTHING";
    audit::write(ledger, sql, bind![connection], entry).await
}

pub async fn resume_asking(ledger: &Ledger, connection: &str, entry: &AuditEntry) -> Result<()> {
    audit::write(ledger, "DELETE FROM mcp_unattended WHERE connection = $1", bind![connection], entry).await
}
