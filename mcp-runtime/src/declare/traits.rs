//! What a service implements. `#[mcp_tool]` writes the impls of the first three traits.

use super::{Content, ContextOf, GivenTo, OneStepTool, ReadOf, ReturnOf, Setup, ToolOf, TwoStepTool};
use crate::api::{Confirmed, Context, Entity, Error, Handle, Identified, Plan, Presented, Reply, Result};

/// Handles the read or silent write whose input is `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no handler for the tool `{T}`",
    label = "every tool of the spec needs one",
    note = "under `#[mcp_tool]`, add an `async fn` whose last parameter is `input: {T}`"
)]
pub trait Handler<T: ToolOf<Self, Steps: OneStepTool<T>>>: Sized + Send + Sync + 'static {
    /// False for a handler under `#[mcp_tool]` that takes no context, and so needs no database connection.
    #[doc(hidden)]
    const TAKES_CONTEXT: bool = true;

    /// What runs in place of `handle` if the handler takes no context.
    #[doc(hidden)]
    fn handle_without_context(
        &self,
        _: GivenTo<Self, T>,
        _: T,
    ) -> impl Future<Output = Result<Reply<ReturnOf<Self, T>>>> + Send {
        async { Err(Error::defect("this handler takes a context")) }
    }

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

/// An entity whose spec names the product's record with `rust`. Its presenter is generated.
pub trait Stored: Identified + Sized {
    /// The product's own type.
    type Record: Clone + Send + Sync + 'static;

    /// The record's public id.
    fn handle(record: &Self::Record) -> Handle<Self>;

    /// The record as a model may see it.
    fn present(record: &Self::Record) -> Result<Presented<Self>>;
}

/// Loads the entity `E`, whose spec names the product's record with `rust`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot load the entity `{E}`",
    label = "every entity with `rust` needs a loader",
    note = "add `impl mcp_runtime::Load<{E}> for {Self}`"
)]
pub trait Load<E: Stored<Server: Setup<Self>>>: Sized + Send + Sync + 'static {
    /// The records with these ids that exist **in the actor's tenant**, in any order.
    fn load(
        &self,
        cx: ReadOf<'_, Self, E::Server>,
        ids: &[E::Id],
    ) -> impl Future<Output = Result<Vec<E::Record>>> + Send;
}

impl<'a, Mode, Actor, Db> Context<'a, Mode, Actor, Db> {
    /// The record behind an id in this call's input, which has been loaded already.
    pub fn record<E: Stored>(&self, id: &E::Id) -> Result<&'a E::Record> {
        loaded(self, &Handle::<E>::from_id(id))
    }
}

fn loaded<'a, R: 'static, E: Entity, M, A, D>(cx: &Context<'a, M, A, D>, handle: &Handle<E>) -> Result<&'a R> {
    let record = cx.scope.record(E::NAME, handle).and_then(|loaded| loaded.record.downcast_ref());
    record.ok_or_else(|| Error::defect(format!("the {} asked for is not in this call's input", E::NAME)))
}

/// Loads and presents the entity `E`. An entity with `fields` needs it, unless it has `rust`.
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
        loaded(cx, handle)
    }
}
