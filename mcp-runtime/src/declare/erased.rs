//! Turns a service's typed handlers into [`ToolHandler`]s. Each tool adds only one or two small functions, and the
//! guards are compiled once for all of them.

use std::{future::ready, marker::PhantomData, sync::Arc};

use serde::Serialize;

use super::{
    Entity, Given, GivenTo, OneStepTool, ReturnOf, Returns, Setup, ToolOf, TwoStepTool,
    own::{self, Record},
    shapes::{erase_all, out_of_step},
    steps::{AnyApp, Content, SendsNothing},
    traits::{Execute, Handler, Load, Prepare, Records, Stored},
};
use crate::api::{
    Answer, AnyPlan, AnyValue, Body, Confirmed, Context, Error, Frame, Handle, Loaded, Loader, Pending, Plan, Prepared,
    Presented, Render, Reply, Result, ShownAs, Signature, ToolHandler, Unprepared,
};

pub type RunFn = for<'a> fn(&'a AnyApp, Frame<'a>, AnyValue) -> Pending<'a, Answer>;
pub type PrepareFn = for<'a> fn(&'a AnyApp, Frame<'a>) -> Pending<'a, Prepared>;

pub struct Generated {
    pub app: Arc<AnyApp>,
    pub signature: Signature,
    pub prepare: Option<PrepareFn>,
    pub run: Option<RunFn>,
    pub search: Option<RunFn>,
    pub takes_context: bool,
}

impl ToolHandler for Generated {
    fn signature(&self) -> Signature {
        Signature { searches: self.search.is_some(), ..self.signature }
    }

    fn uses_database(&self) -> bool {
        self.takes_context
    }

    fn prepare<'a>(&'a self, frame: Frame<'a>) -> Pending<'a, Prepared> {
        self.prepare.map_or_else(Prepared::nothing, |prepare| prepare(&*self.app, frame))
    }

    fn run<'a>(&'a self, frame: Frame<'a>, content: AnyValue) -> Pending<'a, Answer> {
        self.run.map_or_else(missing, |run| run(&*self.app, frame, content))
    }

    fn search<'a>(&'a self, frame: Frame<'a>) -> Pending<'a, Answer> {
        self.search.map_or_else(missing, |search| search(&*self.app, frame, Box::new(())))
    }
}

fn missing<'a, T: Send + 'a>() -> Pending<'a, T> {
    Box::pin(ready(Err(out_of_step())))
}

/// The app, the records and the input, with their types back.
pub fn parts<'a, A: 'static, T: ToolOf<A>>(app: &'a AnyApp, frame: &Frame<'_>) -> Result<(&'a A, GivenTo<A, T>, T)> {
    let input = T::deserialize(frame.arguments).map_err(unreadable)?;
    Ok((app.downcast_ref().ok_or_else(out_of_step)?, T::Given::take(frame)?, input))
}

fn unreadable(error: serde_json::Error) -> Error {
    own::take_refusal().unwrap_or_else(|| error.into())
}

pub fn context<Mode, Actor: 'static, Db: 'static>(frame: Frame<'_>) -> Result<Context<'_, Mode, Actor, Db>> {
    let actor = frame.actor.downcast_ref().ok_or_else(out_of_step)?;
    let db = frame.db.downcast_mut().ok_or_else(out_of_step)?;
    Ok(Context { actor, db, now: frame.now, scope: frame.scope, dialogue: frame.dialogue, mode: PhantomData })
}

pub fn handle<'a, A: Handler<T>, T: ToolOf<A, Steps: OneStepTool<T>>>(
    app: &'a AnyApp,
    frame: Frame<'a>,
    _: AnyValue,
) -> Pending<'a, Answer> {
    Box::pin(async move {
        let (app, given, input) = parts::<A, T>(app, &frame)?;
        answer::<A, T>(app, app.handle(context(frame)?, given, input).await?)
    })
}

pub fn handle_without_context<'a, A: Handler<T>, T: ToolOf<A, Steps: OneStepTool<T>>>(
    app: &'a AnyApp,
    frame: Frame<'a>,
    _: AnyValue,
) -> Pending<'a, Answer> {
    Box::pin(async move {
        let (app, given, input) = parts::<A, T>(app, &frame)?;
        answer::<A, T>(app, app.handle_without_context(given, input).await?)
    })
}

pub fn execute<'a, A: Execute<T>, T: ToolOf<A, Steps: TwoStepTool<T>>>(
    app: &'a AnyApp,
    frame: Frame<'a>,
    content: AnyValue,
) -> Pending<'a, Answer> {
    Box::pin(async move {
        let (app, given, input) = parts::<A, T>(app, &frame)?;
        let confirmed = Confirmed { input, content: *content.downcast().map_err(|_| out_of_step())? };
        answer::<A, T>(app, app.execute(context(frame)?, given, confirmed).await?)
    })
}

/// The handler has succeeded, so a presenter's error cannot mean that nothing happened.
fn answer<A, T: ToolOf<A>>(app: &A, reply: Reply<ReturnOf<A, T>>) -> Result<Answer> {
    let Reply { value, next, blocks } = reply;
    Ok(Answer { next, blocks, ..T::Returns::body(app, value).unwrap_or_else(Body::Unpresentable).into() })
}

pub struct GeneratedLoader<A, E>(pub Arc<A>, pub PhantomData<E>);

impl<A: Records<E>, E: Entity<Server: Setup<A>>> Loader for GeneratedLoader<A, E> {
    fn load<'a>(&'a self, frame: Frame<'a>, handles: Vec<String>) -> Pending<'a, Vec<Loaded>> {
        Box::pin(async move {
            let handles: Vec<Handle<E>> = handles.into_iter().map(Handle::from).collect();
            erase_all::<A, Presented<E>>(&self.0, self.0.load(context(frame)?, &handles).await?)
        })
    }
}

/// The loader of an entity with `rust`. A handle that spells no id is not asked for, and so is not found.
pub struct TypedLoader<A, E>(pub Arc<A>, pub PhantomData<E>);

impl<A: Load<E>, E: Stored<Server: Setup<A>>> Loader for TypedLoader<A, E> {
    fn load<'a>(&'a self, frame: Frame<'a>, handles: Vec<String>) -> Pending<'a, Vec<Loaded>> {
        Box::pin(async move {
            let ids: Vec<_> = handles.into_iter().filter_map(|handle| Handle::<E>::from(handle).id()).collect();
            let records = if ids.is_empty() { Vec::new() } else { self.0.load(context(frame)?, &ids).await? };
            erase_all::<A, Record<E>>(&self.0, records)
        })
    }
}

impl<A, T: ToolOf<A, Steps: SendsNothing<T>>> Content<A, T> for Unprepared {
    fn prepare<'a>(_: &'a AnyApp, _: Frame<'a>) -> Pending<'a, Prepared> {
        Box::pin(async { Ok(Prepared { content: Box::new(Unprepared), plan: None }) })
    }
}

impl<A, T, C> Content<A, T> for C
where
    T: ToolOf<A, Steps: TwoStepTool<T>>,
    A: Prepare<T> + Execute<T, Content = C>,
    C: Serialize + ShownAs<<T::Steps as TwoStepTool<T>>::Preview> + Send + Sync + 'static,
{
    fn prepare<'a>(app: &'a AnyApp, frame: Frame<'a>) -> Pending<'a, Prepared> {
        Box::pin(async move {
            let (app, given, input) = parts::<A, T>(app, &frame)?;
            let Plan { summary, content } = app.prepare(context(frame)?, &given, &input).await?;
            let plan = AnyPlan { summary, whole: content.to_json()?, preview: Box::new(content.shown_as()) };
            Ok(Prepared { content: Box::new(content), plan: Some(plan) })
        })
    }
}
