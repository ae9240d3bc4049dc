//! Previews that wait for their confirmation.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    audit::AuditEntry,
    claims::{self, Claim, Operation},
    db::{DbConnection, Result, Row, bind},
    ledger::Ledger,
};
use crate::{JsonObject, base::DAY};

const CLOSE_QUESTION: &str =
    "UPDATE mcp_pending SET question = NULL WHERE id = $1 AND question = $2 AND state = 'open'";

/// A previewed call of a two-step tool.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PendingAction {
    /// Names it to a person. It is not the confirm token.
    pub id: String,
    /// The connection that previewed it.
    pub connection: String,
    /// That connection's tenant.
    pub tenant: String,
    /// That connection's creator.
    pub person: String,
    /// The tool that would run.
    pub tool: String,
    /// What a person approves.
    pub summary: String,
    /// What would go out, as the caller was shown it.
    pub content: Value,
    /// When its token dies.
    pub expires: Timestamp,
    pub(crate) approval: ApprovalState,
    #[serde(skip)]
    pub(crate) arguments: Value,
    /// The answers to the forms of its first step.
    #[serde(skip)]
    pub(crate) answers: JsonObject,
    /// The key under which the person is being asked for their approval.
    #[serde(skip)]
    pub(crate) question: Option<String>,
    #[serde(skip)]
    pub(crate) fingerprint: String,
    #[serde(skip)]
    pub(crate) plan_hash: String,
    #[serde(skip)]
    pub(crate) state: PreviewState,
}

impl PendingAction {
    /// Whether it cannot run until a person approves it.
    pub fn awaits_approval(&self) -> bool {
        self.approval == ApprovalState::Required
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    Optional,
    Required,
    Given,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PreviewState {
    Open,
    /// Used up by this operation, through its own token or through another preview of the same call.
    Taken(String),
    Void,
    Rejected,
}

fn read(row: &(dyn Row + 'static)) -> Result<PendingAction> {
    Ok(PendingAction {
        id: row.text("id")?,
        connection: row.text("connection")?,
        tenant: row.text("tenant")?,
        person: row.text("person")?,
        tool: row.text("tool")?,
        summary: row.optional_text("summary")?.unwrap_or_default(),
        content: row.json("content")?,
        expires: row.time("expires")?,
        approval: row.name("approval")?,
        arguments: row.json("arguments")?,
        answers: row.json::<Option<_>>("answers")?.unwrap_or_default(),
        question: row.optional_text("question")?,
        fingerprint: row.text("fingerprint")?,
        plan_hash: row.text("plan_hash")?,
        state: match row.optional_text("operation")? {
            Some(operation) => PreviewState::Taken(operation),
            None => row.name("state")?,
        },
    })
}

#[derive(Clone, Copy)]
pub enum Decision {
    Approve,
    /// Rejects every open preview of the same call.
    Reject,
}

/// The history of a call, read under its tenant's write lock so that it still holds when the preview is stored.
pub struct NewPreview<'a> {
    ledger: &'a Ledger,
    transaction: DbConnection,
    pub last_run: Option<Operation>,
    pub was_rejected: bool,
}

impl NewPreview<'_> {
    pub async fn store(mut self, token_hash: &str, action: &PendingAction) -> Result<()> {
        let sql =
            "INSERT INTO mcp_pending (id, server, token_hash, connection, tenant, person, tool, fingerprint, plan_hash,
                state, approval, summary, expires, arguments, content, answers)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'open', $10, $11, $12, $13, $14, $15)";
        let PendingAction { id, connection, tenant, person, tool, fingerprint, plan_hash, summary, .. } = action;
        let approval = if action.awaits_approval() { "required" } else { "optional" };
        let [arguments, content, answers] =
            [&action.arguments, &action.content, &json!(action.answers)].map(Value::to_string);
        let names =
            bind![id, &self.ledger.server, token_hash, connection, tenant, person, tool, fingerprint, plan_hash];
        let rest = bind![approval, summary, action.expires.as_millisecond(), &arguments, &content, &answers];
        self.transaction.execute(sql, &[&names[..], rest].concat()).await?;
        self.transaction.commit().await
    }
}

impl Claim {
    /// The claim under which `action` is carried out. Every preview of one call has the same key.
    pub fn confirming(id: String, action: &PendingAction) -> Self {
        Self {
            id,
            name: action.id.replacen("act_", "op_", 1),
            tenant: action.tenant.clone(),
            fingerprint: action.fingerprint.clone(),
            key: Some(action.fingerprint.clone()),
            preview: Some(action.id.clone()),
            replaces: None,
            kept_for: DAY,
        }
    }
}

impl Ledger {
    pub async fn new_preview(&self, tenant: &str, fingerprint: &str) -> Result<NewPreview<'_>> {
        let mut transaction = self.transaction(tenant).await?;
        let last_run = claims::last_run(&mut transaction, fingerprint, self.clock.millis(), i64::MAX).await?;
        let sql = "SELECT id FROM mcp_pending WHERE fingerprint = $1 AND state = 'rejected' LIMIT 1";
        let was_rejected = transaction.first(sql, bind![fingerprint], |_| Ok(())).await?.is_some();
        Ok(NewPreview { ledger: self, transaction, last_run, was_rejected })
    }

    pub async fn preview_by_token(&self, token_hash: &str, connection: &str) -> Result<Option<PendingAction>> {
        let sql = "SELECT * FROM mcp_pending WHERE token_hash = $1 AND connection = $2";
        self.first(sql, bind![token_hash, connection], read).await
    }

    /// The previews that can still be confirmed: the server's, or a tenant's, or the one with this id.
    pub async fn open_previews(&self, tenant: Option<&str>, id: Option<&str>) -> Result<Vec<PendingAction>> {
        let sql = "SELECT * FROM mcp_pending WHERE server = $1 AND state = 'open' AND expires > $2
            AND ($3 IS NULL OR tenant = $3) AND ($4 IS NULL OR id = $4) ORDER BY expires, id";
        self.all(sql, bind![&self.server, self.clock.millis(), tenant, id], read).await
    }

    pub async fn is_taken_by(&self, action: &PendingAction, operation: &str) -> Result<bool> {
        let sql = "SELECT id FROM mcp_pending WHERE id = $1 AND operation = $2";
        Ok(self.first(sql, bind![&action.id, operation], |_| Ok(())).await?.is_some())
    }

    /// Kills a preview's token. False if it was no longer open.
    pub async fn void(&self, action: &PendingAction) -> Result<bool> {
        let sql = "UPDATE mcp_pending SET state = 'void' WHERE id = $1 AND state = 'open'";
        Ok(self.write(&action.tenant, sql, bind![&action.id]).await? == 1)
    }

    /// Makes the action wait for a person's yes, and returns the key of the question to ask them. `None` if the action
    /// is approved already, or no longer open.
    pub async fn ask(&self, action: &PendingAction) -> Result<Option<String>> {
        let sql = "UPDATE mcp_pending SET approval = 'required', question = COALESCE(question, $2)
            WHERE id = $1 AND state = 'open' AND approval <> 'given' RETURNING question";
        let (mut transaction, key) = (self.transaction(&action.tenant).await?, self.clock.id("approval"));
        let key = transaction.first(sql, bind![&action.id, &key], |row| row.text("question")).await?;
        transaction.commit().await.map(|()| key)
    }

    /// Closes a question that the person left without a decision. False if it was no longer open.
    pub async fn dismiss(&self, action: &PendingAction, question: &str) -> Result<bool> {
        Ok(self.write(&action.tenant, CLOSE_QUESTION, bind![&action.id, question]).await? == 1)
    }

    /// Records a person's decision, which answers `question` or else comes from an operator. It takes the lock that a
    /// confirmation would. False if the question or the action was no longer open.
    pub async fn decide(
        &self,
        action: &PendingAction,
        question: Option<&str>,
        decision: Decision,
        entry: &AuditEntry,
    ) -> Result<bool> {
        let mut transaction = self.transaction(&action.tenant).await?;
        let find = "SELECT id FROM mcp_pending WHERE id = $1 AND state = 'open' AND expires > $2";
        let is_open = match question {
            Some(question) => transaction.execute(CLOSE_QUESTION, bind![&action.id, question]).await? == 1,
            None => transaction.first(find, bind![&action.id, self.clock.millis()], |_| Ok(())).await?.is_some(),
        };
        if !is_open {
            return Ok(false);
        }
        let (sql, subject) = match decision {
            Decision::Approve => ("UPDATE mcp_pending SET approval = 'given' WHERE id = $1", &action.id),
            Decision::Reject => (
                "UPDATE mcp_pending SET state = 'rejected' WHERE fingerprint = $1 AND state = 'open'",
                &action.fingerprint,
            ),
        };
        transaction.execute(sql, bind![subject]).await?;
        self.commit_audited(transaction, &self.clock.operation_id(), entry).await.map(|()| true)
    }
}

impl Decision {
    /// Its name in the audit log.
    pub fn action(self) -> &'static str {
        match self {
            Self::Approve => "pending.approve",
            Self::Reject => "pending.reject",
        }
    }
}
