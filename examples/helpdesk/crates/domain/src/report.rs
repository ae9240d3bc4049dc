use serde::Serialize;
use sqlx::{Row, sqlite::SqliteRow, types::Json};

use crate::{Desk, Priority, Result};

/// The open tickets.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub rows: Vec<ReportRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReportRow {
    pub priority: Priority,
    pub open: u64,
    pub unanswered: u64,
}

impl Desk {
    pub async fn report(&self) -> Result<Report> {
        let sql = "SELECT priority, count(*), sum(NOT EXISTS (
                SELECT 1 FROM outbox WHERE outbox.workspace = $1 AND ticket = number
            )) FROM tickets WHERE workspace = $1 AND resolution IS NULL GROUP BY priority";
        let row = |row: SqliteRow| {
            let Json(priority) = row.try_get(0)?;
            Ok(ReportRow {
                priority,
                open: row.try_get(1)?,
                unanswered: row.try_get(2)?,
            })
        };
        let rows = self.query(sql).try_map(row).fetch_all(&self.pool).await?;
        Ok(Report { rows })
    }
}
