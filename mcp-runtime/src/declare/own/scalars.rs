//! Single values convert through the standard traits, which the product's types have without knowing this crate.

use std::{fmt::Display, str::FromStr};

use super::{FromOwn, Identified, IntoOwn, Presented, Result, Stored, refused, unshowable};
use crate::{
    Json,
    api::{Bytes, Date, Handle, Money, Secret, Time, Untrusted},
};

impl<Own: Display> FromOwn<Own> for String {
    fn from_own(own: &Own) -> Result<Self> {
        Ok(own.to_string())
    }
}

impl<Own: FromStr<Err: Display>> IntoOwn<Own> for String {
    fn into_own(self) -> Result<Own> {
        self.parse().map_err(|reason| refused(self, reason))
    }
}

impl<Own: Display, const MAX: usize> FromOwn<Own> for Untrusted<MAX> {
    fn from_own(own: &Own) -> Result<Self> {
        Ok(own.to_string().into())
    }
}

impl<Own: Display> FromOwn<Own> for Secret {
    fn from_own(own: &Own) -> Result<Self> {
        Ok(own.to_string().into())
    }
}

macro_rules! by_try_from {
    ($($wire:ty),*) => {$(
        impl<Own: Clone + TryInto<$wire>> FromOwn<Own> for $wire {
            fn from_own(own: &Own) -> Result<Self> {
                own.clone().try_into().map_err(|_| unshowable::<Own, Self>())
            }
        }

        impl<Own: TryFrom<$wire, Error: Display>> IntoOwn<Own> for $wire {
            fn into_own(self) -> Result<Own> {
                Own::try_from(Clone::clone(&self)).map_err(|reason| refused(self, reason))
            }
        }
    )*};
}
by_try_from!(bool, i64, f64, Json, Money, Time);

impl<Own: AsRef<[u8]>> FromOwn<Own> for Bytes {
    fn from_own(own: &Own) -> Result<Self> {
        Ok(own.as_ref().to_vec().into())
    }
}

impl<Own: From<Vec<u8>>> IntoOwn<Own> for Bytes {
    fn into_own(self) -> Result<Own> {
        Ok(Vec::from(self).into())
    }
}

impl<E: Identified> FromOwn<E::Id> for Handle<E> {
    fn from_own(id: &E::Id) -> Result<Self> {
        Ok(Self::from_id(id))
    }
}

impl<E: Identified> IntoOwn<E::Id> for Handle<E> {
    fn into_own(self) -> Result<E::Id> {
        self.id().ok_or_else(|| refused(&self, format!("this is not the handle of a {}", E::NAME)))
    }
}

impl<E: Stored> FromOwn<E::Record> for Presented<E> {
    fn from_own(record: &E::Record) -> Result<Self> {
        E::present(record)
    }
}

impl FromOwn<Self> for Date {
    fn from_own(own: &Self) -> Result<Self> {
        Ok(*own)
    }
}

impl IntoOwn<Self> for Date {
    fn into_own(self) -> Result<Self> {
        Ok(self)
    }
}

#[cfg(any(feature = "chrono", feature = "time"))]
fn date<Own>(year: i32, month: u32, day: u32) -> Result<Date> {
    let date = i16::try_from(year).ok().and_then(|year| Date::new(year, month as i8, day as i8).ok());
    date.ok_or_else(unshowable::<Own, Date>)
}

#[cfg(feature = "chrono")]
impl FromOwn<chrono::NaiveDate> for Date {
    fn from_own(own: &chrono::NaiveDate) -> Result<Self> {
        use chrono::Datelike;
        date::<chrono::NaiveDate>(own.year(), own.month(), own.day())
    }
}

#[cfg(feature = "chrono")]
impl IntoOwn<chrono::NaiveDate> for Date {
    fn into_own(self) -> Result<chrono::NaiveDate> {
        let date = chrono::NaiveDate::from_ymd_opt(self.year().into(), self.month() as u32, self.day() as u32);
        date.ok_or_else(|| refused(self, "the year is out of range"))
    }
}

#[cfg(feature = "time")]
impl FromOwn<time::Date> for Date {
    fn from_own(own: &time::Date) -> Result<Self> {
        date::<time::Date>(own.year(), u8::from(own.month()).into(), own.day().into())
    }
}

#[cfg(feature = "time")]
impl IntoOwn<time::Date> for Date {
    fn into_own(self) -> Result<time::Date> {
        let date = time::Date::from_ordinal_date(self.year().into(), self.day_of_year() as u16);
        date.map_err(|reason| refused(self, reason))
    }
}
