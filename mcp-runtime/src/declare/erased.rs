//! Handlers with their types forgotten, so that the pipeline is compiled once and not for each tool.

use std::{any::Any, marker::PhantomData};

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use serde_json::Value;

use super::{
    Entity, Given, GivenTo, OneStepTool, ReturnOf, Returns, Setup, ToolOf, TwoStepTool,
    shapes::{erase_all, out_of_step},
};
use crate::{
    Authority, Block, Caller, Confirmed, Context, Execute, Handle, Handler, NextStep, Presented, Records, Reply,
    Result,
    handler::{Loaded, Scope},
    identity::AnyGrant,
    pipeline::Dialogue,
    values::Render,
};

pub type Pending<'a, T> = BoxFuture<'a, Result<T>>;
pub(crate) type AnyValue = Box<dyn Any + Send + Sync>;

pub(crate) type HandleFn = for<'a> fn(Frame<'a>) -> Pending<'a, Answer>;
pub(crate) type PrepareFn = for<'a> fn(Frame<'a>) -> Pending<'a, Prepared>;
pub(crate) type ExecuteFn = for<'a> fn(Frame<'a>, AnyValue) -> Pending<'a, Answer>;
pub(crate) type LoadFn = for<'a> fn(Frame<'a>, &str, Vec<String>) -> Pending<'a, Vec<Loaded>>;

/// All that a handler is called with.
pub struct Frame<'a> {
    pub(crate) app: &'a (dyn Any + Send + Sync),
    pub(crate) actor: &'a (dyn Any + Send + Sync),
    pub(crate) db: &'a mut (dyn Any + Send),
    pub(crate) now: Timestamp,
    pub(crate) scope: &'a Scope,
    pub(crate) dialogue: &'a Dialogue,
    pub(crate) arguments: &'a Value,
}

pub(crate) struct Answer {
    pub body: Body,
    pub next: Option<NextStep>,
    pub blocks: Vec<Block>,
}

pub enum Body {
    Nothing,
    Output(Box<dyn Render>),
    Record(Loaded),
    Records(Vec<Loaded>),
    Page { records: Vec<Loaded>, next_cursor: Option<String> },
    Outcomes(Vec<Result<Option<Loaded>>>),
}

pub struct Prepared {
    pub(crate) content: AnyValue,
    pub(crate) plan: Option<AnyPlan>,
}

pub(crate) struct AnyPlan {
    pub summary: String,
    pub whole: Value,
    pub preview: Box<dyn Render>,
}

impl<'a> Frame<'a> {
    pub(crate) fn app<A: 'static>(&self) -> Result<&'a A> {
        self.app.downcast_ref().ok_or_else(out_of_step)
    }

    pub(super) fn parts<A: 'static, T: ToolOf<A>>(&self) -> Result<(&'a A, GivenTo<A, T>, T)> {
        Ok((self.app()?, T::Given::take(self)?, T::deserialize(self.arguments)?))
    }

    pub(super) fn context<Mode, Actor: 'static, Db: 'static>(self) -> Result<Context<'a, Mode, Actor, Db>> {
        let actor = self.actor.downcast_ref().ok_or_else(out_of_step)?;
        let db = self.db.downcast_mut().ok_or_else(out_of_step)?;
        Ok(Context { actor, db, now: self.now, scope: self.scope, dialogue: self.dialogue, mode: PhantomData })
    }
}

pub(super) fn handle<A: Handler<T>, T: ToolOf<A, Steps: OneStepTool<T>>>(frame: Frame<'_>) -> Pending<'_, Answer> {
    Box::pin(async move {
        let (app, given, input) = frame.parts::<A, T>()?;
        answer::<A, T>(app, app.handle(frame.context()?, given, input).await?)
    })
}

pub(super) fn execute<A: Execute<T>, T: ToolOf<A, Steps: TwoStepTool<T>>>(
    frame: Frame<'_>,
    content: AnyValue,
) -> Pending<'_, Answer> {
    Box::pin(async move {
        let (app, given, input) = frame.parts::<A, T>()?;
        let confirmed = Confirmed { input, content: *content.downcast().map_err(|_| out_of_step())? };
        answer::<A, T>(app, app.execute(frame.context()?, given, confirmed).await?)
    })
}

/// The handler has succeeded, so a presenter's error cannot mean that nothing happened.
fn answer<A, T: ToolOf<A>>(app: &A, reply: Reply<ReturnOf<A, T>>) -> Result<Answer> {
    let Reply { value, next, blocks } = reply;
    Ok(Answer { body: T::Returns::body(app, value).map_err(crate::Error::partly_done)?, next, blocks })
}

pub(super) fn load<'a, A: Records<E>, E: Entity<Server: Setup<A>>>(
    frame: Frame<'a>,
    _entity: &str,
    handles: Vec<String>,
) -> Pending<'a, Vec<Loaded>> {
    Box::pin(async move {
        let app = frame.app::<A>()?;
        let handles: Vec<Handle<E>> = handles.into_iter().map(Handle::from).collect();
        erase_all::<A, Presented<E>>(app, app.load(frame.context()?, &handles).await?)
    })
}

pub trait AnyAuthority: Send + Sync {
    fn grant<'a>(&'a self, caller: &'a Caller) -> Pending<'a, Option<AnyGrant>>;
    fn caller<'a>(&'a self, credential: &'a str, tenant: Option<&'a str>) -> Pending<'a, Option<Caller>>;
}

impl<A: Authority> AnyAuthority for A {
    fn grant<'a>(&'a self, caller: &'a Caller) -> Pending<'a, Option<AnyGrant>> {
        Box::pin(async move { Ok(self.authorize(caller).await?.map(crate::Grant::erase)) })
    }

    fn caller<'a>(&'a self, credential: &'a str, tenant: Option<&'a str>) -> Pending<'a, Option<Caller>> {
        Box::pin(self.authenticate(credential, tenant))
    }
}
