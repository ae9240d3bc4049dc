use serde::Serialize;
use sqlx::{Row, sqlite::SqliteRow};
use uuid::Uuid;

use crate::{Desk, Result};

/// For colleagues only. A note is never changed or deleted.
#[derive(Clone, Debug, Serialize)]
pub struct Note {
    pub id: Uuid,
    pub author: String,
    pub text: String,
}

impl Desk {
    pub async fn add_note(&self, ticket: i64, text: &str) -> Result<Note> {
        let sql = "INSERT INTO notes VALUES ($2, $1, $3, $4, $5) RETURNING *";
        Ok(self
            .query(sql)
            .bind(Uuid::new_v4())
            .bind(ticket)
            .bind(&self.person)
            .bind(text)
            .try_map(note)
            .fetch_one(&self.pool)
            .await?)
    }

    /// Oldest first.
    pub async fn notes_on(&self, ticket: i64) -> Result<Vec<Note>> {
        let sql = "SELECT * FROM notes WHERE workspace = $1 AND ticket = $2 ORDER BY rowid";
        Ok(self
            .query(sql)
            .bind(ticket)
            .try_map(note)
            .fetch_all(&self.pool)
            .await?)
    }
}

fn note(row: SqliteRow) -> sqlx::Result<Note> {
    Ok(Note {
        id: row.try_get("id")?,
        author: row.try_get("author")?,
        text: row.try_get("text")?,
    })
}
