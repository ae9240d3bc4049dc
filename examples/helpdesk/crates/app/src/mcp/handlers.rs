use helpdesk_domain::{Attachment, Customer, Email, Note, Report, Ticket};
use helpdesk_tools::*;
use mcp_runtime::{Confirmed, Counted, Listing, Page, Plan, Result, Time, mcp_tool};

use super::{App, Read, Write};

#[mcp_tool]
impl App {
    async fn customers(
        &self,
        cx: Read<'_>,
        page: Page,
        input: FindCustomers,
    ) -> Result<Listing<Customer>> {
        page.slice(cx.actor.find_customers(&input.name).await?)
    }

    async fn search(
        &self,
        cx: Read<'_>,
        page: Page,
        input: SearchTickets,
    ) -> Result<Counted<Ticket>> {
        let (after, limit) = (page.after()?, page.fetch());
        let (tickets, total) = cx.actor.search(input.try_into()?, after, limit).await?;
        Ok(page.keyed(tickets, |ticket| ticket.number)?.total(total))
    }

    async fn get(&self, ticket: Ticket, _: GetTicket) -> Result<Ticket> {
        Ok(ticket)
    }

    async fn report(&self, cx: Read<'_>, _: ReportOpenTickets) -> Result<Report> {
        Ok(cx.actor.report().await?)
    }

    async fn open(&self, cx: Write<'_>, input: OpenTicket) -> Result<Ticket> {
        let (separate, now) = (input.separate, Time::from(cx.now).into());
        Ok(cx.actor.open(input.try_into()?, separate, now).await?)
    }

    async fn assign(&self, cx: Write<'_>, ticket: Ticket, input: AssignTicket) -> Result<Ticket> {
        Ok(cx.actor.assign(ticket, input.agent).await?)
    }

    async fn resolve(&self, cx: Write<'_>, ticket: Ticket, input: ResolveTicket) -> Result<Ticket> {
        Ok(cx.actor.resolve(ticket, input.resolution).await?)
    }

    async fn prioritise(
        &self,
        cx: Write<'_>,
        tickets: Vec<Ticket>,
        input: PrioritiseTickets,
    ) -> Result<Vec<Result<Ticket>>> {
        let changed = cx.actor.prioritise(&tickets, input.priority).await?;
        Ok(changed.into_iter().map(Ok).collect())
    }

    async fn add_note(&self, cx: Write<'_>, input: AddNote) -> Result<Note> {
        Ok(cx.actor.add_note(input.ticket, &input.text).await?)
    }

    async fn draft(
        &self,
        cx: Read<'_>,
        ticket: &Ticket,
        input: &ReplyToCustomer,
    ) -> Result<Plan<Email>> {
        let email = cx.actor.draft_reply(ticket, &input.text).await?;
        let summary = format!("Email {} about ticket {}", email.name, ticket.number);
        Ok(Plan::new(summary, email))
    }

    async fn reply(
        &self,
        cx: Write<'_>,
        ticket: Ticket,
        confirmed: Confirmed<ReplyToCustomer, Email>,
    ) -> Result<Ticket> {
        cx.actor.send(&ticket, confirmed.content()).await?;
        Ok(ticket)
    }

    async fn files(
        &self,
        cx: Read<'_>,
        page: Page,
        input: ListAttachments,
    ) -> Result<Listing<Attachment>> {
        page.slice(cx.actor.attachments_of(input.ticket).await?)
    }

    async fn attach(&self, cx: Write<'_>, input: AttachScreenshot) -> Result<Attachment> {
        let image = input.image.into();
        Ok(cx.actor.attach(input.ticket, input.name, image).await?)
    }

    async fn detach(
        &self,
        cx: Write<'_>,
        file: Attachment,
        _: Confirmed<DeleteAttachment>,
    ) -> Result<()> {
        Ok(cx.actor.detach(&file).await?)
    }

    async fn notes(&self, cx: Read<'_>, input: Notes) -> Result<NotesOutput> {
        let notes = cx.actor.notes_on(input.ticket).await?;
        Ok(NotesOutput { notes })
    }
}
