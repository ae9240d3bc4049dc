//! What a host calls without a browser: registration, the token endpoint and revocation. None of them reads a cookie.

use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use base64::{
    Engine as _,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use jiff::SignedDuration;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    clients::Clients,
    request::{Consent, Parameters},
};
use crate::{
    admin::operator::Operator,
    api::{Caller, Refusal},
    base::{ServerError, digest},
    engine::{ACCESS_PREFIX, Engine, TOKEN_PREFIX},
    store::{
        self, AuditEntry, Connection, Ledger, Limits, StoreError,
        team::tickets::{self, Purpose, Ticket},
    },
};

const ACCESS_LIFETIME: SignedDuration = SignedDuration::from_hours(1);

pub struct Endpoints<'a> {
    pub engine: &'a Engine,
    pub ledger: &'a Ledger,
    pub clients: &'a Clients,
    pub resource: &'a str,
}

/// An error code of OAuth's, and its description.
pub struct Fault(pub &'static str, pub String);

type Answer = Result<Value, Fault>;

/// An access token begins with its audience, so that another server on the same ledger does not take it.
pub fn access_prefix(resource: &str) -> String {
    format!("{ACCESS_PREFIX}{}_", &digest::of(&[resource])[..12])
}

fn dead(reason: &str) -> Fault {
    Fault("invalid_grant", reason.to_owned())
}

macro_rules! passing {
    ($($error:ty),*) => {$(
        impl From<$error> for Fault {
            fn from(_: $error) -> Self {
                Self("temporarily_unavailable", "try again".to_owned())
            }
        }
    )*};
}
passing!(StoreError, ServerError, Refusal);

pub fn respond(status: StatusCode, answer: Answer) -> Response {
    let (status, body) = match answer {
        Ok(body) => (status, body),
        Err(Fault(code, description)) => {
            let status = match code {
                "invalid_client" => StatusCode::UNAUTHORIZED,
                "temporarily_unavailable" => StatusCode::SERVICE_UNAVAILABLE,
                _ => StatusCode::BAD_REQUEST,
            };
            (status, json!({"error": code, "error_description": description}))
        }
    };
    // A host in a web page may read these, since nothing in them depends on who is signed in.
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type, mcp-protocol-version"),
    ];
    let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Basic realm=\"mcp\"")]);
    (status, headers, challenge, body.to_string()).into_response()
}

impl Endpoints<'_> {
    pub fn register(&self, body: &[u8]) -> Answer {
        let metadata =
            serde_json::from_slice(body).map_err(|_| Fault("invalid_client_metadata", "it is not JSON".to_owned()))?;
        self.clients.register(&metadata, &self.engine.deps.clock).map_err(|(code, reason)| Fault(code, reason))
    }

    pub async fn token(&self, headers: &HeaderMap, body: &[u8]) -> Answer {
        let (given, client) = self.client(headers, body)?;
        let (purpose, secret) = match given.get("grant_type") {
            Some("authorization_code") => (Purpose::Code, given.get("code")),
            Some("refresh_token") => (Purpose::Refresh, given.get("refresh_token")),
            _ => return Err(Fault("unsupported_grant_type", "use `authorization_code` or `refresh_token`".to_owned())),
        };
        let secret = secret.ok_or(Fault("invalid_request", "the code or the refresh token is missing".to_owned()))?;
        let (spent, consent) =
            self.held(purpose, secret, &client).await?.ok_or_else(|| dead("it is not one of this client's"))?;
        if let Some(challenge) = &consent.challenge {
            let verifier = given.get("code_verifier").filter(|verifier| (43..=128).contains(&verifier.len()));
            if verifier.is_none_or(|verifier| BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier)) != *challenge) {
                return Err(dead("the `code_verifier` does not fit"));
            }
            if given.get("redirect_uri").zip(consent.redirect.as_deref()).is_some_and(|(given, asked)| given != asked) {
                return Err(dead("the `redirect_uri` is not the one that the code was sent to"));
            }
        }
        let tenant = given.tenant(self.resource).map_err(|reason| Fault("invalid_target", reason))?;
        if tenant.is_some_and(|tenant| tenant != spent.tenant) {
            return Err(Fault("invalid_target", "the grant is for another tenant".to_owned()));
        }
        if !spent.is_used
            && let Some(answer) = self.trade(&spent, consent).await?
        {
            return Ok(answer);
        }
        // Two parties hold it, and nobody can tell which is the thief.
        if let Some((used, _)) = self.held(purpose, secret, &client).await? {
            self.end(&used, "Its code or its refresh token was used twice.").await?;
        }
        Err(dead("it was used before, so the sign-in has ended"))
    }

    /// By RFC 7009.
    pub async fn revoke(&self, headers: &HeaderMap, body: &[u8]) -> Answer {
        let (given, client) = self.client(headers, body)?;
        for purpose in [Purpose::Refresh, Purpose::Access] {
            if let Some((ticket, _)) = self.held(purpose, given.get("token").unwrap_or_default(), &client).await? {
                self.end(&ticket, "Its host signed out.").await?;
            }
        }
        Ok(json!({}))
    }

    /// `None` if another request has used it first.
    async fn trade(&self, spent: &Ticket, consent: Consent) -> Result<Option<Value>, Fault> {
        let (clock, Ticket { tenant, person, .. }) = (&self.engine.deps.clock, spent);
        let (id, now) = (spent.connection.clone().unwrap_or_else(|| clock.id("con")), clock.now());
        if spent.expires <= now || consent.until <= now {
            return Err(dead("it has expired"));
        }
        let is_revoked = store::tokens::by_id(self.ledger, &id).await?.is_some_and(|connection| connection.revoked);
        if is_revoked || self.engine.access_of(Caller::new(&id, tenant, person), None).await?.is_none() {
            return Err(dead("the connection has ended, or its person no longer has access"));
        }
        let (access, refresh) =
            (access_prefix(self.resource) + &clock.secret(), format!("{TOKEN_PREFIX}refresh_{}", clock.secret()));
        let expires = now.saturating_add(ACCESS_LIFETIME).unwrap_or(now).min(consent.until);
        let consent = Consent { challenge: None, redirect: None, ..consent };
        let fresh = [(Purpose::Access, &access, expires), (Purpose::Refresh, &refresh, consent.until)]
            .map(|(purpose, secret, expires)| Ticket::new(purpose, secret, [tenant, person], json!(consent), expires));
        let is_traded = match spent.connection {
            Some(_) => tickets::rotate(self.ledger, spent, &id, &fresh).await?,
            None => {
                let connection = Connection {
                    id,
                    tenant: tenant.clone(),
                    person: person.clone(),
                    label: Some(consent.name),
                    permissions: consent.permissions.clone(),
                    limits: Limits::default(),
                    created: now,
                    revoked: false,
                    expires: Some(consent.until),
                    last_used: None,
                    pause: None,
                    outside: false,
                };
                let entry: AuditEntry =
                    Operator::new(self.engine, "console").named(person).token_entry("token.create", &connection);
                tickets::redeem(self.ledger, spent, &consent.client_id, &connection, &fresh, entry).await?
            }
        };
        Ok(is_traded.then(|| {
            json!({
                "access_token": access,
                "token_type": "Bearer",
                "expires_in": expires.duration_since(now).as_secs(),
                "refresh_token": refresh,
                "scope": Vec::from_iter(consent.permissions).join(" "),
            })
        }))
    }

    async fn held(&self, purpose: Purpose, secret: &str, client: &str) -> Result<Option<(Ticket, Consent)>, Fault> {
        let Some(ticket) = tickets::find(self.ledger, purpose, secret).await? else { return Ok(None) };
        let consent = serde_json::from_value::<Consent>(ticket.content.clone()).ok();
        Ok(consent
            .filter(|consent| consent.client_id == client && consent.resource == self.resource)
            .map(|consent| (ticket, consent)))
    }

    async fn end(&self, ticket: &Ticket, reason: &str) -> Result<(), Fault> {
        if let Some(connection) =
            store::tokens::by_id(self.ledger, ticket.connection.as_deref().unwrap_or_default()).await?
        {
            let entry =
                Operator::new(self.engine, "operator").because(reason).token_entry("token.sign_out", &connection);
            tickets::end_family(self.ledger, ticket, &entry).await?;
            self.engine.deps.changes.announce(Some(&ticket.tenant));
        }
        Ok(())
    }

    /// The form, and the id of the client that has sent it.
    fn client(&self, headers: &HeaderMap, body: &[u8]) -> Result<(Parameters, String), Fault> {
        let given = Parameters::parse(body).map_err(|reason| Fault("invalid_request", reason))?;
        let named = || Some((given.get("client_id")?.to_owned(), given.get("client_secret").map(str::to_owned)));
        let client = basic(headers).or_else(named).filter(|(id, secret)| self.clients.admits(id, secret.as_deref()));
        let (id, _) =
            client.ok_or(Fault("invalid_client", "the client is not known, or its secret is wrong".to_owned()))?;
        Ok((given, id))
    }
}

fn basic(headers: &HeaderMap) -> Option<(String, Option<String>)> {
    let (scheme, pair) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let pair =
        String::from_utf8(BASE64_STANDARD.decode(pair).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?).ok()?;
    let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    pair.rsplit_once(':').map(|(id, secret)| (decoded(id), Some(decoded(secret))))
}
