//! An invoice, and what goes into one.

use chrono::NaiveDate;
use diesel::prelude::*;
use serde::{Deserialize, Serialize};

use crate::schema::{invoices, lines, refunds};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct InvoiceId(pub(crate) i64);

#[derive(Clone, Debug, Serialize)]
pub struct Invoice {
    #[serde(flatten)]
    row: Row,
    lines: Vec<Line>,
    refunded_cents: i64,
}

#[derive(Clone, Debug, Serialize, Queryable)]
pub(crate) struct Row {
    id: i64,
    company: String,
    reference: String,
    customer: String,
    email: String,
    due: Option<NaiveDate>,
    customer_note: Option<String>,
    is_sent: bool,
    is_paid: bool,
    revision: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize, Queryable, Selectable, Insertable)]
pub struct Line {
    pub description: String,
    pub quantity: i32,
    pub unit_cents: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Draft,
    Sent,
    Paid,
}

#[derive(Deserialize)]
pub struct NewInvoice {
    pub reference: String,
    pub customer: String,
    pub email: String,
    pub due: Option<NaiveDate>,
    pub lines: Vec<Line>,
}

/// `None` leaves a field as it is.
#[derive(AsChangeset)]
#[diesel(table_name = invoices)]
pub struct Change {
    pub customer: Option<String>,
    pub due: Option<Option<NaiveDate>>,
}

#[derive(Clone, Debug, Serialize, Insertable)]
#[diesel(table_name = crate::schema::outbox)]
pub struct Mail {
    pub address: String,
    pub subject: String,
    pub body: String,
}

/// The services return these within an `anyhow::Error`.
#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error("an invoice has this reference already")]
    ReferenceTaken(InvoiceId),
    #[error("the invoice has changed since it was read")]
    Stale,
    #[error("the invoice is not a draft")]
    NotDraft,
    #[error("the invoice is not paid")]
    NotPaid,
    #[error("that is more than was paid")]
    MoreThanPaid,
    #[error("only {0} cents can still be refunded today")]
    DailyLimit(i64),
}

impl Invoice {
    pub(crate) fn complete(db: &mut SqliteConnection, row: Row) -> QueryResult<Self> {
        let lines = lines::table.filter(lines::invoice.eq(row.id));
        let lines = lines
            .order(lines::position)
            .select(Line::as_select())
            .load(db)?;
        let refunds = refunds::table.filter(refunds::invoice.eq(row.id));
        let refunded_cents = refunds.select(refunds::cents).load::<i64>(db)?.iter().sum();
        Ok(Self {
            row,
            lines,
            refunded_cents,
        })
    }

    pub fn id(&self) -> InvoiceId {
        InvoiceId(self.row.id)
    }

    pub fn reference(&self) -> &str {
        &self.row.reference
    }

    pub fn customer(&self) -> &str {
        &self.row.customer
    }

    pub fn due(&self) -> Option<NaiveDate> {
        self.row.due
    }

    /// What the customer wrote while paying.
    pub fn customer_note(&self) -> Option<&str> {
        self.row.customer_note.as_deref()
    }

    pub fn status(&self) -> Status {
        match (self.row.is_paid, self.row.is_sent) {
            (true, _) => Status::Paid,
            (_, true) => Status::Sent,
            _ => Status::Draft,
        }
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    pub fn total_cents(&self) -> i64 {
        let amounts = self
            .lines
            .iter()
            .map(|line| i64::from(line.quantity) * line.unit_cents);
        amounts.sum()
    }

    pub fn refunded_cents(&self) -> i64 {
        self.refunded_cents
    }

    pub fn revision(&self) -> i64 {
        self.row.revision
    }

    pub fn require_draft(&self) -> Result<(), Refused> {
        (self.status() == Status::Draft)
            .then_some(())
            .ok_or(Refused::NotDraft)
    }

    pub(crate) fn mail(&self, subject: &str, verb: &str, cents: i64) -> Mail {
        let (customer, euros, cents) = (self.customer(), cents / 100, cents % 100);
        Mail {
            address: self.row.email.clone(),
            subject: format!("{subject} {}", self.reference()),
            body: format!("Dear {customer},\n\n{verb} {euros}.{cents:02} EUR."),
        }
    }
}
