//! The services' records, as a model may see them.

use booking_tools::{self as tools, Email, PageTechnicianPreview};
use mcp_runtime::{Handle, Money, Presented, Records, Result, ShownAs};

use super::{App, Read};
use crate::services::{
    bookings::{self, Booking, Status},
    customers::{self, Customer},
    notices::{Mail, Refund, Scheduling},
    pager::Call,
    pricing::Price,
    technicians::{self, Technician},
};

impl Records<tools::Customer> for App {
    type Record = Customer;

    async fn load(&self, cx: Read<'_>, handles: &[Handle<tools::Customer>]) -> Result<Vec<Customer>> {
        Ok(customers::get(cx.db, cx.actor, handles).await?)
    }

    fn present(&self, customer: &Customer) -> Result<Presented<tools::Customer>> {
        let message = customer.message.as_deref().map(Into::into);
        Ok(Presented::new(&customer.id, tools::Customer { name: customer.name.clone(), message }))
    }
}

impl Records<tools::Technician> for App {
    type Record = Technician;

    async fn load(&self, cx: Read<'_>, handles: &[Handle<tools::Technician>]) -> Result<Vec<Technician>> {
        Ok(technicians::get(cx.db, cx.actor, handles).await?)
    }

    fn present(&self, technician: &Technician) -> Result<Presented<tools::Technician>> {
        let alerts_muted_until = technician.muted_until.clone().map(Into::into);
        Ok(Presented::new(&technician.id, tools::Technician { name: technician.name.clone(), alerts_muted_until }))
    }
}

impl Records<tools::Booking> for App {
    type Record = Booking;

    async fn load(&self, cx: Read<'_>, handles: &[Handle<tools::Booking>]) -> Result<Vec<Booking>> {
        Ok(bookings::get(cx.db, cx.actor, handles).await?)
    }

    fn present(&self, booking: &Booking) -> Result<Presented<tools::Booking>> {
        let fields = tools::Booking {
            customer: booking.customer.as_str().into(),
            technician: booking.technician.as_ref().map(Into::into),
            starts: booking.starts.clone().into(),
            status: booking.status.into(),
            price: money(&booking.price)?,
            note: booking.note.clone(),
        };
        Ok(Presented::new(&booking.id, fields).revision(booking.revision))
    }
}

impl ShownAs<Email> for Mail {
    fn shown_as(&self) -> Email {
        Email { to: self.name.clone(), subject: self.subject.clone(), body: self.body.clone() }
    }
}

impl ShownAs<Email> for Scheduling {
    fn shown_as(&self) -> Email {
        self.mail.shown_as()
    }
}

impl ShownAs<Email> for Refund {
    fn shown_as(&self) -> Email {
        self.mail.shown_as()
    }
}

impl ShownAs<PageTechnicianPreview> for Call {
    fn shown_as(&self) -> PageTechnicianPreview {
        PageTechnicianPreview { message: self.message.clone() }
    }
}

pub fn money(price: &Price) -> Result<Money> {
    Ok(Money::new(price.minor_units, &price.currency)?)
}

impl From<Money> for Price {
    fn from(money: Money) -> Self {
        Self { minor_units: money.minor_units(), currency: money.currency().to_owned() }
    }
}

impl From<Status> for tools::Status {
    fn from(status: Status) -> Self {
        match status {
            Status::Draft => Self::Draft,
            Status::Scheduled => Self::Scheduled,
            Status::Cancelled => Self::Cancelled,
        }
    }
}

impl From<tools::Status> for Status {
    fn from(status: tools::Status) -> Self {
        match status {
            tools::Status::Draft => Self::Draft,
            tools::Status::Scheduled => Self::Scheduled,
            tools::Status::Cancelled => Self::Cancelled,
        }
    }
}
