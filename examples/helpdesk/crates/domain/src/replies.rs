use serde::Serialize;

use crate::{Desk, Error, Result, Ticket};

#[derive(Clone, Debug, Serialize)]
pub struct Email {
    pub name: String,
    pub address: String,
    pub subject: String,
    pub body: String,
}

impl Desk {
    /// Sends nothing.
    pub async fn draft_reply(&self, ticket: &Ticket, text: &str) -> Result<Email> {
        let customer = self.customers(&[ticket.customer]).await?.pop();
        let customer = customer.ok_or(Error::NotFound("customer"))?;
        Ok(Email {
            body: format!("Dear {},\n\n{text}\n\n{}", customer.name, self.person),
            subject: format!("Your ticket {}", ticket.number),
            name: customer.name,
            address: customer.email,
        })
    }

    pub async fn send(&self, ticket: &Ticket, email: &Email) -> Result<()> {
        let sql = "INSERT INTO outbox VALUES (NULL, $1, $2, $3, $4, $5, $6)";
        self.query(sql)
            .bind(ticket.number)
            .bind(&email.name)
            .bind(&email.address)
            .bind(&email.subject)
            .bind(&email.body)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
