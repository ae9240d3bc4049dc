//! Writes the emails that customers get. Sending is a step of its own, so any of them can be shown first.

use jiff::{Timestamp, ZonedDateTime};

use super::{
    Actor, Db, Result, ServiceError,
    bookings::Booking,
    customers,
    notices::{Mail, Refund, Scheduling},
    pricing::Price,
};

pub async fn scheduling(
    db: &mut Db,
    actor: &Actor,
    booking: &Booking,
    starts: Option<ZonedDateTime>,
    now: Timestamp,
) -> Result<Scheduling> {
    let starts = starts.unwrap_or_else(|| booking.starts.clone());
    let mail =
        mail(db, actor, booking, "Your visit is booked", format!("we will be with you on {}.", spell(&starts))).await?;
    if starts.timestamp() <= now {
        return Err(ServiceError::Invalid { field: "starts", reason: "a visit cannot be scheduled in the past" });
    }
    Ok(Scheduling { starts, mail })
}

pub async fn cancellation(db: &mut Db, actor: &Actor, booking: &Booking, reason: &str) -> Result<Mail> {
    if reason.trim().is_empty() {
        return Err(ServiceError::Invalid { field: "reason", reason: "the customer must be given a reason" });
    }
    let text = format!("your visit on {} is cancelled.\n\n{reason}", spell(&booking.starts));
    mail(db, actor, booking, "Your visit is cancelled", text).await
}

pub async fn refund(db: &mut Db, actor: &Actor, booking: &Booking, amount: &Price, text: String) -> Result<Refund> {
    let mail = mail(db, actor, booking, "Your refund", text).await?;
    if amount.currency != booking.price.currency || !(1..=booking.price.minor_units).contains(&amount.minor_units) {
        return Err(ServiceError::Invalid {
            field: "amount",
            reason: "a refund is a part of the price, in its currency",
        });
    }
    Ok(Refund { minor_units: amount.minor_units, mail })
}

async fn mail(db: &mut Db, actor: &Actor, booking: &Booking, subject: &str, text: String) -> Result<Mail> {
    booking.require_open()?;
    let customer = customers::get(db, actor, &[&booking.customer]).await?.pop();
    let customer = customer.ok_or_else(|| ServiceError::Missing(booking.customer.clone()))?;
    let body = format!("Dear {},\n\n{text}", customer.name);
    Ok(Mail { name: customer.name, address: customer.email, subject: subject.to_owned(), body })
}

fn spell(time: &ZonedDateTime) -> String {
    time.strftime("%A, %-d %B %Y at %R %Z").to_string()
}
