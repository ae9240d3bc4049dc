//! Previews that wait for their confirmation.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    actions::{Decider, PendingAction, read},
    claims::{self, Claim, Operation},
    db::{DbConnection, ReadRow, Result, bind, select},
    ledger::Ledger,
};
use crate::base::DAY;

/// The history of a call, read under its tenant's write lock so that it still holds when the preview is stored.
pub struct NewPreview<'a> {
    ledger: &'a Ledger,
    transaction: DbConnection,
    pub last_run: Option<Operation>,
    /// The most trusted of those who have rejected the same call.
    pub rejected_by: Option<Decider>,
    /// The latest rejection that a person made.
    pub rejection: Option<Rejection>,
    /// The previews of the same call that can still be confirmed, each with the hash of its token.
    pub open: Vec<(PendingAction, String)>,
}

pub struct Rejection {
    by: Decider,
    pub asked: Timestamp,
    pub person: Option<String>,
    pub reason: Option<String>,
}

/// How an action ends without having run.
#[derive(Clone, Copy)]
pub enum End {
    OutOfDate,
    Refused,
}

const END: &str = "UPDATE mcp_pending SET state = $2, ending = $3, arguments = '{}' WHERE id = $1 AND state = 'open'";

impl NewPreview<'_> {
    /// How many of the connection's actions await approval.
    pub async fn awaiting(&mut self, connection: &str) -> Result<i64> {
        let sql = "SELECT COUNT(*) AS count FROM mcp_pending WHERE connection = $1 AND needs IS NOT NULL
            AND state = 'open' AND approval = 'required' AND expires + 0 > $2";
        let values = bind![connection, self.ledger.clock.millis()];
        Ok(self.transaction.first(sql, values, |row| row.integer("count")).await?.unwrap_or_default())
    }

    /// Ends an earlier preview of the call, so that an approver never has two before them. A client's no stays on record.
    pub async fn replace(&mut self, earlier: &PendingAction) -> Result<()> {
        let state = if earlier.is_declined() { "rejected" } else { "void" };
        let values = bind![&earlier.id, state, "Its agent has asked again, and something had changed."];
        self.transaction.execute(END, values).await.map(drop)
    }

    /// Keeps an open preview until its new expiry, in place of storing another.
    pub async fn renew(mut self, action: &PendingAction) -> Result<()> {
        let sql = "UPDATE mcp_pending SET expires = $2 WHERE id = $1";
        self.transaction.execute(sql, bind![&action.id, &action.expires]).await?;
        self.transaction.commit().await
    }

    pub async fn store(mut self, token_hash: &str, action: &PendingAction) -> Result<()> {
        let sql =
            "INSERT INTO mcp_pending (id, server, token_hash, connection, tenant, person, tool, fingerprint, plan_hash,
                state, approval, summary, expires, arguments, content, answers, needs, created, client, instance, layout,
                routine, not_routine, account, records, webhook_due)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'open', $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20,
                $21, $22, $23, $24, CASE WHEN $16 IN ('person', 'operator') THEN $17 END)";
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
        let records = json!(action.records).to_string();
        let more = bind![&routine, &action.not_routine, &action.account, &records];
        self.transaction.execute(sql, &[&names[..], rest, more].concat()).await?;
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
    let sql = "SELECT decided_by, created, approver, reason FROM mcp_pending
        WHERE fingerprint = $1 AND (state = 'rejected' OR (approval = 'required' AND decided_by IS NOT NULL))";
    let rejection: ReadRow<_> = |row| {
        let (person, reason) = (row.optional_text("approver")?, row.optional_text("reason")?);
        Ok(Rejection { by: row.name("decided_by")?, asked: row.time("created")?, person, reason })
    };
    let rejections = transaction.all(sql, bind![fingerprint], rejection).await?;
    let rejected_by = rejections.iter().map(|it| it.by).max();
    let rejection = rejections.into_iter().filter(|it| it.by != Decider::Client).max_by_key(|it| it.asked);
    let sql = select!(
        pending,
        ", token_hash FROM mcp_pending WHERE fingerprint = $1 AND state = 'open' AND expires + 0 > $2"
    );
    let values = bind![fingerprint, ledger.clock.millis()];
    let open = transaction.all(sql, values, |row| Ok((read(row)?, row.text("token_hash")?))).await?;
    Ok(NewPreview { ledger, transaction, last_run, rejected_by, rejection, open })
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
pub async fn end(ledger: &Ledger, action: &PendingAction, end: End, why: &str) -> Result<bool> {
    let state = ["void", "refused"][end as usize];
    Ok(ledger.write(&action.tenant, END, bind![&action.id, state, &why.replace('\0', "")]).await? == 1)
}
