use sqlx::{Row, sqlite::SqliteRow, types::Json};

use crate::{Desk, Error, Result};

/// A file on a ticket. The ticket's number and the file's name together identify it.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub ticket: i64,
    pub name: String,
    pub size: usize,
    pub content: Vec<u8>,
}

impl Desk {
    pub async fn attach(&self, ticket: i64, name: String, content: Vec<u8>) -> Result<Attachment> {
        let sql =
            "INSERT INTO attachments VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING *";
        let added = self
            .query(sql)
            .bind(ticket)
            .bind(name)
            .bind(content)
            .try_map(attachment);
        added
            .fetch_all(&self.pool)
            .await?
            .pop()
            .ok_or(Error::NameTaken)
    }

    pub async fn attachments(&self, keys: &[(i64, String)]) -> Result<Vec<Attachment>> {
        let sql = "SELECT * FROM attachments WHERE workspace = $1
            AND (ticket, name) IN (SELECT value ->> 0, value ->> 1 FROM json_each($2))";
        Ok(self
            .query(sql)
            .bind(Json(keys))
            .try_map(attachment)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn attachments_of(&self, ticket: i64) -> Result<Vec<Attachment>> {
        let sql = "SELECT * FROM attachments WHERE workspace = $1 AND ticket = $2 ORDER BY name";
        Ok(self
            .query(sql)
            .bind(ticket)
            .try_map(attachment)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn detach(&self, attachment: &Attachment) -> Result<()> {
        let sql = "DELETE FROM attachments WHERE workspace = $1 AND ticket = $2 AND name = $3";
        self.query(sql)
            .bind(attachment.ticket)
            .bind(&attachment.name)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}

fn attachment(row: SqliteRow) -> sqlx::Result<Attachment> {
    let content: Vec<u8> = row.try_get("content")?;
    Ok(Attachment {
        ticket: row.try_get("ticket")?,
        name: row.try_get("name")?,
        size: content.len(),
        content,
    })
}
