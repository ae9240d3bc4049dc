use std::{any::Any, fmt::Display};

use serde::{Serialize, Serializer};

use crate::{
    Context, Error, Handle, Result, Version,
    declare::{Entity, ReadOf, Setup},
    digest,
    values::{Render, Rendering, Seen},
};

/// Loads and presents the entity `E`. Every entity with `fields` needs it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot load the entity `{E}`",
    label = "every entity with fields needs a loader and a presenter",
    note = "add `impl mcp_runtime::Records<{E}> for {Self}`"
)]
pub trait Records<E: Entity<Server: Setup<Self>>>: Sized + Send + Sync + 'static {
    /// The service's own type.
    type Record: Clone + Send + Sync + 'static;

    /// Those of `handles` that exist **in the actor's tenant**, in any order.
    fn load(
        &self,
        cx: ReadOf<'_, Self, E::Server>,
        handles: &[Handle<E>],
    ) -> impl Future<Output = Result<Vec<Self::Record>>> + Send;

    /// The record as a model may see it.
    fn present(&self, record: &Self::Record) -> Result<Presented<E>>;

    /// The record behind a handle in this call's input, which has been loaded already.
    fn loaded<'a, M, A, D>(&self, cx: &Context<'a, M, A, D>, handle: &Handle<E>) -> Result<&'a Self::Record> {
        let record = cx.scope.record(E::NAME, handle).and_then(|loaded| loaded.record.downcast_ref());
        record.ok_or_else(|| Error::defect(format!("the {} asked for is not in this call's input", E::NAME)))
    }
}

/// An entity's fields, with the handle and version that go wherever they do.
#[derive(Clone, Debug, PartialEq)]
pub struct Presented<E> {
    handle: Handle<E>,
    revision: Option<String>,
    fields: E,
}

impl<E: Entity> Presented<E> {
    /// The version is a hash of `fields`, unless a [`revision`](Self::revision) is given.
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
        let state = match &self.revision {
            Some(revision) => revision,
            None => &digest::canonical(Rendering::suspend(|| self.fields.to_json())?),
        };
        // The letter keeps a model from sending it back as a number.
        Ok(Version(format!("v{}", &digest::of(&[E::NAME, &self.handle, state])[..12])))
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
        }
        fn entries<S: Serializer>(entries: &[(&str, &str); 2], serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(*entries)
        }

        let Version(version) = self.version().map_err(serde::ser::Error::custom)?;
        Rendering::current(|rendering| {
            let (entity, handle) = (E::NAME.to_owned(), self.handle.to_string());
            rendering.seen.push(Seen { entity, handle, version: version.clone() });
        });
        Flat { identity: [(E::HANDLE, &self.handle), (E::VERSION, &version)], fields: &self.fields }
            .serialize(serializer)
    }
}

/// A record with its type forgotten.
pub struct Loaded {
    pub(crate) handle: String,
    /// Empty for an entity without fields.
    pub(crate) version: String,
    pub(crate) record: Box<dyn Any + Send + Sync>,
    pub(crate) presented: Box<dyn Render>,
}
