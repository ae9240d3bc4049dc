//! What a service implements. `#[mcp_tool]` writes the impls of the first three traits.

mod asking;
mod content;
mod context;
mod page;
mod plan;
mod records;
mod reply;

pub use asking::Asked;
pub use content::{Block, Contents, Messages};
pub use context::{Context, Read, Write};
pub(crate) use context::{Scope, Subject};
pub use page::{Listing, Page};
pub use plan::{Confirmed, Plan, ShownAs};
pub(crate) use records::Loaded;
pub use records::{Presented, Records};
pub use reply::{NextStep, Reply};

use crate::{
    Result,
    declare::{Content, ContextOf, GivenTo, OneStepTool, ReadOf, ReturnOf, ToolOf, TwoStepTool},
};

/// Handles the read or silent write whose input is `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no handler for the tool `{T}`",
    label = "every tool of the spec needs one",
    note = "under `#[mcp_tool]`, add an `async fn` whose last parameter is `input: {T}`"
)]
pub trait Handler<T: ToolOf<Self, Steps: OneStepTool<T>>>: Sized + Send + Sync + 'static {
    /// Runs once every guard has passed.
    fn handle(
        &self,
        cx: ContextOf<'_, Self, T>,
        given: GivenTo<Self, T>,
        input: T,
    ) -> impl Future<Output = Result<Reply<ReturnOf<Self, T>>>> + Send;
}

/// The first step of a two-step tool: works out what would happen, and does none of it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not prepare the two-step tool `{T}`",
    label = "its first step is missing",
    note = "under `#[mcp_tool]`, add an `async fn` that takes `input: &{T}` and returns a `Plan`"
)]
pub trait Prepare<T: ToolOf<Self, Steps: TwoStepTool<T>>>: Execute<T> {
    /// Runs for the preview and again at the confirmation, and must give the same plan both times.
    fn prepare(
        &self,
        cx: ReadOf<'_, Self, T::Server>,
        given: &GivenTo<Self, T>,
        input: &T,
    ) -> impl Future<Output = Result<Plan<Self::Content>>> + Send;
}

/// The second step of a two-step tool, which only `confirm_action` reaches.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not execute the two-step tool `{T}`",
    label = "its second step is missing",
    note = "under `#[mcp_tool]`, add an `async fn` whose last parameter is `confirmed: Confirmed<{T}, _>`"
)]
pub trait Execute<T: ToolOf<Self, Steps: TwoStepTool<T>>>: Sized + Send + Sync + 'static {
    /// All that goes out. It is hashed as it serialises, so a skipped field is not pinned.
    type Content: Content<Self, T>;

    /// Runs at most once for a preview.
    fn execute(
        &self,
        cx: ContextOf<'_, Self, T>,
        given: GivenTo<Self, T>,
        confirmed: Confirmed<T, Self::Content>,
    ) -> impl Future<Output = Result<Reply<ReturnOf<Self, T>>>> + Send;
}
