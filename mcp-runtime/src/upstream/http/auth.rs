//! The credential that an API is sent. It is never the caller's own.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use mcp_contract::{Auth, Code, FORM_TYPE, OAuthClient, Source};
use reqwest::{Client, Url, header};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::styles::{encode, joined};
use crate::{
    JsonObject,
    api::{Caller, Error, Refusal, Result, UpstreamCredential},
    base::{digest, lock, web},
    upstream::values::{as_text, fill_text, parse_url},
};

const MAX_TOKEN_RESPONSE_BYTES: usize = 1 << 20;
const MAX_TOKENS_KEPT: usize = 10_000;

/// For a token that does not say how long it lasts, and at most.
const USUAL_LIFETIME: Duration = Duration::from_secs(60);
const LONGEST_LIFETIME: Duration = Duration::from_secs(3600);

pub struct Signer {
    pub auth: Auth,
    supply: Supply,
}

enum Supply {
    /// `None` if its variable is optional, and not set.
    Fixed(Option<String>),
    App(UpstreamCredential),
    Issuer(Box<Issuer>),
}

struct Issuer {
    client: Client,
    url: Url,
    authorization: String,
    fields: Vec<(String, String)>,
    /// Whether a token is had in exchange for the caller's, as RFC 8693 describes.
    exchanges: bool,
    /// By a hash of the caller's token, or all under one key.
    tokens: Mutex<HashMap<String, (String, Instant)>>,
}

impl Signer {
    pub fn new(auth: &Auth, variables: &JsonObject, from_app: Option<UpstreamCredential>) -> Result<Self, String> {
        let secret = |variable: &String| match variables.get(variable).map(as_text) {
            Some(secret) if secret.contains(char::is_control) => Err(format!("{variable} holds a line break")),
            secret => Ok(secret),
        };
        let supply = match &auth.source {
            Source::Secret(variable) => Supply::Fixed(secret(variable)?),
            Source::Basic(variable) => {
                Supply::Fixed(secret(variable)?.map(|it| BASE64.encode(if it.contains(':') { it } else { it + ":" })))
            }
            Source::App => {
                Supply::App(from_app.ok_or("its credential comes from a Rust app, by `.upstream_credential`")?)
            }
            Source::ClientCredentials(client) => Supply::Issuer(Issuer::new(client, variables, false)?.into()),
            Source::TokenExchange(client) => Supply::Issuer(Issuer::new(client, variables, true)?.into()),
        };
        Ok(Self { auth: auth.clone(), supply })
    }

    pub async fn credential(
        &self,
        caller: &Caller,
        access_token: Option<&str>,
        deadline: Instant,
    ) -> Result<Option<String>> {
        let credential = match &self.supply {
            Supply::Fixed(secret) => return Ok(secret.clone()),
            Supply::App(give) => timeout_at(deadline, give(caller.clone())).await,
            Supply::Issuer(issuer) => timeout_at(deadline, issuer.token(access_token)).await,
        };
        credential.unwrap_or_else(|_| Err(no_credential("none came in time"))).map(Some).map_err(|error| {
            match *error.cause {
                crate::api::Cause::Refusal(_) => error,
                // Nothing has been sent, so the outcome of a write is not in doubt.
                _ => no_credential("the app failed to give one"),
            }
        })
    }

    /// Drops the token that an API has refused. False if another try would send the same credential.
    pub fn forget(&self, access_token: Option<&str>) -> bool {
        matches!(&self.supply, Supply::Issuer(issuer) if lock(&issuer.tokens).remove(&issuer.key(access_token)).is_some())
    }
}

impl Issuer {
    fn new(client: &OAuthClient, variables: &JsonObject, exchanges: bool) -> Result<Self, String> {
        let url = parse_url(&client.token_url, variables)?;
        let fill = |template: &String| fill_text(template, |name| variables.get(name).cloned());
        let credentials = fill(&client.client_id).zip(variables.get(&client.secret).map(as_text));
        let (id, secret) = credentials.ok_or_else(|| format!("its client's id or {} is not set", client.secret))?;
        let grant = if exchanges { "urn:ietf:params:oauth:grant-type:token-exchange" } else { "client_credentials" };
        let fields = [
            ("grant_type", Some(grant.to_owned())),
            ("subject_token_type", exchanges.then(|| "urn:ietf:params:oauth:token-type:access_token".to_owned())),
            ("scope", client.scope.as_ref().and_then(fill)),
            ("audience", client.audience.as_ref().and_then(fill)),
        ];
        Ok(Self {
            client: web::client_for(&url).build().map_err(web::reason)?,
            authorization: format!("Basic {}", BASE64.encode(format!("{}:{}", encode(&id), encode(&secret)))),
            fields: fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), encode(&value?)))).collect(),
            tokens: Mutex::default(),
            url,
            exchanges,
        })
    }

    fn key(&self, access_token: Option<&str>) -> String {
        access_token.filter(|_| self.exchanges).map(|token| digest::of(&[token])).unwrap_or_default()
    }

    async fn token(&self, access_token: Option<&str>) -> Result<String> {
        let (key, mut fields) = (self.key(access_token), self.fields.clone());
        if self.exchanges {
            let message = "This tool acts as you at another service, so it needs you to sign in with OAuth.";
            let token = access_token.ok_or_else(|| Refusal::new(Code::Unauthenticated, message, "Tell the user."))?;
            fields.push(("subject_token".to_owned(), encode(token)));
        }
        if let Some((token, _)) = lock(&self.tokens).get(&key).filter(|(_, expires)| *expires > Instant::now()) {
            return Ok(token.clone());
        }
        let request = self.client.post(self.url.clone()).header(header::AUTHORIZATION, &self.authorization);
        let sent = request.header(header::CONTENT_TYPE, FORM_TYPE).body(joined(&fields, "&")).send().await;
        let mut response = sent.map_err(|_| no_credential("its authorization server is out of reach"))?;
        let body = web::read(&mut response, MAX_TOKEN_RESPONSE_BYTES).await.unwrap_or_default();
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        let Some(token) = answer["access_token"].as_str().filter(|_| response.status().is_success()) else {
            let code = answer["error"].as_str().map(|code| code.chars().take(60).collect::<String>());
            tracing::warn!(status = response.status().as_u16(), ?code, "an authorization server gave no token");
            return Err(no_credential(&format!("its authorization server answered {}", response.status().as_u16())));
        };
        let lifetime = answer["expires_in"].as_u64().map_or(USUAL_LIFETIME, Duration::from_secs).min(LONGEST_LIFETIME);
        let mut tokens = lock(&self.tokens);
        tokens.retain(|_, (_, expires)| *expires > Instant::now());
        if tokens.len() < MAX_TOKENS_KEPT {
            tokens.insert(key, (token.to_owned(), Instant::now() + lifetime.mul_f32(0.9)));
        }
        Ok(token.to_owned())
    }
}

fn no_credential(reason: &str) -> Error {
    let message = format!("The server has no credential for the API, since {reason}. Nothing was done.");
    Refusal::new(Code::Unreachable, message, "Make the same call again later.").retry().into()
}
