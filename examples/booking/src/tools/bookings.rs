//! The handlers of `specs/booking/bookings.yaml`.

use booking_tools::{
    AssignBookings, AssignBookingsFilter, CancelBooking, CreateBooking, DeleteBooking, FindBookings, GetBooking,
    QuoteVisit, QuoteVisitOutput, RefundBooking, ScheduleBooking, UpdateBooking,
};
use mcp_runtime::{Confirmed, Listing, Page, Plan, Result, mcp_tool};

use super::{App, Read, Write, records::money};
use crate::services::{
    bookings::{self, Booking, Draft, Edit, Search},
    messages,
    notices::{Mail, Refund, Scheduling},
    pricing,
};

#[mcp_tool]
impl App {
    async fn find_bookings(&self, cx: Read<'_>, page: Page, input: FindBookings) -> Result<Listing<Booking>> {
        let (customer, status) = (input.customer.map(Into::into), input.status.map(Into::into));
        let search = Search { customer, status, after: page.after()?, limit: Some(page.fetch()) };
        page.keyed(bookings::find(cx.db, cx.actor, search).await?, Booking::position)
    }

    async fn get_booking(&self, booking: Booking, _: GetBooking) -> Result<Booking> {
        Ok(booking)
    }

    async fn quote_visit(&self, input: QuoteVisit) -> Result<QuoteVisitOutput> {
        let quote = pricing::quote(input.minutes, input.urgent);
        Ok(QuoteVisitOutput { net: money(&quote.net)?, tax: money(&quote.tax)?, total: money(&quote.total)? })
    }

    async fn create_booking(&self, cx: Write<'_>, input: CreateBooking) -> Result<Booking> {
        let CreateBooking { customer, starts, price, note, separate: allow_second } = input;
        let draft = Draft { customer: customer.into(), starts: starts.into(), price: price.into(), note, allow_second };
        Ok(bookings::create(cx.db, cx.actor, draft).await?)
    }

    async fn update_booking(&self, cx: Write<'_>, booking: Booking, input: UpdateBooking) -> Result<Booking> {
        let edit = Edit { note: input.note, technician: input.technician.map(|new| new.map(Into::into)) };
        Ok(bookings::edit(cx.db, cx.actor, booking, edit).await?)
    }

    async fn bookings_to_assign(&self, cx: Read<'_>, filter: AssignBookingsFilter) -> Result<Vec<Booking>> {
        let search = Search { status: Some(filter.status.into()), limit: Some(cx.match_limit()), ..Search::default() };
        Ok(bookings::find(cx.db, cx.actor, search).await?)
    }

    async fn assign_bookings(&self, cx: Write<'_>, batch: Vec<Booking>, input: AssignBookings) -> Result<Vec<Booking>> {
        Ok(bookings::assign(cx.db, cx.actor, batch, &input.technician).await?)
    }

    async fn plan_schedule(
        &self,
        cx: Read<'_>,
        booking: &Booking,
        input: &ScheduleBooking,
    ) -> Result<Plan<Scheduling>> {
        let plan = messages::scheduling(cx.db, cx.actor, booking, input.starts.clone().map(Into::into), cx.now).await?;
        Ok(Plan::new(format!("Schedule {} for {} and email {}", booking.id, plan.starts, plan.mail.name), plan))
    }

    async fn schedule(
        &self,
        cx: Write<'_>,
        booking: Booking,
        go: Confirmed<ScheduleBooking, Scheduling>,
    ) -> Result<Booking> {
        Ok(bookings::schedule(cx.db, cx.actor, booking, go.content()).await?)
    }

    async fn plan_cancel(&self, cx: Read<'_>, booking: &Booking, input: &CancelBooking) -> Result<Plan<Mail>> {
        let mail = messages::cancellation(cx.db, cx.actor, booking, &input.reason).await?;
        Ok(Plan::new(format!("Cancel {} and email {}", booking.id, mail.name), mail))
    }

    async fn cancel(&self, cx: Write<'_>, booking: Booking, go: Confirmed<CancelBooking, Mail>) -> Result<Booking> {
        Ok(bookings::cancel(cx.db, cx.actor, booking, go.content()).await?)
    }

    async fn plan_refund(&self, cx: Read<'_>, booking: &Booking, input: &RefundBooking) -> Result<Plan<Refund>> {
        let text = format!("we have paid {} back to you.\n\n{}", input.amount, input.reason);
        let refund = messages::refund(cx.db, cx.actor, booking, &input.amount.into(), text).await?;
        Ok(Plan::new(format!("Refund {} to {}", input.amount, refund.mail.name), refund))
    }

    async fn refund(&self, cx: Write<'_>, booking: Booking, go: Confirmed<RefundBooking, Refund>) -> Result<Booking> {
        Ok(bookings::refund(cx.db, cx.actor, booking, go.content()).await?)
    }

    async fn delete(&self, cx: Write<'_>, booking: Booking, _: Confirmed<DeleteBooking>) -> Result<()> {
        Ok(bookings::delete(cx.db, cx.actor, &booking).await?)
    }
}
