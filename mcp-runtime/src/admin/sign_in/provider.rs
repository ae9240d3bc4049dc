//! The company's OpenID Connect provider, of which this server is one ordinary client. It is never sent `resource`.

use std::{
    error::Error,
    io,
    sync::Mutex,
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse, UserInfoClaims,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm, CoreProviderMetadata,
    },
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::settings::SignIn;
use crate::{
    JsonObject,
    base::{ServerError, lock, web},
};

const PATIENCE: Duration = Duration::from_secs(10);
const FRESH: Duration = Duration::from_secs(300);

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

pub struct Provider {
    settings: SignIn,
    redirect: RedirectUrl,
    /// Anybody can begin to sign in, so that must not cost a request each time.
    known: Mutex<Option<(Instant, CoreProviderMetadata)>>,
}

/// The values that tie the provider's answer to one browser's visit.
pub struct Attempt {
    pub state: String,
    pub nonce: String,
    pub verifier: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct Others {
    #[serde(flatten)]
    claims: JsonObject,
}

impl AdditionalClaims for Others {}

impl Provider {
    pub fn new(settings: &SignIn, redirect: String) -> Result<Self, ServerError> {
        web::require_tls(&settings.issuer).map_err(ServerError)?;
        let redirect = RedirectUrl::new(redirect).map_err(|error| ServerError(error.to_string()))?;
        Ok(Self { settings: settings.clone(), redirect, known: Mutex::default() })
    }

    /// Where to send a person.
    pub async fn address(&self, attempt: Attempt) -> Result<String, String> {
        let known = lock(&self.known).clone().filter(|(fetched, _)| fetched.elapsed() < FRESH);
        let metadata = match known {
            Some((_, metadata)) => metadata,
            None => self.discover().await?,
        };
        // Some providers refuse a scope that they do not know.
        let has_groups = !self.settings.groups.is_empty()
            && metadata.scopes_supported().is_some_and(|scopes| scopes.iter().any(|scope| **scope == "groups"));
        let scopes = ["email", "profile"].into_iter().chain(has_groups.then_some("groups"));
        let (Attempt { state, nonce, verifier }, client) = (attempt, self.client(metadata));
        let request = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || CsrfToken::new(state), || Nonce::new(nonce))
            .add_scopes(scopes.map(|scope| Scope::new(scope.to_owned())))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(verifier)));
        Ok(web::require_tls(request.url().0.as_str())?.into())
    }

    /// The verified claims of whoever came back with `code`. If the ID token lacks one that is `wanted`, the provider's
    /// user info is added.
    pub async fn claims(&self, attempt: Attempt, code: &str, wanted: &[&str]) -> Result<Value, String> {
        // Its keys may have changed.
        let client = self.client(self.discover().await?);
        let exchange = client.exchange_code(AuthorizationCode::new(code.to_owned())).map_err(causes)?;
        let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier));
        let tokens = exchange.request_async(&Web).await.map_err(causes)?;
        let token: IdToken<Others, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm> =
            tokens.id_token().ok_or("it sent no ID token")?.to_string().parse().map_err(causes)?;
        let (verifier, nonce) = (client.id_token_verifier(), Nonce::new(attempt.nonce));
        let verified = token.claims(&verifier, &nonce).map_err(causes)?;
        let mut claims = json!(verified);
        if wanted.iter().any(|claim| claims[claim].is_null())
            && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(verified.subject().clone()))
        {
            let more: UserInfoClaims<Others, CoreGenderClaim> = request.request_async(&Web).await.map_err(causes)?;
            let more = json!(more);
            // An address and the word that it is verified must come from the same place.
            let is_missing = |name: &str| {
                claims[name].is_null()
                    && (name != "email_verified" || claims["email"].is_null() || claims["email"] == more["email"])
            };
            let added: Vec<_> = more.as_object().into_iter().flatten().filter(|(name, _)| is_missing(name)).collect();
            added.into_iter().for_each(|(name, value)| claims[name] = value.clone());
        }
        Ok(claims)
    }

    async fn discover(&self) -> Result<CoreProviderMetadata, String> {
        // The comparison is exact, and nobody knows whether their provider writes a slash at the end.
        let place = format!("{}/.well-known/openid-configuration", self.settings.issuer.trim_end_matches('/'));
        let named = web::get_json(&place).await?["issuer"].as_str().unwrap_or_default().to_owned();
        if named.trim_end_matches('/') != self.settings.issuer.trim_end_matches('/') {
            return Err(format!("its metadata names another issuer, {named:?}"));
        }
        let issuer = IssuerUrl::new(named).map_err(causes)?;
        let metadata = CoreProviderMetadata::discover_async(issuer, &Web).await.map_err(causes)?;
        *lock(&self.known) = Some((Instant::now(), metadata.clone()));
        Ok(metadata)
    }

    fn client(&self, metadata: CoreProviderMetadata) -> Client {
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let (id, secret) = (ClientId::new(self.settings.client_id.clone()), self.settings.client_secret.clone());
        CoreClient::from_provider_metadata(metadata, id, secret.map(ClientSecret::new))
            .set_redirect_uri(self.redirect.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
    }
}

fn causes(error: impl Error) -> String {
    let all = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    all.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

struct Web;

impl<'c> AsyncHttpClient<'c> for Web {
    type Error = io::Error;
    type Future = BoxFuture<'c, io::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        let sent = async move {
            let request = reqwest::Request::try_from(request).map_err(web::reason)?;
            let client = web::client_for(&web::require_tls(request.url().as_str())?).timeout(PATIENCE).build();
            let mut response = client.map_err(web::reason)?.execute(request).await.map_err(web::reason)?;
            let body =
                web::read(&mut response, web::DOCUMENT_BYTES).await.map_err(|unread| format!("its answer {unread}"))?;
            let mut answer = HttpResponse::new(body);
            (*answer.status_mut(), *answer.headers_mut()) = (response.status(), response.headers().clone());
            Ok(answer)
        };
        Box::pin(async { sent.await.map_err(io::Error::other::<String>) })
    }
}
