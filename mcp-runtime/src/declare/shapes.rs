//! What a handler takes and returns, as its entity key implies.

use std::marker::PhantomData;

use serde::Serialize;

use super::{
    Entity, Setup,
    own::{Converted, FromOwn, Record, Shown},
    traits::{Records, Stored},
};
use crate::api::{
    Body, Counted, Error, Frame, Gap, Handle, Listing, Loaded, Page, Presented, Render, Result, Slice, Subject, Takes,
};

/// What a handler takes between its context and its input.
pub trait Given<A> {
    /// The parameter's type.
    type Value: Send + Sync;
    #[doc(hidden)]
    const TAKES: Takes;
    #[doc(hidden)]
    fn take(frame: &Frame<'_>) -> Result<Self::Value>;
}

/// What a handler returns.
pub trait Returns<A> {
    /// The type inside its `Result`.
    type Value: Send;
    #[doc(hidden)]
    fn body(app: &A, value: Self::Value) -> Result<Body>;
}

/// An entity as handlers meet it: `Presented<E>` stands for the service's record, and `Handle<E>`
/// for the bare id of an entity without fields.
pub trait Item<A> {
    /// What the handler holds.
    type Record: Clone + Send + Sync + 'static;
    #[doc(hidden)]
    fn find(frame: &Frame<'_>, handle: &str) -> Option<Self::Record>;
    #[doc(hidden)]
    fn erase(app: &A, record: Self::Record) -> Result<Loaded>;
    #[doc(hidden)]
    fn handle(app: &A, record: &Self::Record) -> Option<String>;
}

impl<A: Records<E>, E: Entity<Server: Setup<A>>> Item<A> for Presented<E> {
    type Record = A::Record;

    fn find(frame: &Frame<'_>, handle: &str) -> Option<A::Record> {
        frame.scope.record(E::NAME, handle)?.record.downcast_ref().cloned()
    }

    fn erase(app: &A, record: A::Record) -> Result<Loaded> {
        loaded(app.present(&record)?, record)
    }

    fn handle(app: &A, record: &A::Record) -> Option<String> {
        app.present(record).ok().map(|presented| presented.handle().to_string())
    }
}

impl<A, E: Stored> Item<A> for Record<E> {
    type Record = E::Record;

    fn find(frame: &Frame<'_>, handle: &str) -> Option<E::Record> {
        frame.scope.record(E::NAME, handle)?.record.downcast_ref().cloned()
    }

    fn erase(_: &A, record: E::Record) -> Result<Loaded> {
        loaded(E::present(&record)?, record)
    }

    fn handle(_: &A, record: &E::Record) -> Option<String> {
        Some(E::handle(record).into())
    }
}

fn loaded<E: Entity>(presented: Presented<E>, record: impl Send + Sync + 'static) -> Result<Loaded> {
    let (handle, version) = (presented.handle().to_string(), presented.version()?.0);
    Ok(Loaded { handle, version, unrevised: None, record: Box::new(record), presented: Box::new(presented) })
}

impl<A, E: Entity> Item<A> for Handle<E> {
    type Record = Self;

    fn find(_: &Frame<'_>, handle: &str) -> Option<Self> {
        Some(handle.into())
    }

    fn erase(_: &A, handle: Self) -> Result<Loaded> {
        let (id, version) = (handle.to_string(), String::new());
        Ok(Loaded { handle: id, version, unrevised: None, record: Box::new(()), presented: Box::new(handle) })
    }

    fn handle(_: &A, handle: &Self) -> Option<String> {
        Some(handle.to_string())
    }
}

/// No parameter; returns `()`.
pub enum Nothing {}

/// One record.
pub struct One<I>(PhantomData<I>);

/// A `Vec` of records.
pub struct Many<I>(PhantomData<I>);

/// Takes a [`Page`]; returns a [`Listing`].
pub struct Paged<I>(PhantomData<I>);

/// Returns a [`Counted`].
pub struct PagedWithTotal<I>(PhantomData<I>);

/// Returns a `Vec` with one `Result<Record>` for each record given, in the same order.
pub struct Each<I>(PhantomData<I>);

/// Returns a `Vec` with one `Result<()>` for each record given, in the same order.
pub enum EachDeleted {}

/// Returns the declared output.
pub struct Output<T>(PhantomData<T>);

impl<A> Given<A> for Nothing {
    const TAKES: Takes = Takes::Nothing;
    type Value = ();

    fn take(_: &Frame<'_>) -> Result<()> {
        Ok(())
    }
}

impl<A, I: Item<A>> Given<A> for One<I> {
    const TAKES: Takes = Takes::Record;
    type Value = I::Record;

    fn take(frame: &Frame<'_>) -> Result<I::Record> {
        <Many<I> as Given<A>>::take(frame)?.pop().ok_or_else(out_of_step)
    }
}

impl<A, I: Item<A>> Given<A> for Many<I> {
    const TAKES: Takes = Takes::Records;
    type Value = Vec<I::Record>;

    fn take(frame: &Frame<'_>) -> Result<Self::Value> {
        frame.scope.subject_handles().iter().map(|handle| I::find(frame, handle).ok_or_else(out_of_step)).collect()
    }
}

impl<A, I> Given<A> for Paged<I> {
    const TAKES: Takes = Takes::Page;
    type Value = Page;

    fn take(frame: &Frame<'_>) -> Result<Page> {
        match &frame.scope.subject {
            Subject::Page(page) => Ok(page.clone()),
            _ => Err(out_of_step()),
        }
    }
}

pub(super) fn out_of_step() -> Error {
    Error::defect("the generated code and its contracts are out of step; run mcp-codegen")
}

pub(super) fn erase_all<A, I: Item<A>>(app: &A, records: Vec<I::Record>) -> Result<Vec<Loaded>> {
    records.into_iter().map(|record| I::erase(app, record)).collect()
}

/// One record that cannot be presented must not spoil the others.
fn erase_or_leave_out<A, I: Item<A>>(app: &A, record: I::Record) -> Loaded {
    I::erase(app, record.clone()).unwrap_or_else(|_| {
        Loaded::left_out(Gap {
            record: I::handle(app, &record),
            ..Gap::misfit("The server cannot present this record.")
        })
    })
}

impl<A> Returns<A> for Nothing {
    type Value = ();

    fn body(_: &A, (): ()) -> Result<Body> {
        Ok(Body::Nothing)
    }
}

impl<A, T: Serialize + Send + Sync + 'static> Returns<A> for Output<T> {
    type Value = T;

    fn body(_: &A, output: T) -> Result<Body> {
        Ok(Body::Output(Box::new(output) as Box<dyn Render>))
    }
}

impl<A, Own: Send + Sync + 'static, Wire: FromOwn<Own> + Serialize + 'static> Returns<A> for Converted<Own, Wire> {
    type Value = Own;

    fn body(_: &A, output: Own) -> Result<Body> {
        Ok(Body::Output(Box::new(Shown::<Own, Wire>::new(output))))
    }
}

impl<A, I: Item<A>> Returns<A> for One<I> {
    type Value = I::Record;

    fn body(app: &A, record: I::Record) -> Result<Body> {
        I::erase(app, record).map(Body::Record)
    }
}

impl<A, I: Item<A>> Returns<A> for Many<I> {
    type Value = Vec<I::Record>;

    fn body(app: &A, records: Self::Value) -> Result<Body> {
        Ok(Body::Records(records.into_iter().map(|record| erase_or_leave_out::<A, I>(app, record)).collect()))
    }
}

impl<A, I: Item<A>> Returns<A> for Paged<I> {
    type Value = Listing<I::Record>;

    fn body(app: &A, listing: Self::Value) -> Result<Body> {
        page::<A, I>(app, listing, None)
    }
}

impl<A, I: Item<A>> Returns<A> for PagedWithTotal<I> {
    type Value = Counted<I::Record>;

    fn body(app: &A, counted: Self::Value) -> Result<Body> {
        page::<A, I>(app, counted.listing, Some(counted.total))
    }
}

fn page<A, I: Item<A>>(app: &A, listing: Listing<I::Record>, total: Option<u64>) -> Result<Body> {
    let Listing { records, mut next_cursor, slice } = listing;
    let records: Vec<_> = records.into_iter().map(|record| erase_or_leave_out::<A, I>(app, record)).collect();
    if let Some(Slice { page, before }) = slice {
        let before = before.map(|record| erase_or_leave_out::<A, I>(app, record).handle);
        let last = records.last().filter(|_| next_cursor.is_some()).map(|record| record.handle.as_str());
        next_cursor = page.anchored(before.as_deref(), last)?;
    }
    Ok(Body::Page { records, next_cursor, total })
}

impl<A, I: Item<A>> Returns<A> for Each<I> {
    type Value = Vec<Result<I::Record>>;

    fn body(app: &A, outcomes: Self::Value) -> Result<Body> {
        let erase = |outcome: Result<I::Record>| outcome.map(|record| Some(erase_or_leave_out::<A, I>(app, record)));
        Ok(Body::Outcomes(outcomes.into_iter().map(erase).collect()))
    }
}

impl<A> Returns<A> for EachDeleted {
    type Value = Vec<Result<()>>;

    fn body(_: &A, outcomes: Self::Value) -> Result<Body> {
        Ok(Body::Outcomes(outcomes.into_iter().map(|outcome| outcome.map(|()| None)).collect()))
    }
}
