//! Why a call did not succeed.

use std::{
    any::{Any, type_name},
    error::Error as StdError,
    fmt,
    panic::Location,
};

use futures_util::future::BoxFuture;
use mcp_contract::Code;
use serde_json::json;

use super::{Entity, Fault, Handle, Refusal, Render};
use crate::base::ServerError;

/// What handlers return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

#[doc(hidden)]
pub type Pending<'a, T> = BoxFuture<'a, Result<T>>;

/// Why a handler did not do its work.
///
/// Make one from an error that the spec declares (`.into()`), or with a constructor below. `?`
/// takes any other error, also of anyhow or eyre: the caller then gets `internal`, unless
/// [`Builder::explain`](crate::Builder::explain) knows better.
pub struct Error {
    pub(crate) cause: Box<Cause>,
    pub(crate) partly_done: bool,
    /// What an upstream gave as its reason.
    pub(crate) said: Option<Box<str>>,
}

pub(crate) enum Cause {
    Refusal(Refusal),
    /// A variant of a generated enum, which serialises as `{code, fields}`.
    Declared(Box<dyn Render>),
    NotFound {
        entity: String,
        handles: Vec<String>,
    },
    /// An argument fits its schema, but the product's own type refuses it.
    Unfit {
        value: serde_json::Value,
        reason: String,
    },
    Duplicate(String),
    Conflict,
    /// A confirmed action no longer prepares as it was previewed.
    Changed,
    Unexpected(Unexpected),
    /// The ledger's database failed.
    Database(String),
    /// The server broke its own contract. The text never holds a caller's values.
    Defect(String),
}

pub(crate) struct Unexpected {
    pub source: Box<Source>,
    pub kind: &'static str,
    pub place: String,
}

type Source = dyn StdError + Send + Sync;

/// An `anyhow::Error` or an `eyre::Report`. Their own conversions to a box hide the type of the error within.
struct Report(Box<dyn AsRef<Source> + Send + Sync>);

impl Unexpected {
    /// The error itself. A report only wraps the product's errors, so for one of those it is each of its causes.
    pub fn chain(&self) -> impl Iterator<Item = &(dyn StdError + 'static)> {
        std::iter::successors(Some(&*self.source as &dyn StdError), |error| {
            (*error).source().filter(|_| self.source.is::<Report>())
        })
    }
}

impl StdError for Report {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        Some((*self.0).as_ref())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let causes = std::iter::successors(self.source(), |error| (*error).source());
        formatter.write_str(&causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Error {
    /// `invalid_arguments`, for a rule that the schema cannot state.
    pub fn invalid_argument(name: impl Into<String>, reason: impl Into<String>) -> Self {
        Fault::refuse(vec![Fault::new(name, reason)]).into()
    }

    /// `not_found`, which points to the entity's `find` tool.
    pub fn not_found<E: Entity>(handle: &Handle<E>) -> Self {
        Cause::NotFound { entity: E::NAME.to_owned(), handles: vec![handle.to_string()] }.into()
    }

    /// `duplicate`: a create met the record with this handle on its business key.
    pub fn duplicate(existing: impl Into<String>) -> Self {
        Cause::Duplicate(existing.into()).into()
    }

    /// `conflict`: the target changed after it was loaded. The caller is shown its present state.
    pub fn conflict() -> Self {
        Cause::Conflict.into()
    }

    /// `permission_denied`, by a check of the service's own.
    pub fn permission_denied(reason: impl Into<String>) -> Self {
        let hint = "Tell the user. Only someone who manages their access can change this.";
        Refusal::new(Code::PermissionDenied, reason, hint).into()
    }

    /// `rate_limited`, by a limit of the service's own.
    pub fn rate_limited(wait: std::time::Duration) -> Self {
        let seconds = wait.as_millis().div_ceil(1000).max(1) as u64;
        Refusal::new(Code::RateLimited, "Too many calls.", format!("Wait {seconds} s, then make the same call again."))
            .retry()
            .details(json!({"retry_after_seconds": seconds}))
            .into()
    }

    /// `unavailable`. Under `own` storage it leaves a write's outcome unknown, so declare an error
    /// for a failure after which nothing has happened.
    pub fn unavailable(reason: impl Into<String>) -> Self {
        Refusal::new(Code::Unavailable, reason, "Make the same call again later.").retry().into()
    }

    /// `cancelled`, for a handler that stops because [the client asked](crate::Context::is_cancelled).
    pub fn cancelled() -> Self {
        Refusal::new(Code::Cancelled, "The call was cancelled.", "Make it again only if the user asks.").into()
    }

    /// `not_implemented`, which is what a stub returns.
    pub fn not_implemented() -> Self {
        Refusal::new(Code::NotImplemented, "The handler of this call has not been written yet.", "Tell the user.")
            .into()
    }

    /// The engine adds the link.
    pub(crate) fn account_needed(upstream: &str) -> Self {
        let message = format!(
            "This acts at {upstream} with the user's own account, and none that works is connected. Nothing was done."
        );
        let hint =
            "Tell the user to connect their account in this server's console. Never ask them for a key or a password.";
        Refusal::new(Code::AccountNeeded, message, hint).details(serde_json::json!({"upstream": upstream})).into()
    }

    #[cfg(feature = "upstream")]
    pub(crate) fn no_credential(reason: &str) -> Self {
        let message = format!("The server has no credential for the API, since {reason}. Nothing was done.");
        Refusal::new(Code::Unreachable, message, "Make the same call again later.").retry().into()
    }

    /// `internal`, for any error or text.
    #[track_caller]
    pub fn internal<E: Into<Box<dyn StdError + Send + Sync>>>(error: E) -> Self {
        let place = Location::caller().to_string();
        Cause::Unexpected(Unexpected { source: error.into(), kind: type_name::<E>(), place }).into()
    }

    /// Says that some of an `own` write did happen, so the same call must not run again.
    #[must_use]
    pub fn partly_done(self) -> Self {
        Self { partly_done: true, ..self }
    }

    pub(crate) fn defect(description: impl Into<String>) -> Self {
        Cause::Defect(description.into()).into()
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { cause: Box::new(cause), partly_done: false, said: None }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Cause::Refusal(refusal).into()
    }
}

impl<E: Into<Box<Source>> + 'static> From<E> for Error {
    #[track_caller]
    fn from(error: E) -> Self {
        fn report<R: AsRef<Source> + Send + Sync + 'static>(slot: &mut dyn Any) -> Option<Box<Source>> {
            Some(Box::new(Report(Box::new(slot.downcast_mut::<Option<R>>()?.take()?))))
        }
        let (mut slot, place) = (Some(error), Location::caller().to_string());
        let source = report::<anyhow::Error>(&mut slot).or_else(|| report::<eyre::Report>(&mut slot));
        let source = source.or(slot.map(Into::into)).expect("only a report is taken from the slot");
        Cause::Unexpected(Unexpected { source, kind: type_name::<E>(), place }).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.cause {
            Cause::Refusal(refusal) => formatter.write_str(&refusal.message),
            Cause::Declared(error) => write!(formatter, "{}", error.to_json().unwrap_or_default()),
            Cause::NotFound { entity, handles } => write!(formatter, "no {entity} {}", handles.join(", ")),
            Cause::Unfit { reason, .. } => formatter.write_str(reason),
            Cause::Duplicate(existing) => write!(formatter, "duplicate of {existing}"),
            Cause::Conflict | Cause::Changed => formatter.write_str("the record has changed"),
            Cause::Unexpected(unexpected) => unexpected.source.fmt(formatter),
            Cause::Database(reason) => write!(formatter, "the database is unavailable: {reason}"),
            Cause::Defect(description) => formatter.write_str(description),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Error({self})")
    }
}

impl From<Error> for ServerError {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}
