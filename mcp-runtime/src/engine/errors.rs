//! Keeps a handler's panic inside its call, and what an unexpected error may quote out of answers and the log.

use std::{
    cell::{Cell, RefCell},
    error::Error as StdError,
    future::poll_fn,
    panic::{self, AssertUnwindSafe},
    sync::Once,
    task::Poll,
    time::Duration,
};

use mcp_contract::Code;
use serde_json::json;

use crate::{
    api::{Cause, Error, Refusal, Result, Unexpected},
    base::{Clock, secrets, stderr},
    store::{self, StoreError},
};

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
    static PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub type Explainer = Box<dyn Fn(&(dyn StdError + 'static)) -> Option<Error> + Send + Sync>;

pub struct ErrorPolicy {
    explainers: Vec<Explainer>,
    logs_messages: bool,
    /// The source of correlation ids.
    clock: Clock,
}

impl ErrorPolicy {
    pub fn new(explainers: Vec<Explainer>, logs_messages: bool, clock: Clock) -> Self {
        quiet_handler_panics();
        Self { explainers, logs_messages, clock }
    }

    /// Turns a panic into an error, and an unexpected error into what the product says it means.
    pub fn contain<T>(&self, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
        let mut work = Box::pin(work);
        poll_fn(move |context| {
            let outer = CONTAINED.replace(true);
            let polled = panic::catch_unwind(AssertUnwindSafe(|| {
                work.as_mut().poll(context).map_err(|error| self.explain(error))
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

    /// Runs code of the app's outside any call. `subject` is what the log names.
    pub async fn guarded<T>(&self, subject: &str, work: impl Future<Output = Result<T>>) -> Result<T, Refusal> {
        self.contain(work).await.map_err(|error| self.refusal(subject, error))
    }

    /// Asks the product what one of its own errors means.
    pub fn explain(&self, error: Error) -> Error {
        let Cause::Unexpected(unexpected) = &*error.cause else { return error };
        let explained = unexpected.chain().find_map(|error| self.explainers.iter().find_map(|explain| explain(error)));
        match explained.or_else(|| store::outage(&*unexpected.source).map(Error::from)) {
            Some(explained) => Error { partly_done: explained.partly_done || error.partly_done, ..explained },
            None => error,
        }
    }

    /// Words an error that needs nothing from its call, and logs it if it is the server's own fault.
    pub fn refusal(&self, tool: &str, error: Error) -> Refusal {
        let correlation_id = match *error.cause {
            Cause::Refusal(refusal) => return refusal,
            Cause::Database(reason) => {
                tracing::error!(tool, reason, "the database is unavailable");
                say_if_unlogged(|| format!("{tool}: the database is unavailable: {reason}"));
                let message = format!("The server's database is unavailable: {reason}.");
                return Refusal::new(Code::Unavailable, message, "Make the same call again later. That is safe.")
                    .retry();
            }
            _ => self.clock.id("err"),
        };
        match &*error.cause {
            Cause::Unexpected(unexpected) => {
                let detail = self.logs_messages.then(|| secrets::hide_in_log(&unexpected.source.to_string()));
                let Unexpected { kind, place, .. } = unexpected;
                tracing::error!(tool, correlation_id, kind, place, detail, "unexpected error");
                let detail = detail.as_deref().unwrap_or("set MCP_LOG_ERROR_MESSAGES=1 to see its message");
                say_if_unlogged(|| format!("{correlation_id} in {tool}: {kind} at {place}: {detail}"));
            }
            cause => {
                let misplaced = "an error that only a tool's handler can return";
                let defect = if let Cause::Defect(defect) = cause { defect } else { misplaced };
                tracing::error!(tool, correlation_id, defect, "broken contract");
                say_if_unlogged(|| format!("{correlation_id} in {tool}: {defect}"));
            }
        }
        let hint = "Tell the user, and give them the correlation id for the server's operator.";
        Refusal::new(Code::Internal, format!("The server failed. Correlation id: {correlation_id}."), hint)
            .details(json!({"correlation_id": correlation_id}))
    }
}

/// The caller gets only a correlation id, so without this line the cause would be nowhere.
fn say_if_unlogged(line: impl FnOnce() -> String) {
    if !tracing::enabled!(tracing::Level::ERROR) && stderr::is_fallback() {
        stderr::say(&format!("error: {}", mcp_contract::text::visible(&line())));
    }
}

impl From<StoreError> for Error {
    fn from(StoreError(reason): StoreError) -> Self {
        Cause::Database(reason).into()
    }
}

pub fn timed_out(limit: Duration) -> Error {
    let message = format!("The call took longer than {limit:?} and was stopped. Nothing was changed.");
    Refusal::new(Code::Timeout, message, "Ask for less, or make the same call again later.").retry().into()
}

/// The standard hook prints the message, which can quote arguments. Other panics still go to it.
fn quiet_handler_panics() {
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
