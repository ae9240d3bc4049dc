//! Streamable HTTP, for both eras of the protocol. TLS ends at a proxy in front of it.

#[cfg(feature = "oauth")]
mod access_token;
mod admission;
mod connections;
#[cfg(feature = "oauth")]
mod discovery;
pub(crate) mod flags;
mod intake;
#[cfg(feature = "oauth")]
mod keys;
mod listen;
mod negotiation;
#[cfg(feature = "oauth")]
mod oauth;
mod reply;
mod service;
mod sessions;

#[cfg(feature = "oauth")]
pub use oauth::OAuth;
pub use service::HttpService;
#[cfg(feature = "console")]
pub use {crate::admin::console::Console, crate::admin::console::ConsoleUser};

#[cfg(feature = "sign-in")]
pub use crate::admin::sign_in::SignIn;
use crate::base::{
    ServerError,
    hosts::{Hosts, absolute},
};

/// Which of the server's URLs a request came to.
#[derive(Clone, Copy)]
struct Endpoint<'a> {
    /// The tenant in its path.
    tenant: Option<&'a str>,
    /// What follows the server's own path, as the client wrote it.
    #[cfg(feature = "oauth")]
    suffix: &'a str,
}

/// How a server is reached over HTTP.
#[derive(Clone, Default)]
#[must_use]
pub struct Http {
    url: Option<String>,
    hosts: Vec<String>,
    origins: Vec<String>,
    token: Option<String>,
    credential_header: Option<String>,
    anonymous: bool,
    metrics: bool,
    replica: Option<String>,
    has_read_variables: bool,
    #[cfg(feature = "oauth")]
    oauth: Option<OAuth>,
    #[cfg(feature = "console")]
    console: Option<Console>,
    #[cfg(feature = "sign-in")]
    sign_in: Option<SignIn>,
}

impl Http {
    /// At `/mcp`, for clients on this machine.
    pub fn new() -> Self {
        Self::default()
    }

    /// The address that clients use, such as `https://api.example.com/mcp`. Its host is allowed, its
    /// path is served, and it is an audience of OAuth tokens.
    pub fn public_url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into().trim_end_matches('/').to_owned()), ..self }
    }

    /// A further name that the `Host` header may have, on any port.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Lets web pages from this origin, such as `https://app.example.com`, call the server.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into().trim_end_matches('/').to_ascii_lowercase());
        self
    }

    /// The one credential of a spec without `permissions`: `mcp_` and 16 or more random characters.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Also takes a credential from this header, such as `X-Api-Key`, and passes it to
    /// [`Authority::authenticate`](crate::Authority::authenticate). It cannot be `Cookie`, which a browser sends unasked.
    pub fn credential_header(self, name: impl Into<String>) -> Self {
        Self { credential_header: Some(name.into().to_ascii_lowercase()), ..self }
    }

    /// Serves a spec without `permissions` to whoever can reach it.
    pub fn allow_anonymous(self) -> Self {
        Self { anonymous: true, ..self }
    }

    /// Serves [`Server::metrics`](crate::Server::metrics) at `/metrics`, to whoever can reach it.
    pub fn metrics(self) -> Self {
        Self { metrics: true, ..self }
    }

    /// Begins each session's id with this name and a dot, for a proxy to route by.
    pub fn replica(self, name: impl Into<String>) -> Self {
        Self { replica: Some(name.into()), ..self }
    }

    /// Serves the web console at `/console`, or at the path of [`Builder::console_url`](crate::Builder::console_url).
    #[cfg(feature = "console")]
    pub fn console(self, console: Console) -> Self {
        Self { console: Some(console), ..self }
    }

    /// Lets hosts and the console sign people in at a provider. It needs the [`public_url`](Self::public_url) and the
    /// [`console`](Self::console).
    #[cfg(feature = "sign-in")]
    pub fn sign_in(self, sign_in: SignIn) -> Self {
        Self { sign_in: Some(sign_in), ..self }
    }

    /// Takes OAuth access tokens too. It needs the [`public_url`](Self::public_url).
    #[cfg(feature = "oauth")]
    pub fn oauth(self, oauth: OAuth) -> Self {
        Self { oauth: Some(oauth), ..self }
    }
}

impl Http {
    fn public(&self) -> Result<Option<axum::http::Uri>, ServerError> {
        self.url.as_deref().map(|url| absolute("the public URL", url)).transpose()
    }

    fn allowed_hosts(&self) -> Result<Hosts, ServerError> {
        let public = self.public()?;
        Ok(Hosts::new(&self.hosts)?.and(public.as_ref()))
    }
}
