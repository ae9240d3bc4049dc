use chrono::{DateTime, NaiveDate, Utc};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use sqlx::{Row, sqlite::SqliteRow, types::Json};
use uuid::Uuid;

use crate::{Desk, Error, Result, access};

#[derive(Clone, Debug, Serialize)]
pub struct Ticket {
    pub number: i64,
    pub customer: Uuid,
    pub subject: String,
    /// What the customer wrote.
    pub message: String,
    pub priority: Priority,
    pub due: Option<NaiveDate>,
    pub agent: Option<String>,
    /// `None` while the ticket is open.
    pub resolution: Option<Resolution>,
    pub opened_at: DateTime<Utc>,
    pub revision: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Priority {
    Low,
    Normal,
    Urgent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Resolution {
    Fixed,
    Duplicate { of: i64 },
    Refunded { amount: Decimal },
}

#[derive(Deserialize)]
pub struct NewTicket {
    pub customer: Uuid,
    pub subject: String,
    pub message: String,
    pub priority: Priority,
    pub due: Option<NaiveDate>,
}

#[derive(Default, Deserialize)]
pub struct Search {
    pub text: Option<String>,
    pub priority: Option<Priority>,
}

impl Desk {
    pub async fn tickets(&self, numbers: &[i64]) -> Result<Vec<Ticket>> {
        let sql = "SELECT * FROM tickets WHERE workspace = $1
            AND number IN (SELECT value FROM json_each($2))";
        Ok(self
            .query(sql)
            .bind(Json(numbers))
            .try_map(ticket)
            .fetch_all(&self.pool)
            .await?)
    }

    /// Up to `limit` matches whose number is above `after`, and how many matches there are in all.
    pub async fn search(
        &self,
        search: Search,
        after: Option<i64>,
        limit: usize,
    ) -> Result<(Vec<Ticket>, u64)> {
        let (text, priority) = (search.text.unwrap_or_default(), search.priority.map(Json));
        let page = "SELECT * FROM tickets WHERE workspace = $1
            AND instr(lower(subject), lower($2)) AND priority = coalesce($3, priority)
            AND number > $4 ORDER BY number LIMIT $5";
        let page = self
            .query(page)
            .bind(&text)
            .bind(priority)
            .bind(after.unwrap_or(0))
            .bind(limit as i64);
        let total = "SELECT count(*) FROM tickets WHERE workspace = $1
            AND instr(lower(subject), lower($2)) AND priority = coalesce($3, priority)";
        let total = self.query(total).bind(&text).bind(priority);
        Ok((
            page.try_map(ticket).fetch_all(&self.pool).await?,
            total.fetch_one(&self.pool).await?.try_get(0)?,
        ))
    }

    /// Unless `allow_second`, it refuses a ticket that repeats an open one.
    pub async fn open(
        &self,
        new: NewTicket,
        allow_second: bool,
        now: DateTime<Utc>,
    ) -> Result<Ticket> {
        if self.customers(&[new.customer]).await?.is_empty() {
            return Err(Error::NotFound("customer"));
        }
        let mut tx = self.pool.begin().await?;
        // As the first statement, this also makes other writers wait.
        let next = "UPDATE workspaces SET last_ticket = last_ticket + 1 WHERE workspace = $1
            RETURNING last_ticket";
        let number: i64 = self.query(next).fetch_one(&mut *tx).await?.try_get(0)?;
        // A customer's id is unique among all workspaces.
        let same = "SELECT number FROM tickets
            WHERE customer = $1 AND subject = $2 AND resolution IS NULL";
        let same = sqlx::query_scalar(same)
            .bind(new.customer)
            .bind(&new.subject);
        if !allow_second && let Some(number) = same.fetch_optional(&mut *tx).await? {
            return Err(Error::Duplicate(number));
        }
        let insert = "INSERT INTO tickets
            (workspace, number, customer, subject, message, priority, due, opened_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING *";
        let opened = self
            .query(insert)
            .bind(number)
            .bind(new.customer)
            .bind(new.subject)
            .bind(new.message)
            .bind(Json(new.priority))
            .bind(new.due)
            .bind(now)
            .try_map(ticket)
            .fetch_one(&mut *tx)
            .await?;
        tx.commit().await?;
        Ok(opened)
    }

    pub async fn assign(&self, ticket: Ticket, agent: String) -> Result<Ticket> {
        if access::is_agent(&self.pool, &self.workspace, &agent).await? != Some(true) {
            return Err(Error::UnknownAgent);
        }
        self.save(Ticket {
            agent: Some(agent),
            ..ticket
        })
        .await
    }

    pub async fn resolve(&self, ticket: Ticket, resolution: Resolution) -> Result<Ticket> {
        if ticket.resolution.is_some() {
            return Err(Error::Resolved(ticket.number));
        }
        self.save(Ticket {
            resolution: Some(resolution),
            ..ticket
        })
        .await
    }

    /// Returns the tickets as they now are, in the same order.
    pub async fn prioritise(&self, tickets: &[Ticket], priority: Priority) -> Result<Vec<Ticket>> {
        let numbers: Vec<_> = tickets.iter().map(|ticket| ticket.number).collect();
        let sql = "UPDATE tickets SET priority = $3, revision = revision + 1 WHERE workspace = $1
            AND number IN (SELECT value FROM json_each($2))";
        self.query(sql)
            .bind(Json(&numbers))
            .bind(Json(priority))
            .execute(&self.pool)
            .await?;
        let mut tickets = self.tickets(&numbers).await?;
        tickets.sort_by_key(|ticket| numbers.iter().position(|number| *number == ticket.number));
        Ok(tickets)
    }

    async fn save(&self, changed: Ticket) -> Result<Ticket> {
        let sql = "UPDATE tickets SET agent = $4, resolution = $5, revision = revision + 1
            WHERE workspace = $1 AND number = $2 AND revision = $3";
        let saved = self
            .query(sql)
            .bind(changed.number)
            .bind(changed.revision)
            .bind(&changed.agent)
            .bind(changed.resolution.as_ref().map(Json))
            .execute(&self.pool)
            .await?;
        match saved.rows_affected() {
            0 => Err(Error::Stale),
            _ => Ok(Ticket {
                revision: changed.revision + 1,
                ..changed
            }),
        }
    }
}

fn ticket(row: SqliteRow) -> sqlx::Result<Ticket> {
    let Json(priority) = row.try_get("priority")?;
    let resolution: Option<Json<_>> = row.try_get("resolution")?;
    Ok(Ticket {
        number: row.try_get("number")?,
        customer: row.try_get("customer")?,
        subject: row.try_get("subject")?,
        message: row.try_get("message")?,
        priority,
        due: row.try_get("due")?,
        agent: row.try_get("agent")?,
        resolution: resolution.map(|Json(resolution)| resolution),
        opened_at: row.try_get("opened_at")?,
        revision: row.try_get("revision")?,
    })
}
