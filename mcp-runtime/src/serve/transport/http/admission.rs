//! Where a request comes from, and whose it is.

use std::sync::Arc;

use axum::http::{HeaderMap, HeaderName, StatusCode, header, request::Parts};
use mcp_contract::Code;

use super::{Endpoint, Http, reply::Reply};
#[cfg(feature = "oauth")]
use super::{discovery::Discovery, oauth::ResourceServer};
use crate::{
    api::Refusal,
    base::{
        ServerError, digest,
        hosts::{Hosts, absolute, sole},
    },
    engine::{ACCESS_PREFIX, ANY_REQUEST, Access, Credential, Engine, Registry, TOKEN_PREFIX},
};

const TENANT_HEADER: &str = "mcp-tenant";
const SWITCHED_OFF_SECONDS: u32 = 60;

pub(super) struct Admission {
    hosts: Hosts,
    origins: Vec<String>,
    /// The hash of the one token of a spec without `permissions`.
    token: Option<String>,
    credential_header: Option<String>,
    #[cfg(feature = "oauth")]
    pub oauth: Option<ResourceServer>,
    /// Where a client with no token is sent.
    #[cfg(feature = "oauth")]
    pub discovery: Option<Discovery>,
    /// How the access tokens begin that this server has issued.
    access_prefix: Option<String>,
}

impl Admission {
    pub fn new(registry: &Registry, http: &Http) -> Result<Self, ServerError> {
        let refuse = |reason: &str| Err(ServerError(reason.to_owned()));
        let token = match (registry.authority.is_some(), &http.token, http.anonymous) {
            (true, _, true) => {
                return refuse("a spec with `permissions` needs a credential; leave out --allow-anonymous");
            }
            (true, ..) | (false, None, true) => None,
            (false, Some(token), _) if token.strip_prefix(TOKEN_PREFIX).is_some_and(|rest| rest.len() >= 16) => {
                Some(digest::of(&[token]))
            }
            (false, ..) => {
                return refuse(
                    "over HTTP, even on loopback, this server needs a credential: set MCP_TOKEN to `mcp_` and 16 or more \
                    random characters, or pass --allow-anonymous",
                );
            }
        };
        // A browser adds these by itself, so a web page could make it send them.
        let is_ambient = |name: &HeaderName| [header::COOKIE, header::AUTHORIZATION].contains(name);
        if let Some(name) = http.credential_header.as_ref().filter(|it| !it.parse().is_ok_and(|it| !is_ambient(&it))) {
            return refuse(&format!("`{name}` cannot be the credential header; name one such as X-Api-Key"));
        }
        for origin in &http.origins {
            if absolute("the origin", origin)?.path() != "/" {
                return refuse(&format!("the origin `{origin}` has a path; leave it out"));
            }
        }
        #[cfg(feature = "oauth")]
        let oauth = http
            .oauth
            .clone()
            .map(|oauth| ResourceServer::new(&registry.manifest, oauth, http.public()?))
            .transpose()?;
        Ok(Self {
            hosts: http.allowed_hosts()?,
            origins: http.origins.clone(),
            token,
            credential_header: http.credential_header.clone(),
            access_prefix: None,
            #[cfg(feature = "oauth")]
            discovery: oauth.as_ref().map(|oauth| oauth.discovery.clone()),
            #[cfg(feature = "oauth")]
            oauth,
        })
    }

    /// Clients are then sent to this server, although a provider's own tokens may be taken too.
    #[cfg(feature = "sign-in")]
    pub fn signing_in(self, http: &Http, console: Option<&crate::admin::console::Site>) -> Result<Self, ServerError> {
        match (console.and_then(|console| console.issuer.as_ref()).zip(http.public()?), &http.sign_in) {
            (_, None) => Ok(self),
            (None, Some(_)) => {
                Err(ServerError("signing in needs a spec with `permissions`, and the console".to_owned()))
            }
            (Some((issuer, public)), _) => {
                let discovery = Some(Discovery::new(&public, issuer.url.clone(), issuer.scopes.clone()));
                let access_prefix = Some(crate::admin::sign_in::endpoints::access_prefix(&issuer.resource));
                Ok(Self { discovery, access_prefix, ..self })
            }
        }
    }

    /// Checks `Host`, and also `Origin`, since a web page can simply send to this machine.
    pub fn check_provenance(&self, request: &Parts) -> Result<(), Reply> {
        let reason = "This Host is not allowed; see --public-url and --allow-host.";
        let host = Some(self.hosts.allowed(request)?.ok_or_else(|| Reply::refuse(StatusCode::FORBIDDEN, reason))?);
        let is_own = |origin: &str| origin.split_once("://").map(|(_, authority)| authority) == host;
        match sole(&request.headers, header::ORIGIN.as_str())? {
            Some(origin) if !is_own(origin) && !self.origins.iter().any(|allowed| allowed == origin) => {
                Err(Reply::refuse(StatusCode::FORBIDDEN, "This Origin is not allowed; see --allow-origin."))
            }
            _ => Ok(()),
        }
    }

    pub async fn identify(
        &self,
        engine: &Engine,
        headers: &HeaderMap,
        endpoint: Endpoint<'_>,
    ) -> Result<(Arc<Credential>, Arc<Access>), Reply> {
        let secret = self.secret(headers)?;
        let (tenant, named) = (endpoint.tenant, sole(headers, TENANT_HEADER)?);
        let is_odd = |tenant: &str| tenant.is_empty() || tenant.contains(char::is_control);
        if tenant.zip(named).is_some_and(|(a, b)| a != b) || tenant.or(named).is_some_and(is_odd) {
            return Err(Reply::refuse(StatusCode::BAD_REQUEST, "Name one tenant, in the path or in Mcp-Tenant."));
        }
        if self.token.is_some() && self.token != secret.map(|secret| digest::of(&[secret])) {
            engine.gate.refusals.count(None, ANY_REQUEST, &Code::Unauthenticated);
            return Err(self.unauthorized("This server needs its token.", secret, endpoint));
        }
        let is_own = |secret: &str| self.access_prefix.as_ref().is_some_and(|own| secret.starts_with(own));
        if secret.is_some_and(|secret| secret.starts_with(ACCESS_PREFIX) && !is_own(secret)) {
            engine.gate.refusals.count(None, ANY_REQUEST, &Code::Unauthenticated);
            return Err(self.unauthorized("The access token is for another server.", secret, endpoint));
        }
        let credential = Credential { tenant: tenant.or(named).map(str::to_owned), ..Credential::new(secret) };
        #[cfg(feature = "oauth")]
        let credential = match self.oauth.as_ref().zip(secret) {
            Some((oauth, secret)) => {
                Credential { delegation: oauth.verify(secret, engine.deps.clock.now(), endpoint).await?, ..credential }
            }
            None => credential,
        };
        let access = engine.authenticate(&credential).await.map_err(|refusal| {
            #[cfg(feature = "oauth")]
            self.oauth.iter().for_each(|oauth| oauth.log_refusal(&credential, &refusal));
            engine.gate.refusals.count(None, ANY_REQUEST, &refusal.code);
            self.refuse(&refusal, secret, endpoint)
        })?;
        access.require_switched_on().map_err(|error| {
            engine.gate.refusals.count(Some(&access.caller), ANY_REQUEST, &Code::Unavailable);
            Reply::unavailable(&error.to_string(), SWITCHED_OFF_SECONDS)
        })?;
        Ok((Arc::new(credential), access))
    }

    fn secret<'a>(&self, headers: &'a HeaderMap) -> Result<Option<&'a str>, Reply> {
        let bearer = sole(headers, header::AUTHORIZATION.as_str())?.and_then(|value| value.split_once(' '));
        let bearer =
            bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, secret)| secret.trim());
        let Some(name) = &self.credential_header else { return Ok(bearer) };
        match (bearer, sole(headers, name)?.map(str::trim).filter(|own| !own.is_empty())) {
            (Some(bearer), Some(own)) if bearer != own => {
                let reason = format!("Send one credential, in `authorization` or in `{name}`.");
                Err(Reply::refuse(StatusCode::BAD_REQUEST, &reason))
            }
            (bearer, own) => Ok(bearer.or(own)),
        }
    }

    fn refuse(&self, refusal: &Refusal, secret: Option<&str>, endpoint: Endpoint<'_>) -> Reply {
        match refusal.code {
            Code::Unauthenticated => self.unauthorized(&refusal.message, secret, endpoint),
            Code::PermissionDenied => {
                Reply::refuse(StatusCode::FORBIDDEN, &format!("{} {}", refusal.message, refusal.hint))
            }
            Code::RateLimited => Reply::refuse(StatusCode::TOO_MANY_REQUESTS, &refusal.hint),
            _ if refusal.retry_allowed => Reply::unavailable(&refusal.message, 5),
            _ => Reply::refuse(StatusCode::INTERNAL_SERVER_ERROR, &refusal.message),
        }
    }

    fn unauthorized(&self, reason: &str, secret: Option<&str>, _endpoint: Endpoint<'_>) -> Reply {
        let challenge =
            format!("Bearer realm=\"mcp\"{}", if secret.is_some() { ", error=\"invalid_token\"" } else { "" });
        #[cfg(feature = "oauth")]
        let challenge =
            self.discovery.iter().fold(challenge, |challenge, it| format!("{challenge}, {}", it.challenge(_endpoint)));
        Reply::refuse(StatusCode::UNAUTHORIZED, reason).header(header::WWW_AUTHENTICATE, challenge)
    }
}
