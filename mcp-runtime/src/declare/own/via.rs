//! Lets serde read and write the product's types, by way of the generated ones.

use std::{cell::Cell, marker::PhantomData};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _, ser::Error as _};

use super::{FromOwn, IntoOwn};
use crate::api::{Error, ShownAs};

thread_local! {
    /// Serde passes on only the text of an error, and the caller must learn which argument was refused.
    static REFUSAL: Cell<Option<Error>> = const { Cell::new(None) };
}

/// Why the product's type refused a value, if that is what the last deserialisation on this thread failed on.
pub fn take_refusal() -> Option<Error> {
    REFUSAL.take()
}

/// For serde's `with`, on a field that holds the product's type.
pub struct Via<Wire>(PhantomData<Wire>);

impl<Wire> Via<Wire> {
    pub fn serialize<Own, S: Serializer>(own: &Own, serializer: S) -> Result<S::Ok, S::Error>
    where
        Wire: FromOwn<Own> + Serialize,
    {
        Wire::from_own(own).map_err(S::Error::custom)?.serialize(serializer)
    }

    pub fn deserialize<'de, Own, D: Deserializer<'de>>(deserializer: D) -> Result<Own, D::Error>
    where
        Wire: IntoOwn<Own> + Deserialize<'de>,
    {
        Wire::deserialize(deserializer)?.into_own().map_err(|refusal| {
            let error = D::Error::custom(&refusal);
            REFUSAL.set(Some(refusal));
            error
        })
    }

    /// Tells a null from an absent field.
    pub fn present<'de, Own, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Own>, D::Error>
    where
        Wire: IntoOwn<Own> + Deserialize<'de>,
    {
        Self::deserialize(deserializer).map(Some)
    }
}

/// A whole output or preview of the product's type. It serialises as `Wire`, and so shows only the declared fields.
pub struct Shown<Own, Wire>(Own, PhantomData<fn() -> Wire>);

impl<Own, Wire> Shown<Own, Wire> {
    pub(in crate::declare) fn new(own: Own) -> Self {
        Self(own, PhantomData)
    }
}

impl<Own, Wire: FromOwn<Own> + Serialize> Serialize for Shown<Own, Wire> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Via::<Wire>::serialize(&self.0, serializer)
    }
}

#[diagnostic::do_not_recommend]
impl<Own: Clone, Wire> ShownAs<Shown<Own, Wire>> for Own {
    fn shown_as(&self) -> Shown<Own, Wire> {
        Shown::new(self.clone())
    }
}
