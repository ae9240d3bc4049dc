//! A container converts if its contents do.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{FromOwn, IntoOwn, Result};

impl<Own, Wire: FromOwn<Own>> FromOwn<Option<Own>> for Option<Wire> {
    fn from_own(own: &Option<Own>) -> Result<Self> {
        own.as_ref().map(Wire::from_own).transpose()
    }
}

impl<Own, Wire: IntoOwn<Own>> IntoOwn<Option<Own>> for Option<Wire> {
    fn into_own(self) -> Result<Option<Own>> {
        self.map(Wire::into_own).transpose()
    }
}

impl<Own, Wire: FromOwn<Own>> FromOwn<Box<Own>> for Box<Wire> {
    fn from_own(own: &Box<Own>) -> Result<Self> {
        Wire::from_own(own).map(Box::new)
    }
}

impl<Own, Wire: IntoOwn<Own>> IntoOwn<Box<Own>> for Box<Wire> {
    fn into_own(self) -> Result<Box<Own>> {
        (*self).into_own().map(Box::new)
    }
}

macro_rules! lists {
    ($($list:ident $(: $bound:ident)?),*) => {$(
        impl<Own, Wire: FromOwn<Own>> FromOwn<$list<Own>> for Vec<Wire> {
            fn from_own(own: &$list<Own>) -> Result<Self> {
                own.iter().map(Wire::from_own).collect()
            }
        }

        impl<Own $(: $bound)?, Wire: IntoOwn<Own>> IntoOwn<$list<Own>> for Vec<Wire> {
            fn into_own(self) -> Result<$list<Own>> {
                self.into_iter().map(Wire::into_own).collect()
            }
        }
    )*};
}
lists!(Vec, BTreeSet: Ord);

macro_rules! maps {
    ($($map:ident),*) => {$(
        impl<Own, Wire: FromOwn<Own>> FromOwn<$map<String, Own>> for BTreeMap<String, Wire> {
            fn from_own(own: &$map<String, Own>) -> Result<Self> {
                own.iter().map(|(key, value)| Ok((key.clone(), Wire::from_own(value)?))).collect()
            }
        }

        impl<Own, Wire: IntoOwn<Own>> IntoOwn<$map<String, Own>> for BTreeMap<String, Wire> {
            fn into_own(self) -> Result<$map<String, Own>> {
                self.into_iter().map(|(key, value)| Ok((key, value.into_own()?))).collect()
            }
        }
    )*};
}
maps!(BTreeMap, HashMap);
