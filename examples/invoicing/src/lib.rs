//! Invoices for many companies, behind a REST API.

mod books;
mod invoice;
mod invoices;
mod payments;
pub mod rest;
mod schema;

pub mod mcp;
#[path = "../generated/invoicing/src/lib.rs"]
pub mod tools;

pub use books::{Books, Clerk};
pub use invoice::{Change, Invoice, InvoiceId, Line, Mail, NewInvoice, Refused, Status};
