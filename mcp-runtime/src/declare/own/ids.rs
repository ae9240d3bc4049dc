//! A part of an id that has one of the product's types, to and from the text of a handle.
//!
//! Generated code calls a method on `&&&&Part`. The compiler tries the impl with the most references first, and so picks
//! the first of these ways that the type has.

use std::{fmt::Display, marker::PhantomData, str::FromStr};

use serde::{Serialize, de::DeserializeOwned};

use crate::Json;

pub struct Part<Id>(PhantomData<Id>);

impl<Id: 'static> Part<Id> {
    pub const OF: &Self = &Self(PhantomData);
}

pub trait ByText<Id> {
    fn write(&self, id: &Id) -> String;
    fn read(&self, text: &str) -> Option<Id>;
}

impl<Id: Display + FromStr> ByText<Id> for &&&Part<Id> {
    fn write(&self, id: &Id) -> String {
        id.to_string()
    }

    fn read(&self, text: &str) -> Option<Id> {
        text.parse().ok()
    }
}

pub trait BySerde<Id> {
    fn write(&self, id: &Id) -> String;
    fn read(&self, text: &str) -> Option<Id>;
}

impl<Id: Serialize + DeserializeOwned> BySerde<Id> for &&Part<Id> {
    fn write(&self, id: &Id) -> String {
        let value = serde_json::to_value(id).unwrap_or_default();
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    }

    fn read(&self, text: &str) -> Option<Id> {
        serde_json::from_value(Json::from(text)).or_else(|_| serde_json::from_str(text)).ok()
    }
}

pub trait ByInteger<Id> {
    fn write(&self, id: &Id) -> String;
    fn read(&self, text: &str) -> Option<Id>;
}

impl<Id: Clone + Into<i64> + TryFrom<i64>> ByInteger<Id> for &Part<Id> {
    fn write(&self, id: &Id) -> String {
        id.clone().into().to_string()
    }

    fn read(&self, text: &str) -> Option<Id> {
        text.parse::<i64>().ok()?.try_into().ok()
    }
}

/// Only for the compiler's message.
pub trait ByNothing<Id> {
    fn write(&self, _: &Id) -> String
    where
        Id: IsId,
    {
        unreachable!("nothing implements `IsId`")
    }

    fn read(&self, _: &str) -> Option<Id> {
        None
    }
}

impl<Id> ByNothing<Id> for Part<Id> {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written in a handle",
    note = "derive serde's `Serialize` and `Deserialize` for it, or give it `Display` and `FromStr`, or `From` to and from `i64`"
)]
pub trait IsId {}
