//! Previews that wait for their confirmation.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    budgets::Spending,
    claims::{self, Claim, Operation},
    db::{DbConnection, Result, Row, bind, select},
    ledger::Ledger,
};
use crate::{JsonObject, base::DAY};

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
    /// When it was previewed.
    pub created: Timestamp,
    /// The name that the client gave itself.
    pub client: Option<String>,
    /// Who approved or rejected it, where a person did and is known.
    pub approver: Option<String>,
    /// What they gave as their reason.
    #[serde(skip)]
    pub(crate) reason: Option<String>,
    #[serde(skip)]
    pub(crate) instance: String,
    #[serde(skip)]
    pub(crate) account: Option<String>,
    /// How a person is shown it. Only the engine reads this.
    #[serde(skip)]
    pub(crate) layout: Value,
    pub(crate) approval: ApprovalState,
    /// Whose yes it waits for, or waited for. `None` if its token is enough.
    pub(crate) needs: Option<Decider>,
    /// Who approved or rejected it.
    #[serde(skip)]
    pub(crate) decided_by: Option<Decider>,
    /// They may hold a secret, so they are emptied as soon as the action is over.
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
    /// Set while it is routine.
    #[serde(skip)]
    pub(crate) routine: Option<Spending>,
    /// Why its tool's `routine` does not cover it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) not_routine: Option<String>,
    #[serde(skip)]
    pub(crate) state: PreviewState,
}

impl PendingAction {
    /// Whether it cannot run until someone approves it.
    pub fn awaits_approval(&self) -> bool {
        self.approval == ApprovalState::Required
    }

    /// Whether the client has declined it. It still waits, since some hosts decline with nobody asked.
    pub(crate) fn is_declined(&self) -> bool {
        self.awaits_approval() && self.decided_by.is_some()
    }

    pub(crate) fn status(&self, now: Timestamp) -> Status {
        match self.state {
            PreviewState::Taken(_) => Status::Confirmed,
            PreviewState::Rejected => Status::Rejected,
            PreviewState::Void => Status::Replaced,
            PreviewState::Open if self.expires <= now || self.arguments.is_null() => Status::Expired,
            PreviewState::Open if self.approval == ApprovalState::Given => Status::Approved,
            PreviewState::Open => Status::AwaitingApproval,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    AwaitingApproval,
    Approved,
    Rejected,
    Confirmed,
    Expired,
    /// Something changed after the preview, so its token is dead.
    Replaced,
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

impl Decider {
    pub(super) fn name(self) -> &'static str {
        ["client", "person", "operator"][self as usize]
    }
}

pub(super) fn read(row: &(dyn Row + 'static)) -> Result<PendingAction> {
    Ok(PendingAction {
        id: row.text("id")?,
        connection: row.text("connection")?,
        tenant: row.text("tenant")?,
        person: row.text("person")?,
        tool: row.text("tool")?,
        summary: row.optional_text("summary")?.unwrap_or_default(),
        content: row.json("content")?,
        expires: row.time("expires")?,
        created: row.time("created")?,
        client: row.optional_text("client")?,
        approver: row.optional_text("approver")?,
        reason: row.optional_text("reason")?,
        instance: row.text("instance")?,
        account: row.optional_text("account")?,
        layout: row.json("layout")?,
        approval: row.name("approval")?,
        needs: row.optional_name("needs")?,
        decided_by: row.optional_name("decided_by")?,
        arguments: row.json("arguments")?,
        answers: row.json::<Option<_>>("answers")?.unwrap_or_default(),
        question: row.optional_text("question")?,
        fingerprint: row.text("fingerprint")?,
        plan_hash: row.text("plan_hash")?,
        routine: row.json("routine")?,
        not_routine: row.optional_text("not_routine")?,
        state: match row.optional_text("operation")? {
            Some(operation) => PreviewState::Taken(operation),
            None => row.name("state")?,
        },
    })
}

/// The history of a call, read under its tenant's write lock so that it still holds when the preview is stored.
pub struct NewPreview<'a> {
    ledger: &'a Ledger,
    transaction: DbConnection,
    pub last_run: Option<Operation>,
    /// The most trusted of those who have rejected the same call.
    pub rejected_by: Option<Decider>,
}

impl NewPreview<'_> {
    /// How many of the connection's actions await approval.
    pub async fn awaiting(&mut self, connection: &str) -> Result<i64> {
        let sql = "SELECT COUNT(*) AS count FROM mcp_pending WHERE connection = $1 AND needs IS NOT NULL
            AND state = 'open' AND approval = 'required' AND expires + 0 > $2";
        let values = bind![connection, self.ledger.clock.millis()];
        Ok(self.transaction.first(sql, values, |row| row.integer("count")).await?.unwrap_or_default())
    }

    pub async fn store(mut self, token_hash: &str, action: &PendingAction) -> Result<()> {
        let sql =
            "INSERT INTO mcp_pending (id, server, token_hash, connection, tenant, person, tool, fingerprint, plan_hash,
                state, approval, summary, expires, arguments, content, answers, needs, created, client, instance, layout,
                routine, not_routine, account, webhook_due)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'open', $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20,
                $21, $22, $23, CASE WHEN $16 IN ('person', 'operator') THEN $17 END)";
        let PendingAction { id, connection, tenant, person, tool, fingerprint, plan_hash, summary, .. } = action;
        let approval = if action.awaits_approval() { "required" } else { "optional" };
        let [arguments, content, answers, layout] =
            &[&action.arguments, &action.content, &json!(action.answers), &action.layout].map(Value::to_string);
        let names =
            bind![id, &self.ledger.server, token_hash, connection, tenant, person, tool, fingerprint, plan_hash];
        let (PendingAction { expires, created, client, instance, .. }, needs) =
            (action, action.needs.map(Decider::name));
        let rest =
            bind![approval, summary, expires, arguments, content, answers, needs, created, client, instance, layout];
        let routine = action.routine.as_ref().map(|spending| json!(spending).to_string());
        self.transaction
            .execute(sql, &[&names[..], rest, bind![&routine, &action.not_routine, &action.account]].concat())
            .await?;
        self.transaction.commit().await
    }
}

impl Claim {
    /// The claim under which `action` is carried out. Every preview of one call has the same key.
    pub fn confirming(id: String, account: String, action: &PendingAction) -> Self {
        Self {
            id,
            name: action.id.replacen("act_", "op_", 1),
            tenant: action.tenant.clone(),
            fingerprint: action.fingerprint.clone(),
            key: Some(action.fingerprint.clone()),
            preview: Some(action.id.clone()),
            account,
            kept_for: DAY,
            spending: None,
        }
    }
}

pub async fn begin<'a>(ledger: &'a Ledger, tenant: &str, fingerprint: &str) -> Result<NewPreview<'a>> {
    let mut transaction = ledger.transaction(tenant).await?;
    let last_run = claims::last_run_in(&mut transaction, fingerprint, ledger.clock.millis(), i64::MAX).await?;
    let sql = "SELECT DISTINCT decided_by FROM mcp_pending
        WHERE fingerprint = $1 AND (state = 'rejected' OR (approval = 'required' AND decided_by IS NOT NULL))";
    let rejected_by = transaction.all(sql, bind![fingerprint], |row| row.name("decided_by")).await?.into_iter().max();
    Ok(NewPreview { ledger, transaction, last_run, rejected_by })
}

pub async fn by_token(ledger: &Ledger, token_hash: &str, connection: &str) -> Result<Option<PendingAction>> {
    let sql = select!(pending, "FROM mcp_pending WHERE token_hash = $1 AND connection = $2");
    ledger.first(sql, bind![token_hash, connection], read).await
}

pub async fn by_id(ledger: &Ledger, id: &str) -> Result<Option<PendingAction>> {
    let sql = select!(pending, "FROM mcp_pending WHERE id = $1 AND server = $2");
    ledger.first(sql, bind![id, &ledger.server], read).await
}

/// The previews that can still be confirmed: the server's, or a tenant's, or those whose id begins with `prefix`.
pub async fn open(ledger: &Ledger, tenant: Option<&str>, prefix: Option<&str>) -> Result<Vec<PendingAction>> {
    let sql = select!(
        pending,
        "FROM mcp_pending WHERE server = $1 AND state = 'open' AND expires > $2
        AND ($3 IS NULL OR tenant = $3) AND ($4 IS NULL OR substr(id, 1, length($4)) = $4)
        ORDER BY created, expires, id"
    );
    ledger.all(sql, bind![&ledger.server, ledger.clock.millis(), tenant, prefix], read).await
}

/// A connection's latest previews that wait for an approver or did, newest first.
pub async fn for_approvers(ledger: &Ledger, connection: &str, limit: i64) -> Result<Vec<PendingAction>> {
    let sql = select!(
        pending,
        "FROM mcp_pending WHERE connection = $1 AND needs IS NOT NULL AND needs <> 'client'
        ORDER BY created DESC, id DESC LIMIT $2"
    );
    ledger.all(sql, bind![connection, limit], read).await
}

pub async fn is_taken_by(ledger: &Ledger, action: &PendingAction, operation: &str) -> Result<bool> {
    let sql = "SELECT id FROM mcp_pending WHERE id = $1 AND operation = $2";
    Ok(ledger.first(sql, bind![&action.id, operation], |_| Ok(())).await?.is_some())
}

/// Kills a preview's token. False if it was no longer open.
pub async fn void(ledger: &Ledger, action: &PendingAction) -> Result<bool> {
    let sql = "UPDATE mcp_pending SET state = 'void', arguments = '{}' WHERE id = $1 AND state = 'open'";
    Ok(ledger.write(&action.tenant, sql, bind![&action.id]).await? == 1)
}
