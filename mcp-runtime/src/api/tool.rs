//! The traits by which generated types say what they are.

use serde::{Serialize, de::DeserializeOwned};

/// A tool, resource or prompt, named by its input type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the input of a tool",
    label = "a handler's last parameter says which tool it handles",
    note = "the generated crate has one input type for each tool, named after it"
)]
pub trait Tool: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The name on the wire.
    const NAME: &'static str;
    /// The text of its `NAME.json`.
    const CONTRACT: &'static str;
    /// Who calls its server, and where that stores.
    type Server;
    /// The context that its handler gets.
    type Access: Access;
    /// Whether it takes one step or two.
    type Steps;
    /// What its handler takes between the context and the input.
    type Given;
    /// What its handler returns.
    type Returns;
}

/// A domain record as a model may see it.
pub trait Entity: Serialize + Send + Sync + 'static {
    /// The name in the spec.
    const NAME: &'static str;
    /// The result field that holds its handle.
    const HANDLE: &'static str = "handle";
    /// The result field that holds its version.
    const VERSION: &'static str = "version";
    /// Who calls its server, and where that stores.
    type Server;
}

/// An entity whose spec has an `id`.
pub trait Identified: Entity {
    /// The id in Rust. That of several fields is a tuple.
    type Id: Send + Sync;
    #[doc(hidden)]
    const PREFIX: &'static str = "";
    #[doc(hidden)]
    fn write(id: &Self::Id) -> String;
    #[doc(hidden)]
    fn read(text: &str) -> Option<Self::Id>;
}

/// What a person fills in.
#[diagnostic::on_unimplemented(message = "`{Self}` is not one of the spec's `forms`")]
pub trait Form: DeserializeOwned {
    /// The name in contracts and on the wire.
    const KEY: &'static str;
}

#[doc(hidden)]
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Read,
    OwnWrite,
    SharedWrite,
}

/// Which context a handler gets.
pub trait Access {
    #[doc(hidden)]
    type Mode: Send;
    #[doc(hidden)]
    type Db<Db: Send + 'static>: Send + 'static;
    #[doc(hidden)]
    const MODE: Mode;
}

/// The handler gets a [`Read`](crate::Read).
pub enum ReadOnly {}

/// The handler gets a [`Write`](crate::Write) with no database.
pub enum OwnWrite {}

/// The handler gets a [`Write`](crate::Write) with the runtime's transaction.
pub enum SharedWrite {}

/// Marks a [`Read`](crate::Read).
pub enum Reading {}

/// Marks a [`Write`](crate::Write).
pub enum Writing {}

impl Access for ReadOnly {
    const MODE: Mode = Mode::Read;
    type Mode = Reading;
    type Db<Db: Send + 'static> = Db;
}

impl Access for OwnWrite {
    const MODE: Mode = Mode::OwnWrite;
    type Mode = Writing;
    type Db<Db: Send + 'static> = ();
}

impl Access for SharedWrite {
    const MODE: Mode = Mode::SharedWrite;
    type Mode = Writing;
    type Db<Db: Send + 'static> = Db;
}
