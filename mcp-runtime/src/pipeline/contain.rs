//! Keeps a handler's panic inside its call, and the panic's message out of the log.

use std::{
    cell::{Cell, RefCell},
    future::poll_fn,
    panic::{self, AssertUnwindSafe},
    sync::Once,
    task::Poll,
};

use crate::{
    Error, Result,
    error::{Cause, Unexpected},
    server::Core,
};

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
    static PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Turns a panic into an error, and an unexpected error into what the product says it means.
pub(crate) fn contain<T>(server: &Core, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    let mut work = Box::pin(work);
    poll_fn(move |context| {
        let outer = CONTAINED.replace(true);
        let polled = panic::catch_unwind(AssertUnwindSafe(|| {
            work.as_mut().poll(context).map_err(|error| super::refusal::explain(server, error))
        }));
        CONTAINED.set(outer);
        polled.unwrap_or_else(|payload| {
            let message =
                payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
            let place = PLACE.take().unwrap_or_else(|| "an unknown place".to_owned());
            let source = message.unwrap_or_default().into();
            Poll::Ready(Err(Error::from(Cause::Unexpected(Unexpected { source, kind: "panic", place }))))
        })
    })
}

/// The standard hook prints the message, which can quote arguments. Other panics still go to it.
pub(crate) fn quiet_handler_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let standard = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if CONTAINED.get() {
                PLACE.set(panic.location().map(ToString::to_string));
            } else {
                standard(panic);
            }
        }));
    });
}
