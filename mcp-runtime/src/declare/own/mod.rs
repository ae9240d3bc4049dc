//! Conversions between the product's own Rust types, which a spec names with `rust`, and the generated types that
//! are read from and written to the wire.

mod containers;
pub mod ids;
mod scalars;
mod via;

use std::{fmt::Display, marker::PhantomData};

use percent_encoding::percent_decode_str;
use serde::Serialize;

pub use via::{Shown, Via, take_refusal};

pub use super::traits::Stored;
use crate::api::{Cause, Error};
pub use crate::api::{Identified, Presented, Result};

#[diagnostic::on_unimplemented(
    message = "the product's `{Own}` cannot be shown as the spec's `{Self}`",
    label = "the spec and the Rust type differ in this field",
    note = "an `Option` needs `optional: true`, and a handle needs the type of its entity's `id`",
    note = "a type of chrono, time or rust_decimal needs the feature of mcp-runtime that has its crate's name"
)]
pub trait FromOwn<Own>: Sized {
    fn from_own(own: &Own) -> Result<Self>;
}

#[diagnostic::on_unimplemented(
    message = "the spec's `{Self}` cannot become the product's `{Own}`",
    label = "the spec and the Rust type differ in this field",
    note = "an `Option` needs `optional: true`, and a handle needs the type of its entity's `id`",
    note = "a type of chrono, time or rust_decimal needs the feature of mcp-runtime that has its crate's name"
)]
pub trait IntoOwn<Own> {
    fn into_own(self) -> Result<Own>;
}

/// Stands for the product's record of an entity with `rust`.
pub struct Record<E>(PhantomData<E>);

/// Returns the product's type that the declared output stands for.
pub struct Converted<Own, Wire>(PhantomData<(Own, Wire)>);

/// A value on its way to the caller.
pub fn show<Own, Wire: FromOwn<Own>>(own: &Own) -> Result<Wire> {
    Wire::from_own(own)
}

/// An argument on its way to a handler.
pub fn take<Own, Wire: IntoOwn<Own>>(wire: Wire) -> Result<Own> {
    wire.into_own()
}

/// The text of an id that has several parts.
pub fn join(parts: &[&dyn Display]) -> String {
    let escaped = parts.iter().map(|part| part.to_string().replace('%', "%25").replace(':', "%3A"));
    escaped.collect::<Vec<_>>().join(":")
}

pub fn split<const PARTS: usize>(text: &str) -> Option<[String; PARTS]> {
    let parts = text.split(':').map(|part| Some(percent_decode_str(part).decode_utf8().ok()?.into_owned()));
    parts.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn refused(argument: impl Serialize, reason: impl Display) -> Error {
    Cause::Unfit { value: serde_json::json!(argument), reason: reason.to_string() }.into()
}

/// It names the two types and not the value, which may be a user's.
fn unshowable<Own, Wire>() -> Error {
    let [own, wire] = [std::any::type_name::<Own>(), std::any::type_name::<Wire>()];
    Error::defect(format!("a value of `{own}` is out of the range of `{wire}`"))
}
