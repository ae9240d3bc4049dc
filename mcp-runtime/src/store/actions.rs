//! A previewed call of a two-step tool, and what has become of it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    budgets::Spending,
    db::{Result, Row},
};
use crate::JsonObject;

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
    /// The entity and the handle of each record that it is about.
    #[serde(skip)]
    pub(crate) records: Vec<(String, String)>,
    /// Of its last run, as the audit log has it.
    #[serde(skip)]
    pub(crate) outcome: Option<String>,
    /// Why it is out of date, or was refused.
    #[serde(skip)]
    pub(crate) ending: Option<String>,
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
            PreviewState::Taken(_) if self.outcome.as_deref() == Some("ok") => Status::Confirmed,
            PreviewState::Taken(_) => Status::OutcomeUnknown,
            PreviewState::Refused => Status::Refused,
            PreviewState::Rejected => Status::Rejected,
            PreviewState::Void => Status::Replaced,
            PreviewState::Open if self.expires <= now || self.arguments.is_null() => Status::Expired,
            PreviewState::Open if self.approval == ApprovalState::Given => Status::Approved,
            PreviewState::Open => Status::AwaitingApproval,
        }
    }

    /// Whether it may still run.
    pub(crate) fn is_open(&self, now: Timestamp) -> bool {
        matches!(self.status(now), Status::AwaitingApproval | Status::Approved)
    }

    /// What its agent and its approvers are told beside its status.
    pub(crate) fn explanation(&self) -> Option<&str> {
        match (&self.state, self.outcome.as_deref()) {
            (PreviewState::Rejected, _) => self.reason.as_deref(),
            (PreviewState::Taken(_), Some("ok")) => None,
            (PreviewState::Taken(_), Some("accepted")) => Some("The service has accepted it, and had not yet done it."),
            (PreviewState::Taken(_), Some("partly_done")) => Some("Only a part of it may have been done."),
            (PreviewState::Taken(_), _) => Some("It has begun, and may or may not have happened."),
            _ => self.ending.as_deref(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    AwaitingApproval,
    Approved,
    Rejected,
    /// It is done.
    Confirmed,
    Expired,
    /// It is out of date: something changed after the preview.
    Replaced,
    /// The service refused it, and nothing was done.
    Refused,
    OutcomeUnknown,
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
    Refused,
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
        records: row.json::<Option<_>>("records")?.unwrap_or_default(),
        outcome: row.optional_text("outcome")?,
        ending: row.optional_text("ending")?,
        state: match row.optional_text("operation")? {
            Some(operation) => PreviewState::Taken(operation),
            None => row.name("state")?,
        },
    })
}
