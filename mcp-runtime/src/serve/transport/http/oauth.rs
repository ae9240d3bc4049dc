//! The server as an OAuth resource server. Tokens are verified here, and never passed on.

use std::collections::{BTreeMap, BTreeSet};

use axum::http::{StatusCode, Uri, header};
use jiff::Timestamp;
use jsonwebtoken::{AlgorithmFamily, Validation};
use mcp_contract::{Kind, Manifest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{keys::Keys, reply::Reply};
use crate::{
    base::{ServerError, digest},
    engine::{Access, Delegation, Registry},
};

const METADATA: &str = "/.well-known/oauth-protected-resource";

/// How far the issuer's clock may be ahead.
const SKEW_SECONDS: f64 = 60.0;

/// An authorization server whose JWT access tokens are taken.
#[derive(Clone)]
#[must_use]
pub struct OAuth {
    issuer: String,
    jwks_url: Option<String>,
    tenant_claim: String,
    scopes: BTreeMap<String, BTreeSet<String>>,
}

impl OAuth {
    /// `issuer` is exactly the `iss` of its tokens. Their `sub` is the person.
    pub fn new(issuer: impl Into<String>) -> Self {
        Self { issuer: issuer.into(), jwks_url: None, tenant_claim: "tenant".to_owned(), scopes: BTreeMap::new() }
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
    resource: String,
    metadata_url: String,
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
        if let Some(odd) = oauth.scopes.keys().find(|scope| !is_plain(scope)) {
            return refuse(format!("`{odd}` cannot name a scope"));
        }
        if oauth.scopes.is_empty() {
            oauth.scopes =
                declared.keys().map(|permission| (permission.clone(), [permission.clone()].into())).collect();
        }
        let (resource, path) = (url.to_string().trim_end_matches('/').to_owned(), url.path().trim_end_matches('/'));
        let metadata_url = format!("{}{METADATA}{path}", &resource[..resource.len() - path.len()]);
        Ok(Self { keys: Keys::new(&oauth.issuer, oauth.jwks_url.clone())?, oauth, resource, metadata_url })
    }

    pub fn metadata_at(&self, path: &str) -> Option<Value> {
        path.strip_prefix(METADATA).map(|_| {
            json!({
                "resource": self.resource,
                "authorization_servers": [self.oauth.issuer],
                "scopes_supported": self.oauth.scopes.keys().collect::<Vec<_>>(),
                "bearer_methods_supported": ["header"],
            })
        })
    }

    /// The part of a challenge that leads a client to the issuer.
    pub fn pointer(&self) -> String {
        format!("resource_metadata=\"{}\"", self.metadata_url)
    }

    /// `None` for a secret that is no JWT, and so may be a credential of another kind.
    pub async fn verify(&self, secret: &str, now: Timestamp) -> Result<Option<Delegation>, Reply> {
        let Ok(header) = jsonwebtoken::decode_header(secret) else { return Ok(None) };
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.oauth.issuer]);
        validation.set_audience(&[&self.resource]);
        validation.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
        // Times are held to the server's own clock.
        validation.validate_exp = false;
        let mut keys = match header.alg.family() {
            // Its key is a shared secret, and a published key is none.
            AlgorithmFamily::Hmac => Vec::new(),
            _ => self.keys.named(header.kid.as_deref(), now).await.map_err(|reason| {
                tracing::error!(reason, "the issuer's keys cannot be fetched");
                Reply::unavailable("The keys of the OAuth issuer cannot be fetched.", 5)
            })?,
        }
        .into_iter();
        let claims = keys.find_map(|key| jsonwebtoken::decode::<Value>(secret, &key, &validation).ok());
        let delegation = claims.and_then(|token| self.delegation(&token.claims, now.as_second()));
        delegation.map(Some).ok_or_else(|| {
            let reason =
                "The access token is not signed by the issuer, not for this server, or not valid at this time.";
            let challenge = format!("Bearer error=\"invalid_token\", {}", self.pointer());
            Reply::refuse(StatusCode::UNAUTHORIZED, reason).header(header::WWW_AUTHENTICATE, challenge)
        })
    }

    fn delegation(&self, claims: &Value, now: i64) -> Option<Delegation> {
        let person = claims["sub"].as_str().filter(|person| !person.is_empty())?;
        let client = claims["client_id"].as_str().or(claims["azp"].as_str()).unwrap_or_default();
        let has_begun =
            claims.get("nbf").is_none_or(|begins| begins.as_f64().is_some_and(|at| at <= now as f64 + SKEW_SECONDS));
        let scopes = [&claims["scope"], &claims["scp"]].into_iter().flat_map(texts).collect::<Vec<_>>().join(" ");
        let permissions = scopes.split(' ').filter_map(|scope| self.oauth.scopes.get(scope)).flatten();
        // A token that is bound to a key needs a proof, which nothing here checks.
        (has_begun && claims.get("cnf").is_none()).then_some(Delegation {
            connection: format!("oauth_{}", &digest::of(&[&self.oauth.issuer, person, client])[..32]),
            person: person.to_owned(),
            tenants: claims.get(&self.oauth.tenant_claim).map(texts),
            permissions: permissions.cloned().collect(),
            expires: claims["exp"].as_f64()? as i64,
        })
    }

    /// Where only a scope is missing, a client can ask the person for it. The engine refuses the rest.
    pub fn require_scope(
        &self,
        registry: &Registry,
        token: &Delegation,
        access: &Access,
        body: &[u8],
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
        }
        let message = serde_json::from_slice::<Message>(body).ok();
        let tool = message.and_then(|Message { method, params }| match method.as_str() {
            "tools/call" => registry.find(Kind::Tool, &params.name),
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
        let wanted = wanted.map(|(scope, _)| scope.as_str()).collect::<Vec<_>>().join(" ");
        let challenge = format!("Bearer error=\"insufficient_scope\", scope=\"{wanted}\", {}", self.pointer());
        let reason = format!("This needs the scope `{}`.", least.0);
        Err(Reply::refuse(StatusCode::FORBIDDEN, &reason).header(header::WWW_AUTHENTICATE, challenge))
    }
}

/// The strings and numbers of a claim that is one, or a list of them.
fn texts(claim: &Value) -> Vec<String> {
    match claim {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
