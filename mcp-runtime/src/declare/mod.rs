//! The types that a trait impl written by hand names. Handlers under `#[mcp_tool]` need none of them.
//!
//! The rest of this module is the vocabulary of generated code, and is hidden from the documentation.

mod erased;
#[doc(hidden)]
pub mod expansion;
mod fields;
#[doc(hidden)]
pub mod object;
#[doc(hidden)]
pub mod own;
mod setup;
mod shapes;
mod steps;
pub(crate) mod traits;
mod wiring;

#[doc(hidden)]
pub use {
    crate::api::{Access, NoPreview, OwnWrite, ReadOnly, Reading, SharedWrite, Writing},
    crate::serve::load_env,
    fields::{Branch, MaybeSecret, any_of, error, present, tagged, withheld},
    mcp_derive::{DeserializeFields, SerializeFields},
    setup::{Callers, Credentialed, Local, Own, Setup, Shared, Storage},
    shapes::{Each, EachDeleted, Given, Item, Many, Nothing, One, Output, Paged, PagedWithTotal, Returns},
    steps::{Content, MayPrepare, OneStep, OneStepTool, Previewed, SendsNothing, TwoStepTool},
    wiring::Wiring,
};

/// A generated module imports those that its spec needs, so that the compiler names a feature that is off.
#[doc(hidden)]
pub mod features {
    #[cfg(feature = "console")]
    pub mod console {}
    #[cfg(feature = "forward")]
    pub mod forward {}
    #[cfg(feature = "in-process")]
    pub mod in_process {}
    #[cfg(feature = "sqlite")]
    pub mod sqlite {}
    #[cfg(feature = "upstream")]
    pub mod upstream {}
}

use crate::api::{Context, Read};
pub use crate::api::{Entity, Form, Identified, Tool, Unprepared};
pub use traits::Stored;

/// A tool whose records, actor and database the app `A` supplies.
#[doc(hidden)]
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
