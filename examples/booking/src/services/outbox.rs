//! What has gone out. An email is a row written in the transaction of the change that it tells of,
//! so neither happens without the other. A real product would have a worker deliver the rows.

use serde::Serialize;
use sqlx::{Row, any::AnyRow};

use super::{Actor, Db, Result, notices::Mail};

#[derive(Serialize)]
pub struct Message {
    pub tenant: String,
    /// `email` or `page`.
    pub kind: String,
    pub to: String,
    pub subject: Option<String>,
    pub body: String,
}

pub(super) async fn email(db: &mut Db, actor: &Actor, mail: &Mail) -> Result<()> {
    add(db, actor, "email", &mail.address, Some(&mail.subject), &mail.body).await
}

pub(super) async fn add(
    db: &mut Db,
    actor: &Actor,
    kind: &str,
    to: &str,
    subject: Option<&str>,
    body: &str,
) -> Result<()> {
    let sql = "INSERT INTO outbox SELECT $1, coalesce(max(position), 0) + 1, $2, $3, $4, $5, $6 FROM outbox";
    let insert = sqlx::query(sql).bind(super::new_id("msg")).bind(&actor.tenant);
    insert.bind(kind).bind(to).bind(subject).bind(body).execute(db).await?;
    Ok(())
}

/// Of every workspace, oldest first.
pub async fn all(db: &mut Db) -> Result<Vec<Message>> {
    sqlx::query("SELECT * FROM outbox ORDER BY position, id").fetch_all(db).await?.iter().map(read).collect()
}

fn read(row: &AnyRow) -> Result<Message> {
    Ok(Message {
        tenant: row.try_get("tenant")?,
        kind: row.try_get("kind")?,
        to: row.try_get("recipient")?,
        subject: row.try_get("subject")?,
        body: row.try_get("body")?,
    })
}
