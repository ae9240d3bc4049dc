//! How the record behind a handle is found.

use helpdesk_domain::{Attachment, Customer, Ticket};
use helpdesk_tools as tools;
use mcp_runtime::{Load, Result};
use uuid::Uuid;

use super::{App, Read};

impl Load<tools::Customer> for App {
    async fn load(&self, cx: Read<'_>, ids: &[Uuid]) -> Result<Vec<Customer>> {
        Ok(cx.actor.customers(ids).await?)
    }
}

impl Load<tools::Ticket> for App {
    async fn load(&self, cx: Read<'_>, numbers: &[i64]) -> Result<Vec<Ticket>> {
        Ok(cx.actor.tickets(numbers).await?)
    }
}

impl Load<tools::Attachment> for App {
    async fn load(&self, cx: Read<'_>, keys: &[(i64, String)]) -> Result<Vec<Attachment>> {
        Ok(cx.actor.attachments(keys).await?)
    }
}
