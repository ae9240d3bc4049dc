//! Conversions that do nothing, so that a handler of the wrong type gets a message about its tool.

use crate::api::{Error, Plan, Reply, Result};

#[diagnostic::on_unimplemented(
    message = "the handler of `{T}` gets a different context",
    label = "expected `{Actual}`",
    note = "reads and first steps take `Read`; writes take `Write`, which has a database only under `storage: shared`"
)]
pub trait IsContext<T, Actual> {
    fn pass(actual: Actual) -> Self;
}

#[diagnostic::on_unimplemented(
    message = "the handler of `{T}` is given `{Actual}` before its input",
    label = "expected a parameter of type `{Actual}`",
    note = "`target` and `updates` give the record, `batch` a `Vec` of them, `lists` a `Page`, and other tools nothing"
)]
pub trait IsGiven<T, Actual> {
    fn pass(actual: Actual) -> Self;
}

#[diagnostic::on_unimplemented(
    message = "the handler of `{T}` must return `Result<{Value}>`",
    label = "this is `{Self}`"
)]
pub trait IsReply<T, Value> {
    fn pass(self) -> Result<Reply<Value>>;
}

#[diagnostic::on_unimplemented(
    message = "the first step of `{T}` must return `Result<Plan<{Content}>>`",
    label = "this is `{Self}`",
    note = "the plan's content is what the second step takes in `Confirmed<{T}, _>`"
)]
pub trait IsPlan<T, Content> {
    fn pass(self) -> Result<Plan<Content>>;
}

#[diagnostic::do_not_recommend]
impl<T, Actual> IsContext<T, Actual> for Actual {
    fn pass(actual: Actual) -> Self {
        actual
    }
}

#[diagnostic::do_not_recommend]
impl<T, Actual> IsGiven<T, Actual> for Actual {
    fn pass(actual: Actual) -> Self {
        actual
    }
}

// A first step borrows its batch, and may do so as a slice.
#[diagnostic::do_not_recommend]
impl<'a, T, Record> IsGiven<T, &'a Vec<Record>> for &'a [Record] {
    fn pass(actual: &'a Vec<Record>) -> Self {
        actual
    }
}

#[diagnostic::do_not_recommend]
impl<T, Value, E: Into<Error>> IsReply<T, Value> for Result<Value, E> {
    #[track_caller]
    fn pass(self) -> Result<Reply<Value>> {
        located(self).map(Reply::new)
    }
}

#[diagnostic::do_not_recommend]
impl<T, Value, E: Into<Error>> IsReply<T, Value> for Result<Reply<Value>, E> {
    #[track_caller]
    fn pass(self) -> Result<Reply<Value>> {
        located(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T, Content, E: Into<Error>> IsPlan<T, Content> for Result<Plan<Content>, E> {
    #[track_caller]
    fn pass(self) -> Result<Plan<Content>> {
        located(self)
    }
}

/// `map_err` would log this file as the error's place.
#[track_caller]
fn located<Value>(result: Result<Value, impl Into<Error>>) -> Result<Value> {
    match result {
        Ok(value) => Ok(value),
        Err(error) => Err(error.into()),
    }
}
