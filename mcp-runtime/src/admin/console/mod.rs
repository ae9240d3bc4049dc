//! The web console: approvals, the audit log, connections and the kill switch, for the people of one tenant.

mod action;
mod activity;
mod connection;
mod connections;
mod cookies;
mod export;
mod forms;
mod inbox;
mod local;
mod page;
mod routes;
mod session;
mod site;
mod switch;
mod team;
mod visit;

use std::sync::Arc;

use axum::http::request::Parts;
use futures_util::future::BoxFuture;
pub(crate) use local::LocalPage;
pub(crate) use site::{Reach, Site};

use crate::api::Result;

type SessionHook = dyn Fn(Parts) -> BoxFuture<'static, Result<Option<ConsoleUser>>> + Send + Sync;

/// How people get into the console. Pass it to [`Http::console`](crate::http::Http::console).
#[derive(Clone, Default)]
#[must_use]
pub struct Console {
    session: Option<Arc<SessionHook>>,
    sign_in_url: Option<String>,
}

/// Someone who is signed in to the app. What they may approve is up to the app's `authorize`.
#[derive(Clone, Debug)]
#[must_use]
pub struct ConsoleUser {
    tenant: String,
    person: String,
    admin: bool,
}

impl Console {
    /// People sign in with a console key.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also lets in whoever is signed in to the app. `hook` is given each request's head, and usually reads a cookie.
    ///
    /// It must accept nothing that an MCP client holds. So it is not asked about a request that has a bearer token or
    /// the [`credential_header`](crate::http::Http::credential_header).
    pub fn session<F>(self, hook: impl Fn(Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Option<ConsoleUser>>> + Send + 'static,
    {
        Self { session: Some(Arc::new(move |request| Box::pin(hook(request)))), ..self }
    }

    /// Sends whoever is not signed in to this page of the app, such as `/login?next={page}`. `{page}` stands for the
    /// path that they asked for.
    pub fn sign_in_url(self, url: impl Into<String>) -> Self {
        Self { sign_in_url: Some(url.into()), ..self }
    }
}

impl ConsoleUser {
    /// `tenant` and `person` are as in a [`Caller`](crate::Caller).
    pub fn new(tenant: impl Into<String>, person: impl Into<String>) -> Self {
        Self { tenant: tenant.into(), person: person.into(), admin: false }
    }

    /// With the right to run the tenant's kill switch and tokens.
    pub fn admin(self) -> Self {
        Self { admin: true, ..self }
    }
}
