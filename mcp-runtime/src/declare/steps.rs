//! Whether a tool takes one step or two, and what its first step yields.

use std::{any::Any, marker::PhantomData};

use serde::Serialize;

use crate::api::{Frame, NoPreview, Pending, Prepared};

pub type AnyApp = dyn Any + Send + Sync;

/// A read or a silent write.
pub enum OneStep {}

/// Two steps, of which the first shows a `Preview`.
pub struct Previewed<Preview>(PhantomData<Preview>);

/// Two steps, of a tool that sends nothing and so may leave the first to the runtime.
pub enum MayPrepare {}

/// Holds for the steps of a read or a silent write.
#[diagnostic::on_unimplemented(
    message = "`{T}` is a two-step tool, so one handler cannot run it",
    label = "nothing would be previewed or confirmed",
    note = "prepare it in a handler that takes `&{T}`, and execute it in one that takes `Confirmed<{T}, _>`"
)]
pub trait OneStepTool<T> {}

impl<T> OneStepTool<T> for OneStep {}

/// Holds for the steps of a two-step tool.
#[diagnostic::on_unimplemented(
    message = "`{T}` has no confirm step",
    label = "`&_` and `Confirmed<_>` are for two-step tools",
    note = "take `input: {T}`, or give the tool `approval: human` in the spec"
)]
pub trait TwoStepTool<T> {
    /// What the caller is shown.
    type Preview: Serialize + Send + Sync + 'static;
}

impl<T, Preview: Serialize + Send + Sync + 'static> TwoStepTool<T> for Previewed<Preview> {
    type Preview = Preview;
}

impl<T> TwoStepTool<T> for MayPrepare {
    type Preview = NoPreview;
}

/// Holds for the steps of a tool that needs no `prepare`.
pub trait SendsNothing<T> {}

impl<T> SendsNothing<T> for MayPrepare {}

/// What the first step of `T` hands to the second.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the content of `{T}`",
    note = "a tool that sends something or declares a preview needs a first step, which takes `&{T}` and returns `Plan<Content>`; the second takes `Confirmed<{T}, Content>`",
    note = "content is `Serialize`, and is either the tool's preview type or `mcp_runtime::ShownAs` that type"
)]
pub trait Content<A, T>: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    fn prepare<'a>(app: &'a AnyApp, frame: Frame<'a>) -> Pending<'a, Prepared>;
}
