//! A helpdesk: customers, their tickets, and the agents who answer them. It knows nothing of MCP.

mod access;
mod attachments;
mod customers;
mod notes;
mod replies;
mod report;
mod tickets;

use sqlx::{SqlitePool, sqlite::SqliteConnectOptions};

pub use access::{ApiKey, Desk};
pub use attachments::Attachment;
pub use customers::Customer;
pub use notes::Note;
pub use replies::Email;
pub use report::{Report, ReportRow};
pub use tickets::{NewTicket, Priority, Resolution, Search, Ticket};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("ticket {0} is open, from the same customer and with the same subject")]
    Duplicate(i64),
    #[error("the ticket has a file of that name")]
    NameTaken,
    #[error("no agent of this workspace has that name")]
    UnknownAgent,
    #[error("ticket {0} is resolved")]
    Resolved(i64),
    #[error("the ticket has changed since it was read")]
    Stale,
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

/// The database of all workspaces.
#[derive(Clone)]
pub struct Helpdesk {
    pub pool: SqlitePool,
}

impl Helpdesk {
    pub async fn open(file: &std::path::Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(file)
            .create_if_missing(true)
            .pragma("journal_mode", "wal");
        let pool = SqlitePool::connect_with(options).await?;
        sqlx::raw_sql(include_str!("schema.sql"))
            .execute(&pool)
            .await?;
        Ok(Self { pool })
    }
}
