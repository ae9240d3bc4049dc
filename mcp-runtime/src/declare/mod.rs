//! The vocabulary of generated code, and of trait impls written by hand. Handlers under
//! `#[mcp_tool]` need none of it.

pub(crate) mod erased;
#[doc(hidden)]
pub mod expansion;
mod fields;
#[doc(hidden)]
pub mod object;
mod setup;
mod shapes;
mod steps;
mod wiring;

use serde::{Serialize, de::DeserializeOwned};

pub use fields::{Branch, MaybeSecret, any_of, error, present, withheld};
pub use mcp_derive::{DeserializeFields, SerializeFields};
pub use setup::{
    Access, Callers, Credentialed, Local, Own, OwnWrite, ReadOnly, Reading, Setup, Shared, SharedWrite, Storage,
    Writing,
};
pub use shapes::{Each, EachDeleted, Given, Item, Many, Nothing, One, Output, Paged, Returns};
pub use steps::{
    Content, MayPrepare, NoPreview, OneStep, OneStepTool, Previewed, SendsNothing, TwoStepTool, Unprepared,
};
pub use wiring::Wiring;

pub use crate::env::load_env;
use crate::{Context, Read};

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
    /// A [`Setup`].
    type Server;
    /// The context that its handler gets.
    type Access: Access;
    /// [`OneStep`], [`Previewed`] or [`MayPrepare`].
    type Steps;
    /// A [`Given`]: what its handler takes between the context and the input.
    type Given;
    /// A [`Returns`].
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
    /// A [`Setup`].
    type Server;
}

/// What a person fills in.
#[diagnostic::on_unimplemented(message = "`{Self}` is not one of the spec's `forms`")]
pub trait Form: DeserializeOwned {
    /// The name in contracts and on the wire.
    const KEY: &'static str;
}

/// A tool whose records, actor and database the app `A` supplies.
pub trait ToolOf<A>: Tool<Server: Setup<A>, Given: Given<A>, Returns: Returns<A>> {}

impl<A, T: Tool<Server: Setup<A>, Given: Given<A>, Returns: Returns<A>>> ToolOf<A> for T {}

/// The [`Read`] of app `A` under setup `S`.
pub type ReadOf<'a, A, S> = Read<'a, <S as Setup<A>>::Actor, <S as Setup<A>>::Db>;

/// The context that the handler of `T` takes.
pub type ContextOf<'a, A, T> = Context<
    'a,
    <<T as Tool>::Access as Access>::Mode,
    <<T as Tool>::Server as Setup<A>>::Actor,
    <<T as Tool>::Access as Access>::Db<<<T as Tool>::Server as Setup<A>>::Db>,
>;

/// The records or page that the handler of `T` takes.
pub type GivenTo<A, T> = <<T as Tool>::Given as Given<A>>::Value;

/// What the handler of `T` returns.
pub type ReturnOf<A, T> = <<T as Tool>::Returns as Returns<A>>::Value;
