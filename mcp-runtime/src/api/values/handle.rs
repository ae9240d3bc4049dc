use std::{fmt, hash::Hash, marker::PhantomData, ops::Deref};

use serde::{Deserialize, Serialize};

use crate::api::Identified;

/// The public id of an `E`, prefix included.
///
/// One that came in a tool's input has been found in the caller's tenant, unless `E` has no fields.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Handle<E> {
    id: String,
    #[serde(skip)]
    entity: PhantomData<fn() -> E>,
}

impl<E> Handle<E> {
    /// The id.
    pub fn as_str(&self) -> &str {
        &self.id
    }
}

impl<E: Identified> Handle<E> {
    /// The handle of the record with this id.
    pub fn from_id(id: &E::Id) -> Self {
        format!("{}{}", E::PREFIX, E::write(id)).into()
    }

    /// The id that it spells, or `None` if it is no handle of an `E`.
    pub fn id(&self) -> Option<E::Id> {
        E::read(self.id.strip_prefix(E::PREFIX)?)
    }
}

impl<E> From<String> for Handle<E> {
    fn from(id: String) -> Self {
        Self { id, entity: PhantomData }
    }
}

impl<E> From<&str> for Handle<E> {
    fn from(id: &str) -> Self {
        id.to_owned().into()
    }
}

impl<E> From<&String> for Handle<E> {
    fn from(id: &String) -> Self {
        id.clone().into()
    }
}

impl<E> From<Handle<E>> for String {
    fn from(handle: Handle<E>) -> Self {
        handle.id
    }
}

impl<E> Deref for Handle<E> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.id
    }
}

impl<E> AsRef<str> for Handle<E> {
    fn as_ref(&self) -> &str {
        &self.id
    }
}

// Deriving these would ask the same of `E`.
impl<E> Clone for Handle<E> {
    fn clone(&self) -> Self {
        self.id.clone().into()
    }
}

impl<E> PartialEq for Handle<E> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<E> Eq for Handle<E> {}

impl<E> Hash for Handle<E> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl<E> fmt::Display for Handle<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(formatter)
    }
}

impl<E> fmt::Debug for Handle<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(formatter)
    }
}

/// The state in which a record was read. The runtime checks it; a handler needs one only to build a
/// [`NextStep`](crate::NextStep), and gets it from [`Presented::version`](crate::Presented::version).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version(pub(crate) String);
