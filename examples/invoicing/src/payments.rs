//! Sending an invoice, and the money that then comes and goes.

use anyhow::{ensure, Result};
use chrono::{DateTime, Utc};
use diesel::prelude::*;

use crate::{
    schema::{invoices, outbox, refunds},
    Clerk, Invoice, Mail, Refused, Status,
};

/// What one company may refund in a day.
const DAILY_CENTS: i64 = 100_000;

impl Invoice {
    pub fn bill(&self) -> Result<Mail> {
        self.require_draft()?;
        Ok(self.mail("Invoice", "Please pay", self.total_cents()))
    }

    pub fn refund_notice(&self, cents: i64) -> Result<Mail> {
        ensure!(self.status() == Status::Paid, Refused::NotPaid);
        let left = self.total_cents() - self.refunded_cents();
        ensure!(cents <= left, Refused::MoreThanPaid);
        Ok(self.mail("Refund for", "We have refunded", cents))
    }
}

impl Clerk {
    pub async fn send(&self, invoice: &Invoice, bill: &Mail) -> Result<Invoice> {
        let bill = bill.clone();
        self.revise(invoice, move |db, id, company| {
            let update = diesel::update(invoices::table.find(id));
            update.set(invoices::is_sent.eq(true)).execute(db)?;
            post(db, company, bill)
        })
        .await
    }

    pub async fn record_payment(&self, invoice: &Invoice, note: &str) -> Result<Invoice> {
        let paid = (
            invoices::is_paid.eq(true),
            invoices::customer_note.eq(note.to_owned()),
        );
        self.revise(invoice, |db, id, _| {
            diesel::update(invoices::table.find(id))
                .set(paid)
                .execute(db)?;
            Ok(())
        })
        .await
    }

    /// The table takes each `key` once, so a retry cannot pay twice.
    pub async fn refund(
        &self,
        invoice: &Invoice,
        cents: i64,
        notice: &Mail,
        key: &str,
        now: DateTime<Utc>,
    ) -> Result<Invoice> {
        let (key, notice, day) = (key.to_owned(), notice.clone(), now.date_naive());
        self.revise(invoice, move |db, id, company| {
            let today = refunds::company.eq(company).and(refunds::day.eq(day));
            let paid = refunds::table.filter(today).select(refunds::cents);
            let left = DAILY_CENTS - paid.load::<i64>(db)?.iter().sum::<i64>();
            ensure!(cents <= left, Refused::DailyLimit(left));
            let row = (
                refunds::idempotency_key.eq(key),
                refunds::company.eq(company),
                refunds::invoice.eq(id),
                refunds::day.eq(day),
                refunds::cents.eq(cents),
            );
            diesel::insert_into(refunds::table)
                .values(row)
                .execute(db)?;
            post(db, company, notice)
        })
        .await
    }
}

fn post(db: &mut SqliteConnection, company: &str, mail: Mail) -> Result<()> {
    let row = (outbox::company.eq(company), mail);
    diesel::insert_into(outbox::table).values(row).execute(db)?;
    Ok(())
}
