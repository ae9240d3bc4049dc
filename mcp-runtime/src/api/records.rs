use std::{any::Any, fmt::Display};

use serde::{Serialize, Serializer};

use super::{Entity, Gap, Handle, Render, Rendering, Result, Seen, Typed, Version};
use crate::base::digest;

/// An entity's fields, with the handle and version that go wherever they do.
#[derive(Clone, Debug, PartialEq)]
pub struct Presented<E> {
    handle: Handle<E>,
    revision: Option<String>,
    fields: E,
}

impl<E: Entity> Presented<E> {
    /// The version is a hash of `fields`, and of the [`revision`](Self::revision) if one is given.
    pub fn new(handle: impl Into<Handle<E>>, fields: E) -> Self {
        Self { handle: handle.into(), revision: None, fields }
    }

    /// The service's revision counter or ETag, which also tells A→B→A from no change.
    #[must_use]
    pub fn revision(self, revision: impl Display) -> Self {
        Self { revision: Some(revision.to_string()), ..self }
    }

    /// The record's handle.
    pub fn handle(&self) -> &Handle<E> {
        &self.handle
    }

    /// What an update of the record must carry.
    pub fn version(&self) -> Result<Version> {
        let fields = digest::canonical(Rendering::suspend(|| self.fields.to_json())?);
        Ok(Version(match &self.revision {
            // A record that takes over the id of a deleted one may count its revisions from the start again.
            Some(revision) => version_of(E::NAME, &self.handle, revision) + &digest::of(&[&fields])[..6],
            None => version_of(E::NAME, &self.handle, &fields),
        }))
    }
}

impl<E: Entity> Serialize for Presented<E> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Flat<'a, E> {
            #[serde(flatten, serialize_with = "entries")]
            identity: [(&'a str, &'a str); 2],
            #[serde(flatten)]
            fields: &'a E,
            #[serde(flatten, serialize_with = "entries")]
            tag: Option<(&'a str, Typed)>,
        }
        fn entries<K: Serialize, V: Serialize, S: Serializer>(
            entries: &(impl IntoIterator<Item = (K, V)> + Copy),
            serializer: S,
        ) -> Result<S::Ok, S::Error> {
            serializer.collect_map(*entries)
        }

        let Version(version) = self.version().map_err(serde::ser::Error::custom)?;
        Rendering::current(|rendering| {
            let (entity, handle) = (E::NAME.to_owned(), self.handle.to_string());
            rendering.seen.push(Seen { entity, handle, version: version.clone() });
        });
        let identity = [(E::HANDLE, self.handle.as_str()), (E::VERSION, &version)];
        Flat { identity, fields: &self.fields, tag: Rendering::tag(Typed::Record) }.serialize(serializer)
    }
}

/// A record with its Rust type erased.
pub struct Loaded {
    /// Its public id.
    pub handle: String,
    /// Empty for an entity without fields.
    pub version: String,
    /// The version that the same record has where its revision is not known, as in an API's lists.
    pub unrevised: Option<String>,
    /// The service's own value.
    pub record: Box<dyn Any + Send + Sync>,
    /// What a model may see of it.
    pub presented: Box<dyn Render>,
}

impl Loaded {
    /// Stands in a result for a record that cannot be shown.
    pub(crate) fn left_out(gap: Gap) -> Self {
        let (handle, version) = Default::default();
        Self { handle, version, unrevised: None, record: Box::new(()), presented: Box::new(gap) }
    }

    pub(crate) fn is_at(&self, version: &str) -> bool {
        self.version == version || stored_form(&self.version) == version || self.unrevised.as_deref() == Some(version)
    }
}

/// The letter keeps a model from sending it back as a number.
pub fn version_of(entity: &str, handle: &str, state: &str) -> String {
    format!("v{}", &digest::of(&[entity, handle, state])[..12])
}

/// A version as ledgers up to schema 5 hold it, without the hash of the fields that follows a revision's.
pub fn stored_form(version: &str) -> &str {
    version.get(..13).unwrap_or(version)
}
