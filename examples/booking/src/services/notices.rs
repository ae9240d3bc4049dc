//! What a customer is told, with the change that it announces.

use jiff::ZonedDateTime;
use serde::Serialize;

#[derive(Serialize)]
pub struct Mail {
    pub name: String,
    pub address: String,
    pub subject: String,
    pub body: String,
}

/// A booking's new time, with the email that announces it.
#[derive(Serialize)]
pub struct Scheduling {
    pub starts: ZonedDateTime,
    pub mail: Mail,
}

/// What is paid back, with the email that announces it.
#[derive(Serialize)]
pub struct Refund {
    pub minor_units: i64,
    pub mail: Mail,
}
