//! The server as an OAuth resource server. Tokens are verified here, and never passed on.

use std::collections::{BTreeMap, BTreeSet};

use axum::http::{StatusCode, Uri, header};
use jiff::Timestamp;
use mcp_contract::{Code, Kind, Manifest, text::visible};
use serde::Deserialize;

use super::{
    Endpoint,
    access_token::{AccessToken, texts},
    discovery::Discovery,
    keys::Keys,
    reply::Reply,
};
use crate::{
    api::Refusal,
    base::{ServerError, digest, hosts::absolute},
    engine::{Access, Credential, Delegation, Registry, TOKEN_PREFIX},
};

/// An authorization server whose JWT access tokens are taken.
#[derive(Clone)]
#[must_use]
pub struct OAuth {
    issuer: String,
    jwks_url: Option<String>,
    authorization_server: Option<String>,
    audiences: Vec<String>,
    person_claim: String,
    tenant_claim: String,
    scope_prefix: String,
    scopes: BTreeMap<String, BTreeSet<String>>,
}

impl OAuth {
    /// `issuer` is the `iss` of its tokens. Write it as the provider does, since clients compare its trailing slash too.
    pub fn new(issuer: impl Into<String>) -> Self {
        let (jwks_url, authorization_server, audiences, scope_prefix, scopes) = Default::default();
        let [person_claim, tenant_claim] = ["sub", "tenant"].map(str::to_owned);
        Self {
            issuer: issuer.into(),
            jwks_url,
            authorization_server,
            audiences,
            person_claim,
            tenant_claim,
            scope_prefix,
            scopes,
        }
    }

    /// Where clients sign in, if that is not the issuer of the tokens that they get.
    pub fn authorization_server(self, url: impl Into<String>) -> Self {
        Self { authorization_server: Some(url.into()), ..self }
    }

    /// A further `aud` that means this server. The public URL always does.
    pub fn audience(mut self, audience: impl Into<String>) -> Self {
        self.audiences.push(audience.into());
        self
    }

    /// The claim that names the person. Default `sub`.
    pub fn person_claim(self, claim: impl Into<String>) -> Self {
        Self { person_claim: claim.into(), ..self }
    }

    /// What the provider wants before each scope's name, such as `api://ID/`. A token may have its scopes with or without it.
    pub fn scope_prefix(self, prefix: impl Into<String>) -> Self {
        Self { scope_prefix: prefix.into(), ..self }
    }

    /// Where its keys are, if its metadata should not be asked.
    pub fn jwks_url(self, url: impl Into<String>) -> Self {
        Self { jwks_url: Some(url.into()), ..self }
    }

    /// The claim that holds a token's tenant, or a list of them. Default `tenant`.
    pub fn tenant_claim(self, claim: impl Into<String>) -> Self {
        Self { tenant_claim: claim.into(), ..self }
    }

    /// A scope and the permissions that it stands for. Until one is given, each permission is a scope.
    pub fn scope(mut self, scope: impl Into<String>, permissions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.entry(scope.into()).or_default().extend(permissions.into_iter().map(Into::into));
        self
    }
}

pub(super) struct ResourceServer {
    oauth: OAuth,
    pub discovery: Discovery,
    keys: Keys,
}

impl ResourceServer {
    pub fn new(manifest: &Manifest, mut oauth: OAuth, public_url: Option<Uri>) -> Result<Self, ServerError> {
        let refuse = |reason: String| Err(ServerError(reason));
        let declared = &manifest.permissions;
        let Some(url) = public_url else {
            return refuse("OAuth needs --public-url, which tokens name as their audience".to_owned());
        };
        if declared.is_empty() {
            return refuse("OAuth needs a spec with `permissions`".to_owned());
        }
        if let Some(unknown) = oauth.scopes.values().flatten().find(|permission| !declared.contains_key(*permission)) {
            return refuse(format!("a scope stands for `{unknown}`, and the spec has no such permission"));
        }
        let is_plain = |scope: &str| scope.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte));
        if let Some(odd) = oauth.scopes.keys().chain([&oauth.scope_prefix]).find(|scope| !is_plain(scope)) {
            return refuse(format!("`{odd}` cannot name a scope"));
        }
        oauth.authorization_server.iter().try_for_each(|url| absolute("the authorization server", url).map(drop))?;
        oauth.audiences.retain(|audience| !audience.is_empty());
        if oauth.scopes.is_empty() {
            oauth.scopes =
                declared.keys().map(|permission| (permission.clone(), [permission.clone()].into())).collect();
        }
        let scopes = oauth.scopes.keys().map(|scope| format!("{}{scope}", oauth.scope_prefix)).collect();
        let discovery =
            Discovery::new(&url, oauth.authorization_server.as_ref().unwrap_or(&oauth.issuer).clone(), scopes);
        Ok(Self { keys: Keys::new(&oauth.issuer, oauth.jwks_url.clone())?, oauth, discovery })
    }

    fn prefixed(&self, scope: &str) -> String {
        format!("{}{scope}", self.oauth.scope_prefix)
    }

    /// `None` for a secret that is no JWT, and so may be a credential of another kind.
    pub async fn verify(
        &self,
        secret: &str,
        now: Timestamp,
        endpoint: Endpoint<'_>,
    ) -> Result<Option<Delegation>, Reply> {
        let Some(token) = AccessToken::parse(secret) else { return Ok(None) };
        // The client is told no more than that its token is no good.
        let refuse = |reason: String| {
            log(&reason);
            let message =
                "The access token is not signed by the issuer, not for this server, or not valid at this time.";
            let challenge = format!("Bearer error=\"invalid_token\", {}", self.discovery.challenge(endpoint));
            Reply::refuse(StatusCode::UNAUTHORIZED, message).header(header::WWW_AUTHENTICATE, challenge)
        };
        let (issuer, key_id) = (&token.claims["iss"], &token.header["kid"]);
        if !issuer.as_str().is_some_and(|issuer| is_same_url(issuer, &self.oauth.issuer)) {
            return Err(refuse(format!("its issuer (`iss`) is {issuer}, and not {:?}", self.oauth.issuer)));
        }
        if !token.has_public_algorithm() {
            return Err(refuse(format!("its algorithm, {}, is not one with a public key", token.header["alg"])));
        }
        let keys = self.keys.named(key_id.as_str(), now).await.map_err(|reason| {
            tracing::error!(reason, "the issuer's keys cannot be fetched");
            Reply::unavailable("The keys of the OAuth issuer cannot be fetched.", 5)
        })?;
        if !keys.iter().any(|key| token.is_signed_by(key)) {
            let fault = if keys.is_empty() {
                "the issuer does not publish its key"
            } else {
                "its signature does not fit its key"
            };
            return Err(refuse(format!("{fault}, {key_id}")));
        }
        self.delegation(&token, now.as_second(), endpoint).map(Some).map_err(refuse)
    }

    fn delegation(&self, token: &AccessToken<'_>, now: i64, endpoint: Endpoint<'_>) -> Result<Delegation, String> {
        let (oauth, expires) = (&self.oauth, token.expiry(now)?);
        // A token for the URL of one tenant is good only there.
        let called = format!("{}{}", self.discovery.resource, endpoint.suffix);
        let own: Vec<_> = [&self.discovery.resource, &called].into_iter().chain(&oauth.audiences).collect();
        let audiences = token.audiences();
        if !audiences.iter().any(|audience| own.iter().any(|own| is_same_url(audience, own))) {
            return Err(format!("its audience (`aud`) is {audiences:?}, and not {called:?}; see --oauth-audience"));
        }
        let person = token.claims[&oauth.person_claim].as_str().filter(|person| !person.is_empty());
        let person = person.ok_or_else(|| format!("it has no `{}` to name the person", oauth.person_claim))?;
        if oauth.person_claim == "email" && token.claims["email_verified"] == false {
            return Err("its `email` is not verified".to_owned());
        }
        let scopes = token.scopes();
        let scopes = scopes.split(' ').map(|scope| scope.strip_prefix(&oauth.scope_prefix).unwrap_or(scope));
        Ok(Delegation {
            connection: format!("oauth_{}", &digest::of(&[&oauth.issuer, person, token.client()])[..32]),
            client: token.client().to_owned(),
            person: person.to_owned(),
            tenants: token.claims.get(&oauth.tenant_claim).map(texts),
            permissions: scopes.filter_map(|scope| oauth.scopes.get(scope)).flatten().cloned().collect(),
            expires,
        })
    }

    /// For a credential that the engine has refused.
    pub fn log_refusal(&self, credential: &Credential, refusal: &Refusal) {
        let is_foreign = credential.secret.as_ref().is_some_and(|secret| !secret.starts_with(TOKEN_PREFIX));
        match (&refusal.code, &credential.delegation) {
            (Code::Unauthenticated, None) if is_foreign => log("it is no JWT, and `authenticate` does not know it"),
            (Code::PermissionDenied, Some(Delegation { person, tenants, .. })) => {
                let (claim, named) = (&self.oauth.tenant_claim, &credential.tenant);
                log(&match (named.as_ref(), tenants.as_deref()) {
                    (Some(named), Some(own)) if !own.contains(named) => {
                        format!("its `{claim}` is {own:?}, and not {named:?}")
                    }
                    (Some(tenant), _) | (None, Some([tenant])) => {
                        format!("`authorize` gives {person:?} no access to {tenant:?}")
                    }
                    (None, _) => format!("neither the URL nor its `{claim}` names one tenant"),
                });
            }
            _ => {}
        }
    }

    /// Where only a scope is missing, a client can ask the person for it. The engine refuses the rest.
    pub fn require_scope(
        &self,
        registry: &Registry,
        token: &Delegation,
        access: &Access,
        body: &[u8],
        endpoint: Endpoint<'_>,
    ) -> Result<(), Reply> {
        #[derive(Deserialize)]
        struct Message {
            method: String,
            params: Named,
        }
        #[derive(Deserialize)]
        struct Named {
            #[serde(alias = "uri")]
            name: String,
            #[serde(default)]
            arguments: Option<Called>,
        }
        /// The tool that a caller of search names.
        #[derive(Deserialize)]
        struct Called {
            #[serde(default)]
            name: serde_json::Value,
        }
        let message = serde_json::from_slice::<Message>(body).ok();
        let tool = message.and_then(|Message { method, params }| match method.as_str() {
            "tools/call" => registry
                .find(Kind::Tool, &params.name)
                .or_else(|| registry.called_through(&params.name, params.arguments?.name.as_str()?)),
            "prompts/get" => registry.find(Kind::Prompt, &params.name),
            "resources/read" | "resources/subscribe" => registry.resource(&params.name).map(|(resource, _)| resource),
            _ => None,
        });
        let needed = tool.and_then(|tool| tool.contract.permission.as_ref());
        let Some(needed) = needed.filter(|needed| access.is_beyond_credential(needed)) else { return Ok(()) };
        let scopes = self.oauth.scopes.iter();
        let least =
            scopes.clone().filter(|(_, permissions)| permissions.contains(needed)).min_by_key(|(_, all)| all.len());
        let Some(least) = least else { return Ok(()) };
        // A client asks for exactly these, and would lose the scopes that it has.
        let wanted = scopes.filter(|(_, permissions)| permissions.is_subset(&token.permissions)).chain([least]);
        let wanted =
            self.discovery.asking_for(&Vec::from_iter(wanted.map(|(scope, _)| self.prefixed(scope))), endpoint);
        let challenge = format!("Bearer error=\"insufficient_scope\", {wanted}");
        let reason = format!("This needs the scope `{}`.", self.prefixed(least.0));
        log(&format!("it lacks the scope `{}`", self.prefixed(least.0)));
        Err(Reply::refuse(StatusCode::FORBIDDEN, &reason).header(header::WWW_AUTHENTICATE, challenge))
    }
}

/// Providers and clients differ on the trailing slash.
fn is_same_url(one: &str, other: &str) -> bool {
    one.strip_suffix('/').unwrap_or(one) == other.strip_suffix('/').unwrap_or(other)
}

/// `reason` may quote what anybody put into a token.
fn log(reason: &str) {
    tracing::warn!(reason = %visible(&reason[..reason.floor_char_boundary(500)]), "an access token was refused");
}
