//! All that the MCP server needs: who may call it, what the errors mean, a loader and the handlers.

use mcp_runtime::{
    mcp_tool, Authority, Builder, Caller, Confirmed, Error, Grant, Handle, Listing, Load, Page,
    Plan, Result, Time,
};

use crate::tools::{self, *};
use crate::{Books, Clerk, Invoice, InvoiceId, Mail, Refused};

type Read<'a> = mcp_runtime::Read<'a, Clerk>;
type Write<'a> = mcp_runtime::Write<'a, Clerk>;

struct App(Books);

pub fn server(books: Books) -> Builder {
    tools::server(App(books)).explain(|error: &Refused| {
        Some(match *error {
            Refused::ReferenceTaken(id) => Error::duplicate(Handle::<tools::Invoice>::from_id(&id)),
            Refused::Stale => Error::conflict(),
            Refused::NotDraft => ToolError::NotDraft.into(),
            Refused::NotPaid => ToolError::NotPaid.into(),
            Refused::MoreThanPaid => Error::invalid_argument("cents", error.to_string()),
            Refused::DailyLimit(left) => ToolError::DailyLimit { left }.into(),
        })
    })
}

impl Authority for App {
    type Actor = Clerk;

    async fn authorize(&self, caller: &Caller) -> Result<Option<Grant<Clerk>>> {
        let clerk = self.0.clerk(&caller.tenant, &caller.person).await?;
        Ok(clerk.map(|clerk| Grant::new(clerk, ["books"])))
    }

    async fn authenticate(&self, key: &str, _: Option<&str>) -> Result<Option<Caller>> {
        let clerk = self.0.sign_in(key).await?;
        Ok(clerk.map(|it| Caller::new(it.id(), it.company, it.person)))
    }
}

impl Load<tools::Invoice> for App {
    async fn load(&self, cx: Read<'_>, ids: &[InvoiceId]) -> Result<Vec<Invoice>> {
        Ok(cx.actor.invoices(ids).await?)
    }
}

#[mcp_tool]
impl App {
    async fn find(&self, cx: Read<'_>, page: Page, by: SearchInvoices) -> Result<Listing<Invoice>> {
        page.slice(cx.actor.search(&by.customer).await?)
    }

    async fn get(&self, invoice: Invoice, _: GetInvoice) -> Result<Invoice> {
        Ok(invoice)
    }

    async fn create(&self, cx: Write<'_>, input: CreateInvoice) -> Result<Invoice> {
        Ok(cx.actor.create(input.try_into()?).await?)
    }

    async fn edit(&self, cx: Write<'_>, invoice: Invoice, input: UpdateInvoice) -> Result<Invoice> {
        Ok(cx.actor.update(&invoice, input.try_into()?).await?)
    }

    async fn add_line(&self, cx: Write<'_>, invoice: Invoice, input: AddLine) -> Result<Invoice> {
        Ok(cx.actor.add_line(&invoice, input.line).await?)
    }

    async fn plan_bill(&self, invoice: &Invoice, _: &SendInvoice) -> Result<Plan<Mail>> {
        let summary = format!("Email invoice {}", invoice.reference());
        Ok(Plan::new(summary, invoice.bill()?))
    }

    async fn send(
        &self,
        cx: Write<'_>,
        invoice: Invoice,
        confirmed: Confirmed<SendInvoice, Mail>,
    ) -> Result<Invoice> {
        Ok(cx.actor.send(&invoice, confirmed.content()).await?)
    }

    async fn plan_refund(&self, invoice: &Invoice, input: &RefundInvoice) -> Result<Plan<Mail>> {
        let summary = format!("Refund {} cents of {}", input.cents, invoice.reference());
        Ok(Plan::new(summary, invoice.refund_notice(input.cents)?))
    }

    async fn refund(
        &self,
        cx: Write<'_>,
        invoice: Invoice,
        confirmed: Confirmed<RefundInvoice, Mail>,
    ) -> Result<Invoice> {
        let (cents, notice) = (confirmed.input().cents, confirmed.content());
        let (key, now) = (cx.operation(), Time::from(cx.now).into());
        Ok(cx.actor.refund(&invoice, cents, notice, key, now).await?)
    }

    async fn delete(&self, cx: Write<'_>, draft: Invoice, _: Confirmed<DeleteDraft>) -> Result<()> {
        Ok(cx.actor.delete(&draft).await?)
    }
}
