//! Finding, making and changing invoices.

use anyhow::{ensure, Context, Result};
use diesel::prelude::*;

use crate::{
    schema::{invoices, lines},
    Change, Clerk, Invoice, InvoiceId, Line, NewInvoice, Refused,
};

impl Clerk {
    pub async fn invoices(&self, ids: &[InvoiceId]) -> Result<Vec<Invoice>> {
        let ids: Vec<_> = ids.iter().map(|id| id.0).collect();
        self.run(|db, company| load(db, of(company).filter(invoices::id.eq_any(ids))))
            .await
    }

    /// Oldest first.
    pub async fn search(&self, customer: &str) -> Result<Vec<Invoice>> {
        let escaped = customer
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_");
        let matches = invoices::customer.like(format!("%{escaped}%")).escape('!');
        self.run(|db, company| load(db, of(company).filter(matches)))
            .await
    }

    pub async fn create(&self, new: NewInvoice) -> Result<Invoice> {
        let create = move |db: &mut SqliteConnection, company: &str| {
            let same = of(company).filter(invoices::reference.eq(&new.reference));
            if let Some(existing) = load(db, same)?.pop() {
                return Err(Refused::ReferenceTaken(existing.id()).into());
            }
            let row = (
                invoices::company.eq(company),
                invoices::reference.eq(&new.reference),
                invoices::customer.eq(&new.customer),
                invoices::email.eq(&new.email),
                invoices::due.eq(new.due),
            );
            let insert = diesel::insert_into(invoices::table).values(row);
            let id = insert.returning(invoices::id).get_result(db)?;
            new.lines
                .iter()
                .try_for_each(|line| insert_line(db, id, line))?;
            one(db, company, id)
        };
        self.run(create).await.context("creating an invoice")
    }

    pub async fn update(&self, invoice: &Invoice, change: Change) -> Result<Invoice> {
        self.revise(invoice, move |db, id, _| {
            let update = diesel::update(invoices::table.find(id)).set(change);
            update.execute(db).optional_empty_changeset()?;
            Ok(())
        })
        .await
    }

    pub async fn add_line(&self, invoice: &Invoice, line: Line) -> Result<Invoice> {
        invoice.require_draft()?;
        self.revise(invoice, move |db, id, _| insert_line(db, id, &line))
            .await
    }

    pub async fn delete(&self, invoice: &Invoice) -> Result<()> {
        invoice.require_draft()?;
        let (id, revision) = (invoice.id().0, invoice.revision());
        self.run(move |db, company| {
            claim(db, company, id, revision)?;
            diesel::delete(invoices::table.find(id)).execute(db)?;
            Ok(())
        })
        .await
    }

    /// Runs `work` with the invoice's id and company, unless someone else has changed the invoice.
    pub(crate) async fn revise(
        &self,
        invoice: &Invoice,
        work: impl FnOnce(&mut SqliteConnection, i64, &str) -> Result<()> + Send + 'static,
    ) -> Result<Invoice> {
        let (id, revision) = (invoice.id().0, invoice.revision());
        self.run(move |db, company| {
            claim(db, company, id, revision)?;
            work(db, id, company)?;
            one(db, company, id)
        })
        .await
    }
}

type Query<'a> = invoices::BoxedQuery<'a, diesel::sqlite::Sqlite>;

fn of(company: &str) -> Query<'_> {
    invoices::table
        .filter(invoices::company.eq(company))
        .into_boxed()
}

fn load(db: &mut SqliteConnection, query: Query<'_>) -> Result<Vec<Invoice>> {
    let rows = query.order(invoices::id).load(db)?.into_iter();
    rows.map(|row| Ok(Invoice::complete(db, row)?)).collect()
}

fn one(db: &mut SqliteConnection, company: &str, id: i64) -> Result<Invoice> {
    let found = load(db, of(company).filter(invoices::id.eq(id)))?.pop();
    found.context("the invoice is gone")
}

fn claim(db: &mut SqliteConnection, company: &str, id: i64, revision: i64) -> Result<()> {
    let as_read = invoices::company
        .eq(company)
        .and(invoices::revision.eq(revision));
    let update = diesel::update(invoices::table.find(id).filter(as_read));
    let changed = update
        .set(invoices::revision.eq(revision + 1))
        .execute(db)?;
    ensure!(changed == 1, Refused::Stale);
    Ok(())
}

fn insert_line(db: &mut SqliteConnection, id: i64, line: &Line) -> Result<()> {
    let row = (lines::invoice.eq(id), line);
    diesel::insert_into(lines::table).values(row).execute(db)?;
    Ok(())
}
