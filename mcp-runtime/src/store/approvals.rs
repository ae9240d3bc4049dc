//! Who has said yes or no to a preview.

use serde::{Deserialize, Serialize};

use super::{
    audit::AuditEntry,
    db::{Result, bind},
    ledger::Ledger,
    previews::PendingAction,
};

/// Who can decide on an action, from the least trusted to the most. Each may stand in for those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decider {
    /// The calling client, which may have asked a person or may have answered by itself.
    Client,
    /// Someone who made an explicit choice in the calling client's form.
    Person,
    Operator,
}

#[derive(Clone, Copy)]
pub enum Decision {
    Approve(Decider),
    /// Rejects every open preview of the same call.
    Reject(Decider),
    /// Only closes the question.
    Neither,
}

impl Decider {
    pub(super) fn name(self) -> &'static str {
        ["client", "person", "operator"][self as usize]
    }
}

impl Decision {
    /// The `approval` of its audit entry.
    pub fn approval(self) -> &'static str {
        match self {
            Self::Approve(Decider::Client) | Self::Neither => "client_accepted",
            Self::Reject(Decider::Client) => "client_declined",
            Self::Approve(Decider::Person) | Self::Reject(Decider::Person) => "person_chose",
            Self::Approve(Decider::Operator) | Self::Reject(Decider::Operator) => "operator_chose",
        }
    }

    /// The `tool` of its audit entry.
    pub fn action(self) -> &'static str {
        match self {
            Self::Approve(Decider::Client) | Self::Neither => "pending.accept",
            Self::Reject(Decider::Client) => "pending.decline",
            Self::Approve(_) => "pending.approve",
            Self::Reject(_) => "pending.reject",
        }
    }
}

const CLOSE_QUESTION: &str =
    "UPDATE mcp_pending SET question = NULL WHERE id = $1 AND question = $2 AND state = 'open'";

impl Ledger {
    /// Makes the action wait for a yes from `needs`, and returns the key of the question to ask. `None` if the action
    /// is approved already, or no longer open.
    pub async fn ask(&self, action: &PendingAction, needs: Decider) -> Result<Option<String>> {
        let sql = "UPDATE mcp_pending SET approval = 'required', needs = $3, question = COALESCE(question, $2)
            WHERE id = $1 AND state = 'open' AND approval <> 'given' RETURNING question";
        let (mut transaction, key) = (self.transaction(&action.tenant).await?, self.clock.id("approval"));
        let key = transaction.first(sql, bind![&action.id, &key, needs.name()], |row| row.text("question")).await?;
        transaction.commit().await.map(|()| key)
    }

    /// Closes a question that was left without an answer. False if it was no longer open.
    pub async fn dismiss(&self, action: &PendingAction, question: &str) -> Result<bool> {
        Ok(self.write(&action.tenant, CLOSE_QUESTION, bind![&action.id, question]).await? == 1)
    }

    /// Records a decision, which answers `question` or else comes from an operator. It takes the lock that a
    /// confirmation would. The entry says who decided, and why. False if the question or the action was no longer open.
    pub async fn decide(
        &self,
        action: &PendingAction,
        question: Option<&str>,
        decision: Decision,
        entry: &AuditEntry,
    ) -> Result<bool> {
        let mut transaction = self.transaction(&action.tenant).await?;
        // An operator's decision closes the question too, so that no later answer can replace it.
        let close = "UPDATE mcp_pending SET question = NULL WHERE id = $1 AND state = 'open' AND expires > $2";
        let closed = match question {
            Some(question) => transaction.execute(CLOSE_QUESTION, bind![&action.id, question]).await?,
            None => transaction.execute(close, bind![&action.id, self.clock.millis()]).await?,
        };
        if closed == 0 {
            return Ok(false);
        }
        let approve =
            "UPDATE mcp_pending SET approval = 'given', decided_by = $2, approver = $3, reason = $4 WHERE id = $1";
        let reject = "UPDATE mcp_pending SET state = 'rejected', decided_by = $2, approver = $3, reason = $4
            WHERE fingerprint = $1 AND state = 'open'";
        let [who, why] = [&entry.person, &entry.reason].map(Option::as_deref);
        match decision {
            Decision::Approve(by) => transaction.execute(approve, bind![&action.id, by.name(), who, why]).await?,
            Decision::Reject(by) => {
                transaction.execute(reject, bind![&action.fingerprint, by.name(), who, why]).await?
            }
            Decision::Neither => 0,
        };
        self.commit_audited(transaction, &self.clock.operation_id(), entry).await.map(|()| true)
    }

    /// Where the command `console` is listening now.
    pub async fn advertised_console(&self) -> Result<Option<String>> {
        let sql = "SELECT url FROM mcp_consoles WHERE server = $1 AND expires > $2";
        self.first(sql, bind![&self.server, self.clock.millis()], |row| row.text("url")).await
    }

    pub async fn is_unattended(&self, connection: &str) -> Result<bool> {
        let sql = "SELECT connection FROM mcp_unattended WHERE connection = $1";
        Ok(self.first(sql, bind![connection], |_| Ok(())).await?.is_some())
    }

    pub async fn stop_asking(&self, connection: &str, entry: &AuditEntry) -> Result<()> {
        self.write_audited("INSERT INTO mcp_unattended VALUES ($1) ON CONFLICT DO NOTHING", bind![connection], entry)
            .await
    }

    pub async fn resume_asking(&self, connection: &str, entry: &AuditEntry) -> Result<()> {
        self.write_audited("DELETE FROM mcp_unattended WHERE connection = $1", bind![connection], entry).await
    }
}
